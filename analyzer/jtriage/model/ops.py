"""An operation as rebuilt from a log, and what the engine made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from jtriage.model.jsonable import INTERNAL
from jtriage.model.language import Lang

_ASSUMED_ZH = {
    "axes": "维度顺序",
    "axis": "第几维",
    "dims": "归约的维度",
    "image size": "输入的空间尺寸",
    "index": "下标",
    "operand order": "操作数顺序",
    "operator": "算子",
    "other sizes": "其余各维大小",
    "scalar": "标量的值",
    "second dtype": "另一个 dtype",
    "shape": "形状",
    "target shape": "目标形状",
    "test": "是哪个测试",
    "case": "是哪组参数",
}


class Operand(NamedTuple):
    dtype: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Op:
    name: str
    inputs: tuple[Operand, ...]
    attrs: Mapping[str, Any] = field(default_factory=dict)  # JSON values only
    #: Names of whatever the log did not give.
    assumed: tuple[str, ...] = field(default=(), metadata=INTERNAL)
    #: The outputs as the log shows them, where it does.
    outputs: tuple[Operand, ...] = field(default=(), metadata=INTERNAL)

    @property
    def written_attrs(self) -> dict[str, Any]:
        """Without `module`, which only tells the engine that a layer made the call."""
        return {name: value for name, value in self.attrs.items() if name != "module"}


def assumption_name(name: str, lang: Lang) -> str:
    """An entry of `Op.assumed` for a reader. Jittor's own keywords, such as stride, stay as they are."""
    return _ASSUMED_ZH.get(name, name) if lang == "zh" else name
