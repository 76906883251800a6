"""The files of the user's own rules, byte for byte. Other processes read them at any moment."""

from pathlib import Path
from typing import NamedTuple

from jtriage import paths
from jtriage.atomic import replace_file
from jtriage.kb.ids import digest
from jtriage.rules.rule_files import errors_at, is_herring, rule_paths

#: The version of a rule that has no file here.
NO_FILE = "none"


class RuleFile(NamedTuple):
    cause: str
    path: str  # within the folder
    content: str  # with a byte that is not UTF-8 as a surrogate

    @property
    def source(self) -> str:
        """For an editor."""
        text = self.content.encode(errors="surrogateescape").decode("utf-8-sig", "replace")
        return text.replace("\r\n", "\n")


def files() -> dict[str, Path]:
    """By cause. Of two with one id, scans use the first."""
    found: dict[str, Path] = {}
    for path in rule_paths(paths.user_rules()):
        if not is_herring(path):
            found.setdefault(path.stem, path)
    return found


def find(cause: str) -> RuleFile | None:
    if not (path := files().get(cause)):
        return None
    with errors_at(path):
        content = path.read_bytes().decode(errors="surrogateescape")
    return RuleFile(cause, path.relative_to(paths.user_rules()).as_posix(), content)


def version_of(file: RuleFile | None) -> str:
    return digest(file.content) if file else NO_FILE


def put(cause: str, file: RuleFile | None) -> None:
    """Makes this the cause's file, or leaves it with none."""
    present = files().get(cause)
    path = paths.user_rules() / file.path if file else None
    with errors_at(path or present):
        if file and path:
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, file.content.encode(errors="surrogateescape"))
        if present and present != path:
            present.unlink()
