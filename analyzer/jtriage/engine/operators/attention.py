"""Attention, and the other layers that relate features: embedding and bilinear."""

from collections.abc import Sequence
from math import inf, sqrt

from jtriage.engine import attributes, dtypes, meta
from jtriage.engine.attributes import Attr
from jtriage.engine.expressions import parse
from jtriage.engine.graph import Var
from jtriage.engine.meta import binary, broadcast, constant, require_at_least, require_rank
from jtriage.engine.operators import parameters
from jtriage.engine.operators.indexing import getitem
from jtriage.engine.operators.layout import reshape, transpose, unsqueeze
from jtriage.engine.operators.operator import Call, Operator
from jtriage.engine.operators.parameters import patterned
from jtriage.engine.operators.products import linear, matmul
from jtriage.engine.operators.reductions import softmax
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw


def embedding(x: Var, weight: Var) -> Var:
    return getitem(weight, x, index="@1")


def bilinear(x: Var, in2: Var, weight: Var, bias: Var | None = None) -> Var:
    """Jittor compares axis 1 of each input with the weight, and then multiplies along the last."""
    require_rank(weight, 3)
    for axis, each in enumerate((x, in2), 1):
        if each.rank < 2:
            raise RefusedError(Flaw.RANK, each.rank, 2)
        meta.same_size(each, 1, weight, axis, Flaw.INNER_SIZE)
    if x.rank == in2.rank:
        meta.common_size(x, 0, in2, 0, Flaw.BATCH_SIZE)
    rows, inward, second = weight.shape
    halfway = matmul(x, reshape(transpose(weight, (1, 0, 2)), (inward, -1)))
    halfway = reshape(halfway, (*x.shape[:-1], rows, second))
    y = meta.reduce("add", binary("multiply", halfway, broadcast(in2, halfway.shape, [-2])), [-1])
    return y if bias is None else binary("add", y, bias)


def _scores(query: Var, key: Var, scale: float) -> Var:
    turned = transpose(key, (*range(key.rank - 2), key.rank - 1, key.rank - 2))
    return binary("multiply", matmul(query, turned), scale)


def scaled_dot_product_attention(
    query: Var, key: Var, value: Var, attn_mask: Var | None = None, *, is_causal: bool, scale: float | None
) -> Var:
    """A boolean mask always fails in Jittor."""
    if (rank := min(query.rank, key.rank)) < 2:
        raise RefusedError(Flaw.RANK, rank, 2)
    if attn_mask and is_causal:
        raise RefusedError(Flaw.ARGUMENT, name="is_causal", value=True)
    if attn_mask and attn_mask.dtype == "bool":
        raise RefusedError(Flaw.DTYPE, op="attn_mask", dtype="bool")
    meta.same_size(query, -1, key, -1, Flaw.INNER_SIZE)
    if value.rank > 1:
        meta.same_size(key, -2, value, -2, Flaw.INNER_SIZE)
    for other in (key, value):
        for axis in range(-min(query.rank, other.rank), -2):
            meta.common_size(query, axis, other, axis, Flaw.BATCH_SIZE)
    scores = _scores(query, key, 1 / sqrt(max(query.shape[-1], 1)) if scale is None else scale)
    later = [parse("i1>i0")] if is_causal else []
    shift = meta.reindex(constant(0, query.dtype), scores.shape[-2:], ["0"], -inf, later)
    scores = binary("add", binary("add", scores, attn_mask) if attn_mask else scores, shift)
    return matmul(softmax(scores, dims=(-1,)), value)


def _additive(name: str, mask: Var, shape: Sequence[int], dtype: str) -> Var:
    """A mask of exactly this shape, as what it adds to the scores."""
    if mask.dtype not in ("bool", "float16", "float32", "float64"):
        raise RefusedError(Flaw.DTYPE, op=name, dtype=mask.dtype)
    require_rank(mask, len(shape))
    for axis, (size, wanted) in enumerate(zip(mask.shape, shape, strict=True)):
        if size != wanted:
            raise RefusedError(Flaw.COMPANION, size, wanted, name=name, clash=mask.at(axis))
    if dtypes.is_float(mask.dtype):
        return mask
    return meta.cast(meta.ternary(mask, constant(-inf), constant(0.0)), dtype)


def _require_sequences(sequences: Sequence[Var], sizes: Sequence[int], batch_axis: int) -> None:
    query, key, value = sequences
    for each in sequences:
        require_rank(each, 2 if query.rank == 2 else 3)
    for each, size in zip(sequences, sizes, strict=True):
        if each.shape[-1] != size:
            raise RefusedError(Flaw.FEATURES, each.shape[-1], size, clash=each.at(-1))
    for axis in range(key.rank - 1):
        meta.same_size(key, axis, value, axis, Flaw.KEYS_AND_VALUES)
    if query.rank == 3:
        meta.same_size(query, batch_axis, key, batch_axis, Flaw.BATCH_SIZE)


