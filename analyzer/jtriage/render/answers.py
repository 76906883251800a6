"""A short answer, for the terminal and as Markdown."""

from collections.abc import Callable, Iterator
from textwrap import indent

from jtriage.model.language import Lang, Text, labelled, paragraph
from jtriage.model.report import AnswerStep, NamedCause, ShortAnswer
from jtriage.render import wording
from jtriage.render.quoting import escaped, fenced, link
from jtriage.render.wrapping import wrap

_SEE = Text("See also", "另见")
_SEPARATOR = Text("; ", "；")
_MARGIN = " " * 3


def answer_lines(answer: ShortAnswer, lang: Lang, width: int) -> Iterator[str]:
    yield from wrap(answer.title, width)
    yield from wrap(answer.text, width)
    for number, step in enumerate(answer.steps, 1):
        first, *rest = wrap(_said(step, lang), width - len(_MARGIN))
        yield from ["", f"{number}. {first}", *(_MARGIN + line for line in rest)]
        yield from indent(step.code or "", _MARGIN + "  ").splitlines()
        if causes := _causes(step, lang, lambda cause: cause.title + wording.aside(cause.id, lang)):
            yield from (_MARGIN + line for line in wrap(causes, width - len(_MARGIN)))


def answer_blocks(
    answer: ShortAnswer, lang: Lang, address: Callable[[str], str | None] = lambda cause: None
) -> Iterator[str]:
    """`address` gives the page of a cause, if it has one."""
    yield f"### {escaped(answer.title)}"
    yield escaped(answer.text)
    for number, step in enumerate(answer.steps, 1):
        causes = _causes(step, lang, lambda cause: link(cause.title, address(cause.id)))
        yield f"{number}. {paragraph([escaped(_said(step, lang)), causes], lang)}"
        if step.code:
            yield indent(fenced(step.code, step.syntax), _MARGIN)


def _said(step: AnswerStep, lang: Lang) -> str:
    return step.text + (wording.aside(wording.BASES[step.basis].say(lang), lang) if step.basis else "")


def _causes(step: AnswerStep, lang: Lang, named: Callable[[NamedCause], str]) -> str:
    names = _SEPARATOR.say(lang).join(map(named, step.causes))
    return names and labelled(_SEE.say(lang), names, lang)
