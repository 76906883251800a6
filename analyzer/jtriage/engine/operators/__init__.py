"""The operator table: every op that the engine can rerun, by family."""

from jtriage.engine.operators import (
    convolution,
    elementwise,
    indexing,
    layers,
    layout,
    losses,
    products,
    reductions,
)

FAMILIES = {
    "Element by element": elementwise.OPERATORS,
    "Reductions": reductions.OPERATORS,
    "Shapes": layout.OPERATORS,
    "Indexing": indexing.OPERATORS,
    "Matrix products": products.OPERATORS,
    "Convolutions": convolution.OPERATORS,
    "Pooling and normalisation": layers.OPERATORS,
    "Losses": losses.OPERATORS,
}
OPERATORS = {operator.name: operator for family in FAMILIES.values() for operator in family}
