"""How each op is written in Jittor. The values that fill these templates have all passed `checked`."""

from collections.abc import Mapping, Sequence
from typing import Any

from jtriage.engine.operators.convolution import LAYOUTS, WEIGHT_LAYOUTS, inverse
from jtriage.engine.operators.elementwise import BINARY, UNARY
from jtriage.engine.operators.reductions import REDUCTIONS
from jtriage.engine.tracing import Call

_POOL = "({inputs}, {kernel_size}, {stride}, {padding}, ceil_mode={ceil_mode})"
_MAPPING = "{shape}, {indexes}, overflow_conditions={overflow_conditions}, extras=[{rest}]"

#: The last line of a template is the result.
_TEMPLATES = {
    **dict.fromkeys((*UNARY, *BINARY, "ternary", "array"), "jt.{name}({inputs})"),
    **dict.fromkeys(REDUCTIONS, "jt.{name}(x0, {dims}, keepdims={keepdims})"),
    **dict.fromkeys(("ones", "zeros"), "jt.{name}({shape}, dtype={dtype})"),
    **dict.fromkeys(("argmax", "argmin"), "jt.{name}(x0, {dim}, keepdims={keepdims})"),
    **dict.fromkeys(("squeeze", "unsqueeze"), "jt.{name}(x0, {dim})"),
    **dict.fromkeys(("concat", "stack"), "jt.{name}([{inputs}], {dim})"),
    **dict.fromkeys(("matmul", "bmm", "linear", "l1_loss"), "nn.{name}({inputs})"),
    **dict.fromkeys(
        ("mse_loss", "smooth_l1_loss", "cross_entropy_loss", "nll_loss"),
        "nn.{name}({inputs}, reduction={reduction})",
    ),
    **dict.fromkeys(
        ("bce_loss", "binary_cross_entropy_with_logits"), "nn.{name}({inputs}, size_average={averaged})"
    ),
    "cast": "x0.cast({dtype})",
    "var": "jt.var(x0, dims={dims} or None)",
    "std": "jt.std(x0{one_dim})",
    "softmax": "nn.softmax(x0, {dims})",
    "item": "jt.array([x0.item()], dtype={first_dtype})",
    "broadcast": "x0.broadcast({shape}, {dims})",
    "reshape": "x0.reshape({shape})",
    "transpose": "x0.permute({axes})",
    "flatten": "x0.flatten({start_dim}, {end_dim})",
    "getitem": "x0[{index}]",
    "setitem": "x0[{index}] = {last}\nx0",
    "reindex": f"x0.reindex({_MAPPING}, overflow_value={{overflow_value}})",
    "reindex_reduce": f"x0.reindex_reduce({{op}}, {_MAPPING})",
    "max_pool2d": f"nn.max_pool2d{_POOL}",
    "avg_pool2d": f"nn.avg_pool2d{_POOL}",
    "batch_norm": "nn.BatchNorm({num_features}, is_train={is_train})(x0)",
}
#: Jittor tells a tuple from a list in these, and a padding of 0 from (0, 0).
_PER_AXIS = ("kernel_size", "stride", "padding", "dilation", "output_padding")


def statements(call: Call) -> list[str]:
    """Lines that use the inputs x0, x1, ...; the last is an expression for the result."""
    attrs = dict(call.attrs)
    names = [f"x{position}" for position in range(len(call.inputs))]
    if call.name.startswith("conv"):
        return _convolution(call, attrs, names)
    fields = {name: _literal(name, value) for name, value in attrs.items()}
    dims = attrs.get("dims", ())
    return (
        _TEMPLATES[call.name]
        .format(
            name=call.name,
            inputs=", ".join(names),
            rest=", ".join(names[1:]),
            last=", ".join(names[-1:]),
            first_dtype=repr(call.inputs[0].dtype.replace("bfloat16", "float32")) if names else "",
            averaged=attrs.get("reduction") == "mean",
            one_dim=f", {dims[0] if len(dims) == 1 else list(dims)}" if dims else "",
            **fields,
        )
        .split("\n")
    )


def _literal(name: str, value: Any) -> str:
    if name == "index":
        return str(value).replace("@", "x")
    if name in ("indexes", "overflow_conditions"):
        return repr([str(expression) for expression in value])
    if name in _PER_AXIS and value:
        return repr(value[0] if len(set(value)) == 1 else value)
    if isinstance(value, float) and abs(value) == float("inf"):
        return f"float('{value}')"
    return repr(list(value) if isinstance(value, tuple) else value)


def _convolution(call: Call, attrs: Mapping[str, Any], names: Sequence[str]) -> list[str]:
    """A gradient is spelled as that of `(y * dy).sum()`, with zeros for the Var that it is taken of."""
    name, _, wanted = call.name.partition("_backward_")
    axes, weight_axes = (
        LAYOUTS[attrs.get("layout", "nchw")],
        WEIGHT_LAYOUTS[attrs.get("weight_layout", "oihw")],
    )
    roles = {"": ("x", "weight", "bias"), "x": ("weight", "dy"), "w": ("x", "dy")}[wanted]
    lines = [
        f"{role} = {_permuted(given, {'weight': weight_axes, 'bias': ()}.get(role, axes))}"
        for role, given in zip(roles, names, strict=False)
    ]
    if wanted:
        lines.append(_unknown(wanted, attrs, call.inputs[0].dtype))
    lines += _forward(name, attrs, "bias" if len(names) == 3 else "None")
    if not wanted:
        return [*lines, _permuted("y", inverse(axes))]
    target, order = ("x", axes) if wanted == "x" else ("weight", weight_axes)
    return [*lines, _permuted(f"jt.grad((y * dy).sum(), {target})", inverse(order))]


def _permuted(source: str, axes: Sequence[int]) -> str:
    return f"{source}.permute({list(axes)})" if axes else source


def _unknown(wanted: str, attrs: Mapping[str, Any], dtype: str) -> str:
    transposed, groups = "output_padding" in attrs, attrs["groups"]
    if wanted == "x":
        role, sizes = "x", attrs["input_size"]
        leading = "dy.shape[0], " + ("weight.shape[0]" if transposed else f"weight.shape[1] * {groups}")
    else:
        role, sizes = "weight", attrs["kernel_size"]
        leading = "x.shape[1], dy.shape[1]" if transposed else f"dy.shape[1], x.shape[1] // {groups}"
    return f"{role} = jt.zeros([{leading}, {', '.join(map(str, sizes))}], dtype={dtype!r})"


def _forward(name: str, attrs: Mapping[str, Any], bias: str) -> list[str]:
    options = ", ".join(
        f"{option}={_literal(option, attrs[option])}"
        for option in ("stride", "padding", "output_padding", "dilation", "groups")
        if option in attrs
    )
    if name != "conv1d" and not attrs.get("module"):
        return [f"y = nn.{name}(x, weight, {bias}, {options})"]
    kernel = "weight.shape[2]" if name == "conv1d" else "tuple(weight.shape[2:])"
    channels = f"weight.shape[1] * {attrs['groups']}, weight.shape[0]"
    # Conv1d keeps its bias in an inner Conv.
    holder = "layer._conv[0]" if name == "conv1d" else "layer"
    return [
        f"layer = nn.{name.capitalize()}({channels}, {kernel}, {options})",
        f"layer.weight, {holder}.bias = weight, {bias}",
        "y = layer(x)",
    ]
