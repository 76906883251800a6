"""Whose a stack frame is: the user's, Jittor's, or another library's.

Jittor may be installed anywhere, and people call their own folders `jittor` too. So the folders that hold
Jittor are found first, from all the frames of a run together.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec import Struct

from jtriage.catalogue.tables import row
from jtriage.model.events import Frame, Owner
from jtriage.model.text import compiled

_INSTALLED = ("-packages", ".egg")
_LIBRARY = (
    r"(?i)(?:site|dist)-packages/|/lib/python\d|/(?:python\d*|\w*conda\d?|envs/[^/]+)/lib/|^<(?:frozen|string)"
    r"|/pydev/|/debugpy/"
)
_HOME = r"^/(?:root|(?:home|(?:\w:/)?users)/[^/]+)(?=/|$)"


class _Place(Struct, frozen=True):
    root: str  # the folder that holds the package, in lower case
    module: str  # jittor/nn.py


def owners(stacks: Sequence[Sequence[Frame]], sources: Iterable[str] = ()) -> dict[str, Owner]:
    """The owner of each file in one run's Python stacks. `sources` is what its banners give as `src:`."""
    roots = _jittor_roots(stacks, sources)
    return {file: _owner(file, roots) for file in {frame.file for stack in stacks for frame in stack}}


def jittor_module(frame: Frame) -> str:
    """A path such as `jittor/nn.py` for a frame of Jittor's, and "" for any other."""
    place = _place(frame.file) if frame.owner == "jittor" else None
    return place.module if place else ""


def _owner(file: str, roots: set[str]) -> Owner:
    place = _place(file)
    # People keep their own scripts in a checkout, but not in an installed package.
    if place and place.root in roots and (place.root.endswith(_INSTALLED) or _functions(place.module)):
        return "jittor"
    return "library" if compiled(_LIBRARY).search(file.replace("\\", "/")) else "user"


def _jittor_roots(stacks: Sequence[Sequence[Frame]], sources: Iterable[str]) -> set[str]:
    found: dict[str, set[tuple[str, str, bool]]] = defaultdict(set)
    for stack in stacks:
        for depth, frame in enumerate(stack):
            if place := _place(frame.file):
                found[place.root].add((place.module, frame.function, depth == 0))
    sure = {place.root for source in sources if (place := _place(f"{source}/")) and place.module == "jittor/"}
    sure |= {
        root
        for root, calls in found.items()
        if root.endswith(_INSTALLED) or any(_is_unmistakable(module, name) for module, name, _ in calls)
    }
    if sure:
        return {root for root in found if root in sure or any(_abbreviates(root, each) for each in sure)}
    return {root for root, calls in found.items() if all(_could_be_jittors(*call) for call in calls)}


def _is_unmistakable(module: str, function: str) -> bool:
    """A user may well have an `nn.py` with an `execute`, but not these."""
    if module.startswith("jittor_utils/"):
        return bool(_functions(module))
    return module == "jittor/__init__.py" and function != "<module>" and function in _functions(module)


def _could_be_jittors(module: str, function: str, is_outermost: bool) -> bool:
    known = _functions(module)
    if function == "<module>" and is_outermost and module.count("/") == 1:
        return module == "jittor/__init__.py"  # any other is the script that was run
    is_unnamed = function[:1] in ("", "<") or module.startswith("jittor/test/")
    return bool(known) and (is_unnamed or function in known or f"__{function}__" in known)


def _functions(module: str) -> list[str]:
    """Empty if no release has this file. A forum makes `init.py` of `__init__.py`."""
    return f"{row('modules', module)} {row('modules', module.replace('/init.py', '/__init__.py'))}".split()


def _abbreviates(root: str, whole: str) -> bool:
    """IPython writes `~` for a home folder wherever it lies, and Python may print a relative path."""
    rest = root.lstrip("/~.…")
    return whole.endswith(f"/{rest}") if rest else root != "/~"


@lru_cache(maxsize=1024)
def _place(file: str) -> _Place | None:
    if "jittor" not in file:
        return None
    # Markdown takes the backslash of `jittor\__init__.py` for an escape, and then two of the underscores.
    path = compiled(r"(?<=[a-z])_init_\.py$").sub("/__init__.py", compiled(r"[\\/]+").sub("/", f"/{file}"))
    found = compiled(r"(.*)/(jittor(?:_utils)?/.*)").match(path)
    return _Place(compiled(_HOME).sub("/~", found[1].lower()), found[2]) if found else None
