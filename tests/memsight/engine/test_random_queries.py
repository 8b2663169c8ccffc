"""Every encoding, solver and shortcut against Z3's theory of arrays. `make fuzz` runs it long."""

import functools
from collections import Counter

import pytest
from harness import ROUNDS, answers, results
from random_queries import random_log

from backends import registry
from memsight import rewrite_text
from memsight.engine import native
from memsight.options import SHORTCUTS
from rewriter.encode import ENCODINGS

log_for = functools.cache(random_log)
SEEDS = range(ROUNDS)
WORLDS = 6


def agree(log, **options):
    found = answers(log, **options)
    wrong = [(index, answer) for index, answer in enumerate(found) if answer.result != answer.recorded]
    assert not wrong, options
    return found


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("language", ["kquery", "smtlib"])
def test_every_encoding_and_solver_agrees_with_arrays(language, seed):
    log = log_for(language, seed, WORLDS)
    for encoding in ENCODINGS:
        for solver in registry.installed():
            found = agree(log, solver=solver, encoding=encoding, shortcuts="none")
        agree(log, encoding=encoding)
    counts = Counter(answer.result for answer in found)
    assert seed or min(counts["sat"], counts["unsat"]) > len(found) // 10


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_each_shortcut_alone_agrees_with_arrays(shortcut, seed):
    if shortcut in ("propagate", "repair", "branch", "sweep") and not native.is_built():
        pytest.skip("the C kernel is not built")
    found = agree(log_for("kquery", seed, 2 * WORLDS) * 2, shortcuts=shortcut)
    used = {stage for answer in found for stage in answer.stages} - {"rewriting", "solver"}
    # Chance makes no identity, so that shortcut has a random test of its own.
    assert used == {shortcut} or ((seed or shortcut == "identity") and not used)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("language", "to"), [("kquery", "smt2"), ("kquery", "kquery"), ("smtlib", "kquery")])
def test_rewritten_text_has_the_same_answers(language, to, seed):
    log = log_for(language, seed, WORLDS)
    expected = [answer.recorded for answer in answers(log)]
    for encoding in ("tree", "chain") if language == "smtlib" else ENCODINGS:
        assert results("".join(rewrite_text(log, to=to, encoding=encoding))) == expected
