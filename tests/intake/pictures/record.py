"""Records what OCR finds in renderings of the examples: python -m tests.intake.pictures.record"""

import json

from jtriage import paths
from jtriage.intake.pictures.process import find_boxes
from tests.intake.pictures.samples import RECORDINGS
from tools.screenshots import Look, screenshot

LOOKS = {
    "linear-shape": Look("DejaVuSansMono.ttf", 13, 80, "black", "JPEG"),
    "bitwise-on-floats": Look("LiberationMono-Regular.ttf", 14, 137, "white", "PNG"),
}

if __name__ == "__main__":
    for name, look in LOOKS.items():
        log = (paths.bundled("examples") / f"{name}.log").read_text("utf-8")
        rows = [json.dumps(box, ensure_ascii=False) for box in find_boxes(screenshot(log, look))]
        (RECORDINGS / f"{name}.jsonl").write_text("\n".join(rows) + "\n", "utf-8")
