"""What a user would call the op of a block: "a bilinear resize". Only what is unambiguous gets a name."""

from collections import Counter
from collections.abc import Iterable, Sequence

from jtriage.catalogue.tables import row, rows
from jtriage.model.events import OpBlock
from jtriage.model.language import Lang, Text
from jtriage.rerun.rebuild.contractions import contraction_id

_IS = Text("The op in the log is {name}", "日志里的算子是{name}")
_PART = Text("The log shows ops that Jittor fuses for {name}", "从日志里的算子组合来看，这一步属于{name}")
_GRADIENT = Text(
    "The log shows ops that Jittor fuses for the gradient of {name}",
    "从日志里的算子组合来看，这一步属于{name}的反向传播",
)
#: A group with one of these is still told apart when its neighbours are fused into it.
_LANDMARKS = {"unary.floor_int", "unary.round_int", "unary.erf"}
#: How many of these a group holds depends on its constants and its ranks.
_FEEDERS = ("array", "broadcast_to")


def signature(ops: Iterable[str]) -> str:
    """A group's key in rules/facts/fused-groups.tsv. The order of ops varies from run to run."""
    counts = Counter(op for op in ops if op not in _FEEDERS)
    return " ".join(op if count == 1 else f"{op}*{count}" for op, count in sorted(counts.items()))


def naming_sentence(block: OpBlock, lang: Lang) -> str:
    key = contraction_id(block) or (block.ops[0].partition(".")[0] if len(block.ops) == 1 else None)
    frame = _IS
    if key is None:
        key, direction = recorded_as(block.ops) or ("", "")
        frame = _GRADIENT if direction == "gradient" else _PART
    name = row("op-names", key) if key else ""
    return frame.say(lang, name=Text(*name.split("\t")).say(lang)) if name else ""


def recorded_as(ops: Sequence[str]) -> tuple[str, str] | None:
    """The id and the direction of the one layer that was recorded with these ops, or within them."""
    key, held = signature(ops), Counter(ops)
    within = []
    for recorded, name, direction in rows("fused-groups"):
        if recorded == key:
            return name, direction
        parts = (part.partition("*") for part in recorded.split())
        counts = Counter({op: int(count or 1) for op, _, count in parts})
        if counts <= held and _LANDMARKS & counts.keys():
            within.append((counts, name, direction))
    largest = max(within, key=lambda each: each[0].total(), default=None)
    if largest is None or not all(name == largest[1] or counts < largest[0] for counts, name, _ in within):
        return None
    # Much more than the layer's own ops may be another layer that was never recorded.
    extra = sum(count for op, count in (held - largest[0]).items() if op not in _FEEDERS)
    return largest[1:] if extra <= largest[0].total() else None
