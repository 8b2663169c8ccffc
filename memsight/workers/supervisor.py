"""Hands units to workers, replaces those that die, and gives the answers back in input order."""

from __future__ import annotations

import select
from collections import deque
from collections.abc import Iterable, Iterator
from time import monotonic, sleep

from backends import registry
from memsight.answer import DISPUTED, Answer
from memsight.options import Options
from memsight.workers.differences import explain_difference
from memsight.workers.worker import Worker
from parsers.text.units import Event, Pause, Unit
from rewriter.errors import InputError, UsageError

BATCH = 128  # units in one message
NAP = 0.003  # seconds to sleep while answers pile up; waking for each one would slow both processes
LONGEST_RUN = 2000  # units. A run is neighbouring units, which share most terms and so go to one worker.
# How far we read ahead of the answers. With several workers it is further, so that each can take a whole run.
UNITS_AHEAD, UNITS_AHEAD_EACH = 768, 6000
CHARACTERS_AHEAD, CHARACTERS_AHEAD_EACH = 4 << 20, 24 << 20
HEARTBEAT = 200  # milliseconds
GRACE = 5.0  # seconds past its deadline after which we kill a worker, whose own alarm has failed

Outcome = Answer | InputError | Pause


class _Job:
    __slots__ = ("answer", "size", "unit")

    def __init__(self, unit: Unit, size: int) -> None:
        self.unit = unit
        self.size = size
        self.answer: Answer | None = None


class _Seat:
    """The place of one worker. Its jobs stay when the worker is replaced."""

    def __init__(self) -> None:
        self.worker: Worker | None = None
        self.run: deque[_Job] = deque()  # not yet sent
        self.sent: deque[_Job] = deque()
        self.heard = 0.0


