"""Judges a row by the record of its snippets' runs in real PyTorch and real Jittor."""

import ast
import hashlib
import re
from collections.abc import Mapping
from typing import NamedTuple

from jtriage.porting.names import USUAL, Receiver, Scope
from jtriage.porting.rewriter import Finding, Lookup, port
from jtriage.porting.rows import Row

#: By digest: how the naive port and the rewritten one compared with PyTorch (same, differs or fails).
Record = Mapping[str, tuple[str, str]]
_KINDS: dict[str, Receiver | None] = {
    "m": "Module",
    "opt": "Optimizer",
    "ds": "Dataset",
    "arr": None,
    "img": None,
    "k": None,
    "step": None,
}


def _kind_of(node: ast.expr) -> Receiver | None:
    if isinstance(node, ast.BinOp):
        return _kind_of(node.left) or _kind_of(node.right)
    if isinstance(node, ast.Constant):
        return None
    code = ast.unparse(node)
    if re.match(r"np\.|math\.|.*\.(data|shape|size\(\d*\)|num(py|el)\(\))(\[.*\])?$", code):
        return None
    return _KINDS.get(code, "Var")


SNIPPET_SCOPE = Scope(USUAL, _kind_of, "opt")


class Trial(NamedTuple):
    torch: str
    naive: str
    ported: str
    findings: list[Finding]

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.torch}\0{self.ported}".encode()).hexdigest()[:12]


def trials_of(row: Row, lookup: Lookup) -> list[Trial]:
    snippets = (*row.snippets, *row.differs, *row.fails)
    naive = {snippet: re.sub(r"\btorch\b", "jt", snippet) for snippet in snippets}
    return [Trial(snippet, code, *port(code, SNIPPET_SCOPE, lookup)) for snippet, code in naive.items()]


def disagreements(row: Row, trials: list[Trial], record: Record) -> list[str]:
    """Where the row claims what the record does not bear out."""
    used = [each.rewrite for trial in trials for each in trial.findings]
    found = [f"no snippet matches {each.pattern}" for each in row.rewrites if each not in used]
    for trial in trials:
        if problem := _problem(row, trial, record):
            found.append(f"{trial.torch!r} -> {trial.ported!r}: {problem}")
    return found if trials else ["no snippet"]


def _problem(row: Row, trial: Trial, record: Record) -> str | None:
    if trial.digest not in record:
        return "not recorded"
    naive, ported = record[trial.digest]
    if trial.torch in row.differs:
        return None if ported == "differs" else f"it should differ, and is: {ported}"
    if trial.torch in row.fails:
        return None if ported == "fails" else f"it should fail, and is: {ported}"
    own = [each for each in trial.findings if each.rewrite in row.rewrites]
    if row.kind == "none" and not own:
        return None if naive == "fails" else f"the naive port should fail, and is: {naive}"
    claimed = "same" if not trial.findings else "fails"
    if trial.findings and all(each.rewrite.silent for each in trial.findings):
        claimed = "differs"
    if row.kind == "same" and naive != "same":
        claimed = "same"
    if naive != claimed:
        return f"the naive port should be: {claimed}, and is: {naive}"
    if ported != "same" and all(each.edits for each in trial.findings):
        return f"the rewritten snippet {ported}"
    return None


def is_verified(row: Row, trials: list[Trial], record: Record) -> bool:
    return not disagreements(row, trials, record) and any(record[each.digest][1] == "same" for each in trials)
