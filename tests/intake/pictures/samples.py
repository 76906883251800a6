"""Small pictures, recorded boxes, and a fake for the reading process."""

import io
import json
import subprocess
import threading
from pathlib import Path

import pytest
from PIL import Image

from jtriage.intake import pictures
from jtriage.intake.pictures import process
from jtriage.intake.pictures.process import Box

RECORDINGS = Path(__file__).parent / "recordings"
PATIENCE = 60  # seconds; reached only when a test is failing


def recorded(name):
    lines = (RECORDINGS / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [Box(*json.loads(line)) for line in lines]


def on_grid(*rows, left=6):
    """The boxes of a faultless reading of a terminal with cells of 8 by 20 pixels."""
    return [
        Box(
            row.strip(),
            left + 8 * (len(row) - len(row.lstrip())) + 1,
            left + 8 * len(row.rstrip()) - 1,
            20 * n,
            20,
        )
        for n, row in enumerate(rows, 1)
        if row.strip()
    ]


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def any_picture(format="PNG"):
    return saved(Image.effect_mandelbrot((120, 80), (-2, -1, 1, 1), 40), format)


class FakeReader:
    """Finds `boxes` in every picture. Clear `may_finish` to hold a picture in the middle of being read."""

    def __init__(self):
        self.boxes = recorded("linear-shape")
        self.reads = 0
        self.started, self.may_finish = threading.Event(), threading.Event()
        self.may_finish.set()

    def __call__(self, picture):
        self.reads += 1
        self.started.set()
        assert self.may_finish.wait(PATIENCE)
        return subprocess.CompletedProcess([], 0, json.dumps(self.boxes).encode(), b"")


@pytest.fixture
def reader(monkeypatch):
    fake = FakeReader()
    monkeypatch.setattr(pictures, "_EXTRA_MODULES", ())
    monkeypatch.setattr(process, "_run_worker", fake)
    yield fake
    fake.may_finish.set()


@pytest.fixture
def without_extra(monkeypatch):
    monkeypatch.setattr(pictures, "_EXTRA_MODULES", ("a_module_that_is_not_installed",))