class Supervisor:
    """Workers stay warm from one `run` to the next, until `close`. Raises SolverMissingError."""

    def __init__(self, options: Options, fork: bool = False) -> None:
        self.solver = registry.resolve(options.solver)[0]
        if options.verify_with is not None:
            registry.resolve(options.verify_with)
        self._options = options
        self._fork = fork
        self._seats = [_Seat() for _ in range(min(options.jobs, 1024))]
        alone = options.jobs == 1
        self._units_ahead = UNITS_AHEAD if alone else UNITS_AHEAD_EACH * options.jobs
        self._characters_ahead = CHARACTERS_AHEAD if alone else CHARACTERS_AHEAD_EACH * options.jobs
        self._queue: deque[_Job | InputError | Pause] = deque()  # in input order
        self._size = 0
        self._runs: deque[deque[_Job]] = deque()  # that no seat has taken
        self._newest: deque[_Job] = deque()
        self._newest_length = 0
        self._last: Unit | None = None

    def __enter__(self) -> Supervisor:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for seat in self._seats:
            if seat.worker is not None:
                seat.worker.stop()
        self._seats = [_Seat() for _ in self._seats]
        self._queue, self._runs, self._newest, self._size = deque(), deque(), deque(), 0

    def run(self, events: Iterable[Event], heartbeat: bool = False) -> Iterator[Outcome]:
        """An answer for each unit. Other events pass through, and nothing is read past a Pause until
        all before it is out. With `heartbeat`, a Pause also comes now and then during a slow query."""
        if self._queue:  # The last run was abandoned.
            self.close()
        first = self._seats[0]
        first.worker = first.worker or Worker(self._options, self._fork)  # It starts up while we read.
        source = iter(events)
        queue = self._queue
        exhausted = False
        while queue or not exhausted:
            if queue is not self._queue:
                raise UsageError("the Solver was closed before all its answers were taken")
            for _ in range(BATCH):
                if exhausted or not self._may_read():
                    break
                event = next(source, None)
                if event is None:
                    exhausted = True
                else:
                    self._accept(event)
            stalled = exhausted or not self._may_read()
            self._dispatch(stalled)
            wait = stalled and bool(queue) and not _is_ready(queue[0])
            if not self._exchange(wait) and wait and heartbeat:
                yield Pause()
            while queue is self._queue and queue and _is_ready(queue[0]):
                yield self._finish(queue.popleft())

    def _may_read(self) -> bool:
        queue = self._queue
        room = len(queue) < self._units_ahead and self._size < self._characters_ahead
        return not queue or (room and not isinstance(queue[-1], Pause))

    def _accept(self, event: Event) -> None:
        if not isinstance(event, Unit):
            self._queue.append(event)
            return
        last, self._last = self._last, event
        size = sum([len(statement[0]) for statement in event.statements])
        if event.language == "smtlib" and (last is None or last.context is not event.context):
            size += sum([len(statement[0]) for statement in event.context])
        job = _Job(event, size)
        self._queue.append(job)
        self._size += size
        if event.error is not None:
            job.answer = Answer("error", str(event.locate(event.error)))
            return
        if not self._newest or event.index == 0 or self._newest_length >= LONGEST_RUN:
            self._newest, self._newest_length = deque(), 0
            self._runs.append(self._newest)
        self._newest.append(job)
        self._newest_length += 1

    def _finish(self, entry: _Job | InputError | Pause) -> Outcome:
        if not isinstance(entry, _Job):
            return entry
        answer, unit = entry.answer, entry.unit
        assert answer is not None
        self._size -= entry.size
        if answer.result == "unsat" and unit.recorded == "sat" and not answer.verification:
            answer = self._verified(unit)
        answer.file, answer.index, answer.line = unit.file, unit.index, unit.line
        answer.recorded = unit.recorded
        answer.solver, answer.encoding = answer.solver or self.solver, self._options.encoding
        if answer.differs:
            answer.reason = explain_difference(unit, answer)
        return answer

    def _verified(self, unit: Unit) -> Answer:
        """Solves the unit again, with verification. Its worker did not know that the log differs."""
        with Supervisor(self._options.replace(verify=True, jobs=1), self._fork) as supervisor:
            (answer,) = supervisor.run([unit])
        assert isinstance(answer, Answer)
        if answer.result == "sat":  # The first worker's cache was wrong, which the user must see.
            answer = Answer("unknown", "MemSight found unsat, but finds sat for this query by itself")
            answer.verification = DISPUTED
        return answer

    def _dispatch(self, stalled: bool) -> None:
        for seat in self._seats:
            while len(seat.sent) <= BATCH and (seat.run or self._take_run(seat, stalled)):
                if seat.worker is not None and not seat.sent:
                    self._collect(seat, seat.worker)  # It may have been killed while it had nothing to do.
                seat.worker = seat.worker or Worker(self._options, self._fork)
                # Near the end, small batches leave something for an idle seat to take over.
                sharing = len(self._seats) > 1 and stalled and not self._runs
                count = min(BATCH, len(seat.run) // 8 + 1 if sharing else len(seat.run))
                if sharing and len(seat.sent) > count:
                    break
                jobs = [seat.run.popleft() for _ in range(count)]
                if not seat.sent:
                    seat.heard = monotonic()
                seat.sent.extend(jobs)
                seat.worker.send([job.unit for job in jobs])

    def _take_run(self, seat: _Seat, stalled: bool) -> bool:
        if self._runs:
            seat.run = self._runs.popleft()
        elif stalled and not seat.sent:
            longest = max((other.run for other in self._seats), key=len)
            seat.run = deque(reversed([longest.pop() for _ in range((len(longest) + 1) // 2)]))
        return bool(seat.run)

    def _exchange(self, wait: bool) -> bool:
        """False if no worker had anything to give or take."""
        busy = [(seat, seat.worker) for seat in self._seats if seat.sent and seat.worker is not None]
        if wait and all(len(seat.sent) > BATCH // 2 and not worker.child.unsent for seat, worker in busy):
            sleep(NAP)
        poll = select.poll()
        for _, worker in busy:
            worker.child.register(poll)
        ready = dict(poll.poll(HEARTBEAT if wait else 0))
        timeout = self._options.timeout
        if timeout is not None and self._options.verify:
            timeout += self._options.verify_timeout
        for seat, worker in busy:
            if worker.child.sink in ready:
                worker.child.flush()
            if worker.child.source in ready or worker.child.sink in ready:
                seat.heard = monotonic()
                self._collect(seat, worker)
            elif timeout is not None and monotonic() > seat.heard + timeout + GRACE:
                self._replace(seat, worker, overdue=True)
        return bool(ready)

    def _collect(self, seat: _Seat, worker: Worker) -> None:
        for answer in worker.receive():
            seat.sent.popleft().answer = answer
        if worker.ended:
            self._replace(seat, worker, overdue=False)

    def _replace(self, seat: _Seat, worker: Worker, overdue: bool) -> None:
        seat.worker = None
        answer = worker.stop(overdue)
        if seat.sent and not worker.retired:
            seat.sent.popleft().answer = answer
        seat.run.extendleft(reversed(seat.sent))
        seat.sent.clear()


def _is_ready(entry: _Job | InputError | Pause) -> bool:
    return not isinstance(entry, _Job) or entry.answer is not None
