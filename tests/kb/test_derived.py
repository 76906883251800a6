"""The derived tables follow every change, and cost only what the change touches."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from jtriage import paths, pipeline
from jtriage.forums.threads import Post, Thread
from jtriage.kb import changes, decisions, diagnoses, history, labels, reports, shares, stats
from jtriage.kb.cases import case_text, cases, containing
from jtriage.kb.derived import catching_up, rule_changes
from jtriage.kb.derived.catching_up import backlog, catch_up
from jtriage.kb.label_effects import MOST_TRIED, preview
from jtriage.kb.queue import queue, row_cases
from jtriage.kb.saving import save_thread
from jtriage.model.errors import JtriageError
from jtriage.store import file, rows
from jtriage.store.database import reading, writing
from tests.kb.samples import add_rule, failure, own_reports, stored_bytes, thread

DERIVED = {
    "diagnoses": "*",
    "cases": "*",
    "case_failures": "*",
    "queue_entries": "*",
    "queue_rows": "*",
    "symptoms": "*",
    "symptom_words": "*",
    "listings": "id, thread, twin, cause, date, reported, content, text_digest",
    "listing_words": "(SELECT id FROM listings WHERE number = listing_words.rowid), heading, body",
    "listing_counts": "*",
    "sightings": "*",
    "people_counts": "*",
}


def derived():
    catch_up()
    with reading() as db:
        return {
            table: sorted(db.execute(f"SELECT {columns} FROM {table}"), key=repr)
            for table, columns in DERIVED.items()
        }


def copy_into(home, monkeypatch):
    """A new database with the same rules and source rows, which has never derived anything."""
    with reading() as db:
        sources = [row for kind in rows.TABLES for row in rows.select(db, kind)]
    shutil.copytree(paths.user_rules(), f"{home}/rules")
    monkeypatch.setenv("JTRIAGE_HOME", home)
    with writing() as db:
        rows.save(db, *sources)


CHAIN = "the main drive cog slipped"
MESSAGES = ["gadget broke", "cog broke", "齿轮 broke", CHAIN, f"{CHAIN} badly", f"{CHAIN} very badly"]
texts = st.builds(
    lambda message, release, line: failure(message, release).replace("line 3", f"line {line}"),
    st.sampled_from(MESSAGES),
    st.sampled_from(["1.3.8.5", "1.3.10.0"]),
    st.integers(3, 5),
) | st.sampled_from(["Hm.", failure("cog broke")])
causes = st.sampled_from(["gadget-broke", "widget-broke", "cog-broke"])
picks = st.integers(0, 9)


def post_thread(number, posts, state, days_ago):
    url, created = f"https://forum.example/t/{number}", datetime(2025, 1, 9, tzinfo=UTC) - timedelta(days_ago)
    made = tuple(
        Post(n, number, n, author, text, f"{url}/{n}", created, accepted=state == "solved" and n == 2)
        for n, (author, text) in enumerate(posts, 1)
    )
    save_thread(Thread("discourse", number, url, "Help", state, made))


def on_a_case(act):
    def step(pick, *arguments):
        if known := cases():
            act(known[pick % len(known)].id, *arguments)

    return step


def share(text):
    shares.create_share(text)


def expire_a_share():
    with writing() as db:
        rows.save(db, *(one._replace(expires="2000") for one in rows.select(db, rows.ShareRow)[:1]))
    shares.expire_shares()


def label_a_log(text, cause):
    (log := paths.home() / "a.log").write_text(text, "utf-8")
    labels.label(log, cause)


def remove_a_label(pick):
    if known := labels.stored_labels():
        labels.remove_by_id(known[pick % len(known)].id)


def delete_rule():
    (paths.user_rules() / "cog-broke.toml").unlink(missing_ok=True)


def rename_rule():
    add_rule("sprocket")
    rule = paths.user_rules() / "sprocket-broke.toml"
    rule.write_text(f'aliases = ["cog-broke"]\n{rule.read_text("utf-8")}', "utf-8")
    delete_rule()


def judged():
    """The cases whose answers in the queue may differ from a scan's."""
    decided = {one.report for one in decisions.decisions()} | {one.report for one in labels.stored_labels()}
    return {case.id for case in cases() if case.report in decided}


