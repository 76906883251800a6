"""What the bot tells the person who runs it."""

from collections.abc import Callable
from math import ceil

from jtriage.model.language import Lang, Text
from jtriage.store.rows import ReplyRow

#: A reply whose state has changed, or a problem.
JournalEntry = ReplyRow | Text
Journal = Callable[[JournalEntry], None]

STATES = {
    "draft": Text("draft", "草稿"),
    "approved": Text("approved", "已批准"),
    "sending": Text("not known to have arrived", "还不知道是否发送成功"),
    "held": Text("waiting for a moderator's review", "正在等待版主审核"),
    "sent": Text("sent", "已发送"),
    "rejected": Text("rejected", "已拒绝"),
    "dropped": Text("dropped", "已放弃"),
    "refused": Text("refused by the forum", "被论坛拒绝"),
}
_KINDS = {
    "answer": Text("answer", "回答"),
    "request": Text("reply with no diagnosis", "不含诊断的回复"),
    "retraction": Text("withdrawal", "撤回说明"),
}
_UNITS = (
    (86_400, Text("{count} days", "{count} 天")),
    (3600, Text("{count} hours", "{count} 小时")),
    (60, Text("{count} minutes", "{count} 分钟")),
    (1, Text("{count} seconds", "{count} 秒")),
)
_COMMA = Text(", ", "，")
_EDIT = Text("a change to a posted reply", "是对已发回复的修改")
_NOTES = {
    "solved": Text("the topic is solved", "话题已解决"),
    "closed": Text("the topic is closed", "话题已关闭"),
    "gone": Text("the topic or the reply was deleted or moved", "话题或回复已被删除或移走"),
    "deleted": Text("someone deleted an earlier reply to this post", "之前对这个帖子的回复已被删除"),
    "muted": Text("its rule is muted", "规则已停用"),
    "stopped": Text("someone asked the bot to stop", "有人要求机器人停止回复"),
    "under way": Text("the forum has not answered yet", "论坛还没有响应"),
    "outdated": Text("it is no longer needed", "已经不需要这条回复了"),
    "capped": Text("the topic already has the most replies allowed", "已达到每个话题的回复上限"),
    "touched": Text("someone else has edited the reply", "回复已被别人修改过"),
}


def duration(seconds: float) -> Text:
    """Rounded up, in the largest unit of which there are at least two."""
    length, unit = next((one for one in _UNITS if seconds >= 2 * one[0]), _UNITS[-1])
    return unit.filled(count=max(ceil(seconds / length), 2))


def status(reply: ReplyRow, lang: Lang) -> str:
    is_draft = reply.state == "draft"
    parts = [
        STATES["approved" if is_draft and reply.approved else reply.state].say(lang),
        _EDIT.say(lang) if reply.remote is not None and reply.state != "sent" else "",
        _NOTES[reply.note].say(lang) if reply.note in _NOTES else reply.note,
    ]
    return _COMMA.say(lang).join(filter(None, parts))


def subject(reply: ReplyRow, lang: Lang) -> str:
    return f"{_KINDS[reply.kind].say(lang)} {reply.causes}".strip()


def headline(reply: ReplyRow, lang: Lang) -> str:
    return f"{reply.id}  {reply.url}  {subject(reply, lang)}: {status(reply, lang)}"
