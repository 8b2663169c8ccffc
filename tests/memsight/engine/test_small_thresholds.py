"""Random logs and scripts under thresholds so small that they reach the code for large ones.

Z3 judges each answer and, in the checking mode, each step on the way. `make fuzz` runs it long.
"""

from collections import Counter
from random import Random

import pytest
from harness import ROUNDS, answers, results
from random_queries import random_log
from random_scripts import script_log
from related_queries import related_log
from small_thresholds import NOT_DRAWN, SMALLEST, drawn

from backends import registry
from memsight import rewrite_text
from memsight.options import SHORTCUTS
from rewriter.thresholds import THRESHOLDS

# How to make each kind of log from a seed, and how many of them a round has.
LOGS = {
    "buffers": (lambda seed: random_log("buffers", seed, 1), 30),
    "kquery": (lambda seed: random_log("kquery", seed, 1), 8),
    "smtlib": (lambda seed: random_log("smtlib", seed, 1), 20),
    "related": (lambda seed: related_log(seed, 1, 30), 6),
    "script": (script_log, 10),
}


def drawn_options(rng):
    """Mostly one solver by name: in a race, one that has the query as it was read could hide a fault."""
    some = [name for name in SHORTCUTS if rng.random() < 0.5]
    return {
        "solver": rng.choice([*registry.installed() * 2, "auto"]),
        "encoding": rng.choice(["auto", "auto", "auto", "auto", "tree", "chain", "arrays"]),
        "shortcuts": rng.choice(["all", "none", "split,cache", some, some]),
    }


@pytest.mark.parametrize("round_", range(ROUNDS))
@pytest.mark.parametrize("kind", LOGS)
def test_each_answer_and_each_step_is_z3s(kind, round_, monkeypatch):
    make_log, count = LOGS[kind]
    stages = Counter()
    for seed in range(round_ * count, (round_ + 1) * count):
        rng, log = Random(f"{kind} {seed}"), make_log(seed)
        for is_checking in (True, False, False):
            monkeypatch.setenv("MEMSIGHT_CHECK", str(int(is_checking)))
            options = drawn_options(rng)
            with drawn(rng) as thresholds:
                for answer in answers(log, **options):
                    assert answer.result == answer.recorded, (seed, answer, options, thresholds)
                    stages.update(answer.stages.keys())
    assert stages["solver"] > stages.total() / 10, stages


@pytest.mark.parametrize("round_", range(ROUNDS))
@pytest.mark.parametrize("to", ["smt2", "kquery"])
def test_rewritten_text_has_the_same_answers(to, round_):
    for seed in range(30 * round_, 30 * (round_ + 1)):
        log = random_log("buffers", f"{to} {seed}", 1)
        with drawn(Random(seed)):
            rewritten = "".join(rewrite_text(log, to=to))
        assert results(rewritten) == [answer.recorded for answer in answers(log)], seed


def test_every_threshold_is_drawn_or_is_known_not_to_be():
    assert {name for name in dir(THRESHOLDS) if not name.startswith("_")} == {*SMALLEST, *NOT_DRAWN}
