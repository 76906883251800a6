"""The wording of a reply, in Markdown."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jtriage.bot.reading import Reading
from jtriage.kb.ids import digest, link_key
from jtriage.model.language import Lang, Text, listed
from jtriage.model.report import Ask, Finding, PortedName, Report
from jtriage.render import wording
from jtriage.render.markdown import edit_place_block, remedy_block, trail_block
from jtriage.render.quoting import escaped, fenced, gist, link
from jtriage.store.rows import ReplyKind

_MOST_LINKS = 2  # all that Discourse allows a new account
_MOST_REMEDIES = 2
_LONGEST_QUOTE = 240
#: Discourse makes a link of a bare name that ends like this. A word joiner prevents it.
_BARE_DOMAIN = re.compile(
    r"(`[^`\n]+`)|(?<=\w)(?=\.(?:com|net|org|io|onion|co|tv|ru|cn|us|uk|me|de|fr|fi|gov)\b)", re.I | re.A
)

_HEADLINE = Text("**{title}**. {blame}.", "**{title}**。{blame}。")
_ALSO = Text("The log shows another problem: {headline}", "日志里还有另一个问题：{headline}")
_NO_USE = Text("**No use**: {text}", "**没用的**： {text}")
_RERUN = Text("**Rerun** ({verdict}): {detail}", "**重跑**（{verdict}）： {detail}")
_FROM_PICTURE = Text(
    "The log was read from a picture, so names and numbers may be wrong.",
    "日志的内容识别自截图，名称和数字可能有误。",
)
_SAME_CAUSE = Text("Reports with the same cause: {links}", "同样原因的问题：{links}")
_FOOTER = Text(
    "Written automatically by jtriage from the log, and may be wrong ({causes}). "
    "If it still fails, post the whole new log.",
    "本条由 jtriage 根据日志自动生成，可能有误（{causes}）。改完还报错的话，把新的完整日志贴上来。",
)
_SHORT_FOOTER = Text("Written automatically by jtriage.", "本条由 jtriage 自动生成。")
_CANNOT_TELL = Text("This log does not show the cause yet.", "这段日志还看不出原因。")
_SEND_TEXT = Text(
    "The picture or file could not be read. Please paste the whole output of one run as text.",
    "没能读取这张截图或附件。麻烦把一次运行的完整日志以文字形式贴上来（贴文字，别截图）。",
)
# Posted replies are recognised by the next three sentences, so a new wording must keep the old one known.
_CORRECTED = Text("A maintainer corrected the diagnosis.", "维护者更正了自动给出的判断。")
_WITHDRAWN = Text(
    "A maintainer withdrew this reply, because its diagnosis was wrong. Please disregard it.",
    "这条回复的判断有误，维护者已经撤回，请忽略。",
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
    for finding in others:
        body += [_ALSO.say(lang, headline=_headline(finding, lang)), _deciding_line(finding)]
        body += [_unlinked(remedy_block(remedy, lang)) for remedy in finding.remedies[:1]]
    body += [_FROM_PICTURE.say(lang)] if reading.observed.from_picture else []
    footer = _FOOTER.say(lang, causes=", ".join(f"`{finding.cause}`" for finding in findings))
    links = _links(findings[0], report, thread_url)
    return Message("answer", _joined(*body, links, footer=footer), digest(body))


def request(ask: Ask, line: str | None, lang: Lang) -> Message:
    """`line` is the failure that the log does show."""
    known = fenced(gist(line, _LONGEST_QUOTE)) if line else ""
    command = fenced(ask.command, "shell") if ask.command else ""
    return _short("request", lang, _CANNOT_TELL.say(lang), known, _prose(ask.text), command)


def names_in_jittor(names: Sequence[PortedName], lang: Lang) -> Message:
    """Like a request, it names no cause, and leaves room for an answer to a later log."""
    return _short("request", lang, *(_prose(wording.name_text(name, lang)) for name in names))


def request_for_text(lang: Lang) -> Message:
    return _short("request", lang, _SEND_TEXT.say(lang))


def retraction(lang: Lang, *, by_maintainer: bool) -> Message:
    return _short("retraction", lang, (_WITHDRAWN if by_maintainer else _OUTDATED).say(lang))


def subject_of(text: str) -> tuple[ReplyKind, list[str]]:
    """The kind and the causes of a posted reply, of this release or an earlier one."""
    if _begins_with(text, _WITHDRAWN, _OUTDATED):
        return "retraction", []
    causes = re.findall(r"`([\w-]+)`", text.rpartition("<small>")[2])
    return "answer" if causes else "request", causes


def is_decision(text: str) -> bool:
    """Whether a posted reply says what a maintainer decided."""
    return _begins_with(text, _CORRECTED, _WITHDRAWN)


def _begins_with(text: str, *sentences: Text) -> bool:
    return text.startswith(tuple(one for sentence in sentences for one in (sentence.en, sentence.zh)))


def _short(kind: ReplyKind, lang: Lang, *blocks: str) -> Message:
    return Message(kind, _joined(*blocks, footer=_SHORT_FOOTER.say(lang)), digest(blocks))


def _joined(*blocks: str, footer: str) -> str:
    return "\n\n".join([*filter(None, blocks), f"<small>{footer}</small>"])


def _in_full(finding: Finding, lang: Lang) -> Iterator[str]:
    yield _headline(finding, lang)
    yield _prose(finding.explanation)
    yield _deciding_line(finding)
    yield trail_block(finding)
    yield _unlinked(edit_place_block(finding, lang))
    for remedy in finding.remedies[:_MOST_REMEDIES]:
        yield _unlinked(remedy_block(remedy, lang))
    if finding.does_not_help:
        yield _NO_USE.say(lang, text=_prose(finding.does_not_help))
    if (rerun := finding.rerun) and rerun.verdict != "not-run":
        yield _RERUN.say(lang, verdict=wording.VERDICTS[rerun.verdict].say(lang), detail=_prose(rerun.detail))


def _headline(finding: Finding, lang: Lang) -> str:
    sureness = wording.aside(wording.CONFIDENCES[finding.confidence].say(lang), lang)
    blame = wording.fault_of(finding.cause, finding.fault).say(lang) + sureness
    return _HEADLINE.say(lang, title=_prose(finding.title), blame=blame)


def _deciding_line(finding: Finding) -> str:
    return fenced(gist(finding.evidence[0].text, _LONGEST_QUOTE)) if finding.evidence else ""


def _links(finding: Finding, report: Report, thread_url: str) -> str:
    if finding.fault == "other":  # such reports have nothing else in common
        return ""
    here = re.compile(rf"{re.escape(link_key(thread_url))}(?!\d)")
    found = [
        link(one.id, one.url)
        for one in report.similar
        if one.url and one.cause == finding.cause and not here.match(link_key(one.url))
    ]
    return _SAME_CAUSE.say(report.lang, links=listed(found[:_MOST_LINKS], report.lang)) if found else ""


def _prose(text: str) -> str:
    return _unlinked(escaped(text))


def _unlinked(markdown: str) -> str:
    """Only the first line is prose; a command may follow it."""
    prose, newline, rest = markdown.partition("\n")
    return _BARE_DOMAIN.sub(lambda found: found[1] or "\u2060", prose) + newline + rest
