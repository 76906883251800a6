"""Answers an AttributeError: the name is PyTorch's, a later release's, misspelt, misplaced, or nobody's."""

import ast
import re
from difflib import get_close_matches

from jtriage.catalogue import api, tables
from jtriage.model.language import Text
from jtriage.model.report import Confidence
from jtriage.porting.answers import habits, results
from jtriage.porting.answers.case import ARGUMENT, HABIT, MISSPELT, TOO_OLD, Answer, Case, Change
from jtriage.porting.answers.code import Code
from jtriage.porting.answers.receivers import CLASSES, kind_of_class
from jtriage.porting.names import USUAL, path_of, spell
from jtriage.porting.rewriter import Finding
from jtriage.porting.rows import Row, sentences
from jtriage.porting.splices import Splice
from jtriage.porting.table import load_table
from jtriage.rules.records import Advice, Suggestion

#: How the porting table's rows begin, for each owner in Jittor.
ROW_PREFIXES = {
    "jittor": ("torch",),
    "jittor.Var": ("Tensor",),
    "jittor.nn": ("nn", "F"),
    "jittor.init": ("nn.init",),
    "jittor.optim": ("optim",),
    "jittor.lr_scheduler": ("optim.lr_scheduler",),
    "jittor.linalg": ("torch.linalg",),
    "jittor.dataset": ("torch.utils.data",),
    "jittor.transform": ("transforms",),
    "jittor.Module": ("Module",),
    "jittor.optim.Optimizer": ("Optimizer",),
    "jittor.dataset.Dataset": ("Dataset",),
}
ONLY_IN_SOME_BUILDS = r"jittor\.(?:flags\.\w*cuda\w|(?:Var\.)?mpi|cu(?:dnn|blas|rand|fft|sparse))"
NOT_A_MODULE = r"NoneType|Namespace|\w*[Dd]ict|\w*Config|[a-z_]+|Tensor|Parameter"
LIKE_A_LAYER = (
    r"(?i:net|model|module|layer|block|coder|generator|discriminator|former|backbone|loss|mlp)"
    r"|[CRG]NN|\b[GD]\b"
)
ONLY_OF_LAYERS = r"register_|named_|add_module|requires_grad_|cuda$|to$"
#: Methods of PyTorch's layers whose names people also give to settings of their own.
PLAIN_WORDS = ("type", "double", "float", "half", "compile", "cpu", "buffers")
OTHER_TYPES = {
    "dict": ("items", "keys", "values", "get", "setdefault"),
    "list": ("append", "extend", "insert", "pop"),
    "str": ("strip", "startswith", "endswith", "lower", "upper", "encode"),
    "PIL.Image": ("convert", "crop", "save", "show", "paste"),
}
ITERATING = (ast.For, ast.comprehension)

