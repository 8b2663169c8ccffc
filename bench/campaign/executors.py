"""Where work is done. `LocalCores` is here; `cluster.py` has the same interface."""

from __future__ import annotations

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from bench.tasks.logs import Log

TICK = 0.2  # seconds


class Job(Protocol):
    @property
    def log(self) -> Log: ...


J = TypeVar("J", bound=Job)
T = TypeVar("T")


@dataclass
class Channel(Generic[T]):
    """A running function's link to whoever started it."""

    send: Callable[[T], None]
    is_stopped: Callable[[], bool]


@dataclass
class Stream(Generic[T]):
    """The other end of a channel."""

    take: Callable[[], list[T]]  # what has been sent since; it raises what the function raised
    stop: Callable[[], None]  # asks the function to end
    wait: Callable[[], None]  # until it has


class Executor(Protocol):
    def cores(self) -> int: ...

    def start(self, function: Callable[[Channel[T]], None]) -> Stream[T]:
        """Runs it in the background."""

    def everywhere(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        """What `function` returns on each machine."""

    def run(self, function: Callable[[J, str], Iterator[T]], jobs: Sequence[J]) -> Iterator[T | None]:
        """What `function` yields for each job and its log's snapshot, and None every TICK of silence.

        Jobs start in order, and each one's items come in order.
        """

    def close(self) -> None: ...


class _End(NamedTuple):
    """Of a thread."""

    error: BaseException | None = None


class LocalCores:
    """Threads are enough, since all that is timed happens in a child process."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs

    def cores(self) -> int:
        return self._jobs

    def start(self, function: Callable[[Channel[T]], None]) -> Stream[T]:
        items: deque[T] = deque()
        stopped, thread = threading.Event(), ThreadPoolExecutor(1)
        future = thread.submit(function, Channel(items.append, stopped.is_set))

        def take() -> list[T]:
            if future.done():
                future.result()
            return [items.popleft() for _ in range(len(items))]

        return Stream(take, stopped.set, thread.shutdown)

    def everywhere(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        return [function(*arguments)]

    def run(self, function: Callable[[J, str], Iterator[T]], jobs: Sequence[J]) -> Iterator[T | None]:
        waiting = deque(jobs)
        items: queue.SimpleQueue[T | _End] = queue.SimpleQueue()
        running = min(self._jobs, len(jobs))
        for _ in range(running):  # Daemons, unlike a pool's threads, do not make Ctrl-C wait for a solver.
            threading.Thread(target=_work, args=(function, waiting, items), daemon=True).start()
        try:
            while running:
                try:
                    item = items.get(timeout=TICK)
                except queue.Empty:
                    yield None
                    continue
                if not isinstance(item, _End):
                    yield item
                elif item.error is not None:
                    raise item.error
                else:
                    running -= 1
        finally:
            waiting.clear()

    def close(self) -> None:
        """Nothing outlives `run` but children, which die with this process."""


def _work(
    function: Callable[[J, str], Iterator[T]], waiting: deque[J], items: queue.SimpleQueue[T | _End]
) -> None:
    try:
        while True:
            try:
                job = waiting.popleft()
            except IndexError:
                break
            for item in function(job, job.log.snapshot):
                items.put(item)
        items.put(_End())
    except BaseException as error:
        items.put(_End(error))
