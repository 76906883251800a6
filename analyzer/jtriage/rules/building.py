"""Turns validated rule data into the model's values."""

from typing import Any

from jtriage.model.language import Text
from jtriage.rules.records import Expectation, Herring, Match, Question, RemedyRule, Rule

Data = dict[str, Any]
_MATCH_OPTIONS = {"confidence", "when", "needs", "given", "fallback", "ask", "tag"}
_NOT_FIELDS = _MATCH_OPTIONS | {"with", "without", "note", "set_fault", "set_severity", "expects"}


def _text(data: Data, key: str) -> Text | None:
    return Text(**data[key]) if key in data else None


def _expectation(data: Data) -> Expectation | None:
    return Expectation(**data["expects"]) if "expects" in data else None


def _match(data: Data) -> Match:
    return Match(
        test={key: value for key, value in data.items() if key not in _NOT_FIELDS},
        also=tuple(data.get("with", ())),
        without=tuple(data.get("without", ())),
        note=_text(data, "note"),
        fault=data.get("set_fault"),
        severity=data.get("set_severity"),
        expects=_expectation(data),
        **{key: data[key] for key in _MATCH_OPTIONS & data.keys()},
    )


def _remedy(data: Data) -> RemedyRule:
    converted: Data = {"text": Text(**data["text"]), "tags": tuple(data.get("tags", ()))}
    return RemedyRule(**data | converted)


def build_rule(name: str, data: Data) -> Rule:
    return Rule(
        id=name,
        area=data["area"],
        fault=data["fault"],
        title=Text(**data["title"]),
        explanation=Text(**data["explanation"]),
        severity=data.get("severity", "error"),
        matches=tuple(map(_match, data["match"])),
        remedies=tuple(map(_remedy, data.get("remedy", ()))),
        affects=data.get("affects"),
        applies=data.get("applies"),
        overrides=tuple(data.get("overrides", ())),
        aliases=tuple(data.get("aliases", ())),
        expects=_expectation(data),
        check=data.get("check"),
        does_not_help=_text(data, "does_not_help"),
        sources=tuple(data.get("sources", ())),
    )


def build_herring(name: str, data: Data) -> Herring:
    matches = tuple(map(_match, data["match"]))
    only_for, except_for = tuple(data.get("only_for", ())), tuple(data.get("except_for", ()))
    return Herring(name, Text(**data["why"]), matches, only_for, except_for)


def build_question(name: str, data: Data) -> Question:
    return Question(name, Text(**data["text"]), data.get("command"), tuple(data.get("facts", ())))
