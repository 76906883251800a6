"""Normalisation. Each op is a fresh layer: weight 1, bias 0, running mean 0 and running variance 1."""

from collections.abc import Sequence
from math import gcd

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import SHAPE, Attr
from jtriage.engine.graph import Shape, Var
from jtriage.engine.meta import binary, broadcast, constant, require_at_least, unary
from jtriage.engine.operators.layout import reshape
from jtriage.engine.operators.operator import Call, Operator
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw


def _filled(shape: Sequence[int], affine: bool = True) -> tuple[Var, Var]:
    """Ones and zeros. A layer that is not affine has plain numbers in their place."""
    one, zero = constant(1.0), constant(0.0)
    return (broadcast(one, shape), broadcast(zero, shape)) if affine else (one, zero)


def _moments(x: Var, dims: Sequence[int], keepdims: bool = False) -> tuple[Var, Var]:
    mean = meta.reduce("mean", x, dims, keepdims)
    square = meta.reduce("mean", binary("multiply", x, x), dims, keepdims)
    return mean, binary("maximum", binary("subtract", square, binary("multiply", mean, mean)), 0.0)


def _normalised(x: Var, moments: tuple[Var, Var], affine: tuple[Var, Var], dims: Sequence[int]) -> Var:
    (mean, variance), (weight, bias) = moments, affine
    scale = binary("divide", weight, unary("sqrt", binary("add", variance, 1e-5)))
    shift = binary("subtract", bias, binary("multiply", mean, scale))
    scaled = binary("multiply", x, broadcast(scale, x.shape, dims))
    return binary("add", scaled, broadcast(shift, x.shape, dims))


def batch_norm(x: Var, *, num_features: int, is_train: bool, affine: bool) -> Var:
    ones, zeros = _filled([num_features])
    if x.rank > 1:
        meta.common_size(x, 1, ones, 0, Flaw.CHANNELS)
    dims = [0, *range(2, x.rank)]
    return _normalised(
        x, _moments(x, dims) if is_train else (zeros, ones), _filled([num_features], affine), dims
    )


def instance_norm(x: Var, *, num_features: int, affine: bool) -> Var:
    """With no axis after the channels, it normalises the whole Var."""
    weights = _filled([num_features], affine)
    meta.common_size(x, min(1, x.rank - 1), weights[0], 0, Flaw.CHANNELS)
    dims = range(2, x.rank)
    return _normalised(x, _moments(x, dims), weights, dims)


def layer_norm(x: Var, *, normalized_shape: Shape, elementwise_affine: bool) -> Var:
    if len(normalized_shape) > x.rank:
        raise RefusedError(Flaw.RANK, x.rank, len(normalized_shape))
    weights, dims = _filled(normalized_shape, elementwise_affine), range(-len(normalized_shape), 0)
    for axis in reversed(dims[-weights[0].rank :]):
        meta.common_size(x, axis, weights[0], axis, Flaw.FEATURES)
    return _normalised(x, _moments(x, dims, keepdims=True), weights, ())


def group_norm(x: Var, *, num_groups: int, num_channels: int, affine: bool, module: bool) -> Var:
    """The layer never looks at the channel axis: any input that it can reshape passes.

    The function flattens all but an image to two axes, as the layer once did.
    """
    require_at_least(1, num_groups=[num_groups], num_channels=[num_channels])
    axis = meta.axis_of(1, x.rank) if x.rank > 1 or not module else 0
    channels = num_channels if module else x.shape[1]
    if channels % num_groups:
        raise RefusedError(Flaw.INDIVISIBLE, channels, num_groups, name="num_groups", clash=x.at(axis))
    if x.size % max(x.shape[0] * channels, 1) or (affine and num_channels % num_groups):
        raise RefusedError(Flaw.CHANNELS, x.shape[axis], num_channels, clash=x.at(axis))
    grouped = reshape(x, (x.shape[0], num_groups, channels // num_groups, -1))
    weights = _filled([num_channels], affine)
    if affine:
        weights = reshape(weights[0], (1, num_groups, -1)), reshape(weights[1], (1, num_groups, -1))
    if 1 not in (grouped.shape[2], weights[0].shape[-1]) and channels != num_channels:
        raise RefusedError(Flaw.CHANNELS, channels, num_channels, clash=x.at(axis))
    mean, variance = (reshape(each, (x.shape[0], num_groups, 1)) for each in _moments(grouped, [2, 3]))
    keeps_shape = x.rank == 4 or (module and x.release.keeps_group_norm_shape)
    return reshape(
        _normalised(grouped, (mean, variance), weights, [3]), x.shape if keeps_shape else (x.shape[0], -1)
    )


def _spell_group_norm(call: Call) -> str:
    attrs = dict(call.attrs)
    if attrs["module"]:
        return "nn.GroupNorm({num_groups}, {num_channels}, affine={affine})(x0)"
    weights = ", jt.ones({num_channels}), jt.zeros({num_channels})" if attrs["affine"] else ""
    return f"nn.group_norm(x0, {{num_groups}}{weights})"


_FEATURES = Attr("num_features", attributes.integer, cut=min)
_AFFINE = Attr("affine", attributes.flag, True)

OPERATORS = (
    Operator(
        "batch_norm",
        batch_norm,
        "x",
        "nn.BatchNorm({num_features}, affine={affine}, is_train={is_train})(x0)",
        (_FEATURES, Attr("is_train", attributes.flag, True), _AFFINE),
    ),
    Operator(
        "instance_norm",
        instance_norm,
        "x",
        "nn.InstanceNorm({num_features}, affine={affine})(x0)",
        (_FEATURES, _AFFINE),
    ),
    Operator(
        "layer_norm",
        layer_norm,
        "x",
        "nn.LayerNorm({normalized_shape}, elementwise_affine={elementwise_affine})(x0)",
        (SHAPE._replace(name="normalized_shape"), _AFFINE._replace(name="elementwise_affine")),
    ),
    Operator(
        "group_norm",
        group_norm,
        "x",
        _spell_group_norm,
        (
            Attr("num_groups", attributes.integer, cut=gcd),
            _FEATURES._replace(name="num_channels"),
            _AFFINE,
            Attr("module", attributes.flag, False),
        ),
    ),
)
