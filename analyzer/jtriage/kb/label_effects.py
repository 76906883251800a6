"""Which known logs would get another answer if some labels were saved."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from jtriage import pipeline
from jtriage.conclusion.labelling import fingerprints
from jtriage.kb.cases import case_text, cases
from jtriage.kb.ids import bundled_by_id, case_of
from jtriage.kb.labels import Proposal, bindings_of, replaced_by
from jtriage.model.language import Text
from jtriage.model.observed import Observed
from jtriage.store import rows
from jtriage.store.database import reading
from jtriage.store.labels import Label
from jtriage.store.rows import LabelRow

NO_ANSWER = Text("no confident answer", "没有可靠的结论")


class Effect(NamedTuple):
    """The confident causes of a case, a bundled report or a labelled log."""

    id: str
    before: Sequence[str]
    after: Sequence[str]


def effects_of(proposals: Sequence[Proposal]) -> list[Effect]:
    """On logs other than those that are being labelled."""
    with reading() as db:
        stored = sorted(rows.select(db, LabelRow), key=lambda row: row.created, reverse=True)
        bound = {row.subject: bindings_of(db, row) for row in stored}
        replaced = {name for proposal in proposals for name in replaced_by(db, proposal)}
    added = [one for proposal in proposals for one in proposal.bindings]
    before = [one for bindings in bound.values() for one in bindings]
    after = added + [one for name, bindings in bound.items() if name not in replaced for one in bindings]
    touched = {one.fingerprint for one in (*added, *(one for name in replaced for one in bound[name]))}

    logs = {
        case_of(row.subject): row.log
        for row in stored
        if row.log and any(one.fingerprint in touched for one in bound[row.subject])
    }
    logs.update(_reports_with(touched))
    subjects = {proposal.subject.id for proposal in proposals}
    others = ((name, pipeline.observe(log)) for name, log in sorted(logs.items()) if name not in subjects)
    effects = (Effect(name, _answers(seen, before), _answers(seen, after)) for name, seen in others)
    return [effect for effect in effects if effect.before != effect.after]


def _reports_with(wanted: set[str]) -> Iterator[tuple[str, str]]:
    for name, keys in _bundled_fingerprints().items():
        if keys & wanted:
            yield name, bundled_by_id()[name].log
    for case in cases():
        if wanted.intersection(case.diagnosis.fingerprints):
            yield case.id, case_text(case.id)


@cache
def _bundled_fingerprints() -> dict[str, set[str]]:
    reports = bundled_by_id().values()
    return {one.id: set(fingerprints(pipeline.observe(one.log).runs)) for one in reports if one.log}


def _answers(observed: Observed, labels: Sequence[Label]) -> list[str]:
    findings = pipeline.diagnose(observed, pipeline.Options("en", labels=labels)).findings
    return [finding.cause for finding in findings if finding.confident and finding.severity == "error"]
