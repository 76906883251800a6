"""The operator table: every op that the engine can rerun, by family."""

from jtriage.engine.operators import (
    activations,
    convolution,
    elementwise,
    indexing,
    layout,
    losses,
    normalisation,
    pooling,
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
    "Pooling": pooling.OPERATORS,
    "Normalisation": normalisation.OPERATORS,
    "Activations": activations.OPERATORS,
    "Losses": losses.OPERATORS,
}
OPERATORS = {operator.name: operator for family in FAMILIES.values() for operator in family}
