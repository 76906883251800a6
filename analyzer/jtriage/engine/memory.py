"""How much memory an op's inputs and outputs take. Plain arithmetic: nothing is allocated."""

from collections.abc import Iterable
from math import prod

from jtriage.model.ops import Operand
from jtriage.model.trials import MemoryNeed

#: Jittor's allocator rounds a large request up to a multiple of this.
_LARGE_BLOCK = 2 * 1024**2
_WIDTHS = {"bool": 1, "8": 1, "16": 2, "32": 4, "64": 8}


def _bytes(operand: Operand) -> int | None:
    width = next((width for ending, width in _WIDTHS.items() if operand.dtype.endswith(ending)), None)
    return None if width is None or min(operand.shape, default=0) < 0 else width * prod(operand.shape)


def memory_need(inputs: Iterable[Operand], outputs: Iterable[Operand]) -> MemoryNeed | None:
    """A lower bound: workspaces and whatever else is alive are not counted. None for an unknown dtype."""
    held, made = [_bytes(operand) for operand in inputs], [_bytes(operand) for operand in outputs]
    if None in held or None in made or not made:
        return None
    requests = tuple(-(-size // _LARGE_BLOCK) * _LARGE_BLOCK for size in made if size)
    return MemoryNeed(sum(filter(None, held)), sum(filter(None, made)), requests)
