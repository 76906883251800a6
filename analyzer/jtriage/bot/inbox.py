"""Discourse's webhooks. One only says which topic to look at; the bot reads the posts from the forum."""

import hmac
import json
from typing import Any

from jtriage.model.errors import InputError
from jtriage.store import rows
from jtriage.store.database import writing
from jtriage.store.rows import InboxRow

_LARGEST_NUMBER = 2**63 - 1  # SQLite's


def is_signed(body: bytes, signature: str | None, secret: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return hmac.compare_digest(expected.encode(), (signature or "").encode(errors="replace"))


def receive(body: bytes, event: str | None) -> bool:
    """Whether the delivery concerns the bot. If so, it is on the disk. Check the signature first."""
    try:
        row = _row(json.loads(body), event)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
        raise InputError("this is not a Discourse webhook") from None
    if row:
        with writing() as db:
            rows.save(db, row)
    return row is not None


def _row(payload: dict[str, Any], event: str | None) -> InboxRow | None:
    post = payload.get("post") or payload.get("solved")
    if not post or post.get("topic_archetype") == "private_message" or post.get("post_type", 1) != 1:
        return None
    thread, number = int(post["topic_id"]), int(post["post_number"])
    if not (0 < thread <= _LARGEST_NUMBER and 0 < number <= _LARGEST_NUMBER):
        raise ValueError(thread, number)
    return InboxRow(thread, number, is_new="post" in payload and event in (None, "post_created"))
