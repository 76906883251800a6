import pytest

from jtriage.pipeline import observe
from jtriage.similar import refresh_checkout_index
from jtriage.similar.corpus import load_corpus
from tests.samples import RUNS, THREADS


def pytest_sessionstart():
    """Under xdist this runs before any worker starts, so the index is fitted once."""
    refresh_checkout_index(observe)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets an empty data folder and an English locale."""
    folder = tmp_path / "jtriage-home"
    monkeypatch.setenv("JTRIAGE_HOME", str(folder))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.delenv("LANGUAGE", raising=False)
    return folder


@pytest.fixture(scope="session")
def real_logs():
    """The public reports' excerpts, the induced runs and the forum threads, as bytes, by id."""
    logs = {each.id: each.log.encode() for each in load_corpus() if each.log and not each.is_reproduction}
    logs |= {path.stem: path.read_bytes() for path in RUNS}
    return logs | {f"thread-{path.stem}": path.read_bytes() for path in sorted(THREADS.iterdir())}
