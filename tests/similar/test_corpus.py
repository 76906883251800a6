import re
from dataclasses import replace

import pytest

from jtriage.intake.redaction import redact
from jtriage.model.errors import JtriageError
from jtriage.model.text import has_chinese
from jtriage.pipeline import observe
from jtriage.rules import load_rulebook
from jtriage.similar.corpus import load_corpus, merged, read_report
from jtriage.similar.entries import digest, entries_of
from jtriage.similar.index_files import bundled_index
from tests.similar.logs import own_report

SUMMARY = 'summary.en = "It broke."\nsummary.zh = "坏了。"\n'


def bundled(report_id):
    return next(report for report in load_corpus() if report.id == report_id)


def test_the_bundled_index_is_current():
    assert bundled_index().corpus_digest == digest(entries_of(load_corpus(), observe))


def test_the_digest_follows_causes_and_logs():
    report = bundled("jittor-41")
    variants = [report, replace(report, cause="disk-full"), replace(report, log=bundled("jdet-10").log)]
    assert len({digest(entries_of([variant], observe)) for variant in variants}) == 3


def test_ids_are_unique_and_summaries_are_in_both_languages():
    corpus = load_corpus()
    assert len({report.id for report in corpus}) == len(corpus) > 300
    assert [r.id for r in corpus if has_chinese(r.summary.en) or not has_chinese(r.summary.zh)] == []


def test_logs_are_redacted_and_name_no_home_folder():
    home = re.compile(r"/home/|/root/|[\\/]Users[\\/]", re.IGNORECASE)
    assert [r.id for r in load_corpus() if redact(r.log) != r.log or home.search(r.log)] == []


def test_reproductions_say_so_in_their_id_and_have_no_link():
    for report in load_corpus():
        assert report.is_reproduction == report.id.startswith("induced-")
        assert not (report.is_reproduction and report.url)


def test_every_cause_has_a_rule():
    assert {report.cause for report in load_corpus() if report.cause} - load_rulebook().rules.keys() == set()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("summary = ", "Invalid value"),
        ('summary.en = "It broke."', "'zh' is missing"),
        (SUMMARY + 'casue = "disk-full"', "unknown field 'casue'"),
        (SUMMARY + 'cause = "disk-full"', "'cause_basis' is missing"),
        (SUMMARY + 'cause = "disk-full"\ncause_basis = "guess"', "'cause_basis' must be one of maintainer"),
        (SUMMARY + 'log_shows_cause = "no"', "bool.*log_shows_cause"),
        (SUMMARY + "url = 3", "'url' must be text"),
        (SUMMARY + "log = 3", "'log' must be text"),
        (SUMMARY + '[[remedy]]\nen = "a"\nzh = "b"\noutcome = "fine"', "'outcome' must be one of worked"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, complaint):
    path = tmp_path / "bad.toml"
    path.write_text(content, "utf-8")
    with pytest.raises(JtriageError, match=f"bad.toml: .*{complaint}"):
        read_report(path)


def test_an_imported_copy_of_a_bundled_thread_is_listed_once_and_keeps_the_cause():
    known = bundled("jittor-41")
    reports = merged([own_report("github-41", url=known.url, state="reopened")])
    assert len(reports) == len(load_corpus())
    assert replace(known, state="reopened") in reports


def test_a_label_overrides_the_bundled_cause():
    reports = merged([own_report("jittor-41", cause="disk-full", cause_basis="label")])
    assert [report.cause for report in reports if report.id == "jittor-41"] == ["disk-full"]
