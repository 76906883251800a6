"""What a maintainer does with the bot's replies. The bot acts on it in its next pass."""

from jtriage.bot import composing
from jtriage.bot.journal import STATES
from jtriage.bot.planning import causes_of
from jtriage.bot.typed_text import language_of
from jtriage.kb import decisions, history, history_items
from jtriage.kb.ids import UnknownNameError
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.store import rows
from jtriage.store.database import reading
from jtriage.store.rows import ReplyRow, ReplyState

_NO_REPLY = Text(
    "no reply has the id '{name}'; see `jtriage bot drafts`",
    "没有 id 为 '{name}' 的回复；请查看 `jtriage bot drafts`",
)
_NOT_A_DRAFT = Text(
    "the reply `{name}` is not a draft any more ({state})", "回复 `{name}` 已经不是草稿了（{state}）"
)
_REWRITTEN = Text(
    "the draft `{name}` has been rewritten; please read it again", "草稿 `{name}` 已被改写；请重新阅读"
)
_NO_ANSWER = Text(
    "no answer has the id '{name}'; see `jtriage bot drafts --all`",
    "没有 id 为 '{name}' 的回答；请查看 `jtriage bot drafts --all`",
)
_SEVERAL = Text("'{name}' has several answers; name one: {ids}", "'{name}' 有多条回答；请指定一条：{ids}")


class NotADraftError(JtriageError):
    """The reply was sent, dropped or rewritten meanwhile."""


def replies() -> list[ReplyRow]:
    """Oldest first."""
    with reading() as db:
        return sorted(rows.select(db, ReplyRow), key=lambda reply: reply.created)


def waiting() -> list[ReplyRow]:
    """Those that are still wanted and that the forum has not taken."""
    return [reply for reply in replies() if reply.state in ("draft", "sending", "refused")]


def approve(name: str, *, gist: str | None = None) -> ReplyRow:
    """With `gist`, only if the draft is still the one that the maintainer read."""
    return _judge(name, "approve", gist)


def reject(name: str) -> ReplyRow:
    return _judge(name, "reject", None)


def reopen(name: str) -> ReplyRow:
    """Takes back an approval or a rejection."""
    return _judge(name, "reopen", None)


def correct(name: str, cause: str, *, note: str = "") -> None:
    """`name` is a reply's id or a case's. Of several causes in one reply, the first is corrected."""
    reply = _answer(name)
    decisions.correct(reply.case_id, causes_of(reply)[0], cause, note=note)


def withdraw(name: str, *, note: str = "") -> None:
    with reading() as db:
        reply = rows.find(db, ReplyRow, id=name)
    if not reply or reply.causes:
        reply = _answer(name)
        decisions.decide([reply.case_id], causes_of(reply), None, note=note)
    elif reply.remote is None:
        reject(name)
    else:
        _withdraw_advice(name)


def _withdraw_advice(name: str) -> None:
    """A reply with no diagnosis has no cause to rule on, so it becomes an approved retraction at once."""
    with history.recording() as change:
        (reply,) = rows.select(change.db, ReplyRow, id=name)
        message = composing.retraction_of_advice(language_of(reply.text.rpartition("<small>")[2]) or "en")
        change.describe("withdraw-reply", cases=[reply.case_id])
        change.watch(history_items.REPLY, id=name)
        if (reply.gist, reply.state) != (message.gist, "sent"):
            rows.save(change.db, reply._replace(**message._asdict(), state="draft", approved=True, note=""))


def _judge(name: str, action: str, gist: str | None) -> ReplyRow:
    with history.recording() as change:
        if not (reply := rows.find(change.db, ReplyRow, id=name)):
            raise UnknownNameError(_NO_REPLY.filled(name=name))
        if reply.state not in ("draft", "refused", "rejected"):
            raise NotADraftError(_NOT_A_DRAFT.filled(name=name, state=STATES[reply.state]))
        if gist not in (None, reply.gist):
            raise NotADraftError(_REWRITTEN.filled(name=name))
        state: ReplyState = "rejected" if action == "reject" else "draft"
        judged = reply._replace(state=state, approved=action == "approve", note="")
        change.describe(action, *causes_of(reply), cases=[reply.case_id])
        change.watch(history_items.REPLY, id=name)
        rows.save(change.db, judged)
    return judged


def _answer(name: str) -> ReplyRow:
    found = [one for one in replies() if name in (one.id, one.case_id) and one.causes]
    found = [one for one in found if one.state != "dropped"] or found
    if not found:
        raise UnknownNameError(_NO_ANSWER.filled(name=name))
    if len(found) > 1:
        raise UnknownNameError(_SEVERAL.filled(name=name, ids=" ".join(one.id for one in found)))
    return found[0]
