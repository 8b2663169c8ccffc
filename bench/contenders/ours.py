"""MemSight itself: query by query in a new worker, or as a whole `memsight solve`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from time import perf_counter
from typing import Any

from bench import processes
from bench.contenders.common import conclude, plain_log
from bench.processes import memsight_command
from bench.tasks.records import FINISHED, TIMEOUT, Row, Run
from bench.tasks.task import Task
from memsight import Solver
from memsight.answer import PHASES
from memsight.commands.program import INTERRUPTED

# Seconds. Under a deadline a worker loads its solver first, so that no query is billed for that.
NO_DEADLINE = 1e8


def measure(task: Task, path: str) -> Iterator[Row | Run]:
    chosen = task.configuration
    solver = Solver(
        solver=chosen.solver_to_run,
        encoding=chosen.encoding,
        shortcuts=chosen.shortcuts,
        timeout=task.settings.timeout or NO_DEADLINE,
        statistics=True,
    )
    start = perf_counter()
    with solver:
        for answer in solver.solve(path, check=task.settings.check):
            yield _row(task, answer.as_dict(), path)
    yield Run(*task.key, FINISHED, perf_counter() - start)


def measure_process(task: Task, path: str) -> Iterator[Row | Run]:
    chosen = task.configuration
    with plain_log(task, path) as log:
        command = memsight_command(
            "solve", "--check", "--jobs=1", "--format=jsonl", f"--solver={chosen.solver_to_run}",
            f"--encoding={chosen.encoding}", f"--shortcuts={','.join(chosen.shortcuts) or 'none'}", str(log),
        )  # fmt: skip
        ended = processes.run(command, task.settings.cutoff)
        if ended.status == INTERRUPTED:
            raise KeyboardInterrupt
        *whole_lines, _ = ended.output.split("\n")
        rows = [_row(task, json.loads(line), str(log)) for line in whole_lines]
        yield from conclude(task, rows, ended)


def _row(task: Task, record: dict[str, Any], path: str) -> Row:
    reason = record.get("reason", "").replace(path, task.log.path)
    timed_out = record["result"] == "unknown" and reason.startswith("timeout")
    parse, rewrite, solve, check = (record["seconds"][phase] for phase in PHASES)
    terms = record.get("statistics", {})
    return Row(
        *task.key, record["index"], TIMEOUT if timed_out else record["result"],
        parse + rewrite + solve + check, parse, rewrite, solve, check,
        terms.get("terms_before"), terms.get("terms_after"), record.get("recorded", ""), reason,
    )  # fmt: skip
