"""Checks the contents of a rule file. Each check raises ValueError with a message for its author."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import regex

from jtriage.model.language import LANGUAGES
from jtriage.model.versions import is_range
from jtriage.rules import templates
from jtriage.rules.comparisons import parse_comparisons
from jtriage.rules.facts import FLAG_FACTS, NAME_FACTS, QUOTABLE_FACTS, VERSION_FACTS
from jtriage.rules.fields import FLAG_FIELDS, NUMBER_FIELDS, TEXT_FIELDS

Check = Callable[[Any], object]
CAUSE_ID = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
SYSTEMS = ("linux", "windows", "macos")


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise ValueError(problem)


def _at(place: str, check: Check, value: Any) -> None:
    try:
        check(value)
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def table(checks: Mapping[str, Check], *required: str) -> Check:
    def check(value: Any) -> None:
        _require(isinstance(value, dict), "must be a table")
        for key, item in value.items():
            _require(key in checks, f"unknown key {key!r}; the keys here are {', '.join(sorted(checks))}")
            _at(key, checks[key], item)
        for key in required:
            _require(key in value, f"{key!r} is missing")

    return check


def each(check_item: Check) -> Check:
    def check(value: Any) -> None:
        _require(isinstance(value, list), "must be a list")
        for place, item in enumerate(value, 1):
            _at(f"#{place}", check_item, item)

    return check


def one_of(*choices: str) -> Check:
    return lambda value: _require(value in choices, f"must be one of {', '.join(choices)}, not {value!r}")


def one_or_each(check: Check) -> Check:
    return lambda value: each(check)(value) if isinstance(value, list) else check(value)


def string(value: Any) -> None:
    _require(isinstance(value, str) and value.strip(), "must be a string that is not empty")


def flag(value: Any) -> None:
    _require(isinstance(value, bool), "must be true or false")


def version_range(value: Any) -> None:
    _require(isinstance(value, str) and is_range(value), f'must be like ">=1.3.9,<1.3.10", not {value!r}')


def number_test(value: Any) -> None:
    if isinstance(value, str):
        parse_comparisons(value)
    else:
        numbers = value if isinstance(value, list) else [value]
        _require(all(isinstance(number, int | float) for number in numbers), "must be a number")


def pattern(value: Any) -> None:
    _require(isinstance(value, str), "must be a pattern in quotes")
    try:
        regex.compile(value, cache_pattern=False)
    except (regex.error, ValueError, RecursionError, OverflowError) as error:
        raise ValueError(f"bad pattern: {error}") from None


def command(value: Any) -> None:
    (table(dict.fromkeys(SYSTEMS, string)) if isinstance(value, dict) else string)(value)


def variables(value: Any) -> None:
    _require(isinstance(value, dict) and all(isinstance(v, str) for v in value.values()), "must hold strings")


text = table(dict.fromkeys(LANGUAGES, string), *LANGUAGES)
fault = one_of("code", "setup", "jittor", "other")
severity = one_of("error", "warning")
confidence = one_of("certain", "likely", "possible")
expects = table({"op": one_of("fails", "runs", "rounding", "memory"), "probe": string})
conditions = table(
    dict.fromkeys(VERSION_FACTS, version_range)
    | dict.fromkeys(NAME_FACTS, one_or_each(string))
    | dict.fromkeys(FLAG_FACTS, flag)
    | {
        "jittor": lambda value: version_range(">=0" if value == "affected" else value),
        "os": one_or_each(one_of(*SYSTEMS)),
    }
)


def event_test(options: Mapping[str, Check], *required: str) -> Check:
    def check(value: Any) -> None:
        _require(isinstance(value, dict), "must be a table")
        kind = value.get("event")
        _at("event", one_of(*TEXT_FIELDS), kind)
        fields: dict[str, Check] = dict.fromkeys(TEXT_FIELDS[kind], pattern)
        fields |= dict.fromkeys(NUMBER_FIELDS.get(kind, ()), number_test)
        fields |= dict.fromkeys(FLAG_FIELDS.get(kind, ()), flag)
        table({"event": string, **fields, **options}, *required)(value)

    return check


_companions = each(event_test({"same_failure": flag}))
_CONTEXT = {"with": _companions, "without": _companions, "when": conditions, "given": conditions}
_match = event_test(
    {
        **_CONTEXT,
        "confidence": confidence,
        "needs": conditions,
        "fallback": flag,
        "ask": string,
        "note": text,
        "tag": string,
        "set_fault": fault,
        "set_severity": severity,
        "expects": expects,
    },
    "confidence",
)
_remedy = table(
    {
        "text": text,
        "kind": one_of("fix", "workaround"),
        "basis": one_of("verified", "reported", "untested"),
        "verified_on": one_of(*SYSTEMS),
        "command": command,
        "env": variables,
        "release": version_range,
        "risk": one_of("deletes", "driver"),
        "when": conditions,
        "given": conditions,
        "tags": each(string),
    },
    "text",
    "kind",
    "basis",
)
_example_facts = table(
    dict.fromkeys(VERSION_FACTS | NAME_FACTS, lambda _: None) | dict.fromkeys(FLAG_FACTS, flag)
)
_examples = each(table({"log": string, "facts": _example_facts, "fires": flag, "confidence": confidence}))
_rule = table(
    {
        "fault": fault,
        "title": text,
        "explanation": text,
        "severity": severity,
        "affects": version_range,
        "applies": conditions,
        "overrides": each(string),
        "aliases": each(string),
        "expects": expects,
        "check": string,
        "does_not_help": text,
        "sources": each(string),
        "match": each(_match),
        "remedy": each(_remedy),
        "example": _examples,
    },
    "fault",
    "title",
    "explanation",
    "match",
)
validate_herring = table(
    {
        "why": text,
        "only_for": each(string),
        "except_for": each(string),
        "sources": each(string),
        "match": each(event_test(_CONTEXT)),
        "example": _examples,
    },
    "why",
    "match",
)
_question = table({"text": text, "command": command, "facts": each(string)}, "text")


def validate_questions(data: dict[str, Any]) -> None:
    table(dict.fromkeys(data, _question))(data)


def validate_rule(data: dict[str, Any]) -> None:
    _rule(data)
    remedies = data.get("remedy", [])
    for part in [*data["match"], *remedies]:
        releases = [part.get(key, {}).get("jittor") for key in ("when", "needs", "given")]
        _require("affects" in data or "affected" not in releases, 'jittor = "affected" needs `affects`')
    for remedy in remedies:
        _require(
            remedy["basis"] != "verified" or "verified_on" in remedy, "a verified remedy needs verified_on"
        )
        unknown = set(remedy.get("tags", ())) - {match.get("tag") for match in data["match"]}
        _require(not unknown, f"no match has the tag {', '.join(sorted(unknown))}")
    _check_names(data)


def patterns_of(match: Mapping[str, Any], *keys: str) -> Iterator[str]:
    """The patterns of a match, and of its companions under `keys`."""
    for test in [match, *(companion for key in keys for companion in match.get(key, ()))]:
        yield from (test[field] for field in TEXT_FIELDS[test["event"]] if field in test)


def _check_names(data: dict[str, Any]) -> None:
    captured = [set(re.findall(r"\(\?P?<(\w+)>", " ".join(patterns_of(m, "with")))) for m in data["match"]]
    for match, own in zip(data["match"], captured, strict=True):
        remedies = [r for r in data.get("remedy", ()) if "tags" not in r or match.get("tag") in r["tags"]]
        texts = [data["title"], data["explanation"], data.get("does_not_help", {}), match.get("note", {})]
        for template in (words for both in texts + [r["text"] for r in remedies] for words in both.values()):
            missing = templates.required_names(template) - own - match.get("given", {}).keys()
            _require(not missing, f"not every match captures {{{min(missing, default='')}}}: put it in [? ?]")
            unknown = templates.names(template).difference(QUOTABLE_FACTS, *captured)
            _require(not unknown, f"{{{min(unknown, default='')}}} is neither a fact nor a named group")
