"""Reads rule files into the Structs of `records`. A RuleError tells the author where and what is wrong."""

import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import NoneType
from typing import Any, Literal, get_args, get_origin

import msgspec
import regex

from jtriage.catalogue.support import NAME_FACTS, VERSION_FACTS
from jtriage.catalogue.tables import table
from jtriage.model.errors import RuleError, system_reason
from jtriage.model.language import LANGUAGES, Text, paragraph
from jtriage.model.versions import is_range
from jtriage.paths import bundled
from jtriage.rules import records, templates
from jtriage.rules.event_fields import FLAG_FIELDS, NUMBER_FIELDS, TEXT_FIELDS
from jtriage.rules.facts import FLAG_FACTS, QUOTABLE_FACTS
from jtriage.rules.hits import parse_comparisons
from jtriage.rules.library_errors import in_both_languages
from jtriage.rules.prefilter import cues_of, outline_of, required_phrases
from jtriage.rules.records import KEYED_TABLES, YOURS, Bundle, EventTest, Herring, Question, Rule, System

FACT_TABLES = ("toolkits", "releases")

_BAD_ID = Text(
    "{name!r} cannot be a cause id: use a-z, 0-9 and single hyphens",
    "{name!r} 不能用作原因 id：只能用 a-z、0-9 和单个连字符",
)
_SAME_ID = Text("another file in {folder} has the same id", "{folder} 里另一个文件的 id 与它相同")
_NOT_UTF8 = Text("not UTF-8; save it as UTF-8", "不是 UTF-8 编码，请另存为 UTF-8")
_NOT_TABLE = Text("must be a table", "必须是一个表")
_NOT_LIST = Text("must be a list", "必须是一个列表")
_NOT_STRING = Text("must be a string that is not empty", "必须是非空字符串")
_NOT_CHOICE = Text("must be one of {choices}, not {value!r}", "必须是 {choices} 之一，不能是 {value!r}")
_NOT_RANGE = Text(
    'must be like ">=1.3.9,<1.3.10", not {value!r}', '应写成 ">=1.3.9,<1.3.10" 这样，不能是 {value!r}'
)
_UNKNOWN_KEY = Text(
    "unknown key {key!r}; the keys here are {keys}", "没有 {key!r} 这个键；这里可用的键有 {keys}"
)
_MISSING = Text("{key!r} is missing", "缺少 {key!r}")
_BAD_PATTERN = Text("bad pattern: {error}", "正则表达式有误：{error}")
_NO_AFFECTS = Text('jittor = "affected" needs `affects`', '用 jittor = "affected" 时必须写 `affects`')
_NOT_TRIED = Text("a verified remedy needs trial or verified_on", "验证过的办法必须写 trial 或 verified_on")
_NOT_VERIFIED = Text(
    'a remedy with a trial needs basis = "verified", and cannot be untried',
    '写了 trial 的办法必须是 basis = "verified"，而且不能再写 untried',
)
_NO_TAG = Text("no match has the tag {tag}", "没有哪个 match 带有 tag {tag}")
_NOT_CAPTURED = Text(
    "not every match captures {{{name}}}: put it in [? ?]",
    "不是每个 match 都捕获 {{{name}}}：请把它放进 [? ?]",
)
_UNKNOWN_NAME = Text(
    "{{{name}}} is neither a fact nor a named group", "{{{name}}} 既不是环境信息，也不是命名分组"
)
_KEEP = Text(
    "To keep this setting, add the `export` line to `~/.bashrc`.",
    "要长期生效，把 `export` 那一行写进 `~/.bashrc`。",
)
_KEEP_OR_SETX = Text(
    "To keep this setting, add the `export` line to `~/.bashrc`, or use `setx` on Windows.",
    "要长期生效，把 `export` 那一行写进 `~/.bashrc`；Windows 上用 `setx`。",
)


def rule_paths(folder: Path) -> list[Path]:
    tables = ("facts", *KEYED_TABLES) if folder == bundled("rules") else ("facts",)
    skipped = {folder / name for name in tables}
    return [
        path
        for path in sorted(folder.rglob("*.toml"))
        if path != folder / "asks.toml" and skipped.isdisjoint(path.parents) and not path.name.startswith(".")
    ]


def is_herring(path: Path) -> bool:
    return path.parent.name == "herrings"


def check_id(name: str) -> None:
    _require(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name), _BAD_ID, name=name)


def parse_rule(name: str, source: str, area: str = YOURS) -> Rule:
    check_id(name)
    rule: Rule = _struct(Rule, tomllib.loads(source), id=name, area=area)
    _check_across_keys(rule)
    return msgspec.structs.replace(rule, remedies=tuple(_as_shown(each, area) for each in rule.remedies))


