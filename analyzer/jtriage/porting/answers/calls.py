"""Answers a call that Jittor refuses, or that fails inside Jittor for an argument written PyTorch's way."""

import ast
import re
from collections.abc import Iterator

from jtriage.catalogue import api
from jtriage.catalogue.signatures import Mismatch
from jtriage.model.language import Text
from jtriage.model.report import Confidence
from jtriage.porting.answers import habits, names
from jtriage.porting.answers.case import ARGUMENT, Answer, Case, Change
from jtriage.porting.answers.code import Code, called_name
from jtriage.porting.answers.receivers import CLASSES
from jtriage.porting.names import path_of
from jtriage.porting.rewriter import Finding
from jtriage.porting.rows import sentences
from jtriage.porting.splices import Splice
from jtriage.porting.table import load_table
from jtriage.rules.records import Advice

#: Keywords that mean the same wherever a function has the one and lacks the other.
SYNONYMS = {"axis": ("dim",), "dim": ("dims",), "dims": ("dim",), "learning_rate": ("lr",)}
RUNS_A_LAYER = ("__call__", "call", "execute")
HELPER_MODULES = r"\w*(?:utils?|tools|helpers?|common)"

TITLES = {
    "keyword": Text("`{call}` has no keyword `{name}`", "`{call}` 没有 `{name}` 这个关键字参数"),
    "duplicate": Text("`{call}` was given `{name}` twice", "`{call}` 的 `{name}` 参数传了两次"),
    "missing": Text("`{call}` needs the argument `{name}`", "`{call}` 缺少参数 `{name}`"),
    "surplus": Text("`{call}` was given too many arguments", "传给 `{call}` 的参数太多了"),
}
FIXES = {
    "keyword": Text(
        "Remove `{name}=`. If the program relies on what it does, you need to write that in another way.",
        "请去掉 `{name}=`。如果程序依赖它的效果，需要另外实现。",
    ),
    "duplicate": Text(
        "A positional argument already fills `{name}`. Follow the signature's order, or name each one.",
        "`{name}` 已经由位置参数填上了。请按签名的顺序传参，或者都写上参数名。",
    ),
    "missing": Text(
        "Pass `{name}`: it has no default in Jittor.", "请传入 `{name}`：在 Jittor 里它没有默认值。"
    ),
    "surplus": Text("Pass only the arguments that the signature lists.", "请只传签名里列出的参数。"),
}
BY_POSITION = Text(
    "Pass this argument by position, without `{name}=`.", "这个参数请按位置传入，不要写 `{name}=`。"
)
TAKES = Text("Its signature in Jittor is {signatures}.", "它在 Jittor 里的签名是 {signatures}。")
REFUSED = Text(
    "Jittor's `{call}` has no keyword `{name}`.", "Jittor 的 `{call}` 没有 `{name}` 这个关键字参数。"
)
PASSED_ON = Text(
    "The keyword was given where the layer was built, and is refused only when the layer runs.",
    "这个参数是在创建这一层时传入的，到这一层运行时才报错。",
)
FAILS_INSIDE = Text(
    "The error is raised in Jittor, but it is caused by a call that is written the PyTorch way.",
    "报错出现在 Jittor 内部，起因是这个调用用了 PyTorch 的写法。",
)


def call_answer(case: Case) -> Answer | None:
    complaint = case.complaint
    call, path, fault = next(_refused_calls(case), (None, _path_named(case), None))
    if not (case.shows_jittor or (call and _is_spelt_out(case, call))):
        return None
    if path and (release := _keyword_added_in(path, complaint.name, case.version)):
        return names.upgrade_answer(f"{names.short(path)}({complaint.name}=)", release, case)
    explanation = _signatures(path, case.version) or _refusal(case)
    found = habits.habit_answer(
        case,
        lambda each: each.node is call or _is_the_call(case, each),
        explanation,
        _confidence(case, call),
        upstream=bool(complaint.entered),
    )
    if not found and complaint.name and complaint.entered[-1:] == ("execute",):
        explanation = sentences([explanation, PASSED_ON])
        found = habits.habit_answer(
            case, lambda each: _builds_the_layer(case, each), explanation, "likely", anywhere=True
        )
    if found or not path:
        return found
    if not call and (row := names.row_for(*path.rsplit(".", 1))) and complaint.name in _keywords_of(row.name):
        return habits.row_answer(row, explanation, "likely")
    fault = fault or (Mismatch("keyword", complaint.name) if _is_refused(case, path) else None)
    return _signature_answer(case, call, path, fault, explanation) if fault else None


def _confidence(case: Case, call: ast.Call | None) -> Confidence:
    """Python's error names only the function, and another library or the user may have one of that name."""
    code, complaint = case.code, case.complaint
    if not (call and code):
        return "likely"
    is_shown = (
        complaint.entered or complaint.types or "." in complaint.owner or "valid keyword" in complaint.message
    )
    if is_shown or _is_spelt_out(case, call) or (code.is_whole and path_of(call.func, code.imports)):
        return "certain"
    if not isinstance(call.func, ast.Attribute):
        return "likely"
    if case.receivers(code).kind(call.func.value) in CLASSES:
        return "certain"
    return "possible" if re.fullmatch(HELPER_MODULES, ast.unparse(call.func.value)) else "likely"


