import json

import pytest

from jtriage import analyze, paths
from jtriage.kb import decisions, history, own_rules, rule_folder
from jtriage.kb.exchange import export
from jtriage.kb.labels import label, remove_label, stored_labels
from jtriage.kb.queue import queue
from jtriage.kb.shares import create_share, delete_share, open_share
from tests.kb.samples import RULE, failure, stored_bytes, thread

LOG = failure("gadget broke")


def source(word):
    return RULE.format(word=word, fault="code", affects="")


def version(cause):
    return rule_folder.version_of(rule_folder.find(cause))


def state():
    """All that a maintainer can change, and what a scan and the queue make of it."""
    files = {path.name: path.read_bytes() for path in paths.user_rules().iterdir()}
    answers = [(one.cause, one.basis) for one in analyze(LOG).findings if one.confident]
    rows = {name: [row.cause for row in found] for name, found in queue().sections().items()}
    return list(export())[1:], files, answers, rows


ACTIONS = {
    "label": lambda case: label(case, "disk-full"),
    "remove a label": remove_label,
    "confirm": lambda case: decisions.confirm(case, "gadget-broke"),
    "correct": lambda case: decisions.correct(case, "gadget-broke", "disk-full"),
    "withdraw": lambda case: decisions.withdraw(case, "gadget-broke"),
    "take a decision back": lambda case: decisions.take_back(case, "widget-broke"),
    "mute": lambda _: decisions.mute("gadget-broke"),
    "unmute": lambda _: decisions.unmute("widget-broke"),
    "add a rule": lambda _: own_rules.save("belt-broke", source("belt"), rule_folder.NO_FILE),
    "edit a rule": lambda _: own_rules.save("widget-broke", source("cog"), version("widget-broke")),
    "replace a bundled rule": lambda _: own_rules.save("disk-full", source("disk"), rule_folder.NO_FILE),
    "delete a rule": lambda _: own_rules.delete("widget-broke", version("widget-broke")),
}


@pytest.mark.parametrize("action", ACTIONS)
def test_every_action_is_listed_undone_and_made_again(action, kb, kb_json):
    case = thread(("ann", LOG))
    decisions.confirm(case, "widget-broke")
    decisions.mute("widget-broke")
    decisions.dispute(case, "gadget-broke")
    before = state()
    ACTIONS[action](case)
    after = state()
    assert after != before
    assert [entry["number"] for entry in kb_json("history")] == [3, 2, 1]
    kb("undo")
    assert state() == before
    kb("undo", 4)
    assert state() == after


def test_undo_without_a_number_goes_further_back_each_time(kb):
    for cause in ("gadget-broke", "widget-broke", "widget-broke"):
        decisions.mute(cause)
    kb("undo")
    assert decisions.muted_causes() == {"gadget-broke"}
    kb("undo")
    assert not decisions.muted_causes()
    assert "没有可以撤销" in kb("undo", "--lang", "zh", status=2).output
    assert "undone already" in kb("undo", 1, status=2).output
    assert "no change 99" in kb("undo", 99, status=2).output


def test_a_later_change_to_the_same_thing_must_be_undone_first(kb):
    case = thread(("ann", failure("cog slipped")))
    label(case, "gadget-broke")
    label(case, "widget-broke")
    assert "change 2 came after it" in kb("undo", 1, status=2).output
    assert [one.cause for one in stored_labels()] == ["widget-broke"]
    kb("undo", 2)
    kb("undo", 1)
    assert stored_labels() == []


def test_an_edit_made_on_the_disk_is_never_overwritten(kb):
    path = own_rules.save("belt-broke", source("belt"), rule_folder.NO_FILE)
    opened = version("belt-broke")
    path.write_text(source("strap"), "utf-8")
    assert "changed on the disk" in kb("undo", status=2).output
    with pytest.raises(own_rules.RuleChangedError):
        own_rules.delete("belt-broke", opened)
    assert path.read_text("utf-8") == source("strap")


def test_a_deleted_file_comes_back_byte_for_byte():
    (path := paths.user_rules() / "old" / "odd.toml").parent.mkdir()
    path.write_bytes(content := "# 注释\r\n".encode("gbk"))
    own_rules.delete("odd", version("odd"))
    assert not path.exists()
    history.undo()
    assert path.read_bytes() == content


def test_undoing_never_brings_back_the_log_of_a_deleted_share():
    share = create_share(failure("quuxword"))
    remove_label(label(open_share(share.id).case, "gadget-broke"))
    delete_share(share.id, share.delete_key)
    history.undo()
    assert [(one.cause, one.has_log) for one in stored_labels()] == [("gadget-broke", False)]
    assert b"quuxword" not in stored_bytes()


def test_erasing_removes_the_copies_and_keeps_the_sentences(kb, tmp_path):
    (log := tmp_path / "run.log").write_text(failure("quuxword"))
    remove_label(label(log, "gadget-broke"))
    assert b"quuxword" in stored_bytes()
    kb("history", "--erase")
    assert b"quuxword" not in stored_bytes()
    assert "“The gadget broke” was removed" in " ".join(kb("history").stdout.split())
    assert "has been erased" in kb("undo", 2, status=2).output


def test_what_an_import_put_in_force_is_undone_at_once(kb, tmp_path):
    label(thread(("ann", LOG)), "widget-broke")
    decisions.mute("gadget-broke")
    (file := tmp_path / "export.jsonl").write_text("\n".join(map(json.dumps, export())))
    kb("undo")
    kb("undo")
    kb("import", file)
    assert (len(stored_labels()), decisions.muted_causes()) == (1, {"gadget-broke"})
    kb("undo")
    assert (stored_labels(), decisions.muted_causes()) == ([], set())