LACKS = Text("`{owner}` has no `{name}`.", "`{owner}` 没有 `{name}`。")
NEVER = Text("No release of Jittor has `{path}`.", "Jittor 的任何一个版本都没有 `{path}`。")
REMOVED = Text("The last release that had `{path}` is {release}.", "最后一个有 `{path}` 的版本是 {release}。")
NEWER_TITLE = Text("`{path}` needs a newer Jittor", "`{path}` 需要更新的 Jittor")
NEWER = Text(
    "Jittor {release} and later have `{path}`, and the one in use is older.",
    "Jittor {release} 及以上的版本有 `{path}`，现在用的版本比它旧。",
)
UPGRADE = Text("Upgrade Jittor to {release} or later.", "把 Jittor 升级到 {release} 或更高的版本。")
SPELLING_TITLE = Text("`{name}` is a misspelling of `{right}`", "`{name}` 拼错了，应该是 `{right}`")
PLACE_TITLE = Text("`{name}` is not in `{owner}`", "`{name}` 不在 `{owner}` 里")
WRITE = Text("Write `{right}` instead of `{wrong}`.", "请把 `{wrong}` 写成 `{right}`。")
ONE_OF = Text("You may have meant one of these: {names}.", "你想写的可能是其中之一：{names}。")
SIGNATURE = Text(
    "Its signature in Jittor is `{path}{signature}`.", "Jittor 里它的签名是 `{path}{signature}`。"
)
ABSENT_TITLE = Text("Jittor has no `{path}`", "Jittor 没有 `{path}`")
ONLY_PYTORCH = Text(
    "It belongs to PyTorch, and newer releases of Jittor do not have it either.",
    "这是 PyTorch 的接口，升级 Jittor 也不会有。",
)
BUILD_IT = Text(
    "Do what `{name}` does with Jittor's other functions, or leave it out.",
    "请用 Jittor 的其他函数实现 `{name}` 的功能，或者不用它。",
)
SIMILAR = Text(
    "These have similar names, and may do something else: {names}.", "名字相近的有 {names}，但功能未必相同。"
)
OTHER_TYPE_TITLE = Text("A Var is used as a {kind}", "把 Var 当成 {kind} 用了")
TRACE_IT = Text(
    "`{name}` is a method of {kind}. Find the earlier line that made this value a Var, for example by "
    "reusing the variable's name. Call `{name}` on the {kind} itself.",
    "`{name}` 是 {kind} 的方法。请找到前面把这个值变成 Var 的那一行（比如重用了变量名），"
    "改为对 {kind} 本身调用 `{name}`。",
)
LAZY_TITLE = Text("`{path}` must be imported first", "`{path}` 要先导入")
LAZY = Text("`import jittor` does not load `{path}`.", "`import jittor` 不会加载 `{path}`。")
IMPORT_IT = Text("Add `import {path}` to the file.", "请在文件里加上 `import {path}`。")


def short(path: str) -> str:
    """As programs write it: jt.zeros, nn.relu, Var.sum."""
    inner = path.removeprefix("jittor.")
    first = inner.partition(".")[0]
    is_known = "." in inner and (USUAL.get(first) == f"jittor.{first}" or first in CLASSES)
    return inner if is_known or inner in CLASSES else "jt" + path.removeprefix("jittor")


def quoted(names: list[str]) -> Text:
    return Text(", ".join(f"`{name}`" for name in names), "、".join(f"`{name}`" for name in names))


def bases(owner: str) -> list[str]:
    return api.lineage(owner) or [owner]


def row_for(owner: str, name: str) -> Row | None:
    """A row that says how the name differs."""
    wanted = [f"{prefix}.{name}" for base in bases(owner) for prefix in ROW_PREFIXES.get(base, ())]
    return next((row for row in load_table().named(name) if row.name in wanted and row.kind != "same"), None)


def is_pytorchs(owner: str, name: str) -> bool:
    return any(name in tables.row("torch-names", base).split() for base in bases(owner))


def release_to_get(path: str, version: str | None) -> str | None:
    """A name can arrive after its version's number was published, so that only the next release has it."""
    if version and version == api.added_in(path) != api.latest():
        return api.latest()
    return api.added_after(path, version or ">=1")


def upgrade_answer(path: str, release: str, case: Case) -> Answer:
    """`path` may show a keyword too."""
    upgrade = Suggestion(
        UPGRADE.filled(release=release), command=f'python -m pip install -U "jittor>={release}"'
    )
    advice = Advice(NEWER_TITLE.filled(path=path), NEWER.filled(path=path, release=release), (upgrade,))
    is_sure = case.run.environment.jittor is not None
    return Answer(TOO_OLD, "certain" if is_sure else "likely", advice, () if is_sure else ("jittor",))


