"""The rules' texts, as a forum shows them to someone who reads them in a second language."""

import re
import tomllib

import pytest

from jtriage import analyze
from jtriage.paths import bundled
from jtriage.render.markdown import render_markdown
from jtriage.rules.records import KEYED_TABLES
from tests.prose import as_posted, code_spans, loose_code
from tests.samples import RUNS, THREADS

FOLDER = bundled("rules")
FILES = {
    path.stem: tomllib.loads(path.read_text("utf-8"))
    for path in sorted(FOLDER.rglob("*.toml"))
    if path.relative_to(FOLDER).parts[0] not in (*KEYED_TABLES, "answers")
}


def texts_in(value, key=""):
    if isinstance(value, dict) and {"en", "zh"} <= value.keys():
        yield key, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from texts_in(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from texts_in(inner, key)


TEXTS = [(name, key, text) for name, table in FILES.items() for key, text in texts_in(table)]
WORDS = [(name, text[lang]) for name, _, text in TEXTS for lang in ("en", "zh")]


def test_code_is_in_code_spans():
    assert len(WORDS) > 1500
    assert [(name, loose_code(words)) for name, words in WORDS if loose_code(words)] == []


def test_a_code_span_is_whole_with_or_without_an_optional_part():
    parts = [(name, part) for name, words in WORDS for part in re.findall(r"\[\?.*?\?\]", words)]
    assert [(name, part) for name, part in parts if part.count("`") % 2] == []


def test_texts_other_than_titles_are_sentences():
    clipped = [
        (name, text["en"])
        for name, key, text in TEXTS
        if key != "title" and name != "gpu-limits"  # whose texts are clauses of a rerun's sentence
        if not re.fullmatch(r"(\[\?)?([A-Z`]|cu[A-Z]|nvcc|jtriage|\d).*[.?]\)?(\?\])?", text["en"])
        or not re.search(r"[。？](\?\])?$", text["zh"])
    ]
    assert clipped == []


def test_no_sentence_holds_a_cause_id_or_a_decimal_size_unit():
    ids = "|".join(name for name, table in FILES.items() if "match" in table and "-" in name)
    unwanted = re.compile(rf"\b(?:{ids}|[KMG]B)\b", re.ASCII)
    assert [(name, words) for name, words in WORDS if unwanted.search(words)] == []


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_code_in_real_answers_survives_a_forums_typographer(lang):
    checked = 0
    for path in [*RUNS[::3], *sorted(THREADS.glob("*.txt"))]:
        report = analyze(path.read_text("utf-8"), lang=lang)
        markdown = render_markdown(report)
        _, posted = as_posted(markdown)
        for finding in report.findings[:1]:
            for words in (finding.title, finding.explanation, *(each.text for each in finding.remedies)):
                assert set(code_spans(words)) <= set(posted), path.name
                checked += len(code_spans(words))
    assert checked > 50