def _keyword_added_in(path: str, keyword: str, version: str | None) -> str | None:
    """The release that brought the keyword, if one in the range has the function and refuses it."""
    release = api.added_after(path, version or ">=1", [keyword]) if keyword else None
    return release if release != api.added_in(path) else None


def inside_answer(case: Case) -> Answer | None:
    """For any other error under a call into Jittor."""
    if not (case.code and (case.complaint.entered or case.complaint.owner)):
        return None
    _note_arguments(case)
    runs_a_layer = case.complaint.entered[:1] != () and case.complaint.entered[0] in RUNS_A_LAYER
    return habits.habit_answer(
        case, lambda each: _is_the_call(case, each), FAILS_INSIDE, "likely", upstream=runs_a_layer
    )


def _note_arguments(case: Case) -> None:
    """A C++ function's error lists the types that it was given."""
    types = case.complaint.types
    for call in (each for each in case.failing() if isinstance(each, ast.Call)):
        if called_name(call) == case.complaint.owner and len(call.args) == len(types):
            case.known |= {
                ast.unparse(a): "Var" for a, kind in zip(call.args, types, strict=True) if kind == "Var"
            }


def _is_the_call(case: Case, finding: Finding) -> bool:
    """Whether the finding is of the call that the error names, or of the layer that was running."""
    complaint = case.complaint
    calls = [each for each in _spine(finding.node) if isinstance(each, ast.Call)]
    if finding.rewrite.silent or not calls:
        return False
    if complaint.kind == "call" and complaint.name:
        return any(keyword.arg == complaint.name for call in calls for keyword in call.keywords)
    if "__init__() missing" in complaint.message and not complaint.entered:
        return False  # had it been Jittor's class, its signature would have refused the call
    functions = {complaint.owner.rpartition(".")[2], *complaint.entered[:1]}
    for name in map(called_name, calls):
        if name[0].isupper() and functions & {"__init__", "init", *RUNS_A_LAYER}:
            return True
        if name in functions or any(_is_alias(name, function) for function in functions):
            return True
    return False


def _builds_the_layer(case: Case, finding: Finding) -> bool:
    """`LeakyReLU` is the layer that calls `leaky_relu`."""
    is_layer = finding.row.name.lower().endswith("." + case.complaint.owner.replace("_", ""))
    return is_layer and _is_the_call(case, finding)


def _spine(node: ast.AST) -> Iterator[ast.AST]:
    """A call and those that it is chained to, without their arguments."""
    while isinstance(node, ast.Call | ast.Attribute | ast.Subscript | ast.Assign):
        yield node
        node = node.func if isinstance(node, ast.Call) else node.value


def _is_alias(name: str, function: str) -> bool:
    """`view` is reported as `reshape`, and `cat` as `concat`."""
    owners = ("jittor", "Var", "nn", "init")
    pairs = ((api.lookup(f"{owner}.{name}"), api.lookup(f"{owner}.{function}")) for owner in owners)
    return any(one and one == other and one.kind == "def" for one, other in pairs)


def _refused_calls(case: Case) -> Iterator[tuple[ast.Call, str, Mismatch]]:
    complaint, code = case.complaint, case.code
    for call in (each for each in case.failing() if isinstance(each, ast.Call)):
        keywords = [each.arg for each in call.keywords if each.arg]
        for path in _callees(case, code, call) if code else ():
            if not _is_named(case, path):
                continue
            if complaint.name in keywords and _is_refused(case, path):
                yield call, path, Mismatch("keyword", complaint.name)
            elif not any(isinstance(each, ast.Starred) for each in call.args) and len(keywords) == len(
                call.keywords
            ):
                fault = api.mismatch(path, len(call.args), keywords, case.version)
                if fault and fault.kind in TITLES and fault.name in complaint.message:
                    yield call, path, fault


def _is_refused(case: Case, path: str) -> bool:
    return (
        bool(case.complaint.name)
        and "multiple values" not in case.complaint.message
        and bool(api.signatures(path))
    )


def _callees(case: Case, code: Code, call: ast.Call) -> list[str]:
    name = called_name(call)
    if path := path_of(call.func, code.imports):
        return [path] if path.startswith("jittor.") else []
    if not isinstance(call.func, ast.Attribute):
        return [] if code.is_whole or name.islower() else api.elsewhere(name)[:1]
    if name == "__init__":
        return list(filter(None, [_path_named(case)]))
    kind = case.receivers(code).kind(call.func.value)
    return [f"{base}.{name}" for each, base in CLASSES.items() if kind in (each, None)]


