import sqlite3
from dataclasses import replace
from itertools import islice, product

import pytest

from jtriage.model.language import Text
from jtriage.pipeline import observe
from jtriage.similar import CLOSE, own_changes
from jtriage.similar.corpus import TriedRemedy, load_corpus
from jtriage.similar.entries import entries_of
from jtriage.similar.index_files import bundled_index
from jtriage.similar.own_index import OwnIndex, create
from jtriage.similar.own_ranking import JointSearch
from tests.similar.logs import NOVEL, bad_reshape, own_report, similar, traceback

LABEL = own_report(cause="jittor-op-bug", cause_basis="label")
QUESTION = own_report("mine-2", "点云体素化之后法向量全部反向", "体素化后法向量反向")


class Own:
    def __init__(self):
        self.database = sqlite3.connect(":memory:")
        create(self.database, "")

    def put(self, *reports):
        own_changes.apply(self.database, {e.report.id: e for e in entries_of(reports, observe)}, "")

    def delete(self, *reports):
        own_changes.apply(self.database, {report.id: None for report in reports}, "")

    def similar(self, log, **options):
        return similar(log, index=JointSearch(bundled_index(), OwnIndex(self.database)), **options)

    def rows(self):
        """Without the row numbers, which do depend on the order of the changes."""
        tables = "* FROM header", "* FROM postings", "* FROM terms", "key, rank, id FROM wordings"
        selections = (*tables, "source, id, cause, rank, content FROM reports")
        return [sorted(self.database.execute(f"SELECT {each}")) for each in selections]


@pytest.fixture
def own():
    index = Own()
    yield index
    index.database.close()


def test_the_users_reports_are_found_beside_the_bundled_ones(own):
    assert own.similar(NOVEL) == ()
    own.put(LABEL, QUESTION)
    best = own.similar(NOVEL)[0]
    assert (best.id, best.cause) == ("mine-1", "jittor-op-bug")
    assert best.score >= CLOSE
    assert own.similar("法向量为什么是反向的")[0].id == "mine-2"
    assert own.similar(bad_reshape())[0].cause == "reshape-size-mismatch"


def test_changes_leave_the_same_rows_as_one_import(own):
    empty, reports = own.rows(), [replace(each, id=f"my-{each.id}") for each in load_corpus()[::12]]
    own.put(*reports)
    at_once = own.rows()
    own.delete(*reports)
    assert own.rows() == empty

    own.put(LABEL, *(replace(each, cause="other", cause_basis="label", log=NOVEL) for each in reports[::2]))
    for report in reversed(reports):
        own.put(report)
    own.delete(LABEL, QUESTION)
    assert own.rows() == at_once


def test_copies_take_one_place_and_the_solved_one_stands_for_them(own):
    copies = [own_report(f"copy-{number}") for number in range(20)]
    solved = own_report("solved", remedies=(TriedRemedy(Text("Upgrade", "升级"), "worked"),))
    own.put(*copies, solved)
    assert [found.id for found in own.similar(NOVEL) if not found.cause] == ["solved"]
    assert own.similar(NOVEL, exclude=["copy-7"]) == ()
    own.delete(solved)
    assert [found.id for found in own.similar(NOVEL) if not found.cause] == ["copy-0"]


def test_a_label_is_found_in_a_crowd_that_shares_all_its_words(own):
    names = ("".join(letters) for letters in product("bcdfghjklm", "aeiou", "npqrtvwxz"))
    crowd = (traceback(f"{NOVEL.splitlines()[-1]} {name}") for name in islice(names, 400))
    own.put(LABEL, *(own_report(f"crowd-{number}", log) for number, log in enumerate(crowd)))
    assert own.similar(NOVEL)[0].id == LABEL.id


def test_the_users_version_of_a_bundled_report_replaces_it(own):
    bundled = next(each for each in load_corpus() if each.id == similar(bad_reshape())[0].id)
    own.put(replace(bundled, cause="jittor-op-bug", cause_basis="label"))
    found = own.similar(bundled.log, causes=["jittor-op-bug", bundled.cause], limit=10)
    assert [each.cause for each in found if each.id == bundled.id] == ["jittor-op-bug"]


def test_half_a_character_in_a_title_does_no_harm(own):
    own.put(own_report(title="Voxels \ud83d"))
    assert own.similar(NOVEL)[0].summary == "Voxels ?"
