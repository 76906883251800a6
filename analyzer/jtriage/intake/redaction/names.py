"""The people and machines that a text names, each with a placeholder of its own."""

import builtins
import keyword
import sys
from functools import cache
from itertools import count
from typing import Literal

from jtriage.model.text import compiled, contains_any
from jtriage.rules import load_rulebook

Kind = Literal["user", "host"]

_FOLDERS = """
    app appdata apps autodl-tmp cache code conda data dataset datasets default desktop documents
    download downloads drive env envs git home jdet jittor jittorllms jnerf jrender jseg lib local mnt
    mydrive opt program programdata programs project projects public python root sda sdb share shared
    soft software src tmp tool tools users usr var work workspace
"""
_WORDS = """
    admin administrator apple batch bias bin cc centos clang cpu cu cuda cudnn darwin debian demo dev
    docker epoch example file gcc gpu guest host image img intel jit jt jtorch layer line linux
    localhost log login loss main mark master mkl model models mpi msvc name net nn node np numpy nvcc
    nvidia ops owner pip py pytorch redacted run runner server shape size so step student test tests
    torch train ubuntu user weight windows worker
"""
#: Folders and accounts that are nobody's name.
NOBODY = frozenset(_FOLDERS.split())
_PLACEHOLDER = r"(?:user|用户|host)(\d{0,6})(?: name)?(?:\(x\))?(?:&x)?"
_HARDWARE = r"(?:rtx|gtx|[avhtpl]|sm_?|cu|gpu|cuda)?-?\d{1,5}(?:ti|d)?"
_SHORTEST_DISTINCT = 4
#: For so few names, asking whether any is in the text at all costs less than walking through its words.
_FEW = 20


class Names:
    def __init__(self) -> None:
        self._numbers: dict[tuple[Kind, str], str] = {}
        self._taken: set[tuple[Kind, str]] = set()
        self._counters = {"user": count(1), "host": count(1)}
        self._kinds: dict[str, Kind] = {}  # of the names to mask everywhere

    def note(self, kind: Kind, name: str) -> str:
        """Learns a name. A placeholder that the text already holds is somebody else's."""
        if found := compiled(_PLACEHOLDER).fullmatch(name):
            self._taken.add((kind, found[1]))
        elif len(name) > 1 and not _is_word(name.lower()):
            self._kinds.setdefault(name.lower(), kind)
        return name

    def placeholder(self, kind: Kind, name: str) -> str:
        """A space, a bracket or a Chinese letter in a home folder can be the cause, so the oddity stays."""
        self.note(kind, name)
        if compiled(_PLACEHOLDER).fullmatch(name):
            return name
        key = (kind, name.lower())
        while key not in self._numbers:
            number = str(place) if (place := next(self._counters[kind])) > 1 else ""
            if (kind, number) not in self._taken:
                self._numbers[key] = number
        word = kind if name.isascii() or kind == "host" else "用户"
        oddities = " name" * (" " in name) + "(x)" * ("(" in name) + "&x" * ("&" in name)
        return word + self._numbers[key] + oddities

    def mask_everywhere(self, text: str) -> str:
        """Looks up each word's beginning, so that the time does not grow with the number of names."""
        if len(self._kinds) <= _FEW and not contains_any(text.casefold(), *map(str.casefold, self._kinds)):
            return text
        lengths: dict[str, set[int]] = {}
        for name in self._kinds:
            lengths.setdefault(name[:2], set()).add(len(name))
        parts, end = [], 0
        for found in compiled(r"%[0-9A-F]{2}|\\[nt](?=[A-Za-z])|[A-Za-z0-9]++|[^\x00-\x7f]").finditer(text):
            # After a backslash, `n` begins either an escape or a folder's name.
            start = found.start() + (found[0][0] == "\\")
            for length in sorted(lengths.get(text[start : start + 2].lower(), ()), reverse=True):
                name = text[start : start + length]
                if start >= end and name.lower() in self._kinds and _stands_as_name(text, start, name):
                    parts += [text[end:start], self.placeholder(self._kinds[name.lower()], name)]
                    end = start + length
        return "".join([*parts, text[end:]])


def _stands_as_name(text: str, start: int, name: str) -> bool:
    """A short name could be anything, so it counts only as a folder's or an environment's."""
    end = start + len(name)
    before, after = text[max(start - 1, 0) : start], text[end : end + 1]
    if not name.isascii():
        return True
    if (after.isascii() and after.isalnum()) or after == "(":
        return False
    if len(name) >= _SHORTEST_DISTINCT and not compiled(_HARDWARE).fullmatch(name.lower()):
        return True
    is_environment = before + after == "()" and (start == 1 or text[start - 2] == "\n")
    is_folder = before in ("/", "\\") and after != "." and (not name.isdigit() or after in ("/", "\\"))
    return is_environment or is_folder


def _is_word(name: str) -> bool:
    return name in NOBODY or name in _vocabulary()


@cache
def _vocabulary() -> frozenset[str]:
    """Python's words and those that the rules look for: masking one everywhere would change a diagnosis."""
    phrases = (phrase for each in load_rulebook().phrase_book.by_pattern.values() for phrase in each)
    words = compiled(r"[a-z0-9]+|[^\x00-\x7f]+").findall(" ".join(phrases).lower())
    return frozenset(
        [*words, *_WORDS.split(), *keyword.kwlist, *sys.stdlib_module_names, *map(str.lower, dir(builtins))]
    )