def attribute_answer(case: Case) -> Answer | None:
    name = case.complaint.name
    uses = [each for each in case.failing() if isinstance(each, ast.Attribute) and each.attr == name]
    owner = _owner(case, uses)
    lacks = LACKS.filled(
        owner=owner if owner and not kind_of_class(owner) else case.complaint.owner, name=name
    )
    if owner is None:
        return _on_unlisted_owner(case, uses, lacks)
    uses = _note_owner(case, owner, uses)
    path = f"{owner}.{name}"
    if re.match(ONLY_IN_SOME_BUILDS, path):
        return None
    entry = api.lookup(path, case.version)
    if entry and entry.kind == "lazy":
        return _lazy_answer(case, path)
    if (release := release_to_get(path, case.version)) and api.lookup(path) != api.Entry("field", "", True):
        row = row_for(owner, name)
        # Var.backward and Var.grad were added only to raise an error that says what to write.
        if row and row.kind == "recipe":
            found = habits.habit_answer(case, lambda each: _is_about(each, uses), lacks, "likely")
            return found or habits.row_answer(row, lacks, "likely")
        return upgrade_answer(short(path), release, case)
    if api.has(path, case.version):
        return None
    is_sure = bool(uses) and (case.complaint.owner == "Var" or case.complaint.owner.startswith("jittor"))
    confidence: Confidence = "certain" if is_sure else "likely"
    found = habits.habit_answer(case, lambda each: _is_about(each, uses), lacks, confidence)
    found = found or _other_type_answer(case, owner, uses, lacks) or results.field_answer(case)
    if not found and (row := row_for(owner, name)):
        found = habits.row_answer(row, lacks, "likely")
    found = found or _catalogue_answer(case, owner, uses, lacks)
    return found._replace(confidence="possible") if found and _is_a_guess(case, owner, uses) else found


def _other_type_answer(case: Case, owner: str, uses: list[ast.Attribute], lacks: Text) -> Answer | None:
    """The name is right and the object is wrong, as in `losses.items()` when the loss is one Var."""
    name = case.complaint.name
    kind = next((kind for kind, methods in OTHER_TYPES.items() if name in methods), None)
    if owner != CLASSES["Var"] or not kind:
        return None
    calls = [case.code.parents[each] for each in uses if case.code and _is_called(case, each)]
    if name == "values" and not calls:  # of PyTorch's max, it is a field
        return None
    if name == "items" and any(
        not isinstance(case.code.parents[each], ITERATING) for each in calls if case.code
    ):
        return None  # a slip for item()
    advice = Advice(
        OTHER_TYPE_TITLE.filled(kind=kind), lacks, (Suggestion(TRACE_IT.filled(name=name, kind=kind)),)
    )
    return Answer(ARGUMENT, "likely" if calls and name != "save" else "possible", advice)


def _is_called(case: Case, use: ast.Attribute) -> bool:
    return case.code is not None and getattr(case.code.parents[use], "func", None) is use


def _is_a_guess(case: Case, owner: str, uses: list[ast.Attribute]) -> bool:
    """Whether nothing but the missing name suggests that the object is a layer."""
    said, code = case.complaint.owner, case.code
    if owner != CLASSES["Module"] or case.complaint.entered or not (code and uses):
        return False
    if case.receivers(code).kind_of_own_class(said) or code.frame.function in ("execute", "forward"):
        return False
    spelt = " ".join([said, *(ast.unparse(each.value) for each in uses)])
    return not re.search(LIKE_A_LAYER, spelt) and not re.match(ONLY_OF_LAYERS, case.complaint.name)


def _owner(case: Case, uses: list[ast.Attribute]) -> str | None:
    """The catalogue's path for what lacks the name. A class of the user's counts as its base in Jittor."""
    said, name, code = case.complaint.owner, case.complaint.name, case.code
    if said.startswith("jittor"):
        path = said.replace("jittor_core", "jittor.core")
        return path if (entry := api.lookup(path, case.version)) and entry.has_members else None
    if said == "Var" or (said.lower() == "flags" and "jittor" in case.complaint.message):
        return "jittor.Var" if said == "Var" else "jittor.flags"
    if re.fullmatch(NOT_A_MODULE, said):
        return None
    is_called = any(_is_called(case, each) for each in uses)
    if uses and not is_called and name in PLAIN_WORDS:
        return None
    if code and (kind := case.receivers(code).kind_of_own_class(said)):
        return CLASSES[kind]
    # The user's class may have the name of one of Jittor's.
    is_own = any(ast.unparse(each.value) == "self" for each in uses)
    if (
        case.shows_jittor
        and not is_own
        and (paths := [each for each in api.elsewhere(said) if api.lineage(each)])
    ):
        return paths[0]
    is_module_name = api.has(f"Module.{name}") or is_pytorchs("jittor.Module", name)
    if case.complaint.entered or (is_module_name and ("_" in name or (is_called and case.shows_jittor))):
        return CLASSES["Module"]
    return None


