"""The wording of a reply, in Markdown."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jtriage.bot.reading import Reading
from jtriage.kb.ids import digest, link_key
from jtriage.model.language import Lang, Text, listed, paragraph
from jtriage.model.report import Ask, Finding, PortedName, Report, ShortAnswer
from jtriage.render import wording
from jtriage.render.answers import answer_blocks
from jtriage.render.markdown import edit_place_block, led_by, remedy_block, similar_item, trail_block
from jtriage.render.quoting import escaped, fenced, gist
from jtriage.store.rows import ReplyKind

_MOST_LINKS = 2  # all that Discourse allows a new account
_MOST_REMEDIES = 2
_LONGEST_QUOTE = 240
#: Discourse makes a link of a bare name that ends like this. A word joiner prevents it.
#: The first group skips code, escapes and addresses.
_BARE_DOMAIN = re.compile(
    r"(^ *(`{3,})\w*$(?s:.*?)^ *\2$|\\.|`[^`\n]+`|\]\(https?://[^\s()]+\))"
    r"|(?<=\w)(?=\.(?:com|net|org|io|onion|co|tv|ru|cn|us|uk|me|de|fr|fi|gov)\b)",
    re.IGNORECASE | re.ASCII | re.MULTILINE,
)
_SAVED_LOG = "jittor.log"

_HEADLINE = Text("**{title}**. {blame}.", "**{title}**。{blame}。")
_ALSO = Text("The log also shows another problem: {headline}", "日志里还有另一个问题：{headline}")
_FROM_PICTURE = Text(
    "The log was read from a picture, so names and numbers may be wrong.",
    "日志的内容是从截图里识别出来的，其中的名称和数字可能有误。",
)
_SIMILAR = Text("These earlier reports may help too:", "下面这些以前的问题也可以参考：")
_FOOTER = Text(
    "jtriage wrote this reply automatically from your log, and it may be wrong. "
    "If the program still fails, please post the whole new log. Diagnosis: {causes}.",
    "本条回复由 jtriage 根据日志自动生成，可能有误。如果修改之后仍然报错，请把新的完整日志贴上来。"
    "诊断编号：{causes}。",
)
_SHORT_FOOTER = Text("jtriage wrote this reply automatically.", "本条回复由 jtriage 自动生成。")
_HOW_TO_STOP = Text(
    "To get no more of these replies here, post the line `/jtriage stop`.",
    "如果不想在这里再收到这类回复，请单独回复一行 `/jtriage stop`。",
)
_CANNOT_TELL = Text("This log does not show the cause yet.", "从这段日志还看不出原因。")
_PASTE_IT = Text(
    "If you cannot attach the file, paste its text in a code block. "
    "If it is too long for one post, put the rest in a second post.",
    "如果无法上传这个文件，请把它的内容贴在代码块里。一条帖子放不下的话，可以把剩下的贴在下一条里。",
)
_SEND_TEXT = Text(
    "The picture or file could not be read. "
    "Please paste the whole output of one run as text, in a code block.",
    "没能读取这张截图或这个附件。请把一次运行的完整日志以文字形式贴在代码块里。",
)
_MAY_HELP = Text(
    "Your question looks like a common one, so this general advice may help.",
    "你的问题和一个常见问题很像，下面的通用建议也许有帮助。",
)
_IF_NO_HELP = Text(
    "If this does not help, please post your code and its whole output as text.",
    "如果这些建议没有帮助，请把代码和完整的输出以文字形式贴上来。",
)
# Posted replies are recognised by the next four sentences, so a new wording must keep the old one known.
_CORRECTED = Text("A maintainer corrected the diagnosis.", "维护者更正了自动给出的判断。")
_WITHDRAWN = Text(
    "A maintainer withdrew this reply, because its diagnosis was wrong. Please disregard it.",
    "这条回复的判断有误，维护者已经撤回，请忽略。",
)
_BESIDE_THE_POINT = Text(
    "A maintainer withdrew this reply, because it does not fit this post. Please disregard it.",
    "这条回复不适用于这个帖子，维护者已经撤回，请忽略。",
)
_OUTDATED = Text(
    "This reply was withdrawn, because the log that it answered has changed or is gone.",
    "这条回复针对的日志已经修改或删除，所以撤回了。",
)


class Message(NamedTuple):
    kind: ReplyKind
    text: str
    gist: str  # the same while nothing that is worth an edit changes


def answer(findings: Sequence[Finding], reading: Reading, thread_url: str, *, corrected: bool) -> Message:
    report, lang = reading.report, reading.report.lang
    first, *others = wording.separately(findings)
    body = [_CORRECTED.say(lang) if corrected else "", *_in_full(first, lang)]
    rest = []
    for finding in others:
        rest += [_ALSO.say(lang, headline=_headline(finding, lang)), _deciding_line(finding)]
        rest += [remedy_block(remedy, lang) for remedy in finding.remedies[:1]]
    rest += [_FROM_PICTURE.say(lang)] if reading.observed.from_picture else []
    footer = _FOOTER.say(lang, causes=listed([f"`{finding.cause}`" for finding in findings], lang))
    links = _links(findings[0], report, thread_url)
    return Message("answer", _joined(*body, links, *rest, footer=footer, lang=lang), digest(body + rest))


def request(ask: Ask, line: str | None, lang: Lang) -> Message:
    """`line` is the failure that the log does show."""
    known = fenced(gist(line, _LONGEST_QUOTE)) if line else ""
    command = fenced(ask.command, "shell") if ask.command else ""
    how = _PASTE_IT.say(lang) if _SAVED_LOG in (ask.command or "") else ""
    return _short("request", lang, _CANNOT_TELL.say(lang), known, escaped(ask.text), command, how)


def general_advice(advice: ShortAnswer, lang: Lang) -> Message:
    """Like a request, it names no cause, and leaves room for an answer to a later log."""
    steps = tuple(step._replace(causes=()) for step in advice.steps)  # a forum has no page of theirs to see
    blocks = answer_blocks(advice._replace(steps=steps), lang)
    return _short("request", lang, _MAY_HELP.say(lang), *blocks, _IF_NO_HELP.say(lang))


def names_in_jittor(names: Sequence[PortedName], lang: Lang) -> Message:
    return _short("request", lang, *(escaped(wording.name_text(name, lang)) for name in names))


def request_for_text(lang: Lang) -> Message:
    return _short("request", lang, _SEND_TEXT.say(lang))


def retraction(lang: Lang, *, by_maintainer: bool) -> Message:
    return _short("retraction", lang, (_WITHDRAWN if by_maintainer else _OUTDATED).say(lang))


def retraction_of_advice(lang: Lang) -> Message:
    return _short("retraction", lang, _BESIDE_THE_POINT.say(lang))


def is_retraction_of_advice(text: str) -> bool:
    return _begins_with(text, _BESIDE_THE_POINT)


def subject_of(text: str) -> tuple[ReplyKind, list[str]]:
    """The kind and the causes of a posted reply, of this release or an earlier one."""
    if _begins_with(text, _WITHDRAWN, _BESIDE_THE_POINT, _OUTDATED):
        return "retraction", []
    causes = re.findall(r"`([\w-]+)`", text.rpartition("<small>")[2])
    return "answer" if causes else "request", causes


def is_decision(text: str) -> bool:
    """Whether a posted reply says what a maintainer decided."""
    return _begins_with(text, _CORRECTED, _WITHDRAWN, _BESIDE_THE_POINT)


def _begins_with(text: str, *sentences: Text) -> bool:
    return text.startswith(tuple(one for sentence in sentences for one in (sentence.en, sentence.zh)))


def _short(kind: ReplyKind, lang: Lang, *blocks: str) -> Message:
    return Message(kind, _joined(*blocks, footer=_SHORT_FOOTER.say(lang), lang=lang), digest(blocks))


def _joined(*blocks: str, footer: str, lang: Lang) -> str:
    body = _BARE_DOMAIN.sub(lambda found: found[1] or "\u2060", "\n\n".join(filter(None, blocks)))
    return f"{body}\n\n<small>{paragraph([footer, _HOW_TO_STOP.say(lang)], lang)}</small>"


def _in_full(finding: Finding, lang: Lang) -> Iterator[str]:
    yield _headline(finding, lang)
    yield escaped(finding.explanation)
    yield _deciding_line(finding)
    yield trail_block(finding)
    yield edit_place_block(finding, lang)
    for remedy in finding.remedies[:_MOST_REMEDIES]:
        yield remedy_block(remedy, lang)
    if finding.does_not_help:
        yield led_by("no-use", escaped(finding.does_not_help), lang)
    if (rerun := finding.rerun) and rerun.verdict != "not-run":
        yield led_by("rerun", escaped(wording.rerun_text(rerun, lang)), lang)


def _headline(finding: Finding, lang: Lang) -> str:
    sureness = wording.aside(wording.CONFIDENCES[finding.confidence].say(lang), lang)
    blame = wording.fault_of(finding.cause, finding.fault).say(lang) + sureness
    return _HEADLINE.say(lang, title=escaped(finding.title), blame=blame)


def _deciding_line(finding: Finding) -> str:
    return fenced(gist(finding.evidence[0].text, _LONGEST_QUOTE)) if finding.evidence else ""


def _links(finding: Finding, report: Report, thread_url: str) -> str:
    if finding.fault == "other":  # such reports have nothing else in common
        return ""
    here = re.compile(rf"{re.escape(link_key(thread_url))}(?!\d)")
    found = [
        f"- {similar_item(one, report.lang)}"
        for one in report.similar
        if one.url and one.cause == finding.cause and not here.match(link_key(one.url))
    ]
    return "\n".join([_SIMILAR.say(report.lang), "", *found[:_MOST_LINKS]]) if found else ""
