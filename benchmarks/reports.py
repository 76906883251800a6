"""Writes any number of synthetic reports, as a file for `jtriage kb import`.

    python -m benchmarks.reports 20000 reports.jsonl [--seed N]

Of every 100, about 55 hold a log of this repository as another person would have met it, 35 a made-up failure
that mostly no rule explains, and 10 a question with no log. Two in five are in Chinese. No two texts are the
same. A seed always gives the same reports, dated back from today; a longer file begins with the shorter one.
"""

import argparse
import json
import re
import tomllib
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.installation import CHECKOUT
from benchmarks.logs import THREADS, metric_step, plain_step

RELEASES = ("1.3.11.0",) * 4 + ("1.3.10.0", "1.3.9.14", "1.3.9.14", "1.3.8.5", "1.3.7.16", "1.3.5.37")
_SIZES = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 19, 24, 32, 48, 64, 80, 96, 100, 128, 224, 256, 384, 512, 768)
_SHAPE = re.compile(r"(?<=[\[(,])\d{1,4}(?=[,\])])")
_LONGEST_LOG = 30_000
_EXCEPTIONS = ("RuntimeError", "ValueError", "AssertionError", "NotImplementedError", "Exception")
_JITTOR = "/home/user/venv/lib/python3.11/site-packages/jittor"
_COMPLAINTS = (
    "cannot {} the {} of {} before {}",
    "{} {} is not supported with {} {}",
    "expected {} {}, but the {} has {}",
    "failed to {} {}: {} {} is invalid",
    "the {} {} does not agree with its {} {}",
    "no {} was registered for {} {} in {}",
)
_OPENINGS = {
    "en": ("{} fails in {}", "Error when I use {} with {}", "How do I get {} to work after {}?"),
    "zh": ("使用 {} 时 {} 报错", "{} 加上 {} 以后跑不起来", "请问 {} 的 {} 为什么会出错？"),
}


@cache
def _real_logs() -> list[str]:
    files = [*sorted(CHECKOUT.glob("tests/logs/*/*.log")), *sorted(THREADS.iterdir())]
    logs = [path.read_bytes().decode(errors="replace") for path in files]
    logs += [report["log"] for report in _corpus() if report.get("url") and report.get("log")]
    return [log for log in logs if len(log) < _LONGEST_LOG]


@cache
def _corpus() -> list[dict[str, Any]]:
    return [tomllib.loads(path.read_text("utf-8")) for path in sorted(CHECKOUT.glob("corpus/*/*.toml"))]


@cache
def _clauses(lang: str) -> list[str]:
    """Pieces of the corpus's summaries, for prose with the words that people use."""
    pieces = (piece for report in _corpus() for piece in re.split(r"[,，;；。]|\. ", report["summary"][lang]))
    return [piece.strip(" .") for piece in pieces if len(piece) > 5]


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    """Words of the field, and their cumulative weights by Zipf's law."""
    names = (CHECKOUT / "rules/facts/torch-names.tsv").read_text("utf-8")
    words = sorted({word.lower() for word in re.findall(r"[A-Z]?[a-z]{4,}", names)})
    Random(0).shuffle(words)
    return words, list(accumulate(1 / rank for rank in range(10, len(words) + 10)))


def words(chance: Random, how_many: int) -> list[str]:
    known, weights = _vocabulary()
    return chance.choices(known, cum_weights=weights, k=how_many)


def _name(chance: Random) -> str:
    return "_".join(words(chance, 2))


def _as_met_again(chance: Random, log: str, release: str) -> str:
    """Sizes that were equal stay equal, and 0 and 1 stay, so that most failures keep their cause."""
    sizes = sorted({int(size) for size in _SHAPE.findall(log)} - {0, 1})
    if len(sizes) <= len(_SIZES):
        other = dict(zip(sizes, sorted(chance.sample(_SIZES, len(sizes))), strict=True))
        log = _SHAPE.sub(lambda size: str(other.get(int(size[0]), size[0])), log)
    clock = f"{chance.randint(1, 12):02}{chance.randint(1, 28):02} {chance.randrange(24):02}"
    log = re.sub(r"(?<=\[[iwef] )\d{4} \d\d", clock, log)
    log = re.sub(r'(?<=main\.py", line )\d+', lambda _: str(chance.randint(5, 400)), log)
    home = f"{chance.choice(('/home', '/data', '/mnt/disk'))}/{words(chance, 1)[0]}{chance.randrange(100)}"
    for old, new in (
        ("/project/", f"/{_name(chance)}/"),
        ("/venv/", f"/miniconda3/envs/{words(chance, 1)[0]}/"),
        ("/home/user", home),
        ("main.py", f"{_name(chance)}.py"),
        ("1.3.11.0", release),
    ):
        log = log.replace(old, new)
    return log


