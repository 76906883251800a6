"""Answers an error that follows from a result of another type or shape than PyTorch's."""

import ast

from jtriage.catalogue import api
from jtriage.model.language import Text
from jtriage.porting.answers import habits
from jtriage.porting.answers.case import HABIT, Answer, Case, Change
from jtriage.porting.answers.code import Code, called_name
from jtriage.porting.rewriter import Finding
from jtriage.porting.rows import sentences
from jtriage.porting.splices import Splice
from jtriage.rules.records import Advice, Suggestion

IS_PAIR = Text("A tuple is used where a Var is needed.", "本该是 Var 的地方得到了一个元组。")
IS_SINGLE = Text(
    "The line unpacks a pair, but Jittor gave it one Var.", "这一行按二元组解包，但 Jittor 只返回了一个 Var。"
)
IS_ARRAY = Text("A NumPy array is used where a Var is needed.", "本该是 Var 的地方得到了一个 NumPy 数组。")
IS_MANY = Text(
    "`item()` needs a single number, and this Var holds several.",
    "`item()` 要求只有一个数，而这个 Var 里有多个。",
)
LOST_AXIS = Text(
    "The shapes do not match because `[0]` took the first row of a Var, and so removed an axis.",
    "形状对不上，是因为 `[0]` 取走了 Var 的第一行，少了一个维度。",
)
DATA_TITLE = Text("A Var's `.data` is a NumPy array", "Var 的 `.data` 是 NumPy 数组")
DROP_DATA = Text(
    "Leave `.data` out, so that `{name}` changes the Var itself.",
    "去掉 `.data`，让 `{name}` 直接修改这个 Var。",
)
DETACH = Text("Write `.detach()` instead of `.data`.", "请把 `.data` 写成 `.detach()`。")
PAIR_TITLE = Text("A tuple is used as a Var", "元组被当成 Var 用了")
PAIR_SOURCES = Text(
    "This line gets a tuple from an earlier one. Most often that is `argmax`, `argmin` or `argsort`, "
    "which in Jittor return `(indices, values)`.",
    "这一行拿到的元组来自前面的代码。最常见的来源是 `argmax`、`argmin`、`argsort`：它们在 Jittor "
    "里返回 `(下标, 值)`。",
)
TAKE_FIRST = Text(
    "Where the value is computed, take the indices with `[0]`, as in `x.argmax(1)[0]`. "
    "Under `jtriage run`, the answer shows that line.",
    "在算出这个值的地方用 `[0]` 取下标，比如 `x.argmax(1)[0]`。用 `jtriage run` 运行可以直接找到那一行。",
)
NO_FIELDS_TITLE = Text("The result of `{call}` has no field `{name}`", "`{call}` 的返回值没有 `{name}` 字段")
NO_FIELDS = Text(
    "PyTorch returns a tuple with the fields `values` and `indices`. Jittor's results have no named fields.",
    "PyTorch 返回的元组带有 `values` 和 `indices` 字段，Jittor 的返回值没有具名字段。",
)
BOTH = Text(
    "`{call}` gives only the values, and `arg{call}(...)[::-1]` gives `(values, indices)`.",
    "`{call}` 只返回值，`arg{call}(...)[::-1]` 才是 `(值, 下标)`。",
)
BY_POSITION = Text(
    "Write `[0]` instead of `.values`, and `[1]` instead of `.indices`.",
    "请把 `.values` 写成 `[0]`，把 `.indices` 写成 `[1]`。",
)
#: These return (values, indices), as in PyTorch.
ORDERED_PAIRS = ("topk", "sort", "kthvalue")
FIELDS = ("values", "indices")


def pair_answer(case: Case) -> Answer | None:
    name = case.complaint.name

    def gives_a_pair(finding: Finding) -> bool:
        rewrite = finding.rewrite
        return "pair" in rewrite.unless or rewrite.to.endswith("[0]") or _ends_with(finding, name)

    if not case.shows_jittor:
        return None
    if found := field_answer(case) or habits.habit_answer(
        case, gives_a_pair, IS_PAIR, "likely", upstream=True
    ):
        return found
    is_compared = "richcmp" in case.complaint.message  # Markdown eats the underscores round it
    if not (is_compared or (name and api.has(f"Var.{name}"))):
        return None
    advice = Advice(PAIR_TITLE, PAIR_SOURCES, (Suggestion(TAKE_FIRST),))
    return Answer(HABIT, "likely" if is_compared else "possible", advice)


def _ends_with(finding: Finding, name: str) -> bool:
    return bool(name) and f".{name}" in finding.rewrite.pattern and name in FIELDS


