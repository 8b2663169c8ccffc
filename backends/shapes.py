"""The shapes on which solvers are known to differ. A query's shape is the union of those that it holds."""

from typing import Final

PRODUCT: Final = 1  # of two unknowns
POLYNOMIAL: Final = 2  # a product that is huge once multiplied out
WIDE_DIVISION: Final = 4
LINEAR_EQUATION: Final = 8  # of many unknowns
WHOLE_ARRAYS: Final = 16  # comparisons of arrays that are left to the solver
COMPARED_SUMS: Final = 32  # such as a check of lengths, which is easy over the integers
