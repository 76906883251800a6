"""An evaluation as a table for the terminal."""

from jtriage.evaluation.measure import DEPTH, Evaluation, Retrieval, Share


def as_text(result: Evaluation) -> str:
    ours, theirs = result.similar, result.bm25
    unanswerable = ours.recall_at_3.total - ours.recall_at_3_answerable.total
    rows = [
        ("Diagnosis", "with rules" if result.rules else "without rules", ""),
        ("  accuracy", _percent(result.accuracy), ""),
        *((f"  precision, {level}", _percent(share), "") for level, share in result.precision.items()),
        ("  deciding line shown", _percent(result.deciding_line), ""),
        ("  wrong", _named(result.wrong), ""),
        ("  confidently wrong", _named(result.confidently_wrong), ""),
        *((f"  lost to {kind}", _named(ids), "") for kind, ids in result.lost.items()),
        ("", "", ""),
        ("Similar reports", "jtriage", "BM25"),
        ("  same cause first", _percent(ours.top_1), _percent(theirs.top_1)),
        ("  recall@3", _percent(ours.recall_at_3), _percent(theirs.recall_at_3)),
        (
            "  recall@3, answerable",
            _percent(ours.recall_at_3_answerable),
            _percent(theirs.recall_at_3_answerable),
        ),
        (f"  MRR@{DEPTH}", _mrr(ours), _mrr(theirs)),
    ]
    table = "\n".join(f"{name:<26}{first:<20}{second}".rstrip() for name, first, second in rows)
    return (
        f"{table}\n\n"
        "Each case was answered by an index fitted without it and its near-duplicates.\n"
        f"Cases with no report of their cause left: {unanswerable}. They count as misses, except under\n"
        '"answerable".'
    )


def _percent(share: Share) -> str:
    return f"{share.right / share.total:.1%} ({share.right}/{share.total})" if share.total else "-"


def _named(ids: list[str]) -> str:
    return f"{len(ids)}: {' '.join(ids[:5])}{' ...' * (len(ids) > 5)}" if ids else "0"


def _mrr(retrieval: Retrieval) -> str:
    return "-" if retrieval.mrr is None else f"{retrieval.mrr:.3f}"
