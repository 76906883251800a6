"""The sentence for each action in the history."""

from collections.abc import Mapping
from typing import Any

from jtriage.model.language import Text, verbatim
from jtriage.rules import load_rulebook, templates

#: The keys are stored, so they never change.
_SENTENCES = {
    "label": Text("The label {right} was put on {reports}.", "已把{reports}标注为{right}。"),
    "confirm": Text("The answer {cause} was confirmed for {reports}.", "已确认{reports}的结论{cause}。"),
    "correct": Text(
        "The answer {cause} was corrected to {right} for {reports}.",
        "已把{reports}的结论从{cause}更正为{right}。",
    ),
    "withdraw": Text("The answer {cause} was withdrawn from {reports}.", "已撤回{reports}的结论{cause}。"),
    "remove-label": Text("The label {cause} was removed from {reports}.", "已删除{reports}的标注{cause}。"),
    "remove-decision": Text(
        "The decision on the answer {cause} was taken back for {reports}.",
        "已取消对{reports}的结论{cause}所做的决定。",
    ),
    "mute": Text(
        "The rule {cause} was muted, so the bot does not reply with it.",
        "已停用规则{cause}，机器人不会用它回复。",
    ),
    "unmute": Text(
        "The rule {cause} was unmuted, so the bot may reply with it.",
        "已恢复规则{cause}，机器人可以用它回复。",
    ),
    "approve": Text("One of the bot's drafts was approved.", "已批准机器人的一条草稿。"),
    "reject": Text("One of the bot's drafts was rejected.", "已拒绝机器人的一条草稿。"),
    "reopen": Text(
        "The decision on one of the bot's drafts was taken back.", "已取消对机器人的一条草稿所做的决定。"
    ),
    "withdraw-reply": Text(
        "One of the bot's replies with no diagnosis was withdrawn.", "已撤回机器人的一条不含诊断的回复。"
    ),
    "draft-rule": Text("A rule was drafted from a log.", "已根据日志起草一条规则。"),
    "add-rule": Text("The rule {cause} was added.", "已添加规则{cause}。"),
    "edit-rule": Text("The rule {cause} was edited.", "已修改规则{cause}。"),
    "delete-rule": Text("The rule {cause} was deleted.", "已删除规则{cause}。"),
    "override-rule": Text(
        "The bundled rule {cause} was replaced by your own version.", "已用你自己的版本替换内置规则{cause}。"
    ),
    "restore-rule": Text(
        "Your version of the rule {cause} was deleted, so the bundled one is in force.",
        "已删除你自己的规则{cause}，改用内置的版本。",
    ),
    "import": Text(
        "The labels, decisions and muted rules of an export were imported.",
        "已导入一份导出文件里的标注、决定和停用的规则。",
    ),
}
_REVERSALS = {
    "undo": Text(
        "Change {number} was undone. It said: {sentence}",
        "已撤销第 {number} 项改动。原来的改动是：{sentence}",
    ),
    "redo": Text("Change {number} was made again: {sentence}", "已重做第 {number} 项改动：{sentence}"),
}
_ONE = Text("one report", "一条记录")
_SEVERAL = Text("{count} reports", " {count} 条记录")
_QUOTED = Text("“{title}”", "“{title}”")
_AND = Text(" and ", "和")


def title_of(cause: str) -> Text | None:
    """None if the cause has no rule."""
    rule = load_rulebook().resolve(cause)
    return templates.without_log(rule.title) if rule else None


def sentence(action: str, details: Mapping[str, Any]) -> Text:
    if action in _REVERSALS:
        return _REVERSALS[action].filled(
            number=details["first"], sentence=sentence(details["action"], details)
        )
    count = details["count"]
    return _SENTENCES[action].filled(
        cause=_named(details["causes"], details["titles"]),
        right=_named([details["right"]] if details["right"] else [], details["titles"]),
        reports=_ONE if count == 1 else _SEVERAL.filled(count=count),
    )


def _named(causes: list[str], titles: Mapping[str, list[str]]) -> Text:
    names = [_QUOTED.filled(title=Text(*titles[one]) if one in titles else verbatim(one)) for one in causes]
    return Text(_AND.en.join(name.en for name in names), _AND.zh.join(name.zh for name in names))
