"""The table of solvers. Looking for one does not load its library."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from rewriter.errors import SolverMissingError

if TYPE_CHECKING:
    from backends.base import Backend

# Each one's module and class, in the order in which `auto` tries them after its first.
SOLVERS = {
    "yices": ("backends.yices", "Yices"),
    "bitwuzla": ("backends.bitwuzla_api", "Bitwuzla"),
    "stp": ("backends.stp", "Stp"),
    "z3": ("backends.z3_api", "Z3"),
}
KLEES_SOLVER = "stp"  # by default
_FIRST = ("yices", "z3")  # These start fastest, which is what many small queries need.
_ANY_OTHER = ("backends.smtlib_process", "SmtlibProcess")


def backend_of(solver: str) -> type[Backend]:
    """`solver` is a name in the table, or a command line."""
    module, name = SOLVERS.get(solver, _ANY_OTHER)
    backend: type[Backend] = getattr(import_module(module), name)
    return backend


def locate(solver: str) -> str | None:
    """The solver's library, module or command line, or None if it is not installed."""
    return backend_of(solver).locate(solver)


def installed() -> list[str]:
    return [solver for solver in SOLVERS if locate(solver)]


def resolve(solver: str) -> tuple[str, str]:
    """The solver that `solver` (a name, `auto` or a command line) stands for, and its location."""
    for candidate in _FIRST if solver == "auto" else (solver,):
        location = locate(candidate)
        if location:
            return candidate, location
    if candidate in SOLVERS:
        raise SolverMissingError(f"the solver {candidate} was not found; {backend_of(candidate).how_to_get}")
    raise SolverMissingError(
        f"the solver {solver!r} was not found: it is none of auto, {', '.join(SOLVERS)}, "
        "nor a command on the PATH"
    )


def candidates(solver: str) -> list[str]:
    """Those that may answer under `--solver`. The first is installed, and the others may not be."""
    first = resolve(solver)[0]
    return [first, *(other for other in SOLVERS if other != first)] if solver == "auto" else [first]


def create(solver: str, location: str) -> Backend:
    return backend_of(solver)(location)


def version(solver: str) -> str:
    """Loads the solver into this process."""
    return create(*resolve(solver)).version()
