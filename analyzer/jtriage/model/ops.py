"""An operation as rebuilt from a log, and the flaws for which Jittor refuses one."""

from collections.abc import Mapping
from enum import Enum
from math import prod
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from jtriage.model.jsonable import Internal
from jtriage.model.language import Text

#: The op behind each of Python's operators, by its special method's name without the underscores.
ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "mod",
    "pow": "pow",
    "lshift": "left_shift",
    "rshift": "right_shift",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
}
COMPARISONS = {
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "eq": "equal",
    "ne": "not_equal",
}


class Operand(NamedTuple):
    dtype: str
    shape: tuple[int, ...]


class Op(Struct, frozen=True):
    name: str
    inputs: tuple[Operand, ...]
    attrs: Mapping[str, Any] = field(default_factory=dict)  # JSON values only
    #: Names of whatever the log did not give.
    assumed: Internal[tuple[str, ...]] = ()
    #: The outputs as the log shows them, where it does.
    outputs: Internal[tuple[Operand, ...]] = ()

    @property
    def written_attrs(self) -> dict[str, Any]:
        """Without `module`, which only tells the engine that a layer made the call."""
        return {name: value for name, value in self.attrs.items() if name != "module"}

    def with_shape(self, position: int, shape: tuple[int, ...]) -> "Op":
        """The same op, with another shape for one input."""
        inputs = list(self.inputs)
        inputs[position] = inputs[position]._replace(shape=shape)
        return replace(self, inputs=tuple(inputs))


class Flaw(Enum):
    """Why Jittor refuses an op. `a` and `b` are the numbers that its check compared."""

    BROADCAST = Text("the sizes {a} and {b} do not broadcast", "大小 {a} 和 {b} 对不上，无法广播")
    INNER_SIZE = Text("the inner sizes {a} and {b} differ", "相乘的维度 {a} 和 {b} 对不上")
    BATCH_SIZE = Text("the batch sizes {a} and {b} differ", "batch 维度 {a} 和 {b} 对不上")
    CHANNELS = Text("the channel counts {a} and {b} differ", "通道数 {a} 和 {b} 对不上")
    #: The input's size, and the one that the layer was built for.
    FEATURES = Text("the feature sizes {a} and {b} differ", "特征维度 {a} 和 {b} 对不上")
    #: A recurrent layer's state or an attention mask: its size, and the one that the input calls for.
    COMPANION = Text("`{name}` has size {a} where {b} is needed", "`{name}` 的大小是 {a}，这里需要 {b}")
    KEYS_AND_VALUES = Text(
        "the key's size {a} and the value's size {b} differ", "key 的大小 {a} 和 value 的大小 {b} 对不上"
    )
    INDIVISIBLE = Text(
        "{a} is not a multiple of {b}, as `{name}` requires", "`{name}` 要求 {a} 能被 {b} 整除"
    )
    ENLARGED = Text(
        "an input of size {a} cannot be pooled to the larger size {b}", "输入大小 {a} 不能池化到更大的 {b}"
    )
    REFLECTION = Text(
        "an input of size {a} is not larger than the reflected padding of {b}",
        "输入大小是 {a}，但它必须大于反射填充的宽度 {b}",
    )
    OUTPUT_SIZE = Text("the output would have size {a}", "输出的大小会是 {a}")
    WINDOW = Text(
        "an input of size {a} is not larger than the window of {b}",
        "输入大小是 {a}，但它必须大于池化窗口的大小 {b}",
    )
    RANK = Text("the numbers of axes, {a} and {b}, do not match", "维数 {a} 和 {b} 对不上")
    RANK_LIMIT = Text("{a} axes are more than Jittor's limit of {b}", "{a} 维超过了 Jittor 的上限 {b} 维")
    NEGATIVE_SIZE = Text("the size {a} is negative", "大小 {a} 是负数")
    ELEMENT_COUNT = Text(
        "{a} elements cannot fill a shape that holds {b}", "输入有 {a} 个元素，目标形状却有 {b} 个"
    )
    UNKNOWN_SIZES = Text("only one size may be -1, not {a}", "只能有一个维度是 -1，这里有 {a} 个")
    CONCAT_SIZE = Text(
        "the sizes {a} and {b} differ on an axis that is not the joined one",
        "拼接维度以外的大小 {a} 和 {b} 对不上",
    )
    #: Setitem: the value does not fit the slice.
    ASSIGN_SHAPE = Text(
        "the slice and the assigned value differ in shape ({a} against {b})",
        "切片和所赋的值形状对不上（一个是 {a}，一个是 {b}）",
    )
    #: An integer index, or the start of a slice.
    INDEX_RANGE = Text("index {a} is outside an axis of size {b}", "下标 {a} 超出了大小为 {b} 的维度")
    INDEX_COUNT = Text("{a} indices are too many for a {b}-D Var", "{b} 维的 Var 不能用 {a} 个下标")
    UNCHECKED_INDEX = Text(
        "index {a} is outside an axis of size {b}; Jittor does not check it, and may crash",
        "下标 {a} 超出了大小为 {b} 的维度；Jittor 不做检查，可能直接崩溃",
    )
    DIM_RANGE = Text("axis {a} is out of range for a {b}-D Var", "维度 {a} 超出了 {b} 维 Var 的范围")
    AXES = Text(
        "`{axes}` does not name each of the {a} axes exactly once", "`{axes}` 没有把 {a} 个维度各列出一次"
    )
    SQUEEZE_SIZE = Text("an axis of size {a} cannot be squeezed", "大小为 {a} 的维度不能 squeeze")
    PART_SIZES = Text(
        "parts that add up to {a} do not fit an axis of size {b}",
        "各份加起来是 {a}，和大小为 {b} 的维度对不上",
    )
    NOT_SQUARE = Text(
        "a diagonal needs equal sizes, not {a} and {b}", "取对角线需要两个维度一样大，这里是 {a} 和 {b}"
    )
    CLASS_WEIGHTS = Text("{a} weights do not fit {b} classes", "{a} 个权重和 {b} 个类别对不上")
    NOT_SCALAR = Text("`item()` needs one element, not {a}", "`item()` 只能用于 1 个元素，这里有 {a} 个")
    #: An unknown dtype, or one that the op does not compile for.
    DTYPE = Text("`{op}` does not take {dtype}", "`{op}` 不支持 {dtype}")
    EXPRESSION = Text("`{name}` is not defined in an index expression", "下标表达式里的 `{name}` 没有定义")
    #: A stride, a padding or a group count that Jittor rejects.
    ARGUMENT = Text("`{name}` cannot be `{value}`", "`{name}` 不能是 `{value}`")


class SelfTestCase(Struct, frozen=True):
    """One comparison in one of Jittor's self-tests."""

    op: Op  # the forward op
    result: Literal["y", "dx", "dw"]
    #: The log names this test, and does not merely count as many elements as it has.
    named: bool


def largest_operand(operands: tuple[Operand, ...]) -> int:
    """Its number of elements."""
    return max((prod(operand.shape) for operand in operands), default=0)
