"""The sentences that the analyzer puts together keep their code in code spans, and survive a forum."""

import ast
import re
import tomllib
from pathlib import Path

import pytest

import jtriage
from jtriage.catalogue.sites import Sighting
from jtriage.model.errors import system_reason
from jtriage.model.language import LANGUAGES, Text, respaced
from jtriage.paths import bundled
from jtriage.render.quoting import escaped
from jtriage.sites.answers import advise
from jtriage.sites.meanings import family_of, meaning_of
from tests.prose import as_posted, code_spans, loose_code

PACKAGES = "captured check conclusion engine live model planning porting render rerun sites"
SITE_TEXTS = {"title", "explanation", "why", "must", "fix"}
#: The mark that ruff prints beside a fixable problem.
MARK = "[*] "


def in_source(package):
    for path in (Path(jtriage.__file__).parent / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            is_text = isinstance(node, ast.Call) and getattr(node.func, "id", None) == "Text"
            if is_text and len(node.args) == 2 and all(isinstance(each, ast.Constant) for each in node.args):
                yield Text(*(each.value.removeprefix(MARK) for each in node.args))


def in_table(table):
    if "en" in table:
        yield Text(table["en"], table["zh"])
    for key, value in table.items():
        if key in SITE_TEXTS and isinstance(value, list):
            yield Text(*value)
            continue
        for each in value if isinstance(value, list) else [value]:
            yield from in_table(each) if isinstance(each, dict) else ()


def in_data(pattern, folder="rules"):
    for path in bundled(folder).glob(pattern):
        yield from in_table(tomllib.loads(path.read_text("utf-8")))


def faults(text):
    for said in text:
        yield from loose_code(said)
        if as_posted(escaped(said))[1] != code_spans(said):
            yield "a forum changes its code"
    yield from re.findall(r"[，。；：] |(?<![a-z])log(?![a-z])", re.sub(r"`[^`]*`|\{\w+\}", "X", text.zh))


@pytest.mark.parametrize(
    "texts",
    [pytest.param(in_source(each), id=each) for each in PACKAGES.split()]
    + [
        pytest.param(in_data(each), id=each)
        for each in ("sites/**/*.toml", "porting/*.toml", "plans/*.toml", "facts/gpu-limits.toml")
    ]
    + [pytest.param(in_data("*/*.toml", "corpus"), id="corpus")],
)
def test_code_stands_in_code_spans(texts):
    found = {text: list(faults(text)) for text in texts}
    assert found
    assert {text.en: each for text, each in found.items() if each} == {}


def site_advice(site, *values, entered=None):
    meaning = meaning_of(site)
    sighting = Sighting((site,), "x <= 'y'", values, located=True)
    return advise(meaning, family_of(site, meaning.family), sighting, entered)


def test_every_sites_answer_keeps_the_logs_values_in_code_spans():
    folder = bundled("rules") / "sites"
    for path in folder.rglob("*.*.toml"):
        sheet = tomllib.loads(path.read_text("utf-8"))
        for key in [*sheet.get("site", ()), *sheet.get("internal", ())[:1]]:
            site = f"{path.relative_to(folder).as_posix().removesuffix('.toml')}:{key}"
            advice = site_advice(site, *["f('`a')"] * 9)
            for text in (advice.title, advice.explanation, advice.remedies[0].text):
                assert [loose_code(text.say(lang)) for lang in LANGUAGES] == [[], []], site
                assert key not in text.en


def test_a_site_names_alternatives_one_by_one_and_leaves_numbers_plain():
    rank = site_advice("nn.py:matmul_transpose:len-a-shape-eq-2-and-len")
    assert rank.title.zh == "传给 `nn.linear` 或 `nn.matmul_transpose` 的 `weight` 维数不对"
    mask = site_advice("attention.py:_mha_shape_check:for-batched-d-query-expected-attn_mask-to", "4")
    assert mask.explanation.en.endswith(" It has 4 axes.")
    assert "必须是 `[L, S]` 或" in mask.explanation.zh


def test_chinese_from_pieces_is_spaced_except_inside_code():
    assert respaced("把 这个调用 改成`[长 度]`或Var ，再试") == "把这个调用改成 `[长 度]` 或 Var，再试"


def test_the_systems_reason_is_chinese_or_quoted(tmp_path):
    with pytest.raises(FileExistsError) as raised:
        tmp_path.mkdir()
    assert system_reason(raised.value) == (raised.value.strerror, "文件已存在")
    assert system_reason(OSError("odd fault")).zh == "系统报错 `odd fault`"
