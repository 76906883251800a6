"""What the porting table and the API catalogue say of the names in a query."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from jtriage.catalogue import api
from jtriage.catalogue.tables import row
from jtriage.lookup.ranking import Fit, Ranker
from jtriage.model.language import Lang, Text, listed, paragraph
from jtriage.porting.names import USUAL, path_of
from jtriage.porting.questions import MOST_NAMES, names_in

_NAME = re.compile(r"(?a)(?<![\w/\\.-])\.?_*[A-Za-z]\w*(?:\.[A-Za-z_]\w*){0,8}")
_MODULES = {**USUAL, "Var": "jittor.Var", "Tensor": "jittor.Var", "torchvision": "jittor"}
_JITTORS = ("jt", "jittor", "Var")
_CODE_LIKE = re.compile(r"\.|[a-z]_|[a-z][A-Z]|[A-Z]{2}[a-z]|\dd$")
_MOST_LOOKED_UP, _MOST_WORDS_BESIDE = 12, 3

_HAS = Text("Jittor has `{name}`.", "Jittor 里有 `{name}`。")
_SINCE = Text("Jittor has had `{name}` since release {release}.", "Jittor 从 {release} 版开始有 `{name}`。")
_UNTIL = Text(
    "Jittor had `{name}` only up to release {release}.", "`{name}` 只在 Jittor {release} 及更早的版本里有。"
)
_LACKS = Text("Jittor {release} has no `{name}`.", "Jittor {release} 里没有 `{name}`。")
_NEAR = Text("You may mean {names}.", "你要找的可能是 {names}。")
_NOT_COMPARED = Text("It has not been compared with PyTorch's.", "还没有把它和 PyTorch 的同名接口做过比较。")


class Name(NamedTuple):
    id: str
    text: str
    #: Only a row of the porting table has one.
    basis: Literal["verified", "untested"] | None = None
    signatures: tuple[str, ...] = ()


def asked_about(query: str, ranker: Ranker, fit: Fit, lang: Lang) -> tuple[list[Name], bool]:
    """The names in a query, and whether they are its subject, given how well the best page fits it."""
    words = list(dict.fromkeys(_NAME.findall(query)))[:_MOST_LOOKED_UP]
    explained = {word: names for word in words if (names := _explained(word, lang))}
    code = [word for word in explained if _CODE_LIKE.search(word)]
    plain = [word for word in explained if not ranker.read(word).is_only_manner or len(words) == 1]
    # The `size` of "batch size" is no name, and neither is the noun in "turn a Var into an array".
    spans = (words[start : start + length] for length in (2, 3) for start in range(len(words) - length + 1))
    nouns = {word for span in spans if ranker.is_phrase(" ".join(span)) for word in span}
    nouns |= {word for word in plain if word != query and "TENSOR" in ranker.read(word).entries}
    subjects = code or [word for word in plain if word not in nouns]
    others = ranker.read(_NAME.sub(lambda word: " " if word[0] in subjects else word[0], query))
    is_cued = fit in ("cue", "weak-cue")
    # `sum` and `long` are English too, so a plain word needs some sign that it is meant as a name.
    is_brief = len(others.words) <= _MOST_WORDS_BESIDE and ranker.knows(others)
    is_marked = not query.isascii() or "PORTING" in others.entries or is_brief
    if others.only_asks:  # "how to add a batch dimension" is not about `add`
        is_marked &= all(word in subjects or ranker.read(word).is_only_manner for word in words)
    if not (subjects and (code or others.is_only_manner or (not is_cued and is_marked))):
        return [], False
    found = list({name.id: name for word in subjects for name in explained[word]}.values())[:MOST_NAMES]
    if fit == "cue":
        is_alone = code == [query] and found[0].basis is not None
        return found, is_alone or (others.is_only_manner and any("." in word for word in code))
    return found, not is_cued or "FAIL" not in others.entries or "MISSING" in others.entries


@lru_cache(maxsize=1024)
def _explained(word: str, lang: Lang) -> list[Name]:
    """Nothing for a word that is no name of either framework."""
    ported = [Name(*each) for each in names_in(word, lang)]
    ported.sort(key=lambda each: each.id.lower() != word.lower())
    if word.partition(".")[0] in _JITTORS:
        own = [each for each in _catalogued(word, lang) if each.signatures or not ported]
        return [*ported, *own][:MOST_NAMES]
    return (ported or list(_catalogued(word, lang)))[:MOST_NAMES]


def _catalogued(word: str, lang: Lang) -> Iterator[Name]:
    top, dot, _ = word.partition(".")
    if not dot:
        yield from (_present(path, lang) for path in api.elsewhere(word))
    elif not _MODULES.get(top, "").startswith("jittor"):
        method = f"jittor.Var.{word.rpartition('.')[2]}"
        yield from [_present(method, lang)] if len(top) < 2 and api.has(method) else []
    elif api.has(path := _path(word)):
        name = _present(path, lang)
        owner, _, last = path.rpartition(".")
        is_shared = top not in _JITTORS and last in " ".join(row("torch-names", owner) or ()).split()
        yield name._replace(text=paragraph([name.text, _NOT_COMPARED.say(lang)], lang)) if is_shared else name
    elif api.has(path) is False:
        yield _absent(path, lang)


def _path(dotted: str) -> str:
    top, *attributes = dotted.replace(".Tensor.", ".Var.").split(".")
    node: ast.expr = ast.Name(top)
    for attribute in attributes:
        node = ast.Attribute(node, attribute)
    return path_of(node, _MODULES) or dotted


def _present(path: str, lang: Lang) -> Name:
    since, name = api.added_in(path), _short(path)
    says = _SINCE if since and api.added_after(path, ">=1.2") else _HAS
    signatures = tuple(name + each.text for each in api.signatures(path))
    return Name(path, says.say(lang, name=name, release=since), signatures=signatures)


def _absent(path: str, lang: Lang) -> Name:
    last = api.last_in(path)
    opening = (_UNTIL if last else _LACKS).say(lang, name=_short(path), release=last or api.latest())
    near = listed((f"`{_short(each)}`" for each in api.nearest(path)[:MOST_NAMES]), lang)
    return Name(path, paragraph([opening, near and _NEAR.say(lang, names=near)], lang))


def _short(path: str) -> str:
    return "jt" + path.removeprefix("jittor")
