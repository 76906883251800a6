"""Saving and deleting a rule of the user's own, so that nobody's work is lost and it can be undone."""

from pathlib import Path

from jtriage import paths
from jtriage.kb import history, rule_folder
from jtriage.kb.history_items import RULE
from jtriage.kb.rule_folder import RuleFile
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.rules.rule_files import check_id
from jtriage.rules.rulebook import bundled_rulebook

_CHANGED = Text(
    "Somebody else has changed this rule since you opened it, so nothing was changed.",
    "你打开这条规则之后，别人改过它，所以这次没有做任何改动。",
)


class RuleChangedError(JtriageError):
    """The file is no longer the version that its editor started from."""

    def __init__(self, message: Text = _CHANGED) -> None:
        super().__init__(message)


def is_bundled(cause: str) -> bool:
    return cause in bundled_rulebook().rules


def save(cause: str, source: str, version: str, *, is_draft: bool = False) -> Path:
    """`version` is that of the file that is being replaced. The transaction keeps other writers out."""
    check_id(cause)
    with history.recording() as change:
        present = _unchanged(cause, version)
        file = RuleFile(cause, present.path if present else f"{cause}.toml", source)
        change.put(RULE, file._asdict())
        added = "draft-rule" if is_draft else "override-rule" if is_bundled(cause) else "add-rule"
        change.describe("edit-rule" if present else added, cause)
    return paths.user_rules() / file.path


def delete(cause: str, version: str) -> None:
    with history.recording() as change:
        if present := _unchanged(cause, version):
            change.describe("restore-rule" if is_bundled(cause) else "delete-rule", cause)
            change.remove(RULE, present._asdict())


def _unchanged(cause: str, version: str) -> RuleFile | None:
    present = rule_folder.find(cause)
    if rule_folder.version_of(present) != version:
        raise RuleChangedError
    return present
