"""How the cores are divided in a race, on a clock that the test moves."""

import itertools
from collections import Counter

import pytest

from memsight.engine.portfolio import shares
from memsight.engine.portfolio.solver_process import SolverProcess

TICKS = 600


def time_given(monkeypatch, cores, has_caller):
    """Each one's part of a core."""
    monkeypatch.setattr(shares, "monotonic", itertools.count(0, 0.025).__next__)
    stock, *others = [SolverProcess(name, "", 0) for name in ("stock", "a", "b", "c")]
    division, ticks = shares.Shares(cores), Counter()
    for _ in range(TICKS):
        running = division.choose(stock, [*others, *[None] * has_caller])
        assert len(running) == cores
        ticks.update("caller" if party is None else party.name for party in running)
    return {name: count / TICKS for name, count in ticks.items()}


@pytest.mark.parametrize("cores", [1, 2])
def test_the_stock_solver_has_half_of_all_the_time(monkeypatch, cores):
    parts = {"stock": 1 / 2, **dict.fromkeys(["a", "b", "c", "caller"], 1 / 8)}
    expected = {name: cores * part for name, part in parts.items()}
    assert time_given(monkeypatch, cores, True) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("cores", [1, 2])
def test_without_searches_the_solvers_get_their_time(monkeypatch, cores):
    expected = {"stock": cores / 2, **dict.fromkeys("abc", cores / 6)}
    assert time_given(monkeypatch, cores, False) == pytest.approx(expected, abs=0.02)
