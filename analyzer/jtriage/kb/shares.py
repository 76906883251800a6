"""Logs that their owners chose to share, and answers to "did this fix it?"."""

import hmac
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

from sqlite_utils import Database

from jtriage.intake.redaction import redact
from jtriage.kb.derived.catching_up import derive_now
from jtriage.kb.ids import known_cause
from jtriage.store import rows
from jtriage.store.database import reading, writing
from jtriage.store.file import StoreError
from jtriage.store.rows import DisputeRow, FeedbackRow, LabelRow, PostRow, ReportRow, ShareRow

LIFETIME = timedelta(days=90)
_SECRET_BYTES = 16


class NewShare(NamedTuple):
    id: str
    delete_key: str  # only its hash is stored, so it cannot be shown again
    expires: datetime


class Share(NamedTuple):
    id: str
    case: str  # its id in the maintainer's queue
    log: str
    created: datetime
    expires: datetime


def create_share(log: str, lifetime: timedelta = LIFETIME, *, seed: bytes | None = None) -> NewShare:
    """Stores `redact(log)`. It is on the disk when this returns.

    The link and the key are made from the secret `seed`, so the same one gives the same share again.
    """
    now, seed = datetime.now(UTC), seed or secrets.token_bytes()
    share = NewShare(_secret(seed, b"link"), _secret(seed, b"key"), now + lifetime)
    report, created, text = f"share-{secrets.token_hex(8)}", rows.timestamp(now), redact(log)
    expire_shares()
    with writing() as db:
        if stored := rows.find(db, ShareRow, id=share.id):
            return share._replace(expires=datetime.fromisoformat(stored.expires))
        rows.save(
            db,
            ReportRow(report, f"share:{report}", "share", created=created),
            PostRow(report, 1, author=report, text=text, created=created),
            ShareRow(share.id, report, _hash(share.delete_key), rows.timestamp(share.expires)),
        )
    derive_now([report])
    return share


def open_share(share_id: str) -> Share | None:
    """None if it never existed, was deleted or has expired."""
    expire_before_reading()
    with reading() as db:
        share = _live(db, share_id)
        post = rows.find(db, PostRow, report=share.report) if share else None
    if not (share and post and post.created):
        return None
    created, expires = datetime.fromisoformat(post.created), datetime.fromisoformat(share.expires)
    return Share(share.id, share.report, post.text, created, expires)


def delete_share(share_id: str, delete_key: str) -> bool:
    """False if there is no such share or the key is wrong."""
    with reading() as db:
        share = rows.find(db, ShareRow, id=share_id)
    if not (share and hmac.compare_digest(share.delete_hash, _hash(delete_key))):
        return False
    with writing(erasing=True) as db:
        _erase(db, share.report)
    return True


def expire_shares() -> int:
    """Erases the shares whose time is up, and returns how many. Cheap when there are none."""
    with reading() as db:
        due = db.execute("SELECT report FROM shares WHERE expires <= ?", [rows.timestamp()]).fetchall()
    if not due:
        return 0
    with writing(erasing=True) as db:
        return sum(_erase(db, report) for (report,) in due)


def expire_before_reading() -> None:
    """Readers hide an expired share even where it cannot be erased."""
    with suppress(StoreError):
        expire_shares()


def record_feedback(
    cause: str, *, helped: bool, share_id: str | None = None, vote: str | None = None
) -> None:
    """Without a live share, only the cause and the yes or no are stored. With one, a no is a dispute.

    It replaces an earlier answer with the same `vote`.
    """
    cause = known_cause(cause)
    with writing() as db:
        share = _live(db, share_id) if share_id else None
        row = FeedbackRow(vote or secrets.token_hex(8), cause, helped, share.report if share else None)
        if rows.stored_version(db, row) == row:
            return
        rows.save(db, row)
        if share and not helped:
            rows.save(db, DisputeRow(share.report, 1, cause, "fix-failed", "", rows.timestamp()))


def feedback_given(votes: Iterable[str]) -> dict[str, bool]:
    with reading() as db:
        return {row.id: row.helped for vote in votes for row in rows.select(db, FeedbackRow, id=vote)}


def _live(db: Database, share_id: str) -> ShareRow | None:
    share = rows.find(db, ShareRow, id=share_id)
    return share if share and share.expires > rows.timestamp() else None


def _erase(db: Database, report: str) -> int:
    """A maintainer's label outlives the share as a fingerprint and a cause, without the log."""
    rows.save(db, *(one._replace(report=None, log=None) for one in rows.select(db, LabelRow, report=report)))
    return rows.delete(db, ReportRow, id=report)


def _secret(seed: bytes, purpose: bytes) -> str:
    return urlsafe_b64encode(hmac.digest(seed, purpose, "sha256")[:_SECRET_BYTES]).decode().rstrip("=")


def _hash(key: str) -> str:
    return sha256(key.encode(errors="replace")).hexdigest()
