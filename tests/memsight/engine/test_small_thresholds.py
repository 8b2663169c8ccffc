"""Random logs and scripts under thresholds so small that they reach the code for large ones.

Z3 judges each answer and, in the checking mode, each step on the way. `make fuzz` runs it long.
"""

import gc
from collections import Counter
from random import Random

import pytest
from harness import ROUNDS, answers, results, units
from random_queries import random_log
from random_scripts import script_log, table_log
from related_queries import related_log
from small_thresholds import NOT_DRAWN, SMALLEST, drawn, replaced

from backends import registry
from memsight import rewrite_text
from memsight.options import SHORTCUTS
from rewriter.simplify.rules import RULES
from rewriter.terms import ops
from rewriter.thresholds import THRESHOLDS

# For each kind of log: how to make it from a seed, how many a round has, and the step that it is meant for.
LOGS = {
    "buffers": (lambda seed: random_log("buffers", seed, 2, 2), 32, "reads"),
    "kquery": (lambda seed: random_log("kquery", seed, 1), 6, "kernel"),
    "smtlib": (lambda seed: random_log("smtlib", seed, 1), 12, "other methods"),
    "related": (lambda seed: related_log(seed, 1, 30), 5, "paths"),
    "script": (script_log, 7, "paths"),
    "tables": (table_log, 5, "memory"),
}


@pytest.fixture(autouse=True)
def quick_collections():
    """A session that starts afresh collects garbage, and need not walk all of pytest's objects for that."""
    gc.freeze()
    yield
    gc.unfreeze()


def drawn_options(rng, stressed):
    """Mostly one solver by name: in a race, one that has the query as it was read could hide a fault."""
    encoding = rng.choice([*["auto"] * 6, "tree", "chain", "arrays"])
    solver = rng.choice([*registry.installed() * 2, "auto"])
    some = [name for name in SHORTCUTS if rng.random() < 0.5]
    solver_alone = ["none", "split,cache"]  # Reads are encoded only for a solver.
    shortcuts = rng.choice(solver_alone if stressed == "reads" else ["all", *solver_alone, some, some])
    return {"solver": solver, "encoding": encoding, "shortcuts": shortcuts}


def answered(kind, round_, monkeypatch):
    """Each answer of a round, with what it takes to get it again."""
    make_log, count, step = LOGS[kind]
    for seed in range(round_ * count, (round_ + 1) * count):
        log = make_log(seed)
        for is_checking, stressed in ((True, step), (False, step), (False, None)):
            monkeypatch.setenv("MEMSIGHT_CHECK", str(int(is_checking)))
            # Seeded apart, so that a new shortcut or threshold leaves the other draws as they were.
            run = f"{kind} {seed} {is_checking} {stressed}"
            options = drawn_options(Random(f"options {run}"), stressed)
            with drawn(Random(run), stressed) as thresholds:
                found = answers(log, **options)
            yield from ((answer, (seed, options, thresholds)) for answer in found)


@pytest.mark.parametrize("round_", range(ROUNDS))
@pytest.mark.parametrize("kind", LOGS)
def test_each_answer_and_each_step_is_z3s(kind, round_, monkeypatch):
    stages = Counter()
    for answer, setting in answered(kind, round_, monkeypatch):
        assert answer.result == answer.recorded, (answer, setting)
        stages.update(answer.stages.keys())
    assert round_ or stages["solver"] > stages.total() / 10, stages


@pytest.mark.parametrize("round_", range(ROUNDS))
@pytest.mark.parametrize("kind", ["smtlib", "related", "script"])
def test_answers_to_the_whole_query_fit_in_with_kept_paths(kind, round_, monkeypatch):
    """The favourite hangs, so the winner is the Z3 that has the query as it was read, and not just a part."""
    monkeypatch.setattr(registry, "candidates", lambda solver: ["sleep 600", "z3"])
    for seed in (f"as read {round_}", f"as read again {round_}"):
        rng, log = Random(seed), LOGS[kind][0](seed)
        with drawn(rng, "paths") as thresholds, replaced(head_start_seconds=0.0):
            for answer in answers(log, shortcuts=rng.choice(["split,cache", "split,cache,bytes,free"])):
                assert answer.result == answer.recorded, (seed, answer, thresholds)


def test_the_first_round_finds_an_overwritten_array_that_is_taken_for_a_constant_one(monkeypatch):
    """That fault gave a wrong `unsat`, but under the default thresholds only on a query of 150 writes."""
    monkeypatch.setitem(
        RULES, ops.OVERLAY, [lambda s, term: s.make(ops.TABLE, term.width, term.args, term.payload)]
    )
    unseen = {"unsat", "unknown"}  # The second is what the judge makes of the first.
    for answer, _ in answered("buffers", 0, monkeypatch):
        if answer.recorded == "sat":
            unseen.discard(answer.result)
        if not unseen:
            break
    assert not unseen


@pytest.mark.parametrize("round_", range(ROUNDS))
@pytest.mark.parametrize("to", ["smt2", "kquery"])
def test_rewritten_text_has_the_same_answers(to, round_):
    for seed in range(15 * round_, 15 * (round_ + 1)):
        log = random_log("buffers", f"{to} {seed}", 1)
        with drawn(Random(seed), "reads" if seed % 3 else None):
            rewritten = "".join(rewrite_text(log, to=to))
        assert results(rewritten) == [unit.recorded for unit in units(log)], seed


def test_every_threshold_is_drawn_or_is_known_not_to_be():
    assert {name for name in dir(THRESHOLDS) if not name.startswith("_")} == {*SMALLEST, *NOT_DRAWN}
