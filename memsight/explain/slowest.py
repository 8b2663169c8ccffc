"""Solves a log to find its slowest queries, and describes their arrays."""

from __future__ import annotations

import heapq
import select
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import NamedTuple

from memsight.answer import Answer
from memsight.child import Child, Parent
from memsight.explain.array_report import ArrayUse, describe
from memsight.options import Options
from memsight.workers.supervisor import Supervisor
from parsers.text.units import Event, Pause, Unit, queuing_units
from rewriter.errors import InputError

LEAST_PATIENCE = 10.0  # seconds in which one query's arrays are to be described


class Solved(NamedTuple):
    seconds: float
    precedence: int  # Of two that are equally slow, the earlier ranks higher.
    unit: Unit
    answer: Answer


class Slowest:
    """The `most` slowest of the queries that it has been shown."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._heap: list[Solved] = []  # with the fastest first

    def add(self, solved: Solved) -> None:
        (heapq.heappush if len(self._heap) < self._most else heapq.heappushpop)(self._heap, solved)

    def ranked(self) -> list[Solved]:
        return sorted(self._heap, reverse=True)


def solve_all(events: Iterable[Event], options: Options) -> Iterator[Solved | InputError | Pause]:
    """A Pause comes now and then during a slow query."""
    units: deque[Unit] = deque()
    with Supervisor(options.replace(statistics=True), fork=True) as supervisor:
        for place, outcome in enumerate(supervisor.run(queuing_units(events, units), heartbeat=True)):
            if isinstance(outcome, Answer):
                yield Solved(sum(outcome.seconds.values()), -place, units.popleft(), outcome)
            else:
                yield outcome


def arrays_of(unit: Unit, options: Options) -> list[ArrayUse] | str:
    """How the query uses its arrays, or the reason why that cannot be shown.

    The work is done in a process that can be killed: rewriting may be just what made the query slow, and
    compiled code does not notice Ctrl-C.
    """

    def work(parent: Parent) -> None:
        try:
            parent.send([astuple(use) for use in describe(unit, options)])
        except InputError as error:
            parent.send(error.cause)

    patience = max(options.timeout or 0, LEAST_PATIENCE)
    child = Child(work)
    try:
        while not child.hung_up:
            if not select.select([child.source], [], [], patience)[0]:
                return f"rewriting them all takes over {patience:g} s"
            for reply in child.receive():
                return reply if isinstance(reply, str) else [ArrayUse(*fields) for fields in reply]
        return "rewriting them all failed, perhaps for lack of memory"
    finally:
        child.stop()
