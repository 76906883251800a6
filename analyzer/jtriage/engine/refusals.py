"""The two ways in which building an op stops short."""

from collections.abc import Iterable

from jtriage.model.language import Text
from jtriage.model.outcome import Check, Refusal

_MESSAGES: dict[Check, Text] = {
    "broadcast": Text("sizes {0} and {1} do not broadcast", "大小 {0} 和 {1} 对不上，无法广播"),
    "inner-size": Text("the inner sizes {0} and {1} differ", "相乘的维度 {0} 和 {1} 对不上"),
    "batch-size": Text("the batch sizes {0} and {1} differ", "batch 维度 {0} 和 {1} 对不上"),
    "channels": Text("the channel counts {0} and {1} differ", "通道数 {0} 和 {1} 对不上"),
    "output-size": Text("the output would have size {0}", "输出的大小会是 {0}"),
    "window": Text(
        "an input of size {0} is not larger than the window of {1}", "输入大小 {0} 没有大于池化窗口 {1}"
    ),
    "rank": Text("the ranks {0} and {1} do not fit", "维数 {0} 和 {1} 对不上"),
    "rank-limit": Text("{0} axes are more than Jittor's limit of {1}", "{0} 维超过了 Jittor 的上限 {1} 维"),
    "negative-size": Text("the size {0} is negative", "大小 {0} 是负数"),
    "element-count": Text("{0} elements do not fit a shape of {1}", "{0} 个元素无法 reshape 成 {1} 个"),
    "unknown-sizes": Text("only one size may be -1, not {0}", "只能有一个维度是 -1，这里有 {0} 个"),
    "concat-size": Text(
        "sizes {0} and {1} differ outside the joined axis", "拼接维度以外的大小 {0} 和 {1} 对不上"
    ),
    "assign-shape": Text("the slice has {0} where the value has {1}", "切片是 {0}，赋的值是 {1}，形状对不上"),
    "index-range": Text("index {0} is outside an axis of size {1}", "下标 {0} 超出了大小为 {1} 的维度"),
    "index-count": Text("{0} indices are too many for {1} axes", "{1} 维的 Var 不能用 {0} 个下标"),
    "unchecked-index": Text(
        "index {0} is outside an axis of size {1}; Jittor does not check it, and may crash",
        "下标 {0} 超出了大小为 {1} 的维度；Jittor 不做检查，可能直接崩溃",
    ),
    "dim-range": Text("dim {0} is out of range for {1} axes", "dim {0} 超出了 {1} 维 Var 的范围"),
    "axes": Text("{axes} is not a permutation of {0} axes", "{axes} 不是 {0} 个维度的排列"),
    "squeeze-size": Text("an axis of size {0} cannot be squeezed", "大小为 {0} 的维度不能 squeeze"),
    "not-scalar": Text("item() needs one element, not {0}", "item() 只能用于 1 个元素，这里有 {0} 个"),
    "dtype": Text("{op} does not take {dtype}", "{op} 不支持 {dtype}"),
    "expression": Text("{name} is not defined in an index expression", "下标表达式里的 {name} 没有定义"),
    "argument": Text("{name} cannot be {value}", "{name} 不能是 {value}"),
}


class RefusedError(Exception):
    """Jittor would not accept the op. `numbers` and `words` fill in the check's message."""

    def __init__(
        self, check: Check, *numbers: int, clash: Iterable[tuple[int, int]] = (), **words: object
    ) -> None:
        message = Text(*(template.format(*numbers, **words) for template in _MESSAGES[check]))
        super().__init__(message.en)
        self.refusal = Refusal(check, message, tuple(clash), numbers)


class UnsupportedError(Exception):
    """The engine cannot tell what Jittor would do."""

    def __init__(self, en: str, zh: str) -> None:
        super().__init__(en)
        self.note = Text(en, zh)
