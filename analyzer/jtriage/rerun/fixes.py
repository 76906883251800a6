"""Small changes that may make a refused op run, the likeliest intent first. One is offered if it runs."""

import re
from collections.abc import Callable, Iterator
from math import prod

from msgspec import Struct
from msgspec.structs import replace

from jtriage.engine.outcome import Outcome
from jtriage.model.language import Lang, Text
from jtriage.model.ops import Flaw, Op
from jtriage.model.report import Remedy
from jtriage.rerun.phrasing import shape_text, shapes_text
from jtriage.rerun.rebuild.traces import Rebuilt, Traces

_RAN = Text(
    "{advice} With this change, `{name}` runs on jtriage's reference engine and gives {out}.",
    "{advice}这样改之后，`{name}` 在 jtriage 的参考引擎上能运行，输出 {out}。",
)
_CAUTION = Text(
    "This was not tried in your program, so check that the result is what you mean.",
    "这个改法没有在你的程序里试过，请确认这是你想要的结果。",
)
_APPLY = Text("Use `{code}` on the Var of shape {shape}.", "对形状为 {shape} 的 Var 使用 `{code}`。")
_APPLY_SECOND = Text(
    "Use `{code}` on the second operand, of shape {shape}.", "对第二个操作数（形状为 {shape}）使用 `{code}`。"
)
_FROM_NHWC = Text(
    "The input {shape} has its channels on the last axis. Use `.permute(0, 3, 1, 2)` on it.",
    "输入 {shape} 的通道在最后一维，请对它使用 `.permute(0, 3, 1, 2)`。",
)
_BUILD = Text("Build the layer with `{code}`.", "创建这一层时改用 `{code}`。")
_REFIT = Text("Give the weight the shape {shape}.", "把权重的形状改成 {shape}。")
_AS_LABELS = Text(
    "The target {target} has one value for each row of the prediction {prediction}. If those are class "
    "labels, use `nn.cross_entropy_loss(prediction, target)`. If they are values to predict, give the model "
    "one output and compare `prediction.squeeze(-1)` with them.",
    "预测 {prediction} 的每一行，在目标 {target} 里只对应一个值。如果这些值是类别标签，请改用 "
    "`nn.cross_entropy_loss(prediction, target)`；如果是要回归的数值，请让模型只输出一个值，再用 "
    "`prediction.squeeze(-1)` 和它比较。",
)
_NO_TUPLE = Text(
    "Remove the `[0]` after `{name}(...)`. Jittor's `{name}` returns only the values, so `[0]` takes their "
    "first row.",
    "去掉 `{name}(...)` 后面的 `[0]`。Jittor 的 `{name}` 只返回最值本身，再加 `[0]` 取到的是它的第一行。",
)
_PASS = Text("Pass `{code}`.", "改成传入 `{code}`。")

Shape = tuple[int, ...]


class Change(Struct, frozen=True):
    """A small change to a refused op, and the op that it leads to."""

    advice: Text
    op: Op


def _applying(op: Op, which: int, code: str, shape: Shape) -> Change:
    twins = which == 1 and op.inputs[0].shape == op.inputs[1].shape
    advice = (_APPLY_SECOND if twins else _APPLY).filled(code=code, shape=shape_text(op.inputs[which].shape))
    return Change(advice, op.with_shape(which, shape))


def _passing(op: Op, text: Text, code: str, **attrs: object) -> Change:
    return Change(text.filled(code=code), replace(op, attrs={**op.attrs, **attrs}))


def _transposed(op: Op, which: int) -> Iterator[Change]:
    shape = op.inputs[which].shape
    if len(shape) >= 2:
        yield _applying(op, which, ".transpose(-1, -2)", (*shape[:-2], shape[-1], shape[-2]))


def _from_nhwc(op: Op, which: int) -> Iterator[Change]:
    shape = op.inputs[which].shape
    if len(shape) == 4:
        moved = (shape[0], shape[3], shape[1], shape[2])
        yield Change(_FROM_NHWC.filled(shape=shape_text(shape)), op.with_shape(which, moved))


def _aligned(op: Op, which: int) -> Iterator[Change]:
    """Lines a smaller operand up with axes of the other that have exactly its sizes."""
    shape, other = op.inputs[which].shape, op.inputs[1 - which].shape
    spare = len(other) - len(shape)
    # The channel axis first: a batch of the same size is the rarer match.
    for start in sorted(range(spare), key=lambda start: start != 1):
        if other[start : start + len(shape)] == shape:
            padded = (*shape, *(1,) * (spare - start))
            code = ".unsqueeze(-1)" if spare - start == 1 else f".reshape{padded}"
            yield _applying(op, which, code, padded)


def _elementwise(op: Op) -> Iterator[Change]:
    for which in (1, 0):
        yield from _aligned(op, which)
    yield from _reordered(op)


