"""Logs that are hard to read, with what a scan must say. The tests run them at a smaller scale."""

import gzip
import random
from collections.abc import Callable, Iterator
from itertools import count, repeat
from string import ascii_lowercase
from typing import NamedTuple

from benchmarks.logs import rule_examples

RECORD = "[f 0301 08:15:03.000001 20 executor.cc:686] "
BANNER = "[i 0301 08:15:02.000001 20 compiler.py:956] Jittor(1.3.8.5) src: /home/{word}/jittor\n"
TRACEBACK = 'Traceback (most recent call last):\n  File "main.py", line 3, in step\n    run()\n'
SHAPES = (
    "binary_op.cc:432] Check failed xshape({n}) == yshape(3) Shape not match, x:float32[{n},] y:float32[3,]"
)
MISMATCH = (
    "AssertionError:\nNot equal to tolerance rtol=1e-07, atol=0\n{word}\n"
    "Mismatched elements: {n} / 99999 (5%)\nMax absolute difference: 0.01\nMax relative difference: 0.1\n"
)
ATOMICS = (
    '/{word}.h(9): error: no instance of overloaded function "atomicCAS" matches the argument list\n'
    "            argument types are: (unsigned short *, unsigned short, unsigned short)\n"
)
#: Just under the size up to which a log is read whole.
WHOLE_BYTES, WHOLE_LINES = 1_040_000, 49_900

Make = Callable[[float], Iterator[bytes]]


class HardLog(NamedTuple):
    work: str
    #: Takes the scale: 1 for the full size.
    make: Make
    #: As `hard.outcome` words it.
    outcome: str


def _repeated(unit: str, times: int, start: str = "") -> Make:
    def make(scale: float) -> Iterator[bytes]:
        yield start.encode()
        yield from repeat(unit.encode() * 1000, max(1, round(times * scale / 1000)))

    return make


def _packed(unit: bytes, gigabytes: int) -> Make:
    """One member over and over, which is a valid gzip file and is quick to write."""
    return lambda scale: repeat(
        gzip.compress(unit * (10**7 // len(unit))), max(1, round(gigabytes * 100 * scale))
    )


def _random(scale: float) -> Iterator[bytes]:
    chance = random.Random(0)
    return (chance.randbytes(10_000) for _ in range(round(2000 * scale)))


def _every_cause(scale: float) -> Iterator[bytes]:
    """Each cause's op is rerun once, so no paste asks for more reruns than this one."""
    examples = rule_examples()
    return (f"$ python a.py\n{log}\n".encode() for log in examples[: round(len(examples) * scale)])


def _pasted(unit: str, start: str = "", width: int | None = None) -> Make:
    """As many as are read whole, each with its own `n` and `word`, wrapped at `width` if given."""

    def make(scale: float) -> Iterator[bytes]:
        chance, size, lines = random.Random(0), 0, 0
        yield start.encode()
        for n in count(4):
            text = unit.format(n=n, word="".join(chance.choices(ascii_lowercase, k=6)))
            if width:
                text = "".join(f"{text[at : at + width].rstrip()}\n" for at in range(0, len(text), width))
            size, lines = size + len(text.encode()), lines + text.count("\n")
            if size > WHOLE_BYTES * scale or lines > WHOLE_LINES * scale:
                return
            yield text.encode()

    return make


HARD_LOGS = {
    "line": HardLog("A 20 MB line", _repeated("x", 20_000_000), "no-log"),
    "nested": HardLog(
        "100,000 nested `Reason:` records",
        _repeated(f"Reason: {RECORD}", 100_000, "RuntimeError: "),
        "failure",
    ),
    "tracebacks": HardLog(
        "A million tracebacks", _repeated(f"{TRACEBACK}ValueError: bent\n", 1_000_000), "failure"
    ),
    "zeros": HardLog("A gzip of 20 GB of zeros", _packed(b"\0", 20), "refused"),
    "packed": HardLog("A gzip of 20 GB of errors", _packed(b"ValueError: bent\n", 20), "refused"),
    "quotes": HardLog(
        "A command with 100,000 unbalanced quotes",
        _repeated('-D"a ', 100_000, f"RuntimeError: {RECORD}Run cmd failed: g++ '"),
        "incomplete",
    ),
    "random": HardLog("20 MB of random bytes", _random, "refused"),
    "empty": HardLog("An empty file", lambda _: iter(()), "no-log"),
    "runs": HardLog("1 MB of tiny runs", _pasted("$ python a.py\nKeyError: {word}\n"), "failure"),
    "crowded": HardLog(
        "1 MB of runs with 1,000 failures each",
        _pasted(BANNER + "ValueError: {word}\n" * 1000),
        "failure",
    ),
    "distinct": HardLog("1 MB of distinct failures", _pasted("ValueError: {word}\n"), "failure"),
    "shapes": HardLog(
        "1 MB of runs that fail on shapes",
        _pasted(f"{BANNER}RuntimeError: {RECORD[:27]}{SHAPES}\n"),
        "failure",
    ),
    "mismatches": HardLog("1 MB of tolerance mismatches", _pasted(TRACEBACK + MISMATCH), "failure"),
    "compiles": HardLog("1 MB of runs that fail to compile", _pasted(BANNER + ATOMICS), "failure"),
    "wrapped": HardLog(
        "1 MB of wrapped lines", _pasted(f"RuntimeError: {RECORD[:27]}{SHAPES}", width=61), "failure"
    ),
    "flattened": HardLog(
        "1 MB of failures on one line",
        _pasted(TRACEBACK.replace("\n", " ") + "ValueError: {word} "),
        "failure",
    ),
    "causes": HardLog("The examples of every rule in one paste", _every_cause, "failure"),
    "marks": HardLog("1 MB of lines of one mark", _pasted("ValueError: " + "(" * 30_000 + "\n"), "failure"),
}
