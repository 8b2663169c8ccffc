"""`--evaluate`."""

from __future__ import annotations

import os
import sys
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from kleaver_compat import wording
from kleaver_compat.flags import Flags
from kleaver_compat.forms import form_of
from kleaver_compat.notices import say
from kleaver_compat.solving import options_of
from kleaver_compat.source import InputFile
from memsight import InputError, UsageError
from memsight.answer import CONFIRMED, DISPUTED, UNFINISHED, Answer
from memsight.display import printable
from memsight.workers.supervisor import Outcome, Supervisor
from parsers.text.units import Event, Pause, Unit, queuing_units

if TYPE_CHECKING:
    from kleaver_compat.query_log import QueryLogs


def evaluate(source: InputFile, flags: Flags) -> int:
    _check_folder(flags.log_folder)
    units: deque[Unit] = deque()  # that have been read and not yet answered
    with ExitStack() as stack:
        outcomes = _outcomes(source, flags, queuing_units(source.events(), units), stack)
        logs = None
        if flags.logs:
            from kleaver_compat.query_log import QueryLogs

            logs = stack.enter_context(closing(QueryLogs(flags, source)))
        report = _Report(source, logs)
        for outcome in outcomes:
            if isinstance(outcome, Pause):
                sys.stdout.flush()
            elif isinstance(outcome, InputError):
                source.complain(outcome)
            else:
                report.add(units.popleft(), outcome)
    report.finish()
    failed = report.verifications[DISPUTED] or (report.crashed and not flags.ignores_failures)
    return source.status() or int(bool(failed))


class _Report:
    """Prints, counts and logs each answer."""

    def __init__(self, source: InputFile, logs: QueryLogs | None) -> None:
        self._source = source
        self._logs = logs
        self._statistics = wording.Statistics()
        self.verifications: Counter[str] = Counter()
        self.crashed = False

    def add(self, unit: Unit, answer: Answer) -> None:
        if answer.result == "error":
            self._source.complain(answer.reason or "")
            sys.stdout.write(f"Query {unit.index}:\tFAIL (reason: PARSE ERROR)\n")
            return
        form = form_of(self._source, unit, answer)
        sys.stdout.write(f"Query {unit.index}:\t{wording.verdict(answer, form)}\n")
        if answer.result == "unknown" and answer.reason and not wording.timed_out(answer):
            print(printable(f"{self._source.name}:{unit.line}: {answer.reason}"), file=sys.stderr)
            self.crashed = True
        if answer.verification:
            self.verifications[answer.verification] += 1
        if not form.literal:
            self._statistics.add(answer, unit.statements[0][0])
            if self._logs is not None:
                self._logs.add(unit, form, answer)

    def finish(self) -> None:
        sys.stdout.write(self._statistics.block())
        if counts := self.verifications:
            decided = f"{counts[CONFIRMED]} verified, {counts[DISPUTED]} disputed"
            say(f"cross-check: {decided}, {counts[UNFINISHED]} not finished")


def _check_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        raise UsageError(f'Directory to log queries "{printable(folder)}" does not exist!')


def _outcomes(
    source: InputFile, flags: Flags, events: Iterator[Event], stack: ExitStack
) -> Iterator[Outcome]:
    if flags.backend == "dummy" and not flags.fast_cex:
        return (_refusal(source, event) if isinstance(event, Unit) else event for event in events)
    return stack.enter_context(Supervisor(options_of(flags), fork=True)).run(events)


def _refusal(source: InputFile, unit: Unit) -> Answer:
    try:
        source.read(unit)
    except InputError as error:
        return Answer("error", str(error))
    return Answer("unknown")