def _as_shown(remedy: records.RemedyRule, area: str) -> records.RemedyRule:
    """Only a bundled remedy is held to the record of its trial. Any other rests on its author's word."""
    if remedy.lasting:
        systems = remedy.given.get("os") or remedy.when.get("os") or "windows"
        parts = remedy.text, _KEEP_OR_SETX if "windows" in systems else _KEEP
        text = Text(*(paragraph([part.say(lang) for part in parts], lang) for lang in LANGUAGES))
        remedy = msgspec.structs.replace(remedy, text=text)
    if remedy.basis != "verified":
        return remedy
    remedy = msgspec.structs.replace(remedy, verified_on=remedy.verified_on or "linux")
    if remedy.trial and area != YOURS:
        return remedy
    return msgspec.structs.replace(remedy, basis="reported", trial=None)


def parse_herring(name: str, source: str) -> Herring:
    check_id(name)
    herring: Herring = _struct(Herring, tomllib.loads(source), id=name)
    return herring


def read_rule(path: Path, area: str | None = None) -> Rule | Herring:
    with errors_at(path):
        source = path.read_text("utf-8-sig")
        if is_herring(path):
            return parse_herring(path.stem, source)
        return parse_rule(path.stem, source, area or path.parent.name)


def add_rule(bundle: Bundle, rule: Rule | Herring) -> Bundle:
    section: dict[str, Any] = bundle.rules if isinstance(rule, Rule) else bundle.herrings
    for match in rule.matches:
        for pattern in _patterns(match, *match.also, *match.without):
            bundle.phrases[pattern] = required_phrases(pattern) or []
            bundle.outlines[pattern] = msgspec.Raw(msgspec.json.encode(outline_of(pattern) or []))
    matches = tuple(
        msgspec.structs.replace(match, cues=cues_of(bundle.phrases[each] for each in match.patterns.values()))
        for match in rule.matches
    )
    section[rule.id] = msgspec.structs.replace(rule, matches=matches, examples=())
    return bundle


def read_folder(folder: Path, area: str | None = None) -> Bundle:
    """A bad file is left out and named under `problems`; the others still count."""
    bundle = Bundle()
    for path in rule_paths(folder):
        try:
            if path.stem in (bundle.herrings if is_herring(path) else bundle.rules):
                raise RuleError(_SAME_ID.filled(folder=folder)).about(path)
            add_rule(bundle, read_rule(path, area))
        except RuleError as error:
            bundle.problems.append(error.text)
    if (asks := folder / "asks.toml").is_file():
        try:
            bundle.questions = _read_questions(asks)
        except RuleError as error:
            bundle.problems.append(error.text)
    return bundle


def read_bundled(folder: Path) -> Bundle:
    bundle = read_folder(folder)
    bundle.tables = {name: table(name) for name in FACT_TABLES}
    return bundle


def _read_questions(path: Path) -> dict[str, Question]:
    questions = {}
    with errors_at(path):
        for name, data in tomllib.loads(path.read_text("utf-8-sig")).items():
            with errors_at(name):
                questions[name] = _struct(Question, data, id=name)
    return questions


@contextmanager
def errors_at(place: object) -> Iterator[None]:
    """Whatever is wrong with a file, or a part of one, becomes a RuleError that is led by its place."""
    try:
        yield
    except RuleError as error:
        raise error.about(place) from None
    except OSError as error:
        raise RuleError(system_reason(error)).about(place) from None
    except UnicodeDecodeError:
        raise RuleError(_NOT_UTF8).about(place) from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise RuleError(in_both_languages(error)).about(place) from None


def _require(holds: object, problem: Text, /, **values: object) -> None:
    if not holds:
        raise RuleError(problem.filled(**values))


