"""The question whether a fix worked, asked once for each cause that a page shows in full."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from flask import session

from jtriage.kb.ids import digest
from jtriage.kb.shares import feedback_given
from jtriage.model.report import Finding
from jtriage.store.file import StoreError


class Question(NamedTuple):
    finding: Finding
    about: str  # tells this failure from others with the same cause
    helped: bool | None  # as this browser has answered


def questions(findings: Sequence[Finding]) -> list[Question]:
    asked = [Question(each, digest(each.run, *each.fingerprints), None) for each in findings]
    if asked and "csrf_token" in session:
        ids = [vote_id(each.finding.cause, each.about) for each in asked]
        with suppress(StoreError):
            given = feedback_given(ids)
            return [each._replace(helped=given.get(vote)) for each, vote in zip(asked, ids, strict=True)]
    return asked


def vote_id(cause: str, about: str) -> str:
    """The same for one browser and one failure, so a reload counts nothing twice. It reveals neither."""
    return digest(session["csrf_token"], cause, about)
