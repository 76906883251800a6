"""The logs that speed is measured on: real failures among synthetic training output."""

import json
import random
import tomllib
from collections.abc import Callable, Iterator
from itertools import repeat

from benchmarks.installation import CHECKOUT

THREADS = CHECKOUT / "tests/logs/threads"
THREAD_CAUSES = (
    "half-atomics-below-sm70",
    "windows-nvcc-link-flags",
    "hex-float-old-nvcc",
    "cuda-in-forked-worker",
    "tensor-core-rounding",
)
#: Of thread 003, whose failure the training logs hold too.
CAUSE = THREAD_CAUSES[3]

Step = Callable[[int, float], str]


def rule_examples() -> list[str]:
    rules = (tomllib.loads(path.read_text("utf-8")) for path in sorted(CHECKOUT.glob("rules/*/*.toml")))
    return [example["log"] for rule in rules for example in rule.get("example", ()) if "log" in example]


def plain_step(step: int, loss: float) -> str:
    return (
        f"Train Epoch: {step // 100} [{step}/60000 ({step % 100}%)]\tLoss: {loss:.6f} acc: {1 - loss:.4f}\n"
    )


def metric_step(step: int, loss: float) -> str:
    return f"epoch {step // 100} step {step} loss {loss:.6f} top1_error: {loss / 2:.4f} lr 0.001\n"


def bar_step(step: int, loss: float) -> str:
    return f"\r {step % 100}%|████▌     | {step}/20000 [00:{step % 60:02}<00:12, 9.31it/s, loss={loss:.3f}]"


def training(step: Step, megabytes: int) -> Iterator[bytes]:
    """Thread 003's banner, then steps, with its failure in the middle."""
    thread = (THREADS / "003.txt").read_bytes()
    chance = random.Random(0)
    steps = "".join(step(number, chance.random()) for number in range(10_000)).encode()
    half = round(megabytes * 1e6 / 2 / len(steps))
    yield thread[thread.index(b"e[38;5;2m[i ") : thread.index(b"begin train")]
    yield from repeat(steps, half)
    yield b"\n" + thread[thread.index(b"Traceback") : thread.index(b"export JT_SYNC")]
    yield from repeat(steps, half)


def failures(megabytes: int) -> Iterator[bytes]:
    """The five threads, over and over."""
    threads = b"".join(path.read_bytes() for path in sorted(THREADS.glob("0*")))
    return repeat(threads, round(megabytes * 1e6 / len(threads)))


def labelled() -> Iterator[tuple[str, bytes, list[str]]]:
    """The corpus's public reports, the induced runs and the threads, with the causes that are right."""
    for path in sorted(CHECKOUT.glob("corpus/reports/*.toml")):
        if log := tomllib.loads(path.read_text("utf-8")).get("log"):
            yield path.stem, log.encode(), []
    for row in map(json.loads, (CHECKOUT / "tests/logs/runs.jsonl").read_bytes().splitlines()):
        causes = [cause for cause in (row["expect"] or {}).get("causes", ()) if cause != "none"]
        yield row["id"], (CHECKOUT / f"tests/logs/runs/{row['id']}.log").read_bytes(), causes
    for path, cause in zip(sorted(THREADS.iterdir()), THREAD_CAUSES, strict=True):
        yield path.name, path.read_bytes(), [cause]
