"""Z3 as the judge of what terms mean."""

from backends.oracle import Oracle, bit
from rewriter.terms import ops

__all__ = ["VECTOR_OPERATORS", "bit", "to_z3", "verdict"]

# The operators that take two bit-vectors.
VECTOR_OPERATORS = sorted([*ops.SMTLIB.values(), ops.CONCAT, ops.EQ])
verdict = Oracle().verdict


def to_z3(root):
    return Oracle().meaning(root)