def _is_spelt_out(case: Case, call: ast.Call) -> bool:
    """Whether the call names one of Jittor's modules, as `nn.Dropout` does."""
    return bool(case.code and path_of(call.func, case.code.imports)) and "torch" not in ast.unparse(call.func)


def _is_named(case: Case, path: str) -> bool:
    """Whether this can be the function that the error names. Before 3.10, Python leaves out the class."""
    entry, name = api.lookup(path), path.rpartition(".")[2]
    *classes, function = case.complaint.owner.split(".")
    if entry is None:
        return False
    if function == "set_attrs":
        return name in ("set_attrs", "DataLoader")
    if entry.kind == "class":
        lineage = [each.rpartition(".")[2] for each in api.lineage(path)]
        return function.strip("_") == "init" and (not classes or classes[-1] in lineage)
    if classes and classes[-1] != "<locals>" and not api.elsewhere(classes[-1]):
        return False
    is_method = entry.bound and not path.startswith("jittor.Var.")
    return (function in (name, "<lambda>") or _is_alias(name, function)) and (
        is_method or classes[-1:] in ([], ["<locals>"])
    )


def _path_named(case: Case) -> str | None:
    """From the error's words alone."""
    *classes, function = case.complaint.owner.split(".")
    if classes:
        found = [each for each in api.elsewhere(classes[-1]) if api.lineage(each)]
        path = (
            found[0]
            if found and function.strip("_") == "init"
            else f"{found[0]}.{function}"
            if found
            else None
        )
        return path if path and api.has(path) else None
    is_jittors = case.complaint.entered or not case.code or "valid keyword" in case.complaint.message
    return next(iter(api.elsewhere(function)), None) if is_jittors else None


def _keywords_of(row_name: str) -> set[str]:
    return {
        keyword for each in load_table().row(row_name).rewrites for keyword in (*each.keywords, *each.drop)
    }


def _signatures(path: str | None, version: str | None) -> Text | None:
    if path and path.endswith((".DataLoader", ".set_attrs")):
        path = CLASSES["Dataset"]
    written = [names.short(path or "") + each.text for each in api.signatures(path or "", version)]
    return TAKES.filled(signatures=names.quoted(written)) if written else None


def _refusal(case: Case) -> Text:
    complaint = case.complaint
    return REFUSED.filled(call=complaint.owner, name=complaint.name) if complaint.name else FAILS_INSIDE


def _signature_answer(
    case: Case, call: ast.Call | None, path: str, fault: Mismatch, explanation: Text
) -> Answer:
    change = Change(FIXES[fault.kind].filled(name=fault.name))
    if fault.kind == "keyword" and (right := _meant_keyword(case, call, path, fault.name)):
        passed = [each for each in call.keywords if each.arg == fault.name] if call else []
        starts = [case.code.source.span(each).start for each in passed] if case.code else []
        splices = [Splice(start, start + len(fault.name), right) for start in starts]
        change = Change(names.WRITE.filled(wrong=f"{fault.name}=", right=f"{right}="), splices)
    elif fault.kind == "keyword" and call and case.code and _is_required(case, call, path, fault.name):
        start, value = (
            case.code.source.span(call.keywords[0]).start,
            case.code.source.span(call.keywords[0].value),
        )
        label = re.compile(r"\w+ *= *").match(case.code.text, start, value.start)
        change = Change(
            BY_POSITION.filled(name=fault.name), [Splice(*label.span(), "")] if label else [], safe=False
        )
    title = TITLES[fault.kind].filled(call=names.short(path), name=fault.name)
    return Answer(ARGUMENT, _confidence(case, call), Advice(title, explanation, (case.remedy(change),)))


def _is_required(case: Case, call: ast.Call, path: str, wrong: str) -> bool:
    """Whether the first keyword stands for the next argument, which the call cannot do without."""
    first, *others = (each.arg or "" for each in call.keywords)
    without = api.mismatch(path, len(call.args), others, case.version)
    is_variadic = not call.args and any(
        each.text.startswith("(*") for each in api.signatures(path, case.version)
    )
    is_needed = (without is not None and without.kind == "missing") or is_variadic
    return first == wrong and is_needed and not api.mismatch(path, len(call.args) + 1, others, case.version)


def _meant_keyword(case: Case, call: ast.Call | None, path: str, wrong: str) -> str | None:
    if path.endswith((".DataLoader", ".set_attrs")):
        path = CLASSES["Dataset"]
    passed = {each.arg for each in call.keywords} if call else set()
    known = [
        name for each in api.signatures(path, case.version) for name in each.keywords if name not in passed
    ]
    synonyms = [each for each in SYNONYMS.get(wrong, ()) if each in known]
    if "dims" in known and any(f"{wrong}={kind}" in case.complaint.message for kind in ("tuple", "list")):
        synonyms = ["dims"] if wrong in SYNONYMS else []
    elif synonyms == ["dims"] and f"{wrong}=int" in case.complaint.message:
        return None
    meant = set(synonyms or api.misspellings(wrong, known))
    return meant.pop() if len(meant) == 1 else None
