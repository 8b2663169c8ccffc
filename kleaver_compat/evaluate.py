"""`--evaluate`."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from kleaver_compat import wording
from kleaver_compat.flags import Flags
from kleaver_compat.forms import form_of
from kleaver_compat.source import Source
from memsight import InputError, UsageError
from memsight.answer import Answer
from memsight.commands.display import printable
from memsight.options import Options
from memsight.workers.supervisor import Outcome, Supervisor
from parsers.text.units import Event, Pause, Unit

LONGEST_TIMEOUT = 1e8  # seconds


def evaluate(source: Source, flags: Flags) -> int:
    _check_folder(flags.log_folder)
    statistics = wording.Statistics()
    units: deque[Unit] = deque()
    crashed = False
    with ExitStack() as stack:
        outcomes = _outcomes(source, flags, _noting(source.events(), units), stack)
        logs = None
        if flags.logs:
            from kleaver_compat.query_log import QueryLogs

            logs = QueryLogs(flags, source)
            stack.callback(logs.close)
        for outcome in outcomes:
            if isinstance(outcome, Pause):
                sys.stdout.flush()
            elif isinstance(outcome, InputError):
                source.complain(outcome)
            elif outcome.result == "error":
                source.complain(outcome.reason or "")
                sys.stdout.write(f"Query {units.popleft().index}:\tFAIL (reason: PARSE ERROR)\n")
            else:
                unit = units.popleft()
                form = form_of(source, unit, outcome)
                sys.stdout.write(f"Query {unit.index}:\t{wording.verdict(outcome, form)}\n")
                if outcome.result == "unknown" and outcome.reason and not wording.timed_out(outcome):
                    print(printable(f"{source.name}:{unit.line}: {outcome.reason}"), file=sys.stderr)
                    crashed = True
                if not form.literal:
                    statistics.add(outcome, unit.statements[0][0])
                    if logs is not None:
                        logs.add(unit, form, outcome)
    sys.stdout.write(statistics.block())
    return source.status() or int(crashed and not flags.ignores_failures)


def _check_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        raise UsageError(f'Directory to log queries "{printable(folder)}" does not exist!')


def _noting(events: Iterable[Event], units: deque[Unit]) -> Iterator[Event]:
    for event in events:
        if isinstance(event, Unit):
            units.append(event)
        yield event


def _outcomes(source: Source, flags: Flags, events: Iterator[Event], stack: ExitStack) -> Iterator[Outcome]:
    if flags.backend == "metasmt":
        raise UsageError("there is no metaSMT back end; --solver-backend takes stp, z3, yices or bitwuzla")
    if flags.backend == "dummy" and not flags.fast_cex:
        return (_refusal(source, event) if isinstance(event, Unit) else event for event in events)
    options = Options(
        solver="auto" if flags.backend == "dummy" else flags.backend,
        timeout=min(flags.timeout, LONGEST_TIMEOUT) or None,
    )
    return stack.enter_context(Supervisor(options, fork=True)).run(events)


def _refusal(source: Source, unit: Unit) -> Answer:
    try:
        source.read(unit)
    except InputError as error:
        return Answer("error", str(error))
    return Answer("unknown")
