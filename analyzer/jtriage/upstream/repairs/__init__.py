"""Every way of proposing a repair. Each proposes much that is wrong, for the search to sort out."""

from collections.abc import Callable, Iterable

from jtriage.upstream.problem import Problem
from jtriage.upstream.proposals import Proposal
from jtriage.upstream.repairs import axes, layout, losses, numbers, windows, wiring

PROPOSERS: tuple[Callable[[Problem], Iterable[Proposal]], ...] = (
    numbers.consumed_size,
    numbers.produced_size,
    numbers.size_as_before,
    numbers.reshaped_size,
    numbers.size_before_reshape,
    numbers.asserted_size,
    numbers.stale_width,
    numbers.unsquared_factor,
    windows.window,
    windows.whole_map_pooling,
    windows.resize,
    axes.indexed_extreme,
    axes.other_axis,
    axes.other_order,
    axes.kept_axis,
    axes.other_subscript,
    axes.other_join,
    axes.needless_call,
    axes.batch_first,
    layout.missing_transpose,
    layout.missing_axis,
    layout.unaligned_axes,
    layout.every_pair,
    layout.spare_axis,
    layout.missing_flatten,
    layout.missing_repeat,
    layout.missing_slice,
    wiring.other_variable,
    wiring.unjoined_variable,
    wiring.other_layer,
    wiring.uncalled_layer,
    wiring.swapped_operands,
    wiring.swapped_targets,
    wiring.other_product,
    wiring.unpassed_argument,
    wiring.shortcut_condition,
    losses.label_form,
    losses.matching_shapes,
    losses.same_selection,
    losses.unshifted_input,
    losses.one_step,
)
