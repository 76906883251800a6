"""`jtriage check` on a generated project, beside Python's own parser."""

import json
from collections.abc import Iterator
from functools import partial

from benchmarks.installation import Bench
from benchmarks.processes import side_by_side
from benchmarks.table import Row, ratio

FILES = 500
FAULTY_EVERY = 5
HEAD = "import numpy as np\nimport jittor as jt\nfrom jittor import nn\n"
PART = '''

class Block{n}(nn.Module):
    """A residual block with a gate."""

    def __init__(self, width, stride=1):
        super().__init__()
        self.conv = nn.Conv2d(width, width, 3, stride=stride, padding=1)
        self.norm = nn.BatchNorm2d(width)
        self.gate = nn.Linear(width, width)
        self.stride = stride

    def execute(self, x):
        out = nn.relu(self.norm(self.conv(x)))
        # One weight for each channel.
        weights = self.gate(out.mean(3).mean(2)).sigmoid()
        out = out * weights.reshape(x.shape[0], -1, 1, 1)
        if self.stride == 1:
            out = out + x
        return out


def train{n}(batches, rate):
    model = Block{n}(16)
    optimizer = nn.SGD(model.parameters(), rate)
    losses = []
    for images, target in batches:
        error = model(jt.array(images)) - target
        loss = error.abs().clamp({keyword}=0.01).mean()
        optimizer.step(loss)
        losses.append(loss.item())
    return np.mean(losses)
'''
PARSE = """
import ast, pathlib, sys
for file in pathlib.Path(sys.argv[1]).glob("*.py"):
    ast.parse(file.read_bytes())
"""


def check(bench: Bench) -> Iterator[Row]:
    folder, lines = bench.folder / "project", 0
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(FILES):
        keywords = ["min_v"] * 5 + ["min_v" if number % FAULTY_EVERY else "min"]
        text = HEAD + "".join(PART.format(n=n, keyword=each) for n, each in enumerate(keywords))
        (folder / f"model{number}.py").write_text(text)
        lines += text.count("\n")
    ours, peer = side_by_side(
        partial(bench.run, "jtriage", "check", "--format", "json", folder),
        partial(bench.run, "python", "-c", PARSE, folder),
        rounds=3,
    )
    codes = [json.loads(line)["code"] for line in ours.output.splitlines()]
    yield Row(
        f"`check` of {FILES} generated files, {lines:,} lines, start-up included",
        f"{lines / ours.seconds:,.0f} lines a second, {ratio(ours.seconds, peer.seconds, '`ast.parse`')}",
        "20,000 lines a second",
        met=lines / ours.seconds >= 20_000,
        right=codes == ["JT101"] * (FILES // FAULTY_EVERY) and peer.status == 0,
    )
