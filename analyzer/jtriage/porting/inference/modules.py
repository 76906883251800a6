"""Finds the checked file that an import means."""

from collections.abc import Iterable
from pathlib import Path

from jtriage.porting.inference.values import File


class Modules:
    def __init__(self, files: Iterable[File]) -> None:
        self._by_parts = {_parts(file.path): file for file in files if file.path.suffix == ".py"}
        self._by_name: dict[str, list[tuple[str, ...]]] = {}
        for parts in self._by_parts:
            self._by_name.setdefault(parts[-1], []).append(parts)

    def find(self, dotted: str, importer: File, level: int = 0) -> File | None:
        """Beside the importer or in a folder above it; failing that, the only package path that ends so."""
        wanted, folder = tuple(filter(None, dotted.split("."))), importer.path.parts[:-1]
        if level:
            return self._by_parts.get(folder[: len(folder) - level + 1] + wanted)
        fitting = [each for each in self._by_name.get(wanted[-1], ()) if each[-len(wanted) :] == wanted]
        above = [each for each in fitting if each[: -len(wanted)] == folder[: len(each) - len(wanted)]]
        if above or (len(fitting) == 1 and len(wanted) > 1):
            found = self._by_parts[max(above or fitting, key=len)]
            return None if found is importer else found
        return None

    def inside(self, package: File, name: str) -> File | None:
        return self._by_parts.get((*_parts(package.path), name))


def _parts(path: Path) -> tuple[str, ...]:
    return path.parts[:-1] if path.stem == "__init__" else (*path.parts[:-1], path.stem)
