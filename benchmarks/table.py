"""The rows that the benchmarks print."""

from typing import NamedTuple


class Row(NamedTuple):
    work: str
    measured: str
    target: str
    met: bool
    #: Whether the work gave the right answer. A quick wrong one does not count.
    right: bool

    def __str__(self) -> str:
        verdict = "WRONG ANSWER" if not self.right else "yes" if self.met else "no"
        return f"| {self.work} | {self.measured} | {self.target} | {verdict} |"


HEADER = "| Work | Measured | Target | Met |\n|---|---|---|---|"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def ratio(ours: float, theirs: float, peer: str) -> str:
    return f"{ours / theirs:.2f} x {peer} ({duration(ours)} against {duration(theirs)})"