def field_answer(case: Case) -> Answer | None:
    """Every field that the function takes of the same result must change with it."""
    name, code = case.complaint.name, case.code
    if name not in FIELDS or not code:
        return None
    for use in (each for each in code.failing if isinstance(each, ast.Attribute) and each.attr == name):
        sources = [use.value, *(each.value for each in code.assignments(use.value))]
        call = next((each for each in sources if isinstance(each, ast.Call)), None)
        if call is None or (splices := _to_ordered_pair(code, call)) is None:
            continue
        for each in ast.walk(code.function_of(use)):
            if (
                isinstance(each, ast.Attribute)
                and each.attr in FIELDS
                and ast.dump(each.value) == ast.dump(use.value)
            ):
                end = code.source.span(each).end
                splices.append(Splice(end - len(each.attr) - 1, end, f"[{FIELDS.index(each.attr)}]"))
        function = called_name(call)
        advice = [None if function in ORDERED_PAIRS else BOTH.filled(call=function), BY_POSITION]
        remedy = case.remedy(Change(sentences(advice), splices))
        title = NO_FIELDS_TITLE.filled(call=function, name=name)
        return Answer(HABIT, "likely", Advice(title, NO_FIELDS, (remedy,)))
    return None


def _to_ordered_pair(code: Code, call: ast.Call) -> list[Splice] | None:
    """What makes the call give (values, indices), or None if it is no such call."""
    function = called_name(call)
    if function in ORDERED_PAIRS:
        return []
    if function not in ("max", "min") or not isinstance(call.func, ast.Attribute):
        return None
    named, end = code.source.span(call.func).end, code.source.span(call).end
    kept = [code.source.span(each).start + len("keepdim") for each in call.keywords if each.arg == "keepdim"]
    plurals = [Splice(at, at, "s") for at in kept]
    return [Splice(named - len(function), named, f"arg{function}"), *plurals, Splice(end, end, "[::-1]")]


def unpacking_answer(case: Case) -> Answer | None:
    def is_unpacked(finding: Finding) -> bool:
        return not {"unpacked", "pair"}.isdisjoint(finding.rewrite.only)

    is_jittors = case.shows_jittor or not case.code or "torch" not in case.code.frame.code
    return habits.habit_answer(case, is_unpacked, IS_SINGLE, "likely", upstream=True) if is_jittors else None


def array_answer(case: Case) -> Answer | None:
    def takes_data(finding: Finding) -> bool:
        return ".data" in finding.rewrite.pattern or finding.row.name == "Tensor.data"

    return habits.habit_answer(case, takes_data, IS_ARRAY, "likely", upstream=True) or _without_data(case)


def _without_data(case: Case) -> Answer | None:
    """A method that works in place must reach the Var itself; any other gets a Var with no gradient."""
    name, code = case.complaint.name, case.code
    if not (code and api.has(f"Var.{name}")):
        return None
    objects = [each.value for each in code.failing if isinstance(each, ast.Attribute) and each.attr == name]
    sources = [*objects, *(each.value for value in objects for each in code.assignments(value))]
    reads = [each for each in sources if getattr(each, "attr", "") == "data"]
    ends = [code.source.span(each).end for each in reads if ast.unparse(each) != "self.data"]
    if not ends:
        return None
    message, new = (DROP_DATA, "") if name.endswith("_") else (DETACH, ".detach()")
    splices = [Splice(end - len(".data"), end, new) for end in ends]
    remedy = case.remedy(Change(message.filled(name=name), splices, safe=bool(new)))
    return Answer(HABIT, "likely", Advice(DATA_TITLE, IS_ARRAY, (remedy,)))


def shape_answer(case: Case) -> Answer | None:
    """For shapes that do not match because `[0]` took a row and not a pair's half, or a pair was an index."""

    def takes_a_row(finding: Finding) -> bool:
        return finding.rewrite.silent and finding.rewrite.pattern.endswith("[0]")

    return habits.habit_answer(case, takes_a_row, LOST_AXIS, "likely", upstream=True) or whole_pair_answer(
        case
    )


def whole_pair_answer(case: Case) -> Answer | None:
    """For an error that does not speak of a tuple, so the pair must surely come from a Var."""

    def is_whole_pair(finding: Finding) -> bool:
        return "pair" in finding.rewrite.unless

    return habits.habit_answer(case, is_whole_pair, IS_PAIR, "likely", upstream=True, guessing=False)


def item_answer(case: Case) -> Answer | None:
    def reduces_less(finding: Finding) -> bool:
        return (
            finding.rewrite.silent and isinstance(finding.node, ast.Call) and "flatten" in finding.rewrite.to
        )

    return habits.habit_answer(case, reduces_less, IS_MANY, "likely", upstream=True)
