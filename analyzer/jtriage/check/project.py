"""Checks a set of files together, and fixes them in memory."""

import ast
import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

from jtriage.check.classes import forwards_in, unbuilt_datasets_in
from jtriage.check.documents import Document, lines_of
from jtriage.check.habits import habits_in
from jtriage.check.imports import imports_in
from jtriage.check.lacking import lacking_in
from jtriage.check.lookups import fields_in, rates_in
from jtriage.check.notebooks import Notebook
from jtriage.check.problems import NOT_PARSED, Problem
from jtriage.check.subject import Subject
from jtriage.check.surprises import surprises_in
from jtriage.model.language import Text
from jtriage.porting.inference import library
from jtriage.porting.inference.program import Program
from jtriage.porting.inference.values import File
from jtriage.porting.splices import Source, Splice, spliced

_ROUNDS = 10
_PYTORCH = re.compile(r"(?m)^[^#\n]*(?:import torch|from torch|\btorch\.)")
_NOQA = re.compile(r"#\s*(?P<file>jtriage:\s*)?noqa(?::\s*(?P<codes>[A-Z]+\d+(?:[\s,]+[A-Z]+\d+)*))?", re.I)
_NOT_PARSED = Text(
    "This file was not checked, because Python cannot parse it: `{why}`",
    "这个文件有语法问题，所以没有检查。Python 的报错是 `{why}`",
)
_PARSING_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)


class Project:
    def __init__(self, paths: Iterable[Path], version: str | None = None) -> None:
        self._version = version
        self._trees: dict[Document, ast.Module] = {}
        self.documents: dict[Path, Document] = {}
        self.unread: dict[Path, OSError] = {}
        self._unparsed: dict[Path, list[Problem]] = {}
        for path in paths:
            try:
                document = self.documents[path] = (Notebook if path.suffix == ".ipynb" else Document)(path)
                self._trees[document] = _parse(document.text)
            except OSError as error:
                self.unread[path] = error
            except _PARSING_ERRORS as error:
                why = _NOT_PARSED.filled(
                    why=getattr(error, "msg", None) or str(error) or type(error).__name__
                )
                line, column = getattr(error, "lineno", None) or 1, getattr(error, "offset", None) or 1
                self._unparsed[path] = [Problem(NOT_PARSED, line, max(column - 1, 0), why, "certain")]

    def problems(self) -> dict[Path, list[Problem]]:
        files = {
            each: File(each.path.absolute(), tree, _is_pure(each.text)) for each, tree in self._trees.items()
        }
        program = Program(list(files.values()))
        wanted = {
            each: file for each, file in files.items() if "jittor" in each.text or "import *" in each.text
        }
        program.follow(wanted.values())
        found = dict(self._unparsed)
        for document, file in wanted.items():
            subject = Subject(document.text, file, program, self._version)
            if _uses_jittor(subject):
                found[document.path] = _problems_in(subject, list(wanted.values()))
        return {path: found[path] for path in sorted(found) if found[path]}

    def fix(self) -> tuple[dict[Path, int], dict[Path, list[Problem]]]:
        """How many problems of each file were fixed, and those that are left. One fix may reveal the next."""
        fixed: dict[Path, int] = {}
        for _ in range(_ROUNDS):
            left = self.problems()
            counts = {
                path: self._fix(self.documents[path], left[path]) for path in left if path in self.documents
            }
            if not any(counts.values()):
                return fixed, left
            fixed |= {path: fixed.get(path, 0) + count for path, count in counts.items() if count}
        return fixed, self.problems()

    def _fix(self, document: Document, problems: Sequence[Problem]) -> int:
        taken: list[Problem] = []
        splices: list[Splice] = []
        for problem in problems:
            if problem.safe and not any(
                a.start <= b.end and b.start <= a.end for a in problem.splices for b in splices
            ):
                taken.append(problem)
                splices += problem.splices
        if not splices:
            return 0
        if imports := sorted({each for problem in taken for each in problem.imports}):
            splices.append(self.import_splice(document, imports))
        text = spliced(document.text, splices)
        try:
            self._trees[document] = _parse(text)
        except _PARSING_ERRORS:
            return 0
        document.text = text
        return len(taken)

    def import_splice(self, document: Document, imports: Sequence[str]) -> Splice:
        """Next to the first top-level statement that names Jittor, so that set-up above it comes first."""
        source, lines = Source(document.text), lines_of(document.text)
        body = [each for each in self._trees[document].body if not each.col_offset]
        code = [
            each
            for each in body
            if not isinstance(each, ast.Expr) and getattr(each, "module", "") != "__future__"
        ]
        first = next(
            (each for each in code if "jittor" in source.join([source.span(each)])), (code or body)[0]
        )
        number = min(each.lineno for each in (first, *getattr(first, "decorator_list", ())))
        ending = found[0] if (found := re.search(r"\r\n?|\n", "".join(lines[number - 1 :]))) else "\n"
        if isinstance(first, ast.Import | ast.ImportFrom) and first is not self._trees[document].body[-1]:
            following = self._trees[document].body[self._trees[document].body.index(first) + 1]
            number = number if following.col_offset else (first.end_lineno or 0) + 1
        at = sum(map(len, lines[: number - 1]))
        return Splice(at, at, "".join(each + ending for each in imports))


def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def _is_pure(text: str) -> bool:
    return "jittor" in text and not ("torch" in text and _PYTORCH.search(text))


def _uses_jittor(subject: Subject) -> bool:
    return any(map(library.is_jittor, subject.imports.values())) or any(
        library.is_jittor(getattr(each, "module", None) or "") for each in subject.file.imports
    )


def _problems_in(subject: Subject, files: Sequence[File]) -> list[Problem]:
    habits = list(habits_in(subject))
    explained = {node for nodes, _ in habits for node in nodes}
    found = [
        *(problem for _, problem in habits),
        *lacking_in(subject, explained),
        *fields_in(subject, explained),
        *rates_in(subject, files),
        *forwards_in(subject, files),
        *unbuilt_datasets_in(subject),
        *imports_in(subject),
        *surprises_in(subject),
    ]
    if found and "noqa" in subject.text.lower():
        found = _not_silenced(found, subject.text)
    return sorted(dict.fromkeys(found), key=lambda each: (each.line, each.offset))


def _not_silenced(problems: Sequence[Problem], text: str) -> list[Problem]:
    marks = [(number, mark) for number, line in enumerate(lines_of(text), 1) for mark in _NOQA.finditer(line)]
    return [
        problem
        for problem in problems
        if not any(
            (mark["file"] or number == problem.line)
            and (not mark["codes"] or problem.code.name in re.split(r"[\s,]+", mark["codes"].upper()))
            for number, mark in marks
        )
    ]
