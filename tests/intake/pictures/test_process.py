import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from jtriage.intake import limits
from jtriage.intake.pictures import process
from jtriage.model.errors import InputError, OcrBusyError
from tests.intake.pictures.samples import PATIENCE


@pytest.fixture
def worker_runs(monkeypatch):
    return lambda code: monkeypatch.setattr(process, "_COMMAND", (sys.executable, "-c", code))


def test_one_is_read_a_few_wait_and_the_next_is_turned_away(reader):
    reader.may_finish.clear()
    count = limits.PICTURES_WAITING + 2
    with ThreadPoolExecutor(count) as pool:
        readings = [pool.submit(process.find_boxes, b"") for _ in range(count)]
        turned_away = next(as_completed(readings, PATIENCE))
        assert reader.started.wait(PATIENCE)
        reads_at_once = reader.reads
        reader.may_finish.set()
    assert isinstance(turned_away.exception(), OcrBusyError)
    assert (reads_at_once, reader.reads) == (1, count - 1)
    assert process.find_boxes(b"") == reader.boxes


def test_a_reader_that_hangs_is_stopped_and_its_place_freed(worker_runs, monkeypatch):
    worker_runs("import time; time.sleep(600)")
    monkeypatch.setattr(limits, "PICTURE_SECONDS", 0.05)
    for _ in range(limits.PICTURES_WAITING + 2):
        with pytest.raises(InputError, match="took over"):
            process.find_boxes(b"")


def test_a_reader_that_fails_gives_its_last_line(worker_runs):
    worker_runs("raise ImportError('libz.so.1 is missing')")
    with pytest.raises(InputError, match=r"^[^\n]*\(ImportError: libz.so.1 is missing\)[^\n]*$"):
        process.find_boxes(b"")


def test_pixels_that_cannot_be_decoded_are_a_broken_picture(worker_runs):
    worker_runs(f"raise SystemExit({process.UNDECODABLE})")
    with pytest.raises(InputError, match="broken"):
        process.find_boxes(b"")


def test_what_a_library_prints_goes_nowhere(worker_runs, capfd):
    worker_runs(
        """import sys; print('loading'); print('a warning', file=sys.stderr); print('[["a", 1, 2, 3, 4]]')"""
    )
    assert process.find_boxes(b"") == [("a", 1, 2, 3, 4)]
    assert capfd.readouterr() == ("", "")
