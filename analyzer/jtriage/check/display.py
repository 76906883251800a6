"""Problems as ruff would print them, as JSON, and as a diff."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from jtriage.check.documents import Document, Place, lines_of
from jtriage.check.problems import Problem
from jtriage.check.project import Project
from jtriage.model.language import Lang, Text
from jtriage.render.quoting import plain

_CLEAN = Text("All checks passed!", "没有发现问题。")
_FOUND = Text("Found {count} {problems}.", "发现 {count} 个问题。")
_FIXED = Text(
    "Found {count} {problems} ({fixed} fixed, {left} remaining).",
    "发现 {count} 个问题（已修复 {fixed} 个，剩余 {left} 个）。",
)
_FIXABLE = Text(
    "[*] The `--fix` option can fix {count} of them.", "[*] 其中 {count} 个可以用 `--fix` 自动修复。"
)
_WOULD_FIX = Text(
    "This would fix {count} {problems}, and {left} would remain.",
    "可以自动修复 {count} 个问题，还会剩下 {left} 个。",
)


def _position(document: Document | None, lines: Sequence[str], problem: Problem) -> tuple[Place, int]:
    line = lines[problem.line - 1] if problem.line <= len(lines) else ""
    column = len(line.encode(errors="replace")[: problem.offset].decode(errors="ignore")) + 1
    return document.place(problem.line) if document else Place(problem.line), column


def text_lines(project: Project, path: Path, problems: Sequence[Problem], lang: Lang) -> Iterator[str]:
    document = project.documents.get(path)
    lines = lines_of(document.text) if document else []
    for problem in problems:
        (line, cell), column = _position(document, lines, problem)
        where = f"{path}:cell {cell}" if cell else path
        mark = " [*]" if problem.safe else ""
        yield plain(f"{where}:{line}:{column}: {problem.code.name}{mark} {problem.message.say(lang)}")


def json_objects(project: Project, path: Path, problems: Sequence[Problem], lang: Lang) -> Iterator[object]:
    document = project.documents.get(path)
    lines = lines_of(document.text) if document else []
    for problem in problems:
        (line, cell), column = _position(document, lines, problem)
        yield {
            "file": str(path),
            "cell": cell,
            "line": line,
            "column": column,
            "code": problem.code.name,
            "cause": problem.code.cause,
            "confidence": problem.confidence,
            "message": problem.message.say(lang),
            "edits": [
                {"file": str(path), "line": each.line - problem.line + line, "old": each.old, "new": each.new}
                for each in problem.edits
            ],
            "imports": problem.imports,
            "fixable": problem.safe,
        }


def diff_lines(document: Document) -> Iterator[str]:
    after = document.parts(document.text)
    for cell, before in document.parts(document.original).items():
        name = f"{document.path}:cell {cell}" if cell else str(document.path)
        for line in difflib.unified_diff(lines_of(before), lines_of(after[cell]), name, name):
            yield "\t".join(map(plain, line.rstrip("\r\n").split("\t")))
            if not line.endswith(("\n", "\r")) and not cell:
                yield "\\ No newline at end of file"


def _counted(text: Text, count: int, lang: Lang, **values: int) -> str:
    return text.say(lang, count=count, problems="problem" if count == 1 else "problems", **values)


def summary(problems: Mapping[Path, Sequence[Problem]], fixed: int, lang: Lang) -> str:
    left = [each for found in problems.values() for each in found]
    if fixed:
        return _counted(_FIXED, fixed + len(left), lang, fixed=fixed, left=len(left))
    if not left:
        return _CLEAN.say(lang)
    fixable = sum(each.safe for each in left)
    return _counted(_FOUND, len(left), lang) + (f"\n{_FIXABLE.say(lang, count=fixable)}" if fixable else "")


def diff_summary(problems: Mapping[Path, Sequence[Problem]], fixed: int, lang: Lang) -> str:
    left = sum(map(len, problems.values()))
    return _counted(_WOULD_FIX, fixed, lang, left=left) if fixed or left else _CLEAN.say(lang)
