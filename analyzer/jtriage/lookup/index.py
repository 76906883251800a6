"""What search knows of each short answer and cause. A wheel carries it ready made."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Literal

from msgspec import Struct

from jtriage import paths, prebuilt
from jtriage.lookup.answers import Answer, load_answers
from jtriage.lookup.files import read_toml
from jtriage.lookup.vocabulary import Vocabulary, tokens, vocabulary_of
from jtriage.rules import Rulebook, templates
from jtriage.rules.records import YOURS, Rule
from jtriage.rules.rulebook import bundled_rulebook

PREBUILT = "index.json"
#: How much a word tells of a page, in tenths, by where it stands.
TITLE, _EXPLANATION, _PATTERN, _ASIDE = 10, 6, 6, 3

Passage = tuple[int, str]


class Cue(Struct, frozen=True, array_like=True):
    #: Each part is met by any one of its terms: the name of an entry, or tokens between spaces.
    parts: list[list[str]]
    unless: list[str]
    weak: bool


class Page(Struct, frozen=True, array_like=True):
    kind: Literal["answer", "cause"]
    id: str
    #: Its id and titles, as tokens between spaces.
    names: list[str]
    cues: list[Cue]
    terms: dict[str, int]


class Index(Struct, frozen=True):
    vocabulary: Vocabulary
    pages: list[Page]


def build_index() -> Index:
    folder = paths.bundled("rules") / "search"
    vocabulary, cues = vocabulary_of(read_toml(folder / "words.toml")), read_toml(folder / "cues.toml")
    answers = [_page(each, _cues(cues["answers"][name]), vocabulary) for name, each in load_answers().items()]
    rules = bundled_rulebook().rules
    causes = [_page(each, _cues(cues["causes"].get(name, ())), vocabulary) for name, each in rules.items()]
    return Index(vocabulary, answers + causes)


@cache
def _bundled_index() -> Index:
    rules = paths.bundled("rules")
    areas = {"answers", "search", *(rule.area for rule in bundled_rulebook().rules.values())}
    sources = chain(*((rules / area).glob("*.toml") for area in areas), Path(__file__).parent.glob("*.py"))
    return prebuilt.load(
        Index,
        shipped=rules / "search" / PREBUILT,
        cached_as="search.json",
        sources=sources,
        build=build_index,
    )


@lru_cache(maxsize=2)
def index_for(rulebook: Rulebook) -> Index:
    """The user's own rules are found by their texts. One that replaces a bundled rule keeps its cues."""
    bundled = _bundled_index()
    pages = {page.id: page for page in bundled.pages if page.kind == "cause" and page.id in rulebook.rules}
    for name, rule in rulebook.rules.items():
        if rule.area == YOURS:
            pages[name] = _page(rule, pages[name].cues if name in pages else [], bundled.vocabulary)
    answers = [page for page in bundled.pages if page.kind == "answer"]
    return Index(bundled.vocabulary, [*answers, *pages.values()])


def _page(source: Answer | Rule, cues: list[Cue], vocabulary: Vocabulary) -> Page:
    names = [_spaced(templates.fill(text, {})) for text in (source.id, *source.title)]
    if isinstance(source, Answer):
        return Page("answer", source.id, names, cues, _terms(_answer_passages(source), vocabulary))
    return Page("cause", source.id, names, cues, _terms(_rule_passages(source), vocabulary))


def _cues(written: Iterable[str]) -> list[Cue]:
    return [
        Cue(
            [[_term(each) for each in part.split("|")] for part in cue.split() if part[0] not in "?-"],
            [_term(part[1:]) for part in cue.split() if part[0] == "-"],
            cue.startswith("?"),
        )
        for cue in written
    ]


def _term(written: str) -> str:
    return written if written.isupper() else _spaced(written)


def _spaced(text: str) -> str:
    return f" {' '.join(tokens(text))} "


def _terms(passages: Iterable[Passage], vocabulary: Vocabulary) -> dict[str, int]:
    terms: dict[str, int] = {}
    for weight, text in sorted(passages):
        reading = vocabulary.read(tokens(text))
        terms |= dict.fromkeys(sorted(reading.entries | reading.words), weight)
    return terms


def _answer_passages(answer: Answer) -> Iterator[Passage]:
    yield from ((TITLE, text) for text in answer.title)
    yield from ((_EXPLANATION, text) for text in answer.text)
    for step in answer.steps:
        yield from ((_ASIDE, text) for text in (*step.text, step.code or ""))


def _rule_passages(rule: Rule) -> Iterator[Passage]:
    yield from ((TITLE, templates.fill(text, {})) for text in (rule.id, *rule.title))
    yield from ((_EXPLANATION, templates.fill(text, {})) for text in rule.explanation)
    for match in rule.matches:
        yield from ((_PATTERN, re.sub(r"\\.|\?P<\w+>", " ", each)) for each in match.patterns.values())
        yield from ((_ASIDE, templates.fill(text, {})) for text in match.note or ())
    yield from ((_ASIDE, templates.fill(text, {})) for remedy in rule.remedies for text in remedy.text)
