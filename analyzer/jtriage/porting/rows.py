"""A row of the porting table, and the sentence that its data gives."""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, field

from jtriage.model.language import LANGUAGES, Text, paragraph

Kind = Literal["same", "renamed", "keywords", "result", "recipe", "none"]
Context = Literal[
    "pair", "unpacked", "indexed", "statement", "returned", "stored", "called", "accessed", "tested"
]

_SAYS: dict[Kind, Text] = {
    "same": Text(
        "`{name}` is `{jittor}` in Jittor, and works in the same way.",
        "`{name}` 在 Jittor 里是 `{jittor}`，用法相同。",
    ),
    "renamed": Text(
        "PyTorch's `{name}` is `{jittor}` in Jittor.", "PyTorch 的 `{name}` 在 Jittor 里是 `{jittor}`。"
    ),
    "keywords": Text(
        "Jittor's `{jittor}` takes different arguments from PyTorch's `{name}`.",
        "Jittor 的 `{jittor}` 与 PyTorch 的 `{name}` 参数不同。",
    ),
    "result": Text(
        "Jittor's `{jittor}` gives a different result from PyTorch's `{name}`.",
        "Jittor 的 `{jittor}` 与 PyTorch 的 `{name}` 结果不同。",
    ),
    "recipe": Text(
        "PyTorch's `{name}` is written differently in Jittor.",
        "PyTorch 的 `{name}` 在 Jittor 里要换一种写法。",
    ),
    "none": Text(
        "Jittor has nothing like PyTorch's `{name}`.", "Jittor 没有与 PyTorch 的 `{name}` 对应的功能。"
    ),
}
_RENAME = Text("Write `{new}=` instead of `{old}=`.", "请把 `{old}=` 写成 `{new}=`。")
_DROP = Text("It has no `{old}` argument: remove it.", "它没有 `{old}` 参数，请删掉。")
_WRITE = Text("Replace `{old}` with `{new}`.", "请把 `{old}` 写成 `{new}`。")


class Rewrite(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pattern: str = field(name="from", default="")
    to: str = ""
    keywords: dict[str, str] = {}
    #: The values with which each keyword may go; "*" is any.
    drop: dict[str, list[str]] = {}
    where: dict[str, str] = {}
    only: tuple[Context, ...] = ()
    unless: tuple[Context, ...] = ()
    safe: bool = True
    #: The original raises nothing in Jittor, and gives another result.
    silent: bool = False
    #: The same code is right for some objects, so only a failure on this line tells.
    if_failed: bool = False
    note: Text | None = None


class Row(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    file: str
    kind: Kind
    jittor: str = ""
    note: Text | None = None
    snippets: tuple[str, ...] = field(name="try", default=())
    #: Snippets that bear out the note: Jittor gives another result, but the code may well be meant.
    differs: tuple[str, ...] = ()
    #: Likewise, where Jittor raises for a reason that the code does not show.
    fails: tuple[str, ...] = ()
    rewrites: tuple[Rewrite, ...] = field(name="rewrite", default=())
    verified: bool = False

    @property
    def trial(self) -> str | None:
        return f"porting:{self.name}" if self.verified else None


def describe(row: Row) -> Text:
    """The whole row in words, for someone who asks about the name."""
    parts = [_opening(row, row.kind), row.note]
    for rewrite in row.rewrites:
        parts += [rewrite.note, *_keyword_advice(rewrite, {*rewrite.keywords, *rewrite.drop})]
        if rewrite.to and rewrite.to != row.jittor:
            old, new = in_general(rewrite)
            parts.append(_WRITE.filled(old=old, new=new))
    return sentences(parts)


def in_general(rewrite: Rewrite) -> tuple[str, str]:
    """The pattern and its replacement as a person would write them: no defaults, no optional keywords."""
    old, new = rewrite.pattern, rewrite.to.replace("OPTIMIZER", "optimizer")
    for optional in re.findall(r"=([A-Z]\d?)\|_", old):
        keyword = rf"(?:, )?\b\w+={optional}\b(?:\|_)?(?=[,)])"
        if len(re.findall(rf"\b{optional}\b", new)) == len(re.findall(keyword, new)):
            old, new = (re.sub(keyword, "", each).replace("(, ", "(") for each in (old, new))
    old = re.sub(r"(?<=[A-Z\d])\|[^,)]+", "", old)
    return old, old.join(re.split(r"\b_\b", new))


def explain(row: Row, rewrite: Rewrite, passed: set[str], old: str, new: str) -> Text:
    """What is wrong with one use, which passes these keywords."""
    kind = kind_of(row, rewrite)
    # The note of a row of another kind is about some other difference.
    note = rewrite.note or (row.note if kind == row.kind else None)
    parts = [_opening(row, kind), note, *_keyword_advice(rewrite, passed)]
    if rewrite.to and new and rewrite.to != row.jittor:
        parts.append(_WRITE.filled(old=old, new=new))
    return sentences(parts)


def after_title(row: Row, rewrite: Rewrite, message: Text) -> Text:
    """Without the opening sentence, where a title has said as much."""
    kind = kind_of(row, rewrite)
    opening = _opening(row, kind)
    if kind in ("same", "renamed") or message == opening:
        return message
    return Text(message.en.removeprefix(opening.en).lstrip(), message.zh.removeprefix(opening.zh))


def kind_of(row: Row, rewrite: Rewrite | None) -> Kind:
    """A name may differ in several ways, and a rewrite mends one of them."""
    if not rewrite or rewrite.silent or row.kind not in ("same", "result"):
        return row.kind
    if rewrite.keywords or rewrite.drop:
        return "keywords"
    # With a note of its own, it is not about the result that the row's note describes.
    return "recipe" if rewrite.note and "pair" not in (*rewrite.only, *rewrite.unless) else row.kind


def _opening(row: Row, kind: Kind) -> Text:
    return _SAYS[kind].filled(name=row.name, jittor=row.jittor)


def _keyword_advice(rewrite: Rewrite, passed: set[str]) -> list[Text]:
    renamed = [_RENAME.filled(old=old, new=new) for old, new in rewrite.keywords.items() if old in passed]
    return renamed + [_DROP.filled(old=old) for old in rewrite.drop if old in passed]


def sentences(parts: Iterable[Text | None]) -> Text:
    texts = [part for part in dict.fromkeys(parts) if part]
    return Text(*(paragraph((text.say(lang) for text in texts), lang) for lang in LANGUAGES))
