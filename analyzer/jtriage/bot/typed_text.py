"""The parts of a post as it was typed: quotations, attachments, mentions and the poster's own words."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from jtriage import intake, parsing
from jtriage.forums.threads import Post
from jtriage.model.errors import InputError
from jtriage.model.language import Lang
from jtriage.model.observed import Paste

_BOT_NAME = re.compile(r"(?i:(?:^|[-_.])bot|\[bot\]|^system|^discobot)$|[a-z]Bot$")
_CODE = re.compile(
    r"^ {0,3}(```|~~~)`*+[^`\n]*+$.*?(?:^ {0,3}\1|\Z)|`[^`\n]{1,2000}`", re.DOTALL | re.MULTILINE
)
_LINK = re.compile(
    r"(?P<picture>!)?\[(?P<label>[^\[\]\n]{0,300})\]\((?P<url>[^\s()]{1,2000})(?: \"[^\"\n]{0,200}\")?\)"
    r"|<img\b[^<>]{0,500}?\bsrc=\"(?P<src>[^\s\"]{1,2000})\"[^<>]{0,500}>"
)
_PICTURE_NAME = re.compile(r"\.(?:png|jpe?g|webp)$", re.IGNORECASE)
_LOG_NAME = re.compile(r"(?:\.(?:log|txt|text|out|err|ipynb|\d+)(?:\.gz)?|/[^./]*)$", re.IGNORECASE)
_TEMPLATE = re.compile(
    r"<!--[^<]{0,5000}?-->|^#{1,6} (?:.{1,40} / )?[ -~]*\r?$|^- \[[ xX]\] .* / .*"
    r"|^(?:其他 / Other|_No response_|\[(?:Bug|Question)\])",
    re.MULTILINE,
)
_PATH = re.compile(r"(?<![!-~])[!-.0-Z_-~]*+[\\/][^\s，。]*")
_CHINESE = re.compile("[\u4e00-\u9fff]")
_WORD = re.compile("[A-Za-z]{2,}")
_TROUBLE = re.compile(
    r"(?<![不没])错|失败|问题|不了|不行|不能|无法|崩|卡[住死]|异常|求助|怎么|日志|截图"
    r"|error|fail|crash|exception|bug|problem|wrong|broke|help|can(?:no|')t|n't work|\blog\b|screenshot",
    re.IGNORECASE,
)
_ASKING = re.compile(
    r"[?？吗]|请问|请教|求助|怎么|如何|为什么|为啥|\b(?:how (?:do|can|to)|why|help)\b", re.IGNORECASE
)
#: Both may be worded as a question.
_TELLING = re.compile(
    r"教程|分享|公告|通知|发布|上线|笔记|总结|汇总|指南|心得|招聘|计划|已解决"
    r"|版本更新|更新日志|欢迎(?:参加|体验|试用|使用)|报名|讲座|直播"
    r"|\b(?:tutorial|guide|announc\w+|released|introducing|is (?:out[:!.]|now available|here)|what's new"
    r"|webinar|workshop|join us|write-?up|changelog|release notes|roadmap|plans?|faq|solved"
    r"|we(?:'ve| have)? (?:fixed|added|shipped))(?!\w)",
    re.IGNORECASE,
)
_PROPOSING = re.compile(
    r"(?:建议|希望|能否|可否|能不能|考虑|请求|什么时候|何时)[^，。？！\n]{0,8}(?:增加|添加|新增|加[上入个一]|支持)"
    r"|(?:希望|建议)官方|功能(?:请求|建议)|新功能"
    r"|\[feature|^(?:add|support|implement|allow|feat)\b"
    r"|\b(?:proposal|rfc|feature request|will there be|would be (?:great|nice|useful|helpful|good)"
    r"|(?:please|you|we|could|should|consider) (?:add|implement|support)(?:ing)?)\b",
    re.IGNORECASE,
)
_STOP = re.compile(r"^[ `]*/jtriage +(?:stop|停止)[ `.。\r]*$", re.IGNORECASE | re.MULTILINE)
_TEST_VERDICT = re.compile(r"^FAILED \((?:failures|errors)=\d[\w=, ]{0,60}\)", re.MULTILINE)
_DID_NOT_HELP = re.compile(
    r"还是(?:不行|报错|一样|这个|同样)|仍然报错|[改试]了.{0,10}(?:没用|不行)"
    r"|still (?:fails|failing|crashes|broken|the same|get)|(?:did|does)(?: not|n['’]t) (?:work|help|fix)",
    re.IGNORECASE,
)


class Link(NamedTuple):
    url: str
    is_picture: bool


def is_by_person(post: Post, ignored: Collection[str]) -> bool:
    """`ignored` holds names in lower case, the bot's own among them."""
    return post.counts and post.author.lower() not in ignored and not _BOT_NAME.search(post.author)


def without_quotations(post: Post, thread: Sequence[Post]) -> str:
    """People also paste their own logs behind `>`, so such a line goes only if another said it first."""
    text = post.unquoted
    if ">" not in text:
        return text
    others = "\n".join(one.text for one in thread if one.number < post.number and one.author != post.author)
    lines = text.split("\n")
    return "\n".join(line for line in lines if not (line.startswith(">") and line.strip("> \r") in others))


def mentions(text: str, user: str | None) -> bool:
    if not user:
        return False
    name = re.escape(user.removesuffix("[bot]"))
    return bool(re.search(rf"(?<![\w/])@{name}(?![\w-]|\.\w)", _CODE.sub("", text), re.ASCII | re.IGNORECASE))


def says_stop(text: str) -> bool:
    return bool(_STOP.search(text))


def links(text: str) -> list[Link]:
    """Those that may lead to a log or a screenshot. What stands in a code block is a log's, not a link."""
    found = []
    for match in _LINK.finditer(_CODE.sub("", text)):
        url = match["url"] or match["src"]
        name = url.partition("?")[0]
        if match["picture"] or match["src"] or _PICTURE_NAME.search(name):
            found.append(Link(url, is_picture=True))
        elif _LOG_NAME.search(name):
            found.append(Link(url, is_picture=False))
    return list(dict.fromkeys(found))


def own_words(text: str) -> str:
    """The post without code, links, paths, a template's headings and what a program printed."""
    bare = _TEMPLATE.sub("", _LINK.sub(" ", _CODE.sub(" ", text)))
    runs = parsing.parse(paste_of(bare))
    lines = (line.text for run in runs for line in (run.prose if run.is_log else run.text))
    return _PATH.sub(" ", "\n".join(lines))


def paste_of(text: str) -> Paste:
    """A post is text whatever it begins with, so one that is taken for a file simply shows nothing."""
    try:
        return intake.read(text)
    except InputError:
        return Paste(())


def language_of(text: str) -> Lang | None:
    """Chinese is written with many English terms in it, and English with few Chinese ones."""
    chinese, english = len(_CHINESE.findall(text)), len(_WORD.findall(text))
    if chinese and 3 * chinese >= english:
        return "zh"
    return "en" if english else None


def speaks_of_trouble(text: str) -> bool:
    return bool(_TROUBLE.search(text))


def asks_for_help(words: str) -> bool:
    return bool(_ASKING.search(words))


def tells_or_proposes(words: str) -> bool:
    return bool(_TELLING.search(words) or _PROPOSING.search(words))


def quoted_verdict(text: str) -> str | None:
    """The last line of a failed self-test, which people post without the log above it."""
    found = _TEST_VERDICT.search(text)
    return found[0] if found else None


def says_fix_failed(text: str) -> bool:
    return bool(_DID_NOT_HELP.search(text))
