"""Answers an import of something that Jittor does not have at that place."""

import ast

from jtriage.catalogue import api
from jtriage.model.language import Text
from jtriage.porting.answers import habits, names
from jtriage.porting.answers.case import HABIT, MISSPELT, Answer, Case, Change, change_of
from jtriage.porting.names import USUAL
from jtriage.porting.splices import Splice, spliced
from jtriage.rules.records import Advice

#: Where Jittor keeps what PyTorch has in these modules.
MOVED = {
    "jittor.nn.functional": "jittor.nn",
    "jittor.nn.parameter": "jittor.nn",
    "jittor.nn.modules": "jittor.nn",
    "jittor.nn.init": "jittor.init",
    "jittor.optim.lr_scheduler": "jittor.lr_scheduler",
    "jittor.optim.optimizer": "jittor.optim",
    "jittor.utils.data": "jittor.dataset",
    "jittor.datasets": "jittor.dataset",
    "jittor.transforms": "jittor.transform",
}
TITLE = Text("In Jittor, `{wrong}` is `{right}`", "`{wrong}` 在 Jittor 里是 `{right}`")


def import_answer(case: Case) -> Answer | None:
    owner, name = case.complaint.owner, case.complaint.name
    wrong = f"{owner}.{name}"
    if wrong not in MOVED and (release := names.release_to_get(wrong, case.version)):
        return names.upgrade_answer(wrong, release, case)
    statement = next((each for each in case.failing() if isinstance(each, ast.Import | ast.ImportFrom)), None)
    wanted = _imported(statement) if statement else [(wrong, None)]
    found = [(path, _real(path, case.version)) for path, _ in wanted]
    changed = [(path, real) for path, real in found if real != path]
    lacks = names.LACKS.filled(owner=owner, name=name)
    if not changed:
        changed = [(wrong, MOVED.get(wrong))]
    path, real = changed[0]
    if real is None:
        owner, _, name = _moved(path).rpartition(".")
        if row := names.row_for(owner, name):
            return _without_import(case, statement, path, lacks) or habits.row_answer(row, lacks, "likely")
        return (
            names.absent_answer(owner, name, case.version)
            if api.has(f"{owner}.{name}", case.version) is False
            else None
        )
    change = Change(names.WRITE.filled(wrong=path, right=real))
    if (
        statement
        and case.code
        and statement.lineno == statement.end_lineno
        and all(real for _, real in found)
    ):
        written = _written(
            statement, [(real or path, local) for (_, local), (path, real) in zip(wanted, found, strict=True)]
        )
        change = change._replace(
            splices=[Splice(*case.code.source.span(statement), written)] if written else []
        )
    is_habit = _moved(path) != path or names.is_pytorchs(*path.rsplit(".", 1))
    advice = Advice(TITLE.filled(wrong=path, right=real), lacks, (case.remedy(change),))
    return Answer(HABIT if is_habit else MISSPELT, "likely", advice)


def _without_import(case: Case, statement: ast.stmt | None, path: str, lacks: Text) -> Answer | None:
    """Where every use of the name has an edit, the import can go."""
    code = case.code
    if not (code and code.is_whole and isinstance(statement, ast.ImportFrom)):
        return None
    imported = _imported(statement)
    local = dict(imported).get(path)
    uses = {each for each in code.parents if isinstance(each, ast.Name) and each.id == local}
    findings = [each for each in case.findings(code) if each.splices and uses & set(ast.walk(each.node))]
    kept = [(_real(each, case.version) or each, name) for each, name in imported if each != path]
    if not findings or statement.lineno != statement.end_lineno:
        return None
    change = change_of(findings)
    edited = code.with_text(spliced(code.text, change.splices))
    if not edited or any(getattr(each, "id", "") == local for each in edited.parents):
        return None
    splices = [*change.splices, Splice(*code.source.span(statement), _written(statement, kept) or "pass")]
    remedy = case.remedy(change._replace(splices=splices))
    return Answer(HABIT, "likely", Advice(habits.title_of(findings[0].row), lacks, (remedy,)))


def _imported(statement: ast.Import | ast.ImportFrom) -> list[tuple[str, str | None]]:
    """Each path, and the name that the program will know it by."""
    if isinstance(statement, ast.Import):
        return [(alias.name, alias.asname) for alias in statement.names]
    return [(f"{statement.module}.{alias.name}", alias.asname or alias.name) for alias in statement.names]


def _moved(path: str) -> str:
    old = next((each for each in MOVED if f"{path}.".startswith(f"{each}.")), None)
    return MOVED[old] + path.removeprefix(old) if old else path


def _real(path: str, version: str | None) -> str | None:
    moved = _moved(path)
    owner, _, name = moved.rpartition(".")
    if not path.startswith("jittor.") or name == "*" or api.has(moved, version) is not False:
        return moved
    if row := names.row_for(owner, name):
        module, _, rest = row.jittor.partition(".")
        renamed = f"{USUAL.get(module, '')}.{rest}".rstrip(".")
        if row.kind == "renamed" and api.has(renamed, version):
            return renamed
    if places := [
        each for each in api.elsewhere(name, version) if not each.startswith(("jittor.Var.", "jittor.flags."))
    ]:
        return places[0]
    if api.has(owner, version) is False:
        real = _real(owner, version)
        return f"{real}.{name}" if real and api.has(f"{real}.{name}", version) else None
    spelt = [] if names.is_pytorchs(owner, name) else api.misspellings(name, api.members(owner, version))
    return f"{owner}.{spelt[0]}" if len(spelt) == 1 else None


def _written(statement: ast.stmt, imported: list[tuple[str, str | None]]) -> str:
    """The local names stay, so the rest of the file need not change. Empty if they cannot."""
    if any(local is None for _, local in imported):
        return ""
    if isinstance(statement, ast.Import):
        return "import " + ", ".join(f"{path} as {local}" for path, local in imported)
    by_module: dict[str, list[str]] = {}
    for path, local in imported:
        module, _, name = path.rpartition(".")
        by_module.setdefault(module, []).append(name if name == local else f"{name} as {local}")
    return "; ".join(f"from {module} import {', '.join(listed)}" for module, listed in by_module.items())