def step(function, *arguments):
    return st.tuples(st.just(function), *arguments)


threads = step(
    post_thread,
    st.integers(1, 4),
    st.lists(st.tuples(st.sampled_from(["ann", "bo", "cy"]), texts), min_size=1, max_size=3),
    st.sampled_from(["open", "solved"]),
    st.integers(0, 2),
)
steps = st.one_of(
    threads,
    step(share, texts),
    step(expire_a_share),
    step(on_a_case(labels.label), picks, causes),
    step(on_a_case(decisions.correct), picks, causes, causes),
    step(on_a_case(decisions.withdraw), picks, causes),
    step(label_a_log, texts, causes),
    step(remove_a_label, picks),
    step(history.undo),
    step(add_rule, st.just("cog"), st.sampled_from(["code", "jittor"]), st.sampled_from([None, "<1.3.9"])),
    step(delete_rule),
    step(rename_rule),
    step(decisions.mute, causes),
)


@settings(max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(threads, min_size=2, max_size=3), st.lists(st.tuples(steps, st.booleans()), min_size=4))
@example(  # a label spreads to other logs
    [
        (post_thread, n, [("ann", failure("cog broke").replace("line 3", f"line {n}"))], "open", 0)
        for n in (1, 2)
    ],
    [((label_a_log, failure("cog broke"), "gadget-broke"), True)],
)
def test_after_any_changes_the_derived_data_equal_a_rebuild(first, later):
    with TemporaryDirectory() as home, TemporaryDirectory() as other, pytest.MonkeyPatch.context() as patch:
        patch.setenv("JTRIAGE_HOME", home)
        add_rule("gadget")
        add_rule("widget", "jittor")
        followed, mark = {}, ""
        for (function, *arguments), is_read in [*((one, True) for one in first), *later, ((catch_up,), True)]:
            with suppress(JtriageError):  # a cause with no rule, or nothing to undo
                function(*arguments)
            if is_read:
                ids, mark, _ = changes.since(mark)
                followed = {name: one for name, one in followed.items() if name not in ids}
                followed |= changes.reports_of(ids)
        kept = derived()
        assert followed == {report.id: report for report in own_reports()}
        # A period is counted from the entries, and all time from the totals that triggers keep.
        assert queue(None) == queue(timedelta(days=99_999))
        for case in cases():
            scan = diagnoses.summary(pipeline.analyze(case_text(case.id), lang="en"))
            assert case.diagnosis == scan or case.id in judged()
        copy_into(other, patch)
        assert kept == derived()


@pytest.fixture
def scanned(monkeypatch):
    """The texts that have been read anew."""
    seen, observe = [], diagnoses.observe
    monkeypatch.setattr(diagnoses, "observe", lambda text: seen.append(text) or observe(text))
    return seen


def answered():
    return {row.cause: row.total_cases for row in queue().answered}


def test_a_rule_is_tried_only_on_the_logs_that_it_may_match(scanned):
    for message in ("cog broke", "gadget broke", "flux missing"):
        thread(("ann", failure(message)))
    scanned.clear()
    add_rule("cog")
    assert answered() == {"cog-broke": 1, "gadget-broke": 1}
    assert ["cog broke" in text for text in scanned] == [True]
    rule = paths.user_rules() / "cog-broke.toml"
    rule.write_text(rule.read_text("utf-8").replace("The cog broke", "A cog has broken"), "utf-8")
    decisions.mute("cog-broke")
    assert "A cog has broken" in {row.title.en for row in queue().answered}
    assert len(scanned) == 1


