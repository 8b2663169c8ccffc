"""Every pass and method, in the order in which a task meets them."""

from typing import Final

from memsight.engine.methods.byte_domains import ByteDomains
from memsight.engine.methods.constant import Constant
from memsight.engine.methods.equal_hashes import EqualHashes
from memsight.engine.methods.identities import Identities, LinearIdentities
from memsight.engine.methods.kernel import Branch, Propagate, Repair, Sweep
from memsight.engine.methods.knapsack import Knapsack
from memsight.engine.methods.linear import Linear
from memsight.engine.methods.solvers import Solvers, UnreducedSolvers
from memsight.engine.passes.array_equality import ArrayEquality
from memsight.engine.passes.encoding import Encoding
from memsight.engine.passes.fixed_inputs import FixedInputs
from memsight.engine.passes.free_terms import FreeTerms
from memsight.engine.passes.narrowing import Narrowing
from memsight.engine.passes.stated_tables import StatedTables
from memsight.engine.stage import Stage

STAGES: Final[list[type[Stage]]] = [
    Constant,
    ByteDomains,
    StatedTables,
    UnreducedSolvers,
    ArrayEquality,
    Identities,
    Propagate,
    Repair,
    Branch,
    Sweep,
    FixedInputs,
    LinearIdentities,
    Linear,
    Knapsack,
    FreeTerms,
    EqualHashes,
    Narrowing,
    Constant,
    Encoding,
    Solvers,
]
