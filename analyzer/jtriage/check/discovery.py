"""The files that a list of paths means, by ruff's conventions."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

EXCLUDED = {
    ".bzr", ".direnv", ".eggs", ".git", ".git-rewrite", ".hg", ".ipynb_checkpoints", ".mypy_cache", ".nox",
    ".pants.d", ".pyenv", ".pytest_cache", ".pytype", ".ruff_cache", ".svn", ".tox", ".venv", ".vscode",
    "__pycache__", "__pypackages__", "_build", "buck-out", "dist", "node_modules", "site-packages", "venv",
}  # fmt: skip
_Ignores = list[tuple[Path, GitIgnoreSpec]]


def files_in(paths: Iterable[Path]) -> list[Path]:
    """A file that is named is always checked. One that is reached twice, or through a link, counts once."""
    found: dict[str, Path] = {}
    for path in paths:
        for file in _walk(path, _inherited(path.resolve())) if path.is_dir() else [path]:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _ignores(folder: Path) -> _Ignores:
    file = folder / ".gitignore"
    lines = file.read_text("utf-8-sig", "replace").splitlines() if file.is_file() else []
    return [(folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines)))] if lines else []


def _is_pattern(line: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def _inherited(folder: Path) -> _Ignores:
    """From the folders above, as far as the repository's top."""
    line = [folder, *folder.parents]
    top = next((place for place, each in enumerate(line) if (each / ".git").exists()), 0)
    above = [spec for each in reversed(line[1 : top + 1]) for spec in _ignores(each)]
    return [] if _is_ignored(folder, above, "/") else above


def _is_ignored(path: Path, ignores: _Ignores, ending: str) -> bool:
    verdicts = (
        spec.check_file(path.relative_to(base).as_posix() + ending) for base, spec in reversed(ignores)
    )
    return next((each.include for each in verdicts if each.include is not None), False)


def _walk(folder: Path, ignores: _Ignores) -> Iterator[Path]:
    real = folder.resolve()
    try:
        ignores, inside = ignores + _ignores(real), sorted(folder.iterdir())
    except OSError:
        # It fails again when it is read, and is reported with the files that do.
        yield folder
        return
    for path in inside:
        if path.is_dir():
            is_skipped = path.name in EXCLUDED or path.is_symlink() or os.path.exists(path / "pyvenv.cfg")  # noqa: PTH110 (never raises)
            if not is_skipped and not _is_ignored(real / path.name, ignores, "/"):
                yield from _walk(path, ignores)
        elif (
            path.suffix in (".py", ".ipynb")
            and path.is_file()
            and not _is_ignored(real / path.name, ignores, "")
        ):
            yield path
