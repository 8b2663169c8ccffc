"""The `unsat` answers of a run that wait for a second solver."""

from __future__ import annotations

from collections import OrderedDict
from dataclasses import dataclass
from struct import iter_unpack

from memsight.answer import CONFIRMED, UNFINISHED
from memsight.live.report import Report
from memsight.live.spool import Entry
from memsight.options import UNLIMITED
from memsight.server import protocol
from parsers.wire.builder import OPERATORS
from parsers.wire.requests import SOLVE, Requests, WireUnit
from rewriter.terms import ops

FIRST_LIMIT = 0.5  # seconds; so that a few hard claims do not take the time of many easy ones
LIMIT_GROWTH = 4
WINDOW = 500_000  # nodes and roots, of about 130 bytes each; a claim is dropped once so many have followed it
_ARITY = [ops.OPERATORS[op].arity for op in OPERATORS]


@dataclass
class Claim:
    """An `unsat` answer: the roots of `unit` have no model."""

    query: int
    unit: WireUnit
    depth: int  # of its roots together, which predicts how hard it is
    position: int  # how many nodes and roots came before it
    limit: float  # seconds for its next try
    is_tried: bool = False


class Claims:
    """The waiting claims. This class also updates the report's counts of confirmed and unfinished ones."""

    def __init__(self, report: Report, longest_limit: float) -> None:
        self._report = report
        self._longest_limit = longest_limit
        self._waiting: OrderedDict[int, Claim] = OrderedDict()  # by query, oldest first
        self._requests = Requests(UNLIMITED)
        self._asked = WireUnit(SOLVE, [], ())
        self._depths: list[int] = []  # of the nodes that it builds on
        self._position = 0

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def read(self, entry: Entry) -> None:
        if not entry.is_result:
            self._read_request(entry.body[4:])
        elif entry.status == protocol.UNSAT:
            unit = _core(self._asked, entry.body)
            self._position += len(unit.roots)
            limit = min(FIRST_LIMIT, self._longest_limit)
            depth = sum(self._depths[root] for root in unit.roots)
            self._waiting[entry.query] = Claim(entry.query, unit, depth, self._position, limit)
        while self._waiting and next(iter(self._waiting.values())).position < self._position - WINDOW:
            self._waiting.popitem(last=False)

    def _read_request(self, request: bytes) -> None:
        last, self._asked = self._asked, self._requests.decode(request)
        nodes, depths = self._asked.context, self._depths
        if nodes is not last.context:
            depths.clear()
        self._position += len(nodes) - len(depths)
        for head, *words in nodes[len(depths) :]:
            operands = words[: _ARITY[head & 0xFF]]
            depths.append(1 + max([depths[operand] for operand in operands], default=0))

    def next_round(self) -> list[Claim]:
        """The claims with the shortest limit, shallowest first. A solver needs seconds for most claims of a
        deep run, but only milliseconds for the shallow ones, and those come from all parts of the run."""
        least = min(claim.limit for claim in self._waiting.values())
        claims = [claim for claim in self._waiting.values() if claim.limit == least]
        return sorted(claims, key=lambda claim: (claim.depth, -claim.query))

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