def multi_head_attention(
    *inputs: Var,
    embed_dim: int,
    num_heads: int,
    kdim: int | None,
    vdim: int | None,
    batch_first: bool,
    padded: bool,
    need_weights: bool,
    average_attn_weights: bool,
) -> tuple[Var, ...]:
    """After the query, the key and the value come the masks. With `padded`, the first is the keys'."""
    require_at_least(1, embed_dim=[embed_dim], num_heads=[num_heads])
    if embed_dim % num_heads:
        raise RefusedError(Flaw.INDIVISIBLE, embed_dim, num_heads, name="num_heads")
    sizes = [embed_dim if size is None else size for size in (embed_dim, kdim, vdim)]
    _require_sequences(inputs[:3], sizes, int(not batch_first))
    batched, packed = inputs[0].rank == 3, len(set(sizes)) == 1
    order = (0, 1, 2) if batch_first or not batched else (1, 0, 2)
    heads = []
    for part, (each, size) in enumerate(zip(inputs, sizes, strict=False)):
        x = transpose(each, order) if batched else unsqueeze(each, 0)
        row = f"i0+{part * embed_dim}"
        weight = meta.reindex(
            patterned(3 * embed_dim, size), (embed_dim, size), [row if packed else "i0", "i1"]
        )
        projected = linear(x, weight, meta.reindex(patterned(3 * embed_dim), [embed_dim], [row]))
        heads.append(
            transpose(reshape(projected, (*x.shape[:2], num_heads, embed_dim // num_heads)), (0, 2, 1, 3))
        )
    scores = _scores(heads[0], heads[1], 1 / sqrt(embed_dim // num_heads))
    batch, _, targets, sources = scores.shape
    for at, mask in enumerate(inputs[3:]):
        if padded and not at:
            shift = _additive("key_padding_mask", mask, (batch, sources)[not batched :], inputs[0].dtype)
            shift = reshape(shift, (batch, 1, 1, sources))
        else:
            shape = (batch * num_heads, targets, sources)[mask.rank != 3 :]
            shift = _additive("attn_mask", mask, shape, inputs[0].dtype)
            shift = reshape(shift, scores.shape) if mask.rank == 3 else shift
        scores = binary("add", scores, shift)
    weights = softmax(scores, dims=(-1,))
    joined = reshape(transpose(matmul(weights, heads[2]), (0, 2, 1, 3)), (batch, targets, embed_dim))
    y = transpose(linear(joined, patterned(embed_dim, embed_dim), patterned(embed_dim)), order)
    results = (y, meta.reduce("mean", weights, [1]) if average_attn_weights else weights)[: 1 + need_weights]
    return results if batched else tuple(reshape(each, each.shape[1:]) for each in results)


def _spell_attention(call: Call) -> str:
    attrs = dict(call.attrs)
    names = ("key_padding_mask", "attn_mask")[not attrs["padded"] :]
    masks = "".join(f", {name}=x{at}" for at, name in zip(range(3, len(call.inputs)), names, strict=False))
    return "\n".join(
        (
            "from jittor.attention import MultiheadAttention",
            "layer = MultiheadAttention({embed_dim}, {num_heads}, kdim={kdim}, vdim={vdim}, "
            "batch_first={batch_first})",
            parameters.SPELLING,
            f"both = layer(x0, x1, x2{masks}, need_weights={{need_weights}}, "
            "average_attn_weights={average_attn_weights})",
            "both" if attrs["need_weights"] else "both[0]",
        )
    )


_HEADS = (
    Attr("embed_dim", attributes.integer, cut=min),
    Attr("num_heads", attributes.integer, cut=lambda heads, _: min(heads, 1)),
    *(Attr(name, attributes.integer, None, cut=min) for name in ("kdim", "vdim")),
    *(Attr(name, attributes.flag, False) for name in ("batch_first", "padded")),
    *(Attr(name, attributes.flag, True) for name in ("need_weights", "average_attn_weights")),
)
_SCALED = (
    "from jittor.attention import scaled_dot_product_attention\n"
    "scaled_dot_product_attention({inputs}, is_causal={is_causal}, scale={scale})"
)

OPERATORS = (
    Operator("embedding", embedding, "x weight", "nn.embedding(x0, x1)"),
    Operator("bilinear", bilinear, "x in2 weight bias?", "nn.bilinear(*[{inputs}, None][:4])"),
    Operator(
        "scaled_dot_product_attention",
        scaled_dot_product_attention,
        "query key value attn_mask?",
        _SCALED,
        (Attr("is_causal", attributes.flag, False), Attr("scale", attributes.number, None)),
    ),
    Operator(
        "multi_head_attention",
        multi_head_attention,
        "query key value key_padding_mask? attn_mask?",
        _spell_attention,
        _HEADS,
    ),
)
