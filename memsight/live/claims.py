"""The `unsat` answers of a run that wait for a second solver."""

from __future__ import annotations

import random
from collections import OrderedDict
from dataclasses import dataclass
from struct import iter_unpack

from memsight.answer import CONFIRMED, UNFINISHED
from memsight.live.report import Report
from memsight.live.spool import Entry
from memsight.options import UNLIMITED
from memsight.server import protocol
from parsers.wire.requests import SOLVE, Requests, WireUnit

FIRST_LIMIT = 0.25  # seconds; so that a few hard claims do not take the time of many easy ones
LIMIT_GROWTH = 4
WINDOW = 500_000  # nodes and roots, of about 130 bytes each; a claim is dropped once so many have followed it


@dataclass
class Claim:
    """That the roots of `unit` have no model."""

    query: int
    unit: WireUnit
    position: int  # how many nodes and roots came before it
    limit: float  # seconds for its next try
    is_tried: bool = False


class Claims:
    """It keeps the report's counts of the confirmed and the unfinished ones."""

    def __init__(self, report: Report, longest_limit: float) -> None:
        self._report = report
        self._longest_limit = longest_limit
        self._waiting: OrderedDict[int, Claim] = OrderedDict()  # by query, oldest first
        self._requests = Requests(UNLIMITED)
        self._asked = WireUnit(SOLVE, [], ())
        self._position = 0

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def read(self, entry: Entry) -> None:
        if not entry.is_result:
            last, self._asked = self._asked, self._requests.decode(entry.body[4:])
            self._position += self._asked.count - (last.count if last.context is self._asked.context else 0)
        elif entry.status == protocol.UNSAT:
            unit = _core(self._asked, entry.body)
            self._position += len(unit.roots)
            limit = min(FIRST_LIMIT, self._longest_limit)
            self._waiting[entry.query] = Claim(entry.query, unit, self._position, limit)
        while self._waiting and next(iter(self._waiting.values())).position < self._position - WINDOW:
            self._waiting.popitem(last=False)

    def next_round(self) -> list[Claim]:
        """Those that have had the least time, shuffled, so that the first few are a fair sample."""
        least = min(claim.limit for claim in self._waiting.values())
        claims = [claim for claim in self._waiting.values() if claim.limit == least]
        random.shuffle(claims)
        return claims

    def settle(self, claim: Claim, finding: str) -> None:
        self._report.unfinished += (finding == UNFINISHED) - claim.is_tried
        self._report.confirmed += finding == CONFIRMED
        if finding == UNFINISHED and claim.limit < self._longest_limit:
            claim.limit, claim.is_tried = min(claim.limit * LIMIT_GROWTH, self._longest_limit), True
        else:
            self._waiting.pop(claim.query, None)


def _core(asked: WireUnit, places: bytes) -> WireUnit:
    """The constraints that the server named, and the goal. The shim recalls the answer on any path that has
    those, so it is not enough that the whole query has no model."""
    *constraints, goal = asked.roots
    named = [constraints[place] for (place,) in iter_unpack("<I", places) if place < len(constraints)]
    return WireUnit(SOLVE, asked.context, (*named, goal))
