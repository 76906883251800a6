"""What must hold for any input. tools/fuzz.py and the property tests both call these."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import jsonschema
import msgspec

import jtriage
from jtriage import engine, intake
from jtriage.engine import expressions, subscripts
from jtriage.engine.outcome import UnsupportedError
from jtriage.intake import limits
from jtriage.intake.redaction import redact
from jtriage.intake.sieve import Sieve
from jtriage.kb.saving import kept_post
from jtriage.model.errors import InputError, RuleError
from jtriage.model.ops import Op, Operand
from jtriage.model.report import Report
from jtriage.pipeline import Options, diagnose, observe
from jtriage.render import render
from jtriage.rules import rule_files
from jtriage.rules.records import Bundle
from jtriage.rules.rulebook import bundled_rulebook

_SMALL_SIEVE = {"WHOLE_BYTES": 300, "BLOCK_BYTES": 256, "REACH_BYTES": 128, "HEAD_LINES": 1, "TAIL_LINES": 1}


@cache
def _schema() -> Any:
    schema = json.loads(Path(jtriage.__file__).with_name("report.schema.json").read_text("utf-8"))
    return jsonschema.validators.validator_for(schema)(schema)


def cited_lines(report: Report) -> Iterator[int]:
    for finding in report.findings:
        yield from (evidence.line for evidence in finding.evidence)
    yield from (failure.line for failure in report.failures)
    yield from (ignored.line for ignored in report.ignore)


def causes(report: Report) -> list[str]:
    return [finding.cause for finding in report.findings]


def check_report(report: Report, lines: int) -> None:
    assert all(1 <= line <= lines for line in cited_lines(report)), "a cited line is not in the input"
    forms = {name: render(report, name).encode() for name in ("text", "markdown", "json")}
    assert b"\x1b" not in forms["text"] + forms["markdown"], "an escape code reached the output"
    _schema().validate(json.loads(forms["json"]))


def check_scan(log: str | bytes) -> None:
    try:
        report = jtriage.analyze(log, lang="zh" if len(log) % 2 else "en")
    except InputError:
        return
    check_report(report, 1 + (log.count("\n") if isinstance(log, str) else log.count(b"\n")))


def check_sieve(data: bytes) -> None:
    """With limits so small that a few lines cross every edge."""
    step = 1 + len(data) % 97
    with mock.patch.dict(vars(limits), _SMALL_SIEVE):
        sieve = Sieve()
        for start in range(0, len(data), step):
            sieve.feed(data[start : start + step])
        end = 0
        for excerpt in sieve.finish():
            assert end <= excerpt.offset, "excerpts overlap"
            assert excerpt.data == data[excerpt.offset : excerpt.end], "an excerpt is not a piece of the log"
            assert excerpt.number == 1 + data.count(b"\n", 0, excerpt.offset), "an excerpt is misnumbered"
            end = excerpt.end
        assert end == len(data), "the end of the log is lost"
        sieve = Sieve()
        sieve.feed(data)
        intake.read_sieved(sieve.finish())


def check_redaction(text: str) -> None:
    masked = redact(text)
    assert redact(masked) == masked, "masking again changes the text"
    assert masked.count("\n") == text.count("\n"), "masking changes the number of lines"


def check_masked_diagnosis(text: str) -> None:
    """Masking changes the width of wrapped rows, so what is stored is repaired first where that matters."""
    before, after = (causes(jtriage.analyze(log)) for log in (text, kept_post(text)))
    assert before == after, "masking changes the causes"


def check_expression(text: str) -> None:
    with suppress(UnsupportedError):
        tree = expressions.parse(text)
        assert expressions.parse(str(tree)) == tree, "an expression changes when written out"
    inputs = (Operand("float32", (3, 4)), Operand("int32", (2,)))
    engine.compute(Op("reindex", inputs, {"shape": [2, 2], "indexes": [text, "i1"]}))


def check_subscripts(text: str) -> None:
    with suppress(ValueError):
        parsed = subscripts.parse(text)
        assert subscripts.parse(subscripts.unparse(parsed)) == parsed, "subscripts change when written out"
    inputs = (Operand("float32", (3, 4, 5)), Operand("int32", (2,)))
    engine.compute(Op("getitem", inputs, {"index": text}))


def check_rule(data: bytes) -> None:
    """A rule file is refused with a RuleError, or else it works on its own examples."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fuzzed.toml")
        path.write_bytes(data)
        try:
            rule = rule_files.read_rule(path)
        except RuleError:
            return
    stored = msgspec.json.encode(rule_files.add_rule(Bundle(), rule))
    rulebook = bundled_rulebook().extended(msgspec.json.decode(stored, type=Bundle))
    for log in [example.log for example in rule.examples if example.log][:2]:
        check_report(diagnose(observe(log), Options(rulebook=rulebook)), 1 + log.count("\n"))
