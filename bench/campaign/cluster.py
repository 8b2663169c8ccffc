"""The same tasks on Dask distributed. Logs travel with them, so no file system is shared."""

from __future__ import annotations

import gzip
import logging
import pickle
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from bench.campaign.executors import TICK, Channel, J, Stream, T
from memsight import MemSightError, UsageError
from parsers.text.decoding import compression

CONNECT_SECONDS = 10
MOST_UNREAD = 50  # items in a channel; with more, whoever started its function is taken to be gone


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError("--scheduler needs the `dask` extra: pip install '.[dask]'") from None
        logging.disable(logging.CRITICAL)  # Dask logs tracebacks, under many names.
        self._dask: Any = distributed
        try:
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS)
            if not self.cores():
                print("waiting for a Dask worker to join", file=sys.stderr)
                self._client.wait_for_workers(1)
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot reach the Dask scheduler at {address!r}: {error}") from None

    def everywhere(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        try:
            return list(self._client.run(function, *arguments).values())
        except ImportError as error:
            raise UsageError(f"a Dask worker lacks this program ({error}); install it on each") from None

    def start(self, function: Callable[[Channel[T]], None]) -> Stream[T]:
        items, stopped = self._dask.Queue(client=self._client), self._dask.Event(client=self._client)
        future = self._client.submit(partial(_run_linked, function, items.name, stopped.name), pure=False)

        def take() -> list[T]:
            self.cores()  # It raises if the scheduler is lost.
            if future.done():
                self._result(future, "a job")
            return [pickle.loads(item) for item in items.get(batch=True)]

        def stop() -> None:
            with suppress(Exception):  # Without a scheduler, the function ends by itself.
                stopped.set()

        def wait() -> None:
            with suppress(Exception):
                self._dask.wait(future, timeout=CONNECT_SECONDS)

        return Stream(take, stop, wait)

    def run(self, function: Callable[[J, str], Iterator[T]], jobs: Sequence[J]) -> Iterator[T | None]:
        waiting = deque(jobs)
        running: dict[Any, J] = {}
        while waiting or running:
            # Few at a time: that keeps the interleaved order, and the scheduler holds each one's log.
            room = 2 * max(1, self.cores()) - len(running)
            for job in [waiting.popleft() for _ in range(min(room, len(waiting)))]:
                # Sent with its task, not scattered, the log outlives the worker that gets it.
                # In a partial, since Dask would search its own arguments for futures.
                shipment = partial(_unload, function, job, _packed(job.log.snapshot))
                running[self._client.submit(shipment, pure=False)] = job
            try:
                self._dask.wait(list(running), timeout=TICK, return_when="FIRST_COMPLETED")
            except (self._dask.TimeoutError, CancelledError):  # On Python 3.10 it is not the built-in.
                yield None
            for future in [future for future in running if future.done()]:
                yield from self._result(future, f"a task on {running.pop(future).log.name}")

    def cores(self) -> int:
        try:
            return int(sum(self._client.nthreads().values()))
        except Exception as error:  # Dask has no one type for a lost connection.
            raise MemSightError(f"lost the Dask scheduler ({error}); the same command resumes") from None

    def _result(self, future: Any, task: str) -> Any:
        try:
            return future.result()
        except (self._dask.KilledWorker, CancelledError):
            raise MemSightError(f"the cluster gave up {task}; the same command resumes") from None

    def close(self) -> None:
        self._client.close()


def _run_linked(function: Callable[[Channel[T]], None], queue: str, event: str) -> None:
    import distributed

    dask: Any = distributed
    items, stopped = dask.Queue(queue), dask.Event(event)

    def is_stopped() -> bool:
        return bool(stopped.is_set() or items.qsize() > MOST_UNREAD)

    function(Channel(lambda item: items.put(pickle.dumps(item)), is_stopped))


def _packed(path: str) -> bytes:
    data = Path(path).read_bytes()
    return data if compression(data) else gzip.compress(data, compresslevel=1)


def _unload(function: Callable[[J, str], Iterator[T]], job: J, log: bytes) -> list[T]:
    with tempfile.NamedTemporaryFile(prefix="memsight-bench-") as file:
        file.write(log)
        file.flush()
        return list(function(job, file.name))
