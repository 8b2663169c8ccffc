"""Hands units to workers, replaces those that die, and gives the answers back in input order."""

from __future__ import annotations

import select
from collections import deque
from collections.abc import Iterable, Iterator
from time import monotonic, sleep

from backends import registry
from memsight.answer import Answer
from memsight.engine.worker import Worker
from memsight.options import Options
from parsers.units import Event, Pause, Unit
from rewriter.errors import InputError

BATCH = 128  # units in one message
NAP = 0.003  # seconds in which answers gather: being woken for each would cost both sides more
LONGEST_RUN = 2000  # Neighbours share most of their terms, so a worker takes them together.
AHEAD = 768, 4 << 20  # units and characters read before their answers are out, for one worker
AHEAD_EACH = 6000, 24 << 20  # and for each of several, which need whole runs to choose from
HEARTBEAT = 200  # milliseconds
GRACE = 5.0  # seconds past its deadline after which a worker has evidently lost its own alarm

Outcome = Answer | InputError | Pause


class _Job:
    __slots__ = ("answer", "size", "unit")

    def __init__(self, unit: Unit, size: int) -> None:
        self.unit = unit
        self.size = size
        self.answer: Answer | None = None


class _Lane:
    def __init__(self) -> None:
        self.worker: Worker | None = None
        self.run: deque[_Job] = deque()  # not yet sent
        self.sent: deque[_Job] = deque()
        self.heard = 0.0


class Supervisor:
    """Workers stay warm from one `run` to the next, until `close`. Raises SolverMissingError."""

    def __init__(self, options: Options, fork: bool = False) -> None:
        self.solver = registry.resolve(options.solver)[0]
        self._options = options.replace(solver=self.solver)
        self._fork = fork
        self._lanes = [_Lane() for _ in range(min(options.jobs, 1024))]
        self._ahead = (
            AHEAD if options.jobs == 1 else (AHEAD_EACH[0] * options.jobs, AHEAD_EACH[1] * options.jobs)
        )
        self._queue: deque[_Job | InputError | Pause] = deque()  # in input order
        self._size = 0
        self._runs: deque[deque[_Job]] = deque()  # that no lane has taken
        self._newest: deque[_Job] = deque()
        self._newest_length = 0
        self._last: Unit | None = None

    def __enter__(self) -> Supervisor:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for lane in self._lanes:
            if lane.worker is not None:
                lane.worker.stop()
        self._lanes = [_Lane() for _ in self._lanes]
        self._queue, self._runs, self._newest, self._size = deque(), deque(), deque(), 0

    def run(self, events: Iterable[Event], heartbeat: bool = False) -> Iterator[Outcome]:
        """An answer for each unit. Other events pass through, and nothing is read past a Pause until
        all before it is out. With `heartbeat`, a Pause also comes now and then during a slow query."""
        if self._queue:  # The last run was abandoned.
            self.close()
        first = self._lanes[0]
        first.worker = first.worker or Worker(self._options, self._fork)  # It starts up while we read.
        source = iter(events)
        queue = self._queue
        exhausted = False
        while queue or not exhausted:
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
            while queue and _is_ready(queue[0]):
                yield self._finish(queue.popleft())

    def _may_read(self) -> bool:
        queue = self._queue
        room = len(queue) < self._ahead[0] and self._size < self._ahead[1]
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
        answer.file, answer.index, answer.line, answer.recorded = (
            unit.file,
            unit.index,
            unit.line,
            unit.recorded,
        )
        answer.solver, answer.encoding = self.solver, self._options.encoding
        if answer.differs:
            answer.reason = _explain_difference(unit, answer)
        return answer

    def _dispatch(self, stalled: bool) -> None:
        for lane in self._lanes:
            while len(lane.sent) <= BATCH and (lane.run or self._take_run(lane, stalled)):
                if lane.worker is not None and not lane.sent:
                    self._collect(lane, lane.worker)  # It may have been killed while it had nothing to do.
                lane.worker = lane.worker or Worker(self._options, self._fork)
                # Near the end, small batches leave something for an idle lane to take over.
                sharing = len(self._lanes) > 1 and stalled and not self._runs
                count = min(BATCH, len(lane.run) // 8 + 1 if sharing else len(lane.run))
                if sharing and len(lane.sent) > count:
                    break
                jobs = [lane.run.popleft() for _ in range(count)]
                if not lane.sent:
                    lane.heard = monotonic()
                lane.sent.extend(jobs)
                lane.worker.send([job.unit for job in jobs])

    def _take_run(self, lane: _Lane, stalled: bool) -> bool:
        if self._runs:
            lane.run = self._runs.popleft()
        elif stalled and not lane.sent:
            longest = max((other.run for other in self._lanes), key=len)
            lane.run = deque(reversed([longest.pop() for _ in range((len(longest) + 1) // 2)]))
        return bool(lane.run)

    def _exchange(self, wait: bool) -> bool:
        """False if no worker had anything to give or take."""
        busy = [(lane, lane.worker) for lane in self._lanes if lane.sent and lane.worker is not None]
        if wait and all(len(lane.sent) > BATCH // 2 and not worker.unsent for lane, worker in busy):
            sleep(NAP)
        poll = select.poll()
        for _, worker in busy:
            poll.register(worker.source, select.POLLIN)
            if worker.unsent:
                poll.register(worker.sink, select.POLLOUT)
        ready = dict(poll.poll(HEARTBEAT if wait else 0))
        timeout = self._options.timeout
        for lane, worker in busy:
            if worker.sink in ready:
                worker.flush()
            if worker.source in ready or worker.sink in ready:
                lane.heard = monotonic()
                self._collect(lane, worker)
            elif timeout is not None and monotonic() > lane.heard + timeout + GRACE:
                self._replace(lane, worker, overdue=True)
        return bool(ready)

    def _collect(self, lane: _Lane, worker: Worker) -> None:
        for answer in worker.receive():
            lane.sent.popleft().answer = answer
        if worker.ended:
            self._replace(lane, worker, overdue=False)

    def _replace(self, lane: _Lane, worker: Worker, overdue: bool) -> None:
        lane.worker = None
        answer = worker.stop(overdue)
        if lane.sent and not worker.retired:
            lane.sent.popleft().answer = answer
        lane.run.extendleft(reversed(lane.sent))
        lane.sent.clear()


def _is_ready(entry: _Job | InputError | Pause) -> bool:
    return not isinstance(entry, _Job) or entry.answer is not None


def _explain_difference(unit: Unit, answer: Answer) -> str:
    text = f"the log recorded {answer.recorded}, but the query is {answer.result}"
    if unit.language == "kquery" and any(read in unit.statements[0][0] for read in ("ReadLSB", "ReadMSB")):
        text += (
            "; KLEE's printer may have merged reads of different arrays or versions into one ReadLSB or "
            "ReadMSB, which running KLEE with --pc-multibyte-reads=false avoids"
        )
    return text
