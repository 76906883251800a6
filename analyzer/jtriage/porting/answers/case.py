"""One failure with all that is known round it, and the making of one whole fix for it."""

import ast
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

from jtriage.catalogue import api
from jtriage.model.language import Text
from jtriage.model.observed import Run, SourceReader
from jtriage.model.report import Confidence
from jtriage.porting.answers.code import Code, code_at
from jtriage.porting.answers.complaints import Complaint
from jtriage.porting.answers.receivers import Receivers
from jtriage.porting.inference.optimizers import optimizer_at
from jtriage.porting.names import Receiver, Scope, path_of
from jtriage.porting.rewriter import Finding, apply, findings_in
from jtriage.porting.rows import sentences
from jtriage.porting.splices import Splice, spliced
from jtriage.porting.table import load_table
from jtriage.rules.records import Advice, Suggestion

HABIT, TOO_OLD, MISSPELT = "pytorch-habit", "jittor-too-old-for-api", "misspelt-name"
ARGUMENT, STAND_IN = "wrong-argument-type", "jtorch-missing-api"
ROUNDS = 6
SOME_OPTIMIZER = "optimizer"

CHECK_MEANING = Text(
    "This edit does not give the same result in every case, so check it against your code.",
    "这个改法并非在所有用法下都等价，请对照自己的代码确认。",
)
YOUR_OPTIMIZER = Text("`optimizer` stands for your optimizer.", "`optimizer` 指你自己的优化器。")
NEEDS_IMPORT = Text("The file needs `{statement}`.", "文件里需要有 `{statement}`。")
NEEDS_RELEASE = Text(
    "`{path}` needs Jittor {release} or later.", "`{path}` 需要 Jittor {release} 或更高的版本。"
)
ALSO = Text("The same statement has another problem:", "同一条语句里还有一个问题：")


class Answer(NamedTuple):
    cause: str
    confidence: Confidence
    advice: Advice
    #: The facts that would make it surer.
    unknown: tuple[str, ...] = ()


class Change(NamedTuple):
    """The edit for the fault that raised the error."""

    message: Text
    splices: Sequence[Splice] = ()
    imports: Sequence[str] = ()
    trial: str | None = None
    safe: bool = True


class Case:
    def __init__(self, complaint: Complaint, run: Run, read_source: SourceReader | None) -> None:
        self.complaint, self.run, self.read_source = complaint, run, read_source
        self.version = run.environment.jittor or run.environment.jittor_range
        self.code = code_at(complaint.frame, read_source) if complaint.frame else None
        #: The kinds of object that the error itself shows, by the expression's text.
        self.known: dict[str, Receiver] = {}
        self._receivers: dict[tuple[object, ...], Receivers] = {}

    @cached_property
    def shows_jittor(self) -> bool:
        """A PyTorch program can fail in the same words."""
        if self.version or self.complaint.entered or self.complaint.types:
            return True
        if self.code and self.code.is_whole:
            return any(path.startswith("jittor") for path in self.code.imports.values())
        return any("jittor" in line.text.lower() or "jt." in line.text for line in self.run.text)

    def failing(self) -> list[ast.AST]:
        return self.code.failing if self.code else []

    def receivers(self, code: Code) -> Receivers:
        key = (code, *self.known.items(), *code.imports.items())
        if key not in self._receivers:
            self._receivers[key] = Receivers(code, self.known)
        return self._receivers[key]

    def findings(self, code: Code, *, guessing: bool = False) -> list[Finding]:
        """When `guessing`, an object of unknown kind passes for the one that a row is about."""
        receivers = self.receivers(code)

        def kind_of(node: ast.expr) -> Receiver | None:
            kind = receivers.kind(node)
            return None if kind == "other" else kind or ("any" if guessing else None)

        optimizer = None if code.is_whole else SOME_OPTIMIZER
        scope = Scope(code.imports, kind_of, optimizer, partial(optimizer_at, receivers.file))
        return findings_in(code.tree, code.text, scope, load_table().rewrites)

    def remedy(self, change: Change, code: Code | None = None) -> Suggestion:
        """The change, with every other fault of the failing statement that would raise an error."""
        code = code or self.code
        edited = code.with_text(spliced(code.text, change.splices)) if code and change.splices else None
        if not (code and edited):
            return Suggestion(change.message)
        edited, further = self._without_other_faults(edited)
        imports = sorted({*change.imports, *(each for finding in further for each in finding.imports)})
        edits = code.edits_to(edited.text, imports)
        text = sentences([change.message, ALSO if further else None, *(each.message for each in further)])
        cautions = [
            None if change.safe and all(each.safe for each in further if each.splices) else CHECK_MEANING
        ]
        if not code.is_whole:
            cautions += [NEEDS_IMPORT.filled(statement=each) for each in imports]
            cautions.append(YOUR_OPTIMIZER if SOME_OPTIMIZER in _names(edited) - _names(code) else None)
        too_new = self._too_new(code, edited)
        cautions += too_new
        all_tried = not too_new and all(each.row.verified and each.splices for each in further)
        trial = change.trial if all_tried else None
        caution = sentences(cautions) if edits and any(cautions) else None
        return Suggestion(
            text, "verified" if trial else "untested", caution=caution, edits=edits, trial=trial
        )

    def _too_new(self, before: Code, after: Code) -> list[Text]:
        """Rows are tried on the latest release, and the user's may lack what an edit brings in."""
        had = {each.attr for each in before.failing if isinstance(each, ast.Attribute)}
        new = [each for each in after.failing if isinstance(each, ast.Attribute) and each.attr not in had]
        paths = [path_of(each, after.imports) or f"Var.{each.attr}" for each in new]
        lacking = [path for path in paths if api.has(path, self.version) is False]
        return [
            NEEDS_RELEASE.filled(path=path, release=since)
            for path in lacking
            if (since := api.added_in(path))
        ]

    def _without_other_faults(self, code: Code) -> tuple[Code, list[Finding]]:
        further: dict[Text, Finding] = {}
        for _ in range(ROUNDS):
            failing = set(code.failing)
            sure = {each.node for each in self.findings(code)}
            found = [
                each
                for each in self.findings(code, guessing=True)
                if each.node in failing and _raises(each, is_sure=each.node in sure)
            ]
            further |= {each.message: each for each in found}
            text = apply(code.text, found)
            if text == code.text or not (changed := code.with_text(text)):
                break
            code = changed
        return code, list(further.values())


def change_of(findings: Sequence[Finding]) -> Change:
    """Of findings that overlap, the first is made; the rest are found again afterwards."""
    taken: list[Splice] = []
    for finding in findings:
        if not any(a.start <= b.end and b.start <= a.end for a in finding.splices for b in taken):
            taken += finding.splices
    return Change(
        findings[0].message,
        taken if findings[0].splices else (),
        [statement for each in findings for statement in each.imports],
        findings[0].row.trial if all(each.row.verified for each in findings) else None,
        all(each.safe for each in findings if each.splices),
    )


def _raises(finding: Finding, *, is_sure: bool) -> bool:
    """A call on an unknown object is taken for a Var's only by words that NumPy and Python do not use."""
    node = finding.node
    if is_sure:
        return not finding.rewrite.silent or (finding.safe and "pair" in finding.rewrite.unless)
    if finding.rewrite.silent or not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return False
    is_torch_like = node.func.attr.endswith("_") or node.func.attr == "clamp"
    return is_torch_like or any(each.arg in ("dim", "keepdim") for each in node.keywords)


def _names(code: Code) -> set[str]:
    return {each.id for each in code.failing if isinstance(each, ast.Name)}
