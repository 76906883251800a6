"""Every public name of Jittor, with its signature and its releases, from rules/facts/api.tsv.

A path is dotted, as a program would reach it: `jittor.nn.Conv2d.weight`, `jittor.flags.use_cuda`.
`Var.clamp` and `nn.relu` are short for the same under `jittor`. A version is one release or a range,
such as "1.3.8" or ">=1.3.5,<1.3.9"; None is the latest release.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from jtriage.catalogue.releases import has_change
from jtriage.catalogue.signatures import Mismatch, Signature, parse
from jtriage.catalogue.tables import row, rows_under
from jtriage.model.versions import span

#: Where a name is looked for when it is not where the program put it, the likeliest place first.
PLACES = (
    "jittor",
    "jittor.nn",
    "jittor.Var",
    "jittor.init",
    "jittor.optim",
    "jittor.lr_scheduler",
    "jittor.dataset",
    "jittor.transform",
    "jittor.linalg",
    "jittor.models",
    "jittor.attention",
    "jittor.distributions",
    "jittor.misc",
    "jittor.contrib",
    "jittor.pool",
    "jittor.weightnorm",
    "jittor.loss3d",
    "jittor.einops",
    "jittor.flags",
)


class Entry(NamedTuple):
    """What a name is in one release."""

    #: def, cpp, class, instance, module, lazy (a module that must be imported first), field, value, or
    #: unknown: the name lies under something that the catalogue does not list.
    kind: str
    #: Signatures, or the path that the members are listed under.
    detail: str = ""
    #: It was reached through a class or an instance.
    bound: bool = False

    @property
    def has_members(self) -> bool:
        return self.kind in ("class", "instance", "module", "lazy")


_UNKNOWN = Entry("unknown")


@cache
def _releases() -> list[str]:
    """The last is the 2.0 branch, which is not released."""
    return row("api", "releases").split()


def latest() -> str:
    return _releases()[-2]


@lru_cache(maxsize=64)
def _positions(version: str | None) -> range:
    """A version that was not read may be like either neighbour. One newer than all is like the latest."""
    wanted = span(version or "")
    released = len(_releases()) - 1
    if wanted is None:
        return range(released - 1, released)
    start = bisect_left(_releases(), wanted.low, key=_number)
    end = bisect_right(_releases(), wanted.high, key=_number)
    if start == released < end and wanted.low >= _number(_releases()[-1]):
        return range(released, released + 1)
    if start >= min(end, released):
        start, end = max(0, min(start, released) - 1), end + 1
    return range(start, min(end, released))


def _number(release: str) -> int:
    return found.low if (found := span(release)) else 0


@lru_cache(maxsize=4096)
def _spans(owner: str, name: str) -> list[tuple[int, int, Entry]]:
    spans = []
    for cell in filter(None, row("api", f"{owner} {name}").split("\t")):
        releases, *entry = cell.split(" ", 2)
        first, last = map(int, releases.split("-"))
        spans.append((first, last, Entry(entry[0], "".join(entry[1:]))))
    return spans


def _own(owner: str, name: str, position: int) -> Entry | None:
    return next((entry for first, last, entry in _spans(owner, name) if first <= position <= last), None)


def _lineage(owner: str, position: int) -> list[str]:
    line = [owner]
    while (base := _own(line[-1], "<base>", position)) and base.detail not in line:
        line.append(base.detail)
    return line


@lru_cache(maxsize=8192)
def _resolve(path: str, position: int) -> Entry | None:
    parent, _, name = path.rpartition(".")
    if path == "jittor":
        return Entry("module", path)
    owner = _resolve(parent or "jittor", position)
    # Where a function hides the module of the same name, an import still finds the module.
    if owner and owner.kind == "def" and _own(parent, name, position):
        owner = Entry("module", parent)
    if owner is None or not owner.has_members:
        return owner and _UNKNOWN
    owners = _lineage(owner.detail, position)
    for each in owners:
        if entry := _own(each, name, position):
            return entry._replace(bound=owner.kind in ("class", "instance"))
    is_open = name.startswith("_") or any(_own(each, "<open>", position) for each in owners)
    return _UNKNOWN if is_open else None


def lookup(path: str, version: str | None = None) -> Entry | None:
    """What the name is in the newest release of the range, or None if that release lacks it."""
    return _resolve(path, _positions(version)[-1])


@lru_cache(maxsize=8192)
def has(path: str, version: str | None = None) -> bool | None:
    """None where the range holds releases of both kinds, or the catalogue cannot tell."""
    entries = {_resolve(path, position) for position in _positions(version)}
    if entries == {None}:
        return False
    return None if entries & {None, _UNKNOWN} else True


def signatures(path: str, version: str | None = None) -> tuple[Signature, ...]:
    """One for each overload, and for a class those of its constructor. Empty if they are not known."""
    return _signatures(path, _positions(version)[-1])


def _signatures(path: str, position: int) -> tuple[Signature, ...]:
    entry = _resolve(path, position)
    if entry and entry.kind == "class":
        entry = _resolve(f"{path}.__init__", position)
    if entry is None or entry.kind not in ("def", "cpp"):
        return ()
    # The overload that takes bit masks is Jittor's own.
    overloads = (each for each in entry.detail.split("; ") if "dims_mask" not in each)
    return tuple(parse(each, native=entry.kind == "cpp", bound=entry.bound) for each in overloads)


def mismatch(
    path: str, positional: int, keywords: Sequence[str], version: str | None = None
) -> Mismatch | None:
    """Why no overload takes this call. None if one does, if the signature is unknown, or if the oldest
    release of a range takes it."""
    positions = _positions(version)
    return _mismatch(path, positional, keywords, positions[0]) and _mismatch(
        path, positional, keywords, positions[-1]
    )


def _mismatch(path: str, positional: int, keywords: Sequence[str], position: int) -> Mismatch | None:
    faults = []
    for signature in _signatures(path, position):
        spelt = keywords
        if (
            signature.native
            and "keepdims" in signature.keywords
            and has_change(_releases()[position], "keepdim")
        ):
            spelt = ["keepdims" if each == "keepdim" else each for each in keywords]
        if (fault := signature.mismatch(positional, spelt)) is None:
            return None
        faults.append(fault)
    return faults[0] if faults else None


def added_in(path: str, keywords: Sequence[str] = ()) -> str | None:
    """The release since which the name has always been there, and has taken these keywords.

    None if the latest release lacks it, so the 2.0 branch is never the answer.
    """
    since = None
    for position in reversed(range(len(_releases()) - 1)):
        faults = (_mismatch(path, 0, [keyword], position) for keyword in keywords)
        if _resolve(path, position) in (None, _UNKNOWN) or any(
            fault and fault.kind != "missing" for fault in faults
        ):
            break
        since = _releases()[position]
    return since


def added_after(path: str, version: str | None, keywords: Sequence[str] = ()) -> str | None:
    """The release to upgrade to at least, if some release of the range is older than the name."""
    since = added_in(path, keywords)
    return since if since and _releases().index(since) > _positions(version)[0] else None


def last_in(path: str) -> str | None:
    """The last release that had a name which the latest one lacks."""
    had = (
        each for each in reversed(range(len(_releases()) - 1)) if _resolve(path, each) not in (None, _UNKNOWN)
    )
    position = next(had, None)
    return None if position is None or has(path) else _releases()[position]


def lineage(path: str) -> list[str]:
    """A class and its bases, by the paths that their members are listed under. Empty for anything else."""
    entry = lookup(path)
    return _lineage(entry.detail, _positions(None)[0]) if entry and entry.kind == "class" else []


def members(path: str, version: str | None = None) -> list[str]:
    """The public names of a module, a class or an instance, inherited ones too."""
    position = _positions(version)[-1]
    owner = _resolve(path, position)
    owners = _lineage(owner.detail, position) if owner and owner.has_members else []
    return sorted({name for each in owners for name in _names(each, position)})


def _names(owner: str, position: int) -> Iterator[str]:
    for name, *cells in rows_under("api", f"{owner} "):
        spans = (cell.partition(" ")[0].partition("-") for cell in cells)
        if name[0].isalpha() and any(int(first) <= position <= int(last) for first, _, last in spans):
            yield name


def elsewhere(name: str, version: str | None = None) -> list[str]:
    """The paths at which a misplaced name is a function, a class or a flag."""
    found = ((place, lookup(f"{place}.{name}", version)) for place in PLACES)
    return [
        f"{place}.{name}"
        for place, entry in found
        if entry and (entry.kind in ("def", "cpp", "class") or place == "jittor.flags")
    ]


def nearest(path: str, version: str | None = None) -> list[str]:
    """The real paths that a missing one may have meant: a misspelling's, then the same name elsewhere."""
    owner, _, name = path.rpartition(".")
    owner = owner or "jittor"
    spelt = [f"{owner}.{each}" for each in misspellings(name, members(owner, version))]
    return [*spelt, *elsewhere(name, version)]


def misspellings(name: str, known: Sequence[str]) -> list[str]:
    """The closest of `known`: the same but for case and underscores, or else one slip of the hand away.

    A changed digit makes another name, not a slip: Conv1d is no misspelling of Conv2d.
    """
    plain = _plain(name)
    others = [each for each in known if each != name]
    same = [each for each in others if _plain(each) == plain and each.endswith("_") == name.endswith("_")]
    close = same or [each for each in others if len(plain) > 3 and _is_slip(plain, _plain(each))]
    alike = [
        each
        for each in close
        if each[0].isupper() == name[0].isupper() and each.endswith("_") == name.endswith("_")
    ]
    return alike or close


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


def _is_slip(one: str, other: str) -> bool:
    """One letter added, dropped or changed, or two neighbours swapped."""
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    is_swap = len(one) == 2 and one == other[::-1]
    return is_swap or (max(len(one), len(other)) == 1 and (one + other).isalpha())
