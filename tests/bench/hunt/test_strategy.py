"""Which seeds each job starts from."""

from types import SimpleNamespace

import pytest

from bench.hunt.strategy import TEST_SEEDING, Purpose, Strategy

SAMPLE = (("in", b"sample"),)


@pytest.mark.parametrize(("seconds", "repeats"), [(TEST_SEEDING - 1, 0), (TEST_SEEDING + 1, 2)])
def test_slow_samples_are_followed_again_with_other_searches(seconds, repeats):
    program = SimpleNamespace(options=[], seeds=[], files={}, has_posix=False, is_stock=False)
    program.gives = lambda *names: False
    folder = SimpleNamespace(state=SimpleNamespace(jobs=[], spare=set()), tests={}, is_rebuilt=False)
    samples = SimpleNamespace(folder="samples", waiting=["digest"])
    samples.take = lambda *_: {samples.waiting.pop(): SAMPLE}
    strategy = Strategy(program, folder, samples, 1000, 2)
    strategy.template = SAMPLE
    first = strategy.explore()
    strategy.note_seeding(first, seconds)
    again = [plan for plan in (strategy.explore() for _ in range(4)) if plan.purpose is Purpose.FOLLOW]
    assert [plan.seeds for plan in again] == [[SAMPLE]] * repeats
    assert len({plan.search for plan in [first, *again]}) == 1 + repeats
