"""What a file of reports says of each one, beside its log: checked, redacted, and kept as JSON."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from jtriage.intake.redaction import redact
from jtriage.kb.json_lines import field, objects
from jtriage.model.language import verbatim
from jtriage.similar.corpus import CauseBasis, PastReport, RemedyOutcome, TriedRemedy


def facts_from(data: Mapping[str, Any]) -> str:
    """Raises ValueError for a field of the wrong kind. Its own result passes through it unchanged."""
    cause = field(data, "cause", str | None)
    basis = data.get("cause_basis")
    facts = {
        "summary": redact(field(data, "summary", str | None) or ""),
        "environment": {
            name: _setting(value)
            for name, value in (field(data, "environment", dict | None) or {}).items()
            if value is not None
        },
        "cause": cause,
        "cause_basis": cause and (basis if basis in get_args(CauseBasis) else "inferred"),
        "remedies": [
            {"what": redact(field(remedy, "what", str)), "outcome": field(remedy, "outcome", RemedyOutcome)}
            for remedy in objects(data, "remedies")
        ],
    }
    return json.dumps({name: value for name, value in facts.items() if value})


def with_facts(report: PastReport, stored: str) -> PastReport:
    facts = json.loads(stored)
    remedies = [TriedRemedy(verbatim(one["what"]), one["outcome"]) for one in facts.get("remedies", ())]
    return replace(
        report,
        summary=verbatim(facts["summary"]) if "summary" in facts else report.summary,
        environment={
            name: tuple(value) if isinstance(value, list) else value
            for name, value in facts.get("environment", {}).items()
        }
        or report.environment,
        cause=facts.get("cause", report.cause),
        cause_basis=facts.get("cause_basis", report.cause_basis),
        remedies=(*remedies, *report.remedies),
    )


def _setting(value: object) -> str | list[int]:
    if isinstance(value, list) and all(isinstance(item, int) for item in value):
        return value
    return redact(str(value))
