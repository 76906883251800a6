import ast
import json
import re
import shlex
import tomllib

import pytest

from jtriage import analyze
from jtriage.authoring.checking import check_rules, rule_files
from jtriage.model.text import has_chinese
from jtriage.paths import bundled
from jtriage.rules import load_rulebook
from tests.samples import LOGS


@pytest.mark.parametrize("cause", sorted({path.stem for path in rule_files()}))
def test_examples_fire_and_near_misses_do_not(cause):
    checked = check_rules([cause])
    assert checked.problems == []
    rule = load_rulebook().rules.get(cause)
    # A cause with no match is given by the error sites or the API catalogue, and is tested there.
    assert checked.examples >= 2 or (rule and not rule.matches)


def test_every_cause_that_a_run_is_labelled_with_has_a_rule():
    rows = map(json.loads, (LOGS / "runs.jsonl").read_bytes().splitlines())
    assert {row["cause"] for row in rows} - load_rulebook().rules.keys() == {"none"}


def test_every_rule_has_a_remedy_and_speaks_chinese():
    for rule in load_rulebook().rules.values():
        assert rule.remedies, rule.id
        assert not any(text.zh.isascii() for text in (rule.title, rule.explanation)), rule.id


def test_a_remedy_that_may_come_first_does_not_lean_on_another():
    for rule in load_rulebook().rules.values():
        for remedy in rule.remedies:
            assert not remedy.text.en.startswith(("Or ", "Otherwise ", "Until then ")), rule.id
            if not (remedy.release or remedy.when or remedy.given or remedy.tags):
                break


@pytest.mark.parametrize(
    "source",
    [
        'LOGf << "Unable to alloc cuda device memory for size" << size;',
        'mem_info.cc:231:  LOGf << "GPU memory is overflow, please reduce your batch_size";',
        'if "cudaErrorMemoryAllocation" in str(error):',
        'print("Shape not match, x:float32[3,] y:float32[4,]")',
        '$ grep -rn "GPU memory is overflow" .',
    ],
)
def test_source_that_quotes_a_message_is_not_that_failure(source):
    assert analyze(source).findings == ()


def chinese_msvc_examples():
    for path in sorted(bundled("rules").glob("*/*.toml")):
        for example in tomllib.loads(path.read_text("utf-8")).get("example", ()):
            log = example.get("log", "")
            if example.get("fires", True) and has_chinese(log) and re.search(r"error (C|LNK)\d{4}", log):
                yield pytest.param(path.stem, log, id=path.stem)


@pytest.mark.parametrize(("cause", "log"), list(chinese_msvc_examples()))
def test_msvcs_error_code_decides_in_a_file_that_mixes_utf8_and_gbk(cause, log):
    assert analyze("训练开始了。\n".encode() + log.encode("gb18030")).headline.cause == cause


def test_no_check_relies_on_jittors_own_tests():
    checks = {rule.id: rule.check for rule in load_rulebook().rules.values() if rule.check}
    assert [cause for cause, check in checks.items() if "jittor.test" in check] == []
    for check in checks.values():
        program, option, source = shlex.split(check)
        assert (program, option) == ("python", "-c")
        ast.parse(source)
