"""Measure the engine's worst time and memory: every op, scaled to the edge of its budget and far past it."""

import resource
import time
from collections.abc import Iterator

from msgspec.structs import replace

from jtriage.engine import compute
from jtriage.model.ops import Op, Operand
from tools.oracle.makers import samples

FACTORS = (2, 3, 5, 10, 30, 100, 300, 10**5, 10**18)


def scaled(op: Op) -> Iterator[Op]:
    """Floats become float64, the widest."""
    for factor in FACTORS:
        inputs = tuple(
            Operand(
                dtype.replace("float32", "float64"), tuple(size * factor if size > 1 else 1 for size in shape)
            )
            for dtype, shape in op.inputs
        )
        grown = {
            name: [size * factor for size in op.attrs[name]]
            for name in ("shape", "input_size", "size", "normalized_shape")
            if isinstance(op.attrs.get(name), list)
        }
        yield replace(op, inputs=inputs, attrs={**op.attrs, **grown})


def main() -> None:
    timings = []
    for sound in samples(2):
        for op in scaled(sound):
            start = time.process_time()
            outcome = compute(op)
            if outcome.state == "ran":
                timings.append((time.process_time() - start, op.name, outcome.computed))
    seconds, name, _ = max(timings)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts KiB
    print(f"{len(timings)} ops ran, {sum(computed for *_, computed in timings)} with values")
    print(f"slowest: {name}, {seconds:.2f} s of CPU; peak memory of the process: {peak:.0f} MB")


if __name__ == "__main__":
    main()
