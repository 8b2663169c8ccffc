"""The facts about the path on which loaded terms rely. A constraint that implies one may not be removed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from angr import claripy, sim_options
from angr.errors import SimSolverError
from angr.state_plugins import SimSolver

from rewriter.terms.range import Range

Constraints = dict[int, Any]  # claripy conditions, by hash


def by_hash(constraints: Iterable[Any]) -> Constraints:
    return {constraint.hash(): constraint for constraint in constraints}


def preconstraints(state: Any) -> Constraints:
    return by_hash(state.preconstrainer.preconstraints) if state.has_plugin("preconstrainer") else {}


def lasting(state: Any, constraints: Iterable[Any]) -> Constraints:
    """Those of `constraints` that `remove_preconstraints` will leave."""
    passing = preconstraints(state)
    return {key: constraint for key, constraint in by_hash(constraints).items() if key not in passing}


class Premises:
    """Conditions that the lasting constraints imply, and without which some term or record is wrong."""

    def __init__(self, facts: Constraints) -> None:
        self.facts = facts
        self._solver: Any = None  # Holds `_held`. Forks share it, so it is branched before any addition.
        self._held: frozenset[int] = frozenset()

    def fork(self) -> Premises:
        other = Premises(dict(self.facts))
        other._solver, other._held = self._solver, self._held
        return other

    def __reduce__(self) -> tuple[type[Premises], tuple[Constraints]]:
        return Premises, (self.facts,)

    def add(self, fact: Any) -> None:
        self.facts[fact.hash()] = fact

    def add_range(self, term: Any, known: Range) -> None:
        bits = term & (known.zeros | known.ones) == known.ones
        self.add(claripy.And(claripy.ULE(term - known.low, known.high - known.low), bits))

    def merge(self, other: Premises, other_guard: Any) -> None:
        mine, theirs = self.facts, other.facts
        self.facts = {key: fact for key, fact in mine.items() if key in theirs}
        own, others = ([side[key] for key in side if key not in self.facts] for side in (mine, theirs))
        if own or others:
            true = claripy.true()
            self.add(claripy.If(other_guard, claripy.And(true, *others), claripy.And(true, *own)))

    def check(self, constraints: Constraints) -> None:
        """Raises unless every fact follows from `constraints`."""
        if not self.facts:
            return
        solver = claripy.SolverComposite()
        solver.add(list(constraints.values()))
        if solver.satisfiable(extra_constraints=[claripy.Not(claripy.And(*self.facts.values()))]):
            raise SimSolverError(
                "cannot remove a constraint that bounded a pointer or a size in an earlier memory access; "
                "add it with state.preconstrainer, or remove it from a state before that access"
            )

    def solver(self, state: Any) -> Any:
        """The state's solver without its preconstraints. Ask it if a term will rely on the answer."""
        if not preconstraints(state):
            return state.solver
        everything = state.solver.constraints
        constraints = lasting(state, everything)
        if len(constraints) == len(everything) and sim_options.REPLACEMENT_SOLVER not in state.options:
            return state.solver
        if self._solver is None or not self._held <= constraints.keys():
            self._solver, self._held = claripy.SolverComposite(), frozenset()
        if new := [constraint for key, constraint in constraints.items() if key not in self._held]:
            self._solver, self._held = self._solver.branch(), frozenset(constraints)
            self._solver.add(new)
        solver = SimSolver(self._solver)
        solver.set_state(state)
        return solver


class GuardedSolver(SimSolver):
    """Raises, and keeps its constraints, if replacing them would make an already loaded value wrong."""

    def reload_solver(self, constraints: Any = None) -> None:
        if constraints is not None:
            constraints = list(constraints)
            remaining = lasting(self.state, constraints)
            if not lasting(self.state, self.constraints).keys() <= remaining.keys():
                self.state.memory.overlay.premises.check(remaining)
        super().reload_solver(constraints)


def guard(solver: Any) -> None:
    if type(solver) is SimSolver:
        solver.__class__ = GuardedSolver