def test_a_rule_reaches_a_word_that_only_repair_makes_whole():
    text = failure("c\x1b[0mog broke")
    with writing() as db:
        rows.save(db, rows.ReportRow("a", "id:a", "file"), rows.PostRow("a", 1, "ann", text))
    assert [case.id for case in containing(["cog broke"])] == ["a"]
    assert containing(["flux"]) == []
    add_rule("cog")
    assert [row.cause for row in queue(None).answered] == ["cog-broke"]


def test_a_label_is_not_tried_on_logs_that_have_their_answer(scanned):
    first, *_ = (thread(("ann", failure("gadget broke").replace("line 3", f"line {n}"))) for n in range(1, 5))
    proposal = labels.propose(first, "widget-broke")
    scanned.clear()
    assert preview([proposal]) == ([], 0)
    labels.save(proposal)
    assert answered() == {"gadget-broke": 3, "widget-broke": 1}
    assert len(scanned) == 1


def test_no_read_waits_for_a_large_backlog(scanned, kb_json):
    many = catching_up.MOST_OTHERS + MOST_TRIED
    first, *_ = (thread(("ann", failure("cog slipped").replace("3", str(n)))) for n in range(100, 100 + many))
    proposal = labels.propose(first, "gadget-broke")
    effects, untried = preview([proposal])
    assert (len(effects), untried) == (MOST_TRIED, many - 1 - MOST_TRIED)
    labels.save(proposal)
    scanned.clear()
    assert (answered(), queue().backlog, len(scanned)) == ({"gadget-broke": 1}, many - 1, 1)
    assert reports.get_report(effects[0].id).report.cause == "gadget-broke"
    assert len(kb_json("queue")[0]["answered"][0]["cases"]) == many
    assert backlog() == 0


def test_an_upgrade_diagnoses_everything_again_and_can_be_interrupted(scanned, monkeypatch):
    for message in ("gadget broke", "widget broke", "flux missing"):
        thread(("ann", failure(message)))
    before = derived()
    scanned.clear()
    monkeypatch.setattr(rule_changes, "__version__", "99")
    monkeypatch.setattr(rule_changes, "state_of", rule_changes.state_of.__wrapped__)
    monkeypatch.setattr("jtriage.kb.parallel.BATCH", 1)

    def interrupt(left):
        if left == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        catch_up(progress=interrupt)
    assert len(scanned) == 3
    assert derived() == before
    assert len(scanned) == 4


def test_a_scan_made_under_rules_that_have_changed_since_is_not_stored(monkeypatch):
    scan = diagnoses.scan

    def scan_while_a_rule_is_saved(*arguments):
        add_rule("cog")
        monkeypatch.setattr(diagnoses, "scan", scan)
        return scan(*arguments)

    monkeypatch.setattr(diagnoses, "scan", scan_while_a_rule_is_saved)
    thread(("ann", failure("cog broke")))
    assert answered() == {"cog-broke": 1}


def test_a_read_only_database_is_read_as_it_is_and_says_so(kb, monkeypatch):
    case = thread(("ann", failure("cog broke")))
    add_rule("cog")
    connect = file.connect  # permissions do not bind root, so SQLite is told instead
    monkeypatch.setattr(file, "connect", lambda path, _, patience: connect(path, "mode=ro", patience))
    result = kb("queue")
    assert case in result.stdout
    assert "may be out of date" in result.stderr
    assert "read-only" in result.stderr
    assert reports.get_report(case).report.cause == "cog-broke"


def test_a_share_that_led_a_group_leaves_no_word_behind():
    made = shares.create_share(failure("the main drive xylophone cog slipped down again now"))
    for ending in ("badly today", "again badly"):
        thread((ending, failure(f"the main drive cog slipped down again now {ending}")))
    assert b"xylophone" in stored_bytes()
    shares.delete_share(made.id, made.delete_key)
    assert b"xylophone" not in stored_bytes()
    assert [row.total_cases for row in queue().unexplained] == [2]


