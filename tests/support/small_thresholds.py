"""Draws the thresholds from their smallest legal values, so that small queries reach every branch."""

from contextlib import contextmanager
from random import Random

from rewriter.thresholds import THRESHOLDS

# By the step that they steer. Code for large inputs often lies behind several, so they are drawn together.
STEPS = {
    "reading": {"long_goal": 0},
    "simplifying": {
        "rule_depth": 1, "support_bits": 1, "most_summands": 1, "plain_sum_steps": 0, "most_sum_steps": 0,
        "widest_product": 0, "update_terms": 0, "update_writes": 0,
    },
    "memory": {
        "page_bits": 0, "concrete_page_bits": 0, "copied_cells_per_write": 0, "fewest_stated_cells": 1,
    },
    "reads": {
        "costly_lookup": 0, "eager_records": 0, "eager_cells": 1, "enumerated_cells": 0, "deepest_tree": 0,
        "few_writes": 0, "tabulated_cells": 0, "nested_load_choices": 0, "most_read_pairs": 0,
    },
    "session": {"session_terms": 0, "reader_terms": 0, "weighing_interval": 1},
    "paths": {
        "defining_ites": 0, "links_per_term": 1, "conflicts_tried": 0, "long_path": 1, "many_inputs": 0,
        "repair_rounds": 0, "repair_share": 0, "shim_gates": 1, "shim_work": 0,
    },
    "turns": {
        "first_turn_work": 1, "first_turn_work_per_gate": 0, "last_winners_work": 0, "sweeps_share": 1,
        "least_patience": 0, "most_patience": 0, "patience_gates": 1, "most_work": 0,
        "solver_alone_seconds": 0.0,
    },
    "kernel": {
        "pivot_values": 0, "propagation_rounds": 1, "scanned_cells": 1, "conjunct_bits": 1,
        "decision_bits": 1, "deepest_decision": 0, "first_failures": 1, "move_gates": 1,
        "moves_to_restart": 1, "swept_values": 1, "swept_reads": 0, "most_cases": 0, "search_bytes": 0,
        "order_anchors": 1,
    },
    "other methods": {"elimination_steps": 0, "solutions_tried": 0, "free_depth": 0, "compared_cells": 0},
    "identity": {"monomial_products": 0, "nested_products": 1, "substituted_terms": 0},
    "knapsack": {"weighted_unknowns": 0, "lattice_dimensions": 0, "lattice_steps": 0},
    "hashes": {"bucket_bits": 0, "related_hashes": 0},
    "integers": {
        "wide_sum": 1, "recent_conjuncts": 1, "wrapping_cases": 0, "integer_tries": 1,
        "related_products": 0, "integer_summands": 0, "integers_alone_seconds": 0.0,
    },
    "race": {
        "most_monomials": 1, "highest_degree": 1, "wide_division": 1, "long_sum": 1,
        "head_start_seconds": 0.0, "solver_megabytes": 0,
    },
}  # fmt: skip
SMALLEST = {name: value for step in STEPS.values() for name, value in step.items()}
# These only share out the time of a long race.
NOT_DRAWN = {
    "unreduced_seconds", "longest_head_start_seconds", "seconds_per_term", "turn_seconds", "tenure",
    "second_form_seconds", "solver_megabytes_per_second", "challengers_share", "abstraction_seconds",
}  # fmt: skip
# A race starts every solver, and a fresh session starts its own again. That takes longer than all the rest.
SELDOM = {"head_start_seconds", "solver_megabytes", "session_terms"}


@contextmanager
def replaced(**values):
    before = {name: getattr(THRESHOLDS, name) for name in values}
    try:
        for name, value in values.items():
            setattr(THRESHOLDS, name, value)
        yield values
    finally:
        for name, value in before.items():
            setattr(THRESHOLDS, name, value)


def drawn(rng, stressed=None):
    """A context in which none, some or all thresholds of each step are at their smallest, or just above.

    All of the `stressed` step's are.
    """
    values, seed = {}, rng.random()
    for step, thresholds in STEPS.items():
        own = Random(f"{seed} {step}")  # Each is seeded by its name, so a new one changes no other's draws.
        share = 1 if step == stressed else own.choice([0, 0.3, 0.6, 1])
        margins = [0] if step == stressed and own.random() < 0.6 else [0, 0, 0, 1, 2, 6]
        for name, smallest in thresholds.items():
            own = Random(f"{seed} {name}")
            if own.random() < (share / 10 if name in SELDOM else share):
                values[name] = min(smallest + own.choice(margins), getattr(THRESHOLDS, name))
    return replaced(**values)