def _loss(op: Op) -> Iterator[Change]:
    """Never an unsqueeze: it runs, and compares every output with the one label."""
    target, prediction = sorted(op.inputs, key=lambda operand: len(operand.shape))
    if len(prediction.shape) == 2 and target.shape == prediction.shape[:1]:
        advice = _AS_LABELS.filled(target=shape_text(target.shape), prediction=shape_text(prediction.shape))
        yield Change(advice, Op("cross_entropy_loss", (prediction, target._replace(dtype="int32"))))
    yield from _reordered(op)


def _reordered(op: Op) -> Iterator[Change]:
    for way in (_transposed, _from_nhwc):
        for which in (1, 0):
            for change in way(op, which):
                # Any other result would be an outer product, which runs but is seldom what was meant.
                x, y = sorted((operand.shape for operand in change.op.inputs), key=prod)
                if len(x) <= len(y) and all(a in (1, b) for a, b in zip(x[::-1], y[::-1], strict=False)):
                    yield change


def _matmul(op: Op) -> Iterator[Change]:
    yield from _transposed(op, 1)
    yield from _transposed(op, 0)


def _refitted(op: Op, argument: str, size: int) -> Change:
    """The weight made to take `size` input features or channels."""
    weight = op.inputs[1].shape
    fitted = (weight[0], size, *weight[2:])
    if op.attrs.get("module"):
        return Change(_BUILD.filled(code=f"{argument}={size}"), op.with_shape(1, fitted))
    return Change(_REFIT.filled(shape=shape_text(fitted)), op.with_shape(1, fitted))


def _linear(op: Op) -> Iterator[Change]:
    x, weight = op.inputs[0].shape, op.inputs[1].shape
    if len(x) > 2:
        yield _applying(op, 0, ".flatten(1)", (x[0], prod(x[1:])))
        yield from _transposed(op, 0)
    if x and len(weight) == 2:
        yield _refitted(op, "in_features", x[-1])


def _convolution(op: Op) -> Iterator[Change]:
    x, weight = op.inputs[0].shape, op.inputs[1].shape
    if len(x) < len(weight):
        yield _applying(op, 0, ".unsqueeze(0)", (1, *x))
        yield _applying(op, 0, ".unsqueeze(1)", (*x[:1], 1, *x[1:]))
    elif x[1] != weight[1]:
        if x[-1] == weight[1]:
            yield from _transposed(op, 0) if len(x) == 3 else _from_nhwc(op, 0)
        yield _refitted(op, "in_channels", x[1])


def _batch_norm(op: Op) -> Iterator[Change]:
    if op.inputs[0].shape[-1] == op.attrs["num_features"]:
        yield from _from_nhwc(op, 0)
    channels = op.inputs[0].shape[1]
    yield _passing(op, _BUILD, f"num_features={channels}", num_features=channels)


def _reshape(op: Op) -> Iterator[Change]:
    target = op.attrs["shape"]
    if len(target) > 1 and -1 not in target:
        for axis in (-1, 0):
            freed = list(target)
            freed[axis] = -1
            yield _passing(op, _PASS, f"shape={tuple(freed)}", shape=freed)


def _concat(op: Op) -> Iterator[Change]:
    for dim in range(len(op.inputs[0].shape)):
        yield _passing(op, _PASS, f"dim={dim}", dim=dim)


def _last_dim(op: Op) -> Iterator[Change]:
    """Only for one dim that is one too high, the mark of counting from 1."""
    if op.attrs.get("dims", [op.attrs.get("dim")]) == [len(op.inputs[0].shape)]:
        yield Change(_PASS.filled(code="dim=-1"), replace(op, attrs={"dim": -1}))


_CHANGES: dict[str, Callable[[Op], Iterator[Change]]] = {
    "matmul": _matmul,
    "linear": _linear,
    "batch_norm": _batch_norm,
    "reshape": _reshape,
    "concat": _concat,
    **dict.fromkeys(("conv1d", "conv2d", "conv3d"), _convolution),
    **dict.fromkeys(("sum", "mean", "max", "min", "prod", "argmax", "argmin"), _last_dim),
}


def remedy_for(rebuilt: Rebuilt, traces: Traces, run: Callable[[Op], Outcome], lang: Lang) -> Remedy | None:
    """The first change that `run` accepts. It is `untested`, since Jittor itself has not run it."""
    op = rebuilt.op
    changes = _CHANGES.get(op.name)
    if rebuilt.flaws == (Flaw.BROADCAST,) and len(op.inputs) == 2:
        if habit := re.search(r"\.(max|min)\((?:dim=)?-?\d[^()]*\)\[0\]", traces.last_code):
            return Remedy(_NO_TUPLE.say(lang, name=habit[1]), None, "fix", "untested", None)
        changes = _loss if traces.in_a_loss else _elementwise
    if rebuilt.stand_in or changes is None:
        return None
    for change in changes(op):
        outcome = run(change.op)
        if outcome.state == "ran":
            out = shapes_text(outcome.outputs, lang)
            text = _RAN.say(lang, advice=change.advice.say(lang), name=change.op.name, out=out)
            return Remedy(text, None, "fix", "untested", _CAUTION.say(lang))
    return None
