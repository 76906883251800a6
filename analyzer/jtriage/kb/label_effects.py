"""Which known logs would get another answer if some labels were saved."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlite_utils import Database

from jtriage.conclusion.labelling import fingerprints
from jtriage.kb import diagnoses
from jtriage.kb.bundled_fingerprints import bundled_fingerprints
from jtriage.kb.derived.catching_up import current, unlisted
from jtriage.kb.ids import bundled_by_id, case_of
from jtriage.kb.labels import Proposal, bindings_of, labels_on, replaced_by
from jtriage.kb.writings import find_writing
from jtriage.model.language import Text
from jtriage.rules import load_rulebook
from jtriage.store import rows
from jtriage.store.labels import Label
from jtriage.store.rows import LabelledFailureRow

NO_ANSWER = Text("no confident answer", "没有可靠的结论")
UNTRIED = Text(
    "Further logs that may show this failure and change too, but were not tried: {n}.",
    "另有 {n} 份日志可能出现了同样的报错，结论也可能改变，这里没有逐一试算。",
)
#: Of stored cases, and again of labelled logs and bundled reports.
MOST_TRIED = 10


class Effect(NamedTuple):
    """The confident causes of a case, a bundled report or a labelled log."""

    id: str
    before: Sequence[str]
    after: Sequence[str]


class Preview(NamedTuple):
    effects: list[Effect]
    untried: int  # further logs that the labels may reach


def preview(proposals: Sequence[Proposal]) -> Preview:
    """On logs other than those that are being labelled."""
    added = [one for proposal in proposals for one in proposal.bindings]
    subjects = {proposal.subject.id for proposal in proposals}
    with current() as db:
        replaced = {name for proposal in proposals for name in replaced_by(db, proposal)}
        removed = [one for name in replaced for one in rows.select(db, LabelledFailureRow, subject=name)]
        touched = {one.fingerprint for one in added} | {one.fingerprint for one in removed}
        labelled = labels_on(db, touched)
        others = {case_of(row.subject): row.log for row in labelled if row.log}
        for name, keys in bundled_fingerprints().items():
            if not touched.isdisjoint(keys):
                others[name] = bundled_by_id()[name].log

        spreading = [one for row in labelled for one in bindings_of(db, row)] + added
        places = [one.occurrence for one in added] + [one.occurrence for one in removed]
        reached = _reached(db, touched, places, {one.fingerprint for one in spreading if one.spreads})
        stored = [name for name in reached if name not in subjects]
        rest = sorted(others.keys() - subjects - set(stored))
        logs = {name: others[name] for name in rest[:MOST_TRIED]}
        logs |= {name: found.text for name in stored[:MOST_TRIED] if (found := find_writing(db, name))}
        effects = [_effect(db, name, log, added, replaced) for name, log in sorted(logs.items())]
    untried = len(stored[MOST_TRIED:]) + len(rest[MOST_TRIED:]) + unlisted()
    return Preview([effect for effect in effects if effect.before != effect.after], untried)


def _reached(
    db: Database, touched: Collection[str], occurrences: Sequence[str], spreading: Collection[str]
) -> list[str]:
    """The stored cases that may be the very log of a label, and then those that one may spread to."""
    found = db.execute(
        """SELECT case_id, :anywhere OR instr(:occurrences, place) AS is_same FROM case_failures
        WHERE fingerprint IN (SELECT value FROM json_each(:touched))
        AND (is_same OR unanswered AND fingerprint IN (SELECT value FROM json_each(:spreading)))
        ORDER BY is_same DESC, rowid DESC""",
        {
            "anywhere": "" in occurrences,
            "occurrences": " ".join(occurrences),
            "touched": json.dumps(list(touched)),
            "spreading": json.dumps(list(spreading)),
        },
    )
    return list(dict.fromkeys(name for name, _ in found))


def _effect(db: Database, name: str, log: str, added: Sequence[Label], replaced: Collection[str]) -> Effect:
    observed, rulebook = diagnoses.observe(log), load_rulebook()
    stored = labels_on(db, set(fingerprints(observed.runs)))
    before = [one for row in stored for one in bindings_of(db, row)]
    after = [*added, *(one for row in stored if row.subject not in replaced for one in bindings_of(db, row))]
    was, now = (
        [finding.cause for finding in diagnoses.answering(diagnoses.diagnose(observed, labels, rulebook))]
        for labels in (before, after)
    )
    return Effect(name, was, now)
