"""The operator table: every op that the engine can rerun, by family."""

from jtriage.engine.operators import (
    activations,
    convolution,
    creation,
    einsum,
    elementwise,
    formulas,
    indexing,
    layout,
    losses,
    normalisation,
    pooling,
    products,
    reductions,
    selection,
    tiling,
)

FAMILIES = {
    "Element by element": elementwise.OPERATORS,
    "Formulas": formulas.OPERATORS,
    "Making a Var": creation.OPERATORS,
    "Reductions": reductions.OPERATORS,
    "Shapes": layout.OPERATORS,
    "Repeating and shifting": tiling.OPERATORS,
    "Indexing": indexing.OPERATORS,
    "Splitting, picking and sorting": selection.OPERATORS,
    "Matrix products": (*products.OPERATORS, *einsum.OPERATORS),
    "Convolutions": convolution.OPERATORS,
    "Pooling": pooling.OPERATORS,
    "Normalisation": normalisation.OPERATORS,
    "Activations": activations.OPERATORS,
    "Losses": losses.OPERATORS,
}
OPERATORS = {operator.name: operator for family in FAMILIES.values() for operator in family}