@cache
def keys_of(schema: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    fields = msgspec.structs.fields(schema)
    return {each.encode_name: each for each in fields if records.DERIVED not in get_args(each.type)}


def _value(kind: Any, value: Any) -> Any:
    """`kind` is a type of the schema, or a function that checks and converts.

    Tables, lists and choices are opened here because msgspec's errors do not say what is allowed.
    """
    origin, arguments = get_origin(kind), get_args(kind)
    if NoneType in arguments:
        return _value(arguments[0], value)
    if origin is tuple:
        _require(isinstance(value, list), _NOT_LIST)
        return tuple(_at(f"#{place}", arguments[0], item) for place, item in enumerate(value, 1))
    if origin is Literal:
        return _choice(arguments, value)
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        return _struct(kind, value)
    if kind in _READERS:
        return _READERS[kind](value)
    return msgspec.convert(value, kind) if origin or isinstance(kind, type) else kind(value)


def _at(place: str, kind: Any, value: Any) -> Any:
    with errors_at(place):
        return _value(kind, value)


def _table(kinds: Mapping[str, Any], data: Any, required: Collection[str] = ()) -> dict[str, Any]:
    _require(isinstance(data, dict), _NOT_TABLE)
    for key in data:
        if key not in kinds:
            raise RuleError(_UNKNOWN_KEY.filled(key=key, keys=", ".join(sorted(kinds))))
    values = {key: _at(key, kinds[key], value) for key, value in data.items()}
    for key in required:
        _require(key in data, _MISSING, key=key)
    return values


def _struct(schema: Any, data: Any, **derived: Any) -> Any:
    keys = keys_of(schema)
    kinds = {key: each.type for key, each in keys.items()}
    groups = _event_fields(data) if issubclass(schema, EventTest) else {}
    for kind, names in groups.values():
        kinds |= dict.fromkeys(names, kind)
    values = _table(kinds, data, [key for key, each in keys.items() if each.required])
    for group, (_, names) in groups.items():
        derived[group] = {name: values.pop(name) for name in names if name in values}
    return schema(**derived, **{keys[key].name: value for key, value in values.items()})


def _event_fields(data: Any) -> dict[str, tuple[Any, tuple[str, ...]]]:
    _require(isinstance(data, dict), _NOT_TABLE)
    with errors_at("event"):
        event = _choice(tuple(TEXT_FIELDS), data.get("event"))
    return {
        "patterns": (_pattern, TEXT_FIELDS[event]),
        "numbers": (_comparisons, NUMBER_FIELDS.get(event, ())),
        "switches": (bool, FLAG_FIELDS.get(event, ())),
    }


def _choice(choices: tuple[str, ...], value: Any) -> Any:
    _require(value in choices, _NOT_CHOICE, choices=", ".join(choices), value=value)
    return value


def _string(value: Any) -> Any:
    _require(isinstance(value, str) and value.strip(), _NOT_STRING)
    return value


def _versions(value: Any) -> Any:
    _require(isinstance(value, str) and is_range(value), _NOT_RANGE, value=value)
    return value


def _pattern(value: Any) -> Any:
    try:
        regex.compile(msgspec.convert(value, str), cache_pattern=False)
    except (regex.error, ValueError, RecursionError, OverflowError) as error:
        raise RuleError(_BAD_PATTERN.filled(error=in_both_languages(error))) from None
    return value


def _comparisons(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        parse_comparisons(value)
        return (value,)
    numbers = msgspec.convert(value if isinstance(value, list) else [value], list[bool | int | float])
    return tuple(f"=={+number}" for number in numbers)


def _one_or_more(kind: Any) -> Callable[[Any], Any]:
    return lambda value: (
        list(_value(tuple[kind, ...], value)) if isinstance(value, list) else _value(kind, value)
    )


CONDITIONS: Mapping[str, Any] = {
    **dict.fromkeys(VERSION_FACTS, _versions),
    **dict.fromkeys(NAME_FACTS, _one_or_more(str)),
    **dict.fromkeys(FLAG_FACTS, bool),
    "jittor": lambda value: value if value == "affected" else _versions(value),
    "os": _one_or_more(System),
}
_READERS: Mapping[Any, Callable[[Any], Any]] = {
    str: _string,
    Text: lambda value: Text(**_table(dict.fromkeys(LANGUAGES, str), value, LANGUAGES)),
    records.Versions: _versions,
    records.Conditions: lambda value: _table(CONDITIONS, value),
    records.StatedFacts: lambda value: _table(
        {fact: bool if fact in FLAG_FACTS else Any for fact in CONDITIONS}, value
    ),
    records.Command: lambda value: (
        _table(dict.fromkeys(get_args(System), str), value) if isinstance(value, dict) else _string(value)
    ),
}


def _patterns(*tests: EventTest) -> list[str]:
    return [pattern for test in tests for pattern in test.patterns.values()]


def _check_across_keys(rule: Rule) -> None:
    conditions = [each for match in rule.matches for each in (match.when, match.needs, match.given)]
    conditions += [each for remedy in rule.remedies for each in (remedy.when, remedy.given)]
    _require(rule.affects or all(each.get("jittor") != "affected" for each in conditions), _NO_AFFECTS)
    for remedy in rule.remedies:
        _require(remedy.basis != "verified" or remedy.trial or remedy.verified_on, _NOT_TRIED)
        _require(not remedy.trial or (remedy.basis == "verified" and not remedy.untried), _NOT_VERIFIED)
        for tag in remedy.tags or ():
            _require(any(match.tag == tag for match in rule.matches), _NO_TAG, tag=tag)
    captured = [set(re.findall(r"\(\?P?<(\w+)>", " ".join(_patterns(m, *m.also)))) for m in rule.matches]
    for match, own in zip(rule.matches, captured, strict=True):
        texts = [rule.title, rule.explanation, rule.does_not_help, match.note]
        texts += [remedy.text for remedy in rule.remedies if remedy.tags is None or match.tag in remedy.tags]
        for template in (words for text in texts if text for words in text):
            if missing := templates.required_names(template) - own - match.given.keys():
                raise RuleError(_NOT_CAPTURED.filled(name=min(missing)))
            if unknown := templates.names(template).difference(QUOTABLE_FACTS, *captured):
                raise RuleError(_UNKNOWN_NAME.filled(name=min(unknown)))