def _note_owner(case: Case, owner: str, uses: list[ast.Attribute]) -> list[ast.Attribute]:
    """The uses that can be the failing one. The error shows what their objects are."""
    if not (code := case.code):
        return []
    if (kind := kind_of_class(owner)) and "type object" not in case.complaint.message:
        receivers = case.receivers(code)
        uses = [each for each in uses if receivers.kind(each.value) in (kind, None)]
        uses = [each for each in uses if kind != "Var" or not _is_settings(each.value)] or uses
        case.known |= {ast.unparse(each.value): kind for each in uses}
        return uses
    if api.lineage(owner):
        return uses
    named = [each for each in uses if _is_module(path_of(each.value, code.imports), owner)]
    if not named and len(uses) == 1 and isinstance(uses[0].value, ast.Name):
        code.imports = {**code.imports, uses[0].value.id: owner}
        return uses
    return named


def _is_module(path: str | None, owner: str) -> bool:
    """A module can be reached by several paths, as `init` is by `nn.init`."""
    return path == owner or (path is not None and api.lookup(path) == api.lookup(owner))


def _is_settings(node: ast.expr) -> bool:
    return ast.unparse(node).rpartition(".")[2] in ("self", "args", "opt", "cfg", "config")


def _is_read_from_self(case: Case, use: ast.Attribute) -> bool:
    return ast.unparse(use.value) == "self" and not _is_called(case, use)


def _is_about(finding: Finding, uses: list[ast.Attribute]) -> bool:
    """Whether the pattern itself covers the missing name, and not just a variable of it."""
    inside = [each for each in ast.walk(finding.node) if each in uses]
    if not inside:
        return False
    name = inside[0].attr
    dropped = [each for each in getattr(finding.node, "keywords", ()) if each.arg in finding.rewrite.drop]
    if any(each.value in uses for each in dropped):
        return True
    return re.search(rf"\b{name}\b", f"{finding.rewrite.pattern} {finding.row.name}") is not None or (
        name in ("functional", "utils", "init") and not finding.row.name.startswith("Tensor.")
    )


def _on_unlisted_owner(case: Case, uses: list[ast.Attribute], lacks: Text) -> Answer | None:
    """In `jt.cuda.is_available()`, what lacks the name is a mere function."""
    imports = case.code.imports if case.code else {}
    rooted = [each for each in uses if (path_of(each, imports) or "").startswith("jittor.")]
    if not case.shows_jittor:
        return None
    if rooted:
        return habits.habit_answer(case, lambda each: _is_about(each, rooted), lacks, "likely")
    return habits.habit_answer(case, lambda each: _is_about(each, uses), lacks, "likely", guessing=False)


def _lazy_answer(case: Case, path: str) -> Answer:
    edits = case.code.edits_to(case.code.text, [f"import {path}"]) if case.code else ()
    remedy = Suggestion(IMPORT_IT.filled(path=path), edits=edits)
    return Answer(MISSPELT, "likely", Advice(LAZY_TITLE.filled(path=path), LAZY.filled(path=path), (remedy,)))


