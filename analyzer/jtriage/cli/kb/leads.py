"""What `jtriage kb search` prints above the reports: the answer itself, and the related pages."""

import sys
from collections.abc import Iterator

from jtriage.cli.console import print_text, width
from jtriage.kb.answering import Results
from jtriage.lookup.answers import load_answers, worded
from jtriage.model.language import Lang, Text
from jtriage.render import render, wording
from jtriage.render.answers import answer_lines
from jtriage.rules import load_rulebook

_NO_ANSWER = Text(
    "jtriage has no answer that fits these words. If you have a log, give all of it to `jtriage scan`.",
    "jtriage 没有找到和这些词对应的答案。如果有日志，请把完整的内容交给 `jtriage scan`。",
)
_RELATED = Text("To read one of these, search for its id:", "搜索下面的 id，可以阅读对应的页面：")


def print_lead(results: Results, lang: Lang) -> None:
    names = "\n\n".join(_names(results, lang))
    blocks = [names] if results.lead and results.lead.kind == "name" else [_lead(results, lang), names]
    pages = [hit for hit in results.hits if hit.kind in ("answer", "cause") and hit is not results.lead]
    if pages:
        blocks.append("\n".join([_RELATED.say(lang), *(f"  {hit.id}  {hit.title}" for hit in pages)]))
    print_text("\n\n".join(filter(None, blocks)) + "\n" * bool(results.reports))


def _lead(results: Results, lang: Lang) -> str:
    lead, rulebook, columns = results.lead, load_rulebook(), width(sys.stdout)
    if lead is None:
        return _NO_ANSWER.say(lang)
    if lead.kind == "answer":
        return "\n".join(answer_lines(worded(load_answers()[lead.id], rulebook, lang), lang, columns))
    if results.scan:
        return render(results.scan, "text", width=columns)
    from jtriage.authoring.describing import plain_text

    return plain_text(rulebook.rules[lead.id], lang)


def _names(results: Results, lang: Lang) -> Iterator[str]:
    for name in results.names:
        basis = wording.aside(wording.BASES[name.basis].say(lang), lang) if name.basis else ""
        yield "\n  ".join([name.text + basis, *name.signatures])
