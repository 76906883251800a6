"""The logs that speed is measured on: real failures among synthetic training output."""

import json
import random
import tomllib
from collections.abc import Callable, Iterator
from itertools import repeat
from pathlib import Path

from benchmarks.installation import CHECKOUT

SHARED = CHECKOUT.parent / "shared"
THREADS = CHECKOUT / "tests/fixtures/threads"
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


def thread_003() -> Path:
    whole = SHARED / "threads/003.txt"
    return whole if whole.is_file() else THREADS / "003.txt"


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
    """Each shared log with its name, and the causes that its label accepts, if it names any."""
    for kind in ("reports", "runs"):
        for row in map(json.loads, (SHARED / f"{kind}.jsonl").read_bytes().splitlines()):
            causes = [cause for cause in (row["expect"] or {}).get("causes", ()) if cause != "none"]
            if kind == "runs":
                yield row["id"], (SHARED / "runs" / f"{row['id']}.log").read_bytes(), causes
            elif row["log"]:
                yield row["id"], row["log"].encode(), causes
    for path, cause in zip(sorted((SHARED / "threads").iterdir()), THREAD_CAUSES, strict=True):
        yield path.name, path.read_bytes(), [cause]