def test_an_erased_report_leaves_the_text_index_and_the_counts():
    thread(("bo", "Another report."))
    before = derived()
    name = thread(("ann", failure("gadget broke near xylophone")))
    assert [one.id for one in reports.search("xylophone")] == [name]
    mark = changes.since().mark
    with writing(erasing=True) as db:
        rows.delete(db, rows.ReportRow, id=name)
    assert b"ylophone" not in stored_bytes()
    assert (changes.since(mark).ids, changes.reports_of([name])) == ([name], {})
    assert derived() == before


def test_people_are_counted_once_each_and_shares_count():
    for name in ("ann", "ann", "bo"):
        thread((name, failure("gadget broke", "1.3.11.0")))
    made = shares.create_share(failure("gadget broke", "1.3.11.0"))
    shares.create_share(failure("gadget broke", "1.3.8.5"))
    assert stats.people_by_cause_and_release()["gadget-broke"] == {"1.3.11.0": 3, "1.3.8.5": 1}
    assert len(row_cases("answered", "gadget-broke", None, offset=1)) == 4
    shares.delete_share(made.id, made.delete_key)
    assert stats.people_by_cause_and_release()["gadget-broke"] == {"1.3.11.0": 2, "1.3.8.5": 1}
    assert reports.cause_counts()["gadget-broke"] == len(reports.of_cause("gadget-broke", limit=9)) == 3


def test_the_feed_is_paged_and_notices_a_restored_backup(tmp_path):
    names = [thread(("ann", failure("cog slipped")))]
    with closing(sqlite3.connect(paths.database())) as connection:
        connection.execute("VACUUM INTO ?", [str(tmp_path / "backup")])
    names.append(thread(("bo", "Hello.")))
    shares.create_share(failure("flux missing"))
    first = changes.since(limit=1)
    second = changes.since(first.mark, limit=1)
    assert (first.ids + second.ids, first.restart, second.restart) == (names, True, False)
    assert changes.since(second.mark) == ([], second.mark, False)
    shutil.copyfile(tmp_path / "backup", paths.database())
    names[1] = thread(("cy", "Something else."))
    assert changes.since(second.mark)[::2] == (names, True)


@pytest.mark.parametrize(
    "query",
    ["飞轮", "轮", "飞轮卡住怎么办", "flywheel", "FLYWHEELJAM", "jammed zq++", "zq.cc:20", "Étrange"],
)
def test_search_finds_words_as_they_are_typed(query):
    name = thread(("ann", "Hello."), ("bo", "飞轮卡住了，FlywheelJammed（zq++） at /src/zq.cc:20, étrange"))
    thread(("cy", "Nothing like it."))
    assert name in [report.id for report in reports.search(query)]


@pytest.mark.parametrize("query", ['" OR *', "NEAR(a b)", "heading: ^", "\ud83d", "\x00", "", "-"])
def test_no_query_is_taken_for_the_index_s_own_syntax(query):
    name = thread(("ann", "Hello."))
    assert name not in [report.id for report in reports.search(query)]


def test_an_old_report_is_found_under_many_newer_ones_with_one_of_its_words(monkeypatch, kb, tmp_path):
    monkeypatch.setattr("jtriage.kb.derived.text_index._MOST_HOLDERS", 3)
    monkeypatch.setattr(reports, "_FEWEST_CANDIDATES", 2)
    summaries = ["flywheel xylophone", *["flywheel", "xylophone"] * 6]
    lines = [json.dumps({"id": f"r{n}", "summary": text}) for n, text in enumerate(summaries)]
    (tmp_path / "r.jsonl").write_text("\n".join(lines))
    kb("import", tmp_path / "r.jsonl")
    assert [report.id for report in reports.search("flywheel xylophone", limit=1)] == ["r0"]
    assert [report.id for report in reports.search("r1", limit=1)] == ["r1"]


@pytest.mark.parametrize("query", ["ylophon", "xylophone 77", "%%", "麟"])
def test_search_finds_what_begins_no_word(query):
    case = thread(("ann", failure("libxylophone.so.877 %% 麒麟 broke")))
    assert case in [report.id for report in reports.search(query)]
