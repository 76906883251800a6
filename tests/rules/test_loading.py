import re
import shutil
from pathlib import Path

import msgspec
import pytest

from jtriage import analyze, paths
from jtriage.rules import load_rulebook
from jtriage.rules.rule_files import YOURS, read_folder
from tests.own_rules import FAILURE, HEAD, bent

#: Rule files that use every key of the first release. They are never edited.
FIRST_RELEASE = Path(__file__).with_name("first_release")
REMEDY = "[[remedy]]\ntext = { en = 'Do.', zh = '做。' }\nkind = 'fix'\n"


def write(home, name, source):
    (home / "rules").mkdir(parents=True, exist_ok=True)
    (home / "rules" / name).write_bytes(source if isinstance(source, bytes) else source.encode())


def test_a_users_rule_counts_at_once_and_follows_edits(home):
    write(home, "bent.toml", bent("likely"))
    assert (analyze(FAILURE).headline.cause, analyze(FAILURE).headline.confidence) == ("bent", "likely")
    write(home, "bent.toml", bent("certain"))
    assert analyze(FAILURE).headline.confidence == "certain"


def test_the_first_releases_files_still_load_and_work(home):
    shutil.copytree(FIRST_RELEASE, home / "rules")
    report = analyze(f"the gauge reads low\n{FAILURE}", lang="en")
    assert (report.notices, report.headline.cause, report.headline.title) == ((), "every-key", "Widget 7")
    assert [remedy.command for remedy in report.headline.remedies] == ["straighten 7", "export bent=0"]
    assert [each.id for each in (*report.ignore, *report.ask)] == ["low-gauge", "which-widget"]


def test_the_cache_gives_back_what_the_files_say():
    bundle = read_folder(FIRST_RELEASE, YOURS)
    assert len(bundle.rules["every-key"].matches) == 14
    assert msgspec.json.decode(msgspec.json.encode(bundle), type=type(bundle)) == bundle


def test_a_users_rule_replaces_the_bundled_one(home):
    write(home, "disk-full.toml", bent(top="aliases = ['former-id']"))
    assert load_rulebook().rules["disk-full"].title.en == "A title"
    assert load_rulebook().resolve("former-id").id == "disk-full"


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("fault = ", "line 1|end of document"),
        (HEAD, "'match' is missing"),
        (bent().encode("gb18030"), "UTF-8"),
        (bent().replace(', zh = "标题"', ""), "title: 'zh' is missing"),
        (bent("sure"), "confidence: must be one of"),
        (bent(match="mesage = 'x'"), "unknown key 'mesage'"),
        (bent(match="exception = '('"), "bad pattern"),
        # `re` reads these braces as text, but `regex`, which runs the pattern, as a count.
        pytest.param(bent(match=f"exception = '(?x)a{{0, {'9' * 5000}}}'"), "bad pattern", id="huge-count"),
        (bent(match="when = { gpu = 'x' }"), "unknown key 'gpu'"),
        (bent(match="when = { nvcc = 'old' }"), "nvcc: must be like"),
        (bent(match="when = { jittor = 'affected' }"), "needs `affects`"),
        (bent().replace("Because.", "Size {size}."), "captures .size."),
        (bent(rest=REMEDY + "basis = 'verified'"), "verified_on"),
        (bent(rest=REMEDY + "basis = 'untested'\ntrial = 'x'"), 'needs basis = "verified"'),
        (bent(rest=REMEDY + "basis = 'untested'\ntags = ['x']"), "no match has the tag x"),
        (
            bent(match="with = [{ event = 'line', txt = 'x' }]"),
            "match: #1: with: #1: .* event, same_failure, shown, text",
        ),
        (bent(match="fallback = 'yes'"), "fallback: Expected `bool`"),
        (bent(top="id = 'other'"), "unknown key 'id'"),
        (HEAD + "match = [3]", "must be a table"),
        (HEAD + "[[match]]\nevent = ['line']", "event: must be one of"),
    ],
)
def test_a_bad_rule_is_named_and_the_rest_still_load(home, source, problem):
    write(home, "broken.toml", source)
    write(home, "bent.toml", bent())
    (reported,) = load_rulebook().problems
    assert re.search(rf"broken\.toml: .*({problem})", reported.en)
    report = analyze(FAILURE)
    assert (report.headline.cause, [notice.id for notice in report.notices]) == ("bent", ["bad-rule"])


@pytest.mark.parametrize("damage", [b"", b"{", b"[]", b'{"stamp": 3}'])
def test_a_damaged_cache_is_ignored(home, damage):
    write(home, "bent.toml", bent())
    (home / "cache").mkdir()
    (home / "cache" / "user-rules.json").write_bytes(damage)
    assert analyze(FAILURE).headline.cause == "bent"


def test_no_porting_row_replaces_the_answer_of_a_users_rule():
    log = "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n    jt.cdist(x, x)\nAttributeError: module 'jittor' has no attribute 'cdist'\n"
    assert analyze(log).headline.cause == "pytorch-habit"
    paths.user_rules().mkdir(parents=True)
    (paths.user_rules() / "our-cdist.toml").write_text(
        'fault = "code"\ntitle = {en = "a", zh = "甲"}\nexplanation = {en = "b", zh = "乙"}\n'
        '[[match]]\nevent = "traceback"\nmessage = "cdist"\nconfidence = "certain"\n',
        "utf-8",
    )
    assert analyze(log).headline.cause == "our-cdist"
