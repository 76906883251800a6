"""What the engine's probes, precision draws and memory sums found. None of it names a cause."""

from typing import Literal, NamedTuple

from jtriage.model.ops import Op


class ProbeResult(NamedTuple):
    status: Literal["compiled", "failed", "not-installed", "unsupported", "broken"]
    subject: str  # what the kernel uses: "atomicCAS(unsigned short)"
    arch: int
    compiler: str = ""
    errors: tuple[str, ...] = ()
    compiles_with: str | None = None  # the change under which it did compile: "sm_70"
    mechanism_only: bool = False  # it says nothing about which toolkits accept the kernel


class Figures(NamedTuple):
    """What `numpy.testing.assert_allclose` prints; None where a log leaves one out."""

    mismatched: float | None
    max_abs: float | None
    max_rel: float | None


Precision = Literal["fp32", "tf32", "11-bit", "bf16"]


class Spread(NamedTuple):
    """The range of the figures over seeded draws in one precision."""

    precision: Precision
    draws: int
    low: Figures
    high: Figures
    fit: Literal["within", "near", "larger", "apart"]  # where the logged figures lie


class SelfTestCase(NamedTuple):
    """One comparison in one of Jittor's self-tests."""

    op: Op  # the forward op
    result: Literal["y", "dx", "dw"]
    #: The log names this test, and does not merely count as many elements as it has.
    named: bool


class MemoryNeed(NamedTuple):
    """Bytes."""

    inputs: int
    outputs: int
    #: What Jittor's allocator asks the system for, for each output.
    requests: tuple[int, ...]