def _catalogue_answer(case: Case, owner: str, uses: list[ast.Attribute], lacks: Text) -> Answer | None:
    name, version = case.complaint.name, case.version
    wrong, from_pytorch = f"{owner}.{name}", is_pytorchs(owner, name)
    is_layer_or_so = bool(api.lineage(owner)) and owner != "jittor.Var"
    # What a class reads from itself is its own to set, however close to a name of Jittor's.
    is_setting = is_layer_or_so and bool(uses) and all(_is_read_from_self(case, each) for each in uses)
    spelt = [] if from_pytorch or is_setting else api.misspellings(name, api.members(owner, version))
    moved = [] if is_layer_or_so else api.elsewhere(name, version)
    if moved and (change := _moving(case.code, wrong, moved, uses)):
        title = PLACE_TITLE.filled(name=name, owner=short(owner))
        return Answer(
            HABIT if from_pytorch else MISSPELT, "likely", Advice(title, lacks, (case.remedy(change),))
        )
    if len(spelt) > 1:
        title = ABSENT_TITLE.filled(path=short(wrong))
        return Answer(
            MISSPELT, "likely", Advice(title, lacks, (Suggestion(ONE_OF.filled(names=quoted(spelt))),))
        )
    if spelt:
        ends = [case.code.source.span(each).end for each in uses] if case.code else []
        splices = [Splice(end - len(name), end, spelt[0]) for end in ends]
        remedy = case.remedy(Change(WRITE.filled(wrong=name, right=spelt[0]), splices))
        return Answer(
            MISSPELT, "likely", Advice(SPELLING_TITLE.filled(name=name, right=spelt[0]), lacks, (remedy,))
        )
    # A layer's attributes are the user's to set.
    if (is_layer_or_so and not from_pytorch) or api.has(wrong, version) is None:
        return None
    return absent_answer(owner, name, version)


def absent_answer(owner: str, name: str, version: str | None) -> Answer:
    path, from_pytorch = f"{owner}.{name}", is_pytorchs(owner, name)
    release = api.last_in(path)
    history = (REMOVED if release else NEVER).filled(path=short(path), release=release)
    close = get_close_matches(name, api.members(owner, version), cutoff=0.7)
    advice = [BUILD_IT.filled(name=name), SIMILAR.filled(names=quoted(close)) if close else None]
    return Answer(
        HABIT if from_pytorch else MISSPELT,
        "likely" if from_pytorch or release else "possible",
        Advice(
            ABSENT_TITLE.filled(path=short(path)),
            sentences([history, ONLY_PYTORCH if from_pytorch else None]),
            (Suggestion(sentences(advice)),),
        ),
    )


def _moving(code: Code | None, wrong: str, places: list[str], uses: list[ast.Attribute]) -> Change | None:
    """A method can become a function of the same name, but a function is not turned into a method."""
    is_method = wrong.startswith("jittor.Var.")
    fitting = ("jittor", "jittor.nn", "jittor.linalg") if is_method else set(api.PLACES) - {"jittor.Var"}
    right = next((each for each in places if each.rpartition(".")[0] in fitting), None)
    if right is None:
        return None
    shown = [SIGNATURE.filled(path=short(right), signature=each.text) for each in api.signatures(right)[:1]]
    message = sentences([WRITE.filled(wrong=short(wrong), right=short(right)), *shown])
    if not code:
        return Change(message)
    module, _, rest = short(right).partition(".")
    root, missing = spell(module, code.imports)
    splices = []
    for use in uses:
        call, span = code.parents[use], code.source.span(use)
        is_called = isinstance(call, ast.Call) and call.func is use
        if isinstance(call, ast.Call) and is_called:
            keywords = [each.arg for each in call.keywords if each.arg]
            if api.mismatch(right, len(call.args) + is_method, keywords):
                return Change(message)
        if use.lineno != use.end_lineno or (is_method and not (is_called and code.text[span.end] == "(")):
            return Change(message)
        if is_method and isinstance(call, ast.Call):
            receiver = code.source.join([code.source.span(use.value)]) + ", " * bool(
                call.args or call.keywords
            )
            splices = [Splice(span.start, span.end + 1, f"{root}.{rest}({receiver}")]
        else:
            splices.append(Splice(*span, f"{root}.{rest}"))
    lazy = (entry := api.lookup(place := right.rpartition(".")[0])) and entry.kind == "lazy"
    return Change(message, splices, [*filter(None, [missing]), *[f"import {place}"] * bool(lazy)], safe=False)
