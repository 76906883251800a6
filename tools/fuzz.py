"""Coverage-guided fuzzing of the parsers. It needs atheris, and Linux or macOS.

    uv run --all-extras --with atheris python -m tools.fuzz FOLDER [--minutes 20]

FOLDER keeps the corpus between runs, and under `findings` the shortest input for each kind of fault.
A finding does not end the run. `--replay` tries the findings again, and exits with 1 if one still fails.
"""

import argparse
import hashlib
import importlib
import os
import pkgutil
import random
import re
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn

import atheris

from benchmarks.installation import CHECKOUT
from benchmarks.logs import labelled, rule_examples

INSTRUMENTED = ("intake", "parsing", "rules", "rerun", "conclusion", "engine", "render")
LONGEST_INPUT = 16_000
SLOW_SECONDS = 3  # of CPU, under instrumentation
NUMBERS = [b"", b"0", b"-1", b"2147483648", b"9" * 19, b"9" * 400, b"9" * 5000, b"1e999", "٣²".encode()]
EXPRESSIONS = ["i0+i1*2-1", "@e0(i0%2)<xshape0?i0:~i1", "(i0<<1)/yshape1&&!i1"]
SUBSCRIPTS = ["0, 1:5:2, None, ...", "[1,2], @1, ::-1"]

#: The first byte of an input picks its target from this list.
TARGETS = ("scan", "sieve", "redaction", "masked_diagnosis", "expression", "subscripts", "rule")
TAKE_BYTES = ("scan", "sieve", "rule")


def load_targets() -> dict[str, Callable[..., None]]:
    with atheris.instrument_imports(include=["jtriage"]):
        for stage in INSTRUMENTED:
            package = importlib.import_module(f"jtriage.{stage}")
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                if ".pictures" not in module.name:
                    importlib.import_module(module.name)
        from tools import fuzz_targets
    return {name: getattr(fuzz_targets, f"check_{name}") for name in TARGETS}


def seeds() -> Iterator[tuple[str, bytes]]:
    logs = [path.read_bytes() for path in CHECKOUT.glob("examples/*.log")]
    logs += [log.encode() for log in rule_examples()]
    logs += [log for _, log, _ in labelled()]
    yield from (("rule", path.read_bytes()) for path in CHECKOUT.glob("rules/*/*.toml"))
    for number, log in enumerate(logs):
        yield "scan", log[-LONGEST_INPUT // 2 :]
        if number % 10 < 3:
            yield TARGETS[1 + number % 10], log[-LONGEST_INPUT // 4 :]
    yield from (("expression", text.encode()) for text in EXPRESSIONS)
    yield from (("subscripts", text.encode()) for text in SUBSCRIPTS)


def mutate(data: bytes, longest: int, seed: int) -> bytes:
    """Besides libFuzzer's own changes: odd numbers, lost lines and long repeats, which it seldom makes."""
    chance = random.Random(seed)
    target, log, roll = data[:1], data[1:], chance.random()
    start = chance.randint(0, len(log))
    if roll < 0.2 and (numbers := list(re.finditer(rb"\d+", log))):
        number = chance.choice(numbers)
        log = log[: number.start()] + chance.choice(NUMBERS) + log[number.end() :]
    elif roll < 0.3:
        log = b"\n".join(line for line in log.split(b"\n") if chance.random() < 0.8)
    elif roll < 0.35:
        log = log[:start] + log[start : start + chance.randint(1, 12)] * 1000 + log[start:]
    else:
        log = atheris.Mutate(log, longest - 1)
    return (target + log)[:longest]


def fault_in(data: bytes, targets: dict[str, Callable[..., None]]) -> str | None:
    """The kind of fault that this input shows: what was raised, and where."""
    name = TARGETS[data[0] % len(TARGETS)]
    signal.setitimer(signal.ITIMER_VIRTUAL, SLOW_SECONDS)
    try:
        targets[name](data[1:] if name in TAKE_BYTES else data[1:].decode(errors="replace"))
    except (Exception, TooSlow) as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if str(CHECKOUT) in frame.filename and frame.filename != __file__]
        detail = f"-{error}"[:50] if isinstance(error, AssertionError) else ""
        kind = f"{type(error).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].name}{detail}"
        return re.sub(r"\W+", "-", kind)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return None


class TooSlow(BaseException):
    """Not an Exception, so that the code under test cannot swallow it."""


def _interrupt(*_: object) -> NoReturn:
    raise TooSlow


def fuzz(folder: Path, minutes: float, targets: dict[str, Callable[..., None]]) -> None:
    def try_input(data: bytes) -> None:
        if data and (kind := fault_in(data, targets)):
            kept = folder / "findings" / kind
            if not kept.exists() or len(data) < kept.stat().st_size:
                kept.write_bytes(data)

    for name, seed in seeds():
        data = bytes([TARGETS.index(name)]) + seed
        (folder / "corpus" / hashlib.sha1(data).hexdigest()).write_bytes(data)
    options = [f"-max_total_time={round(minutes * 60)}", f"-max_len={LONGEST_INPUT}", "-print_final_stats=1"]
    options += [f"-artifact_prefix={folder}/", str(folder / "corpus")]
    atheris.Setup([sys.argv[0], *options], try_input, custom_mutator=mutate)
    atheris.Fuzz()


def replay(folder: Path, targets: dict[str, Callable[..., None]]) -> bool:
    faults = {path.name: fault_in(path.read_bytes(), targets) for path in sorted(folder.glob("findings/*"))}
    for name, fault in faults.items():
        print(f"{name}: {fault or 'fixed'}")
    return any(faults.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--replay", action="store_true")
    arguments = parser.parse_args()
    for name in ("corpus", "findings"):
        (arguments.folder / name).mkdir(parents=True, exist_ok=True)
    os.environ["JTRIAGE_HOME"] = str(arguments.folder / "home")
    targets = load_targets()
    signal.signal(signal.SIGVTALRM, _interrupt)
    if arguments.replay:
        sys.exit(replay(arguments.folder, targets))
    fuzz(arguments.folder, arguments.minutes, targets)


if __name__ == "__main__":
    main()