def made_up_failure(chance: Random) -> str:
    """A traceback into Jittor's core or its Python, which ends in a message that nobody else has met."""
    frames = "".join(
        f'  File "/home/user/project/{_name(chance)}.py", line {chance.randint(5, 900)}, in {_name(chance)}\n'
        f"    {words(chance, 1)[0]} = self.{_name(chance)}({', '.join(words(chance, 2))})\n"
        for _ in range(chance.randint(2, 9))
    )
    message = chance.choice(_COMPLAINTS).format(*words(chance, 3), _name(chance))
    part, line = _name(chance), chance.randint(20, 900)
    if chance.random() < 0.5:
        ending = f"RuntimeError: [f 1225 05:57:03.{chance.randrange(10**6):06} 92 {part}.cc:{line}] {message}"
    else:
        ending = (
            f'  File "{_JITTOR}/{words(chance, 1)[0]}.py", line {line}, in {part}\n'
            f"    return {_name(chance)}(x)\n{chance.choice(_EXCEPTIONS)}: {message}"
        )
    return f"Traceback (most recent call last):\n{frames}{ending}\n"


def _unexplained(chance: Random) -> str:
    start = (CHECKOUT / "tests/logs/runs/bcast-add.log").read_text("utf-8").partition("Traceback")[0]
    step = chance.choice((plain_step, metric_step))
    steps = "".join(step(number, chance.random()) for number in range(chance.choice((0, 0, 5, 20, 60))))
    return (start if chance.random() < 0.7 else "") + steps + made_up_failure(chance)


def prose(chance: Random, lang: str, clauses: int) -> str:
    said = chance.sample(_clauses(lang), clauses)
    return "，".join(said) + "。" if lang == "zh" else ", and ".join(said) + "."


def report(number: int, seed: int = 0) -> dict[str, Any]:
    chance = Random(f"{seed}-{number}")
    lang, release, kind = "zh" if chance.random() < 0.4 else "en", chance.choice(RELEASES), chance.random()
    title = chance.choice(_OPENINGS[lang]).format(_name(chance), *words(chance, 1))
    if kind < 0.1:
        text = f"{title}\n{prose(chance, lang, 3)}"
    else:
        log = _unexplained(chance) if kind < 0.45 else chance.choice(_real_logs())
        text = f"{title}\n{prose(chance, lang, 1)}\n\n{_as_met_again(chance, log, release)}"
    days_ago = chance.randrange(30) if chance.random() < 0.2 else chance.randrange(1500)
    solved = chance.random() < 0.25
    return {
        "id": f"synthetic-{seed}-{number}",
        "url": f"https://forum.example.org/t/{seed}-{number}",
        "date": (date.today() - timedelta(days_ago)).isoformat(),
        "state": "closed" if solved else "open",
        "summary": title,
        "remedies": [{"what": prose(chance, lang, 1), "outcome": "worked"}] if solved else [],
        "log": text,
    }


def queries(among: int, seed: int = 0) -> Iterator[str]:
    """Without end: words of a title, a sentence, a last line and one common word, from the first reports."""
    chance = Random(seed)
    while True:
        asked = [report(chance.randrange(among), seed) for _ in range(3)]
        yield asked[0]["log"].splitlines()[1][:80]
        yield " ".join(re.findall(r"[a-z]+_[a-z]+|[a-z]{6,}", asked[1]["summary"]))
        yield asked[2]["log"].strip().splitlines()[-1].strip(" -")[:200]
        yield chance.choice(("error", "cuda", "jittor", "shape", "报错", "显存", "compile failed"))


def lines(how_many: int, seed: int = 0) -> Iterator[bytes]:
    for number in range(how_many):
        yield json.dumps(report(number, seed), ensure_ascii=False).encode() + b"\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.reports", description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with arguments.file.open("wb") as file:
        file.writelines(lines(arguments.count, arguments.seed))
