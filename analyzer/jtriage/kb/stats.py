"""The knowledge base in numbers."""

from collections import Counter
from typing import NamedTuple

from jtriage.kb.derived import cases, listings
from jtriage.kb.derived.catching_up import current
from jtriage.kb.ids import bundled_by_id, present_id
from jtriage.kb.reports import cause_counts, tally
from jtriage.kb.shares import expire_before_reading
from jtriage.rules import load_rulebook
from jtriage.store import rows


class Votes(NamedTuple):
    helped: int
    did_not: int


class Stats(NamedTuple):
    rules: int
    reports: int  # bundled and yours, each once
    bundled: int
    yours: int
    with_cause: int
    labels: int
    shares: int
    open_disputes: int
    decisions: int
    causes: dict[str, int]  # reports by cause, commonest first
    feedback: dict[str, Votes]  # by cause


def stats() -> Stats:
    causes, rulebook = cause_counts(), load_rulebook()
    votes: Counter[tuple[str, bool]] = Counter()
    with current() as db:
        for cause, helped, count in db.execute("SELECT cause, helped, count(*) FROM feedback GROUP BY 1, 2"):
            votes[present_id(cause, rulebook), bool(helped)] += count
        reports = tally(db).total()
        return Stats(
            rules=len(rulebook.rules),
            reports=reports,
            bundled=len(bundled_by_id()),
            yours=reports - len(bundled_by_id()),
            with_cause=sum(causes.values()),
            labels=db.table("labels").count,
            shares=db.table("shares").count_where("expires > ?", [rows.timestamp()]),
            open_disputes=db.table("disputes").count_where("NOT settled"),
            decisions=db.table("decisions").count,
            causes=causes,
            feedback={cause: Votes(votes[cause, True], votes[cause, False]) for cause, _ in sorted(votes)},
        )


def people_by_cause_and_release() -> dict[str, dict[str, int]]:
    """By cause, then by release: "1.3.8.5", a range that a log was dated to, or "" where it is unknown.

    Imports, shares and bundled reports count. Induced failures do not.
    """
    expire_before_reading()
    rulebook = load_rulebook()
    with current() as db:
        met = Counter(
            {(cause, release): n for cause, release, n in db.execute("SELECT * FROM people_counts")}
        )
        # A bundled report whose thread is stored and answered has been counted by its person.
        stored = cases.load(db, bundled_by_id())
        met.update(
            listings.cause_and_release(one, rulebook)
            for one in listings.bundled_with_twins(db)
            if one.cause
            and not one.is_reproduction
            and not (one.id in stored and stored[one.id].diagnosis.answers)
        )
    counts: dict[str, dict[str, int]] = {}
    for (cause, release), people in sorted(met.items()):
        counts.setdefault(cause, {})[release] = people
    return counts
