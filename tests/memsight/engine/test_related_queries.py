"""What a long-lived session remembers never changes an answer. This knows only the command and Z3."""

import functools

import pytest
from harness import ROUNDS, records, run, units
from related_queries import related_log

log_for = functools.cache(related_log)


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("shortcuts", ["all", "cache", "no-split"])
def test_every_answer_is_z3s(shortcuts, seed):
    log = log_for(seed, 8)
    done = run("solve", "--format", "jsonl", "--shortcuts", shortcuts, stdin=log)
    found = [record["result"] for record in records(done)]
    assert found == [unit.recorded for unit in units(log)]
    assert done.returncode == 0 and min(found.count("sat"), found.count("unsat")) > len(found) // 10
