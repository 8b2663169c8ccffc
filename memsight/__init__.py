"""Fast, checked answers to KLEE's solver queries.

import memsight
for answer in memsight.solve("solver-queries.kquery"):
    print(answer.index, answer.result, answer.model)
"""

import sys

from memsight.version import VERSION as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memsight.answer import Answer
    from memsight.api import InputWarning, Solver, rewrite, rewrite_text, solve, solve_text, solvers
    from memsight.formulas import rewrite_formula, solve_formula
    from memsight.symbolic_memory.memory import GenericMemory
    from memsight.symbolic_memory.memory_z3 import Memory
    from memsight.symbolic_memory.terms import Terms
    from rewriter.errors import InputError, MemSightError, SolverMissingError, UsageError

# Loaded on first use: the command line pays for every import at each start.
_HOMES = {
    "memsight.answer": ("Answer",),
    "memsight.api": ("InputWarning", "Solver", "rewrite", "rewrite_text", "solve", "solve_text", "solvers"),
    "memsight.formulas": ("rewrite_formula", "solve_formula"),
    "memsight.symbolic_memory.memory": ("GenericMemory",),
    "memsight.symbolic_memory.memory_z3": ("Memory",),
    "memsight.symbolic_memory.terms": ("Terms",),
    "rewriter.errors": ("InputError", "MemSightError", "SolverMissingError", "UsageError"),
}

__all__ = [
    "Answer", "GenericMemory", "InputError", "InputWarning", "MemSightError", "Memory", "Solver",
    "SolverMissingError", "Terms", "UsageError", "__version__", "rewrite", "rewrite_formula", "rewrite_text",
    "solve", "solve_formula", "solve_text", "solvers",
]  # fmt: skip


def __getattr__(name: str) -> object:
    from importlib import import_module

    from memsight.shadowing import refuse_hidden_folders

    if name == "angr_plugin":
        refuse_hidden_folders()
        return import_module("memsight.angr_plugin")
    for home, names in _HOMES.items():
        if name in names:
            if home not in sys.modules:
                refuse_hidden_folders()
            return getattr(import_module(home), name)
    raise AttributeError(f"module 'memsight' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
