"""Scores search on a list of queries: python -m tests.lookup.scoring [PART]... shows that part's misses."""

import sys
from pathlib import Path
from typing import NamedTuple

from jtriage.kb.answering import search


class Query(NamedTuple):
    part: str
    text: str
    pages: str


def queries():
    file = Path(__file__).with_name("queries.tsv")
    return [Query(*line.split("\t")) for line in file.read_text("utf-8").splitlines() if line[0] != "#"]


def lead_of(text):
    lead = search(text, "en", most_reports=0).lead
    return "-" if lead is None else f"name:{lead.id}" if lead.kind == "name" else lead.id


def misses(part):
    """Each query of the part that a wrong page leads, or none, with that page."""
    led = ((query, lead_of(query.text)) for query in queries() if query.part == part)
    return [(query, lead) for query, lead in led if lead not in query.pages.split()]


if __name__ == "__main__":
    for part in dict.fromkeys(query.part for query in queries()):
        missed, count = misses(part), sum(query.part == part for query in queries())
        wrong = sum(lead != "-" for _, lead in missed)
        print(f"{part}: {count - len(missed)} of {count} right, {wrong} led by a wrong page")
        for query, lead in missed if part in sys.argv else ():
            print(f"  {query.text}: {lead}, not {query.pages}")
