"""How the cores are divided in a race, on a clock that the test moves."""

import itertools
from collections import Counter

import pytest

from memsight.engine.portfolio import shares
from memsight.engine.portfolio.solver_process import SolverProcess

TICKS = 600


def time_given(monkeypatch, cores, has_stock, has_caller):
    """Each one's part of a core."""
    monkeypatch.setattr(shares, "monotonic", itertools.count(0, 0.025).__next__)
    stock, favourite, *challengers = [SolverProcess(name, "", 0) for name in ("stock", "favourite", "a", "b")]
    division, ticks = shares.Shares(cores), Counter()
    for _ in range(TICKS):
        running, caller = division.choose(stock if has_stock else None, favourite, challengers, has_caller)
        assert len(running) + caller == cores
        ticks.update([solver.name for solver in running] + ["caller"] * caller)
    return {name: count / TICKS for name, count in ticks.items()}


@pytest.mark.parametrize("cores", [1, 2])
def test_the_stock_solver_has_half_of_all_the_time(monkeypatch, cores):
    parts = {"stock": 1 / 2, "favourite": 1 / 6, "caller": 1 / 6, "a": 1 / 12, "b": 1 / 12}
    expected = {name: cores * part for name, part in parts.items()}
    assert time_given(monkeypatch, cores, True, True) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("cores", [1, 2])
def test_without_it_the_favourite_has_half(monkeypatch, cores):
    expected = {"favourite": cores / 2, "a": cores / 4, "b": cores / 4}
    assert time_given(monkeypatch, cores, False, False) == pytest.approx(expected, abs=0.02)
