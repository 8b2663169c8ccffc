"""The class of a converted state. It merges under conditions that exclude each other, and refuses Icicle."""

from __future__ import annotations

from typing import Any

from angr import SimState, claripy, sim_options
from angr.errors import SimMergeError
from angr.state_plugins import SimActionObject

from memsight.angr_plugin.memory import premises
from memsight.angr_plugin.memory.merge import check_permissions
from memsight.angr_plugin.memory.readers import refuse_records
from memsight.angr_plugin.terms import ClaripyTerms, Term


class MemSightState(SimState):
    def merge(self, *others: Any, merge_conditions: Any = None, **options: Any) -> Any:
        """Raises `SimMergeError` where one state cannot stand for all; a manager then keeps them all."""
        states = [self, *others]
        for other in others:
            _check_alike(self, other)
        shared, own = _split_constraints(states)
        if merge_conditions is not None:
            merge_conditions = _exclusive(states, own, merge_conditions)
        merged, conditions, differed = super().merge(*others, merge_conditions=merge_conditions, **options)
        # Given an ancestor, angr keeps only its constraints and the conditions, which may say too little.
        sides = [claripy.And(condition, *rest) for condition, rest in zip(conditions, own, strict=True)]
        _set_constraints(merged, [*shared, claripy.Or(*sides)])
        return merged, conditions, differed

    def register_plugin(self, name: str, plugin: Any, inhibit_init: bool = False) -> Any:
        if name == "solver" and self.has_plugin(name):  # Another way to remove constraints.
            plugin.set_state(self)
            self.memory.overlay.premises.check(premises.lasting(self, plugin.constraints))
            premises.guard(plugin)
        return super().register_plugin(name, plugin, inhibit_init)

    def get_plugin(self, name: str) -> Any:
        if name == "icicle":  # The engine fetches this plugin before each run.
            refuse_records(self.memory, "the Icicle engine")
        return super().get_plugin(name)


def _check_alike(state: Any, other: Any) -> None:
    if type(other.memory) is not type(state.memory):
        raise SimMergeError("a state on MemSight memory merges only with others that are")
    if premises.preconstraints(state).keys() != premises.preconstraints(other).keys():
        raise SimMergeError("the states have different preconstraints")
    check_permissions(state.memory, other.memory)


def _split_constraints(states: list[Any]) -> tuple[list[Term], list[list[Term]]]:
    """The constraints that all states have, and the rest of each."""
    paths = [premises.by_hash(state.solver.constraints) for state in states]
    shared = {key: constraint for key, constraint in paths[0].items() if all(key in path for path in paths)}
    return list(shared.values()), [[path[key] for key in path if key not in shared] for path in paths]


def _exclusive(states: list[Any], own: list[list[Term]], given: Any) -> list[list[Term]] | None:
    """Conditions of which no state meets another's, or None for angr to make a new symbol that chooses."""
    if all(isinstance(part, SimActionObject) for parts in given for part in parts):
        # A manager read these off the histories, which an earlier merge leaves too weak or too strong.
        return None if _overlap(states, own) else own
    given = [[part.ast if isinstance(part, SimActionObject) else part for part in parts] for parts in given]
    if _overlap(states, given):
        raise SimMergeError("the merge conditions overlap, so some inputs would get another state's values")
    return list(given)


def _overlap(states: list[Any], conjuncts: list[list[Term]]) -> bool:
    conditions = [claripy.And(claripy.true(), *parts) for parts in conjuncts]
    for place, state in enumerate(states):
        another = claripy.Or(claripy.false(), *conditions[:place], *conditions[place + 1 :])
        if ClaripyTerms(state).solver().satisfiable(extra_constraints=(conditions[place], another)):
            return True
    return False


def _set_constraints(state: Any, constraints: list[Term]) -> None:
    solver = state.solver._solver.blank_copy()
    solver.add(constraints)
    if sim_options.REPLACEMENT_SOLVER in state.options:
        for equality in premises.preconstraints(state).values():
            solver.add_replacement(*sorted(equality.args, key=lambda side: not side.symbolic))
    state.solver._stored_solver = solver
