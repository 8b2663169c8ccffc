"""The passes that work on arrays keep every answer, and have a way back from each model."""

from collections import Counter

import pytest
from harness import ROUNDS, tools_for, units
from random_queries import random_log
from random_scripts import table_log
from small_thresholds import replaced

from backends.oracle import Oracle
from memsight.engine.judge import Judge
from memsight.engine.passes.array_equality import ArrayEquality
from memsight.engine.passes.encoding import Encoding
from memsight.engine.passes.narrowing import Narrowing
from memsight.engine.passes.stated_tables import StatedTables
from memsight.engine.task import Task
from memsight.engine.workspace import Workspace
from parsers.text.limits import Limits
from rewriter.encode.extensionality import compared_cells
from rewriter.terms import ops
from rewriter.terms.table import TermTable

PASSES = (StatedTables, ArrayEquality, Narrowing, Encoding)
# How to make each kind of log, how many a round has, and the passes that they must set to work.
LOGS = {
    "smtlib": (lambda seed: random_log("smtlib", seed, 1), 10, {ArrayEquality}),
    "tables": (table_log, 4, {StatedTables, Narrowing}),
}


@pytest.mark.parametrize("kind", LOGS)
def test_each_pass_keeps_the_answer(kind):
    (make_log, count, expected), applied = LOGS[kind], Counter()
    for seed in range(count * ROUNDS):
        with replaced(fewest_stated_cells=2):
            workspace, judge = Workspace("auto", Limits()), Judge()
            for unit in units(make_log(seed)):
                assertions = workspace.read_step(unit, []).added
                workspace.leave_script()  # So the next step has all of its assertions too.
                task = Task(workspace.rewriter.simplify(assertions), [], assertions)
                for stage in PASSES:
                    if rewrite := stage(tools_for(workspace.rewriter)).apply(task):
                        judge.check_pass(stage.__name__, rewrite)
                        task = rewrite
                        applied[stage] += 1
                assert Oracle().decide(task.conjuncts) == unit.recorded, seed
    assert expected <= set(applied), applied


def test_the_cost_of_comparing_arrays_counts_no_asserted_difference():
    terms = TermTable()
    a, b, c = (terms.array(name) for name in "abc")
    reads = [terms.binary(ops.EQ, terms.cell(a, index), terms.variable("v", 8)) for index in range(3)]
    equal, different = terms.binary(ops.EQ, a, b), terms.invert(terms.binary(ops.EQ, a, c))
    assert compared_cells([*reads, equal, different, terms.variable("p", 1)]) == 3
