"""One process of an SMT-LIB solver on a whole log, with no rewriting."""

from __future__ import annotations

import os
import shutil
import sysconfig
from collections.abc import Iterator

from backends import smtlib_process
from bench import processes
from bench.contenders.common import conclude, plain_log
from bench.tasks.records import Row, Run
from bench.tasks.task import Task
from memsight import UsageError


def command_words(command: str) -> list[str]:
    program, *arguments = smtlib_process.command_words(command)
    # pip puts `z3` and `yices-smt2` beside the interpreter, which need not be on the PATH.
    search = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    found = shutil.which(program, path=search)
    if found is None:
        raise UsageError(f"the program {program!r} was not found on the PATH")
    return [found, *arguments]


def measure(task: Task, path: str) -> Iterator[Row | Run]:
    with plain_log(task, path) as log:
        script = log.with_name("script.smt2")
        with log.open("rb") as lines, script.open("wb") as out:  # A solver stops at the first `exit`.
            out.writelines(line.replace(b"(exit)", b"(reset)") for line in lines)
        command = [*command_words(task.configuration.solver), str(script)]
        ended = processes.run(command, task.settings.cutoff)
        replies = ended.output.splitlines()
        results = [word for word in map(str.strip, replies) if word in ("sat", "unsat", "unknown")]
        yield from conclude(task, [Row(*task.key, *answer) for answer in enumerate(results)], ended)
