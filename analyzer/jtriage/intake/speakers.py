"""Who wrote each line of a thread: a program, a person, a shell, or the forum."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise

from jtriage.catalogue import grammar
from jtriage.model.observed import Line
from jtriage.model.text import compiled, has_chinese

_HEADER = (
    r"\S.{0,40} · (?:\d{4} ?[年/-]|\w{3,9} \d|\d\d? \w{3})|\S{1,40} (?:commented|replied) (?:on )?.{0,30}\d"
    r"|On .{6,120} wrote:$|.{1,80}写道[:：]$|#?\d{1,3} ?楼"
)
_PROMPT = (
    r"(?:\([\w. -]{1,40}\) ?){0,3}"
    r"(?:(?:PS )?[A-Za-z]:\\[^>]{0,260}>|\[?[\w.-]{1,40}@[\w.-]{1,60}[: ][^$#%]{0,200}[$#%] |\$ )"
)
# Scripts print English sentences too, but they seldom speak in person.
_PROSE = (
    r"\b(?:I|[Mm]y|me|[Ww]e|[Ss]ame|[Tt]hanks?|Hi|Hello|[Aa]nyone|[Hh]ere|too|also"
    r"|[Aa]nother|[Mm]ine|[Tt]hen|again)\b"
)


class Voice(Enum):
    OUTPUT = auto()
    PROSE = auto()
    PROMPT = auto()
    HEADER = auto()
    UNKNOWN = auto()


def voices(lines: Sequence[Line]) -> list[Voice]:
    heard = [_voice(line.text) for line in lines]
    if Voice.PROSE in heard:
        _mark_post_numbers(lines, heard)
    return heard


def leads_into_quotation(text: str) -> bool:
    """Whether a person's sentence or title stops in the middle, so that what follows is part of it."""
    is_personal = _voice(text) is Voice.PROSE or text.startswith(("# ", "[Bug]")) or text.endswith(" with")
    return is_personal and (text[-1].isalpha() or text.endswith("[Bug]"))


def _voice(text: str) -> Voice:
    if grammar.is_output(text):
        return Voice.OUTPUT
    if not text or text[0] in " \t":
        return Voice.UNKNOWN
    if compiled(_HEADER).match(text):
        return Voice.HEADER
    if compiled(_PROMPT).match(text):
        return Voice.PROMPT
    if _has_chinese_word(text[:400]):
        return Voice.PROSE
    is_sentence = (" " in text or not text.isascii()) and compiled(_PROSE).search(text, 0, 400)
    return Voice.PROSE if is_sentence else Voice.UNKNOWN


def _has_chinese_word(text: str) -> bool:
    return has_chinese(text) and any(map(all, pairwise(map(has_chinese, text))))


def _mark_post_numbers(lines: Sequence[Line], heard: list[Voice]) -> None:
    """A copied Discourse page heads each post with its bare number. Scripts print numbers too."""
    post = 0
    for index in range(heard.index(Voice.PROSE), len(lines) - 1):
        text = lines[index].text
        if text == str(post + 1) or (post == 0 and text == "2"):
            opens_post = not lines[index + 1].text or heard[index + 1] in (Voice.PROSE, Voice.PROMPT)
            if opens_post:
                heard[index], post = Voice.HEADER, int(text)
