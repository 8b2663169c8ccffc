"""A load: the cases of each byte folded into one term, above what the memory held at the start."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from memsight.symbolic_memory.address import Address
from memsight.symbolic_memory.cases import Case, Table, cases
from memsight.symbolic_memory.table import Run, covers, lookup
from memsight.symbolic_memory.terms import Terms, both
from memsight.symbolic_memory.values import Byte, choose, split
from memsight.symbolic_memory.writes import CopySource, Record, Writes
from rewriter.terms.range import Range

T = TypeVar("T")

# Yields each `copy` source that it needs, with the condition under which it does, and is sent the byte.
_Reading: TypeAlias = Generator[tuple[CopySource[T], T | None], Byte[T], Byte[T]]


@dataclass(slots=True, eq=False)
class _Found(Generic[T]):
    """A case in which any copy has been followed to its bytes."""

    condition: T | None
    value: Byte[T] | Table[T]


@dataclass(slots=True, eq=False)
class Background(Generic[T]):
    """What lies beneath every write."""

    # Makes that many uninitialised bytes at an address. None if such bytes are zero.
    fresh: Callable[[Address[T], int], T] | None
    image: Callable[[Range], list[Run[T]]] | None = None  # The initialised cells that a range can reach.
    # True only if a record cannot cover a concrete address, although its range does.
    misses: Callable[[Record[T], int], bool] | None = None


class Reader(Generic[T]):
    """One load. It leaves the implicit writes that it made in `implicit`, and their clock in `earliest`."""

    def __init__(
        self, terms: Terms[T], background: Background[T], implicit: Writes[T], earliest: int
    ) -> None:
        self._terms = terms
        self._background = background
        self.implicit = implicit
        self.earliest = earliest
        self._word: list[Byte[T]] = []

    def read(self, writes: Writes[T], start: Address[T], size: int, big: bool) -> list[Byte[T]]:
        """`size` bytes, least significant first."""

        def fresh(place: int) -> Callable[[], Byte[T]]:
            # One symbol for the whole load, so that an untouched word reads as a plain symbol.
            def byte() -> Byte[T]:
                self._word = self._word or self._fresh(start.plus(0), size)
                return self._word[place]

            return byte

        offsets = reversed(range(size)) if big else range(size)
        return [self._run(CopySource(start.plus(k), writes), fresh(place)) for place, k in enumerate(offsets)]

    def _fresh(self, address: Address[T], size: int) -> list[Byte[T]]:
        assert self._background.fresh is not None
        return split(self._terms, self._background.fresh(address, size))

    def _run(self, source: CopySource[T], fresh: Callable[[], Byte[T]]) -> Byte[T]:
        # Copies of copies nest without limit, so they get a stack of their own.
        stack = [self._byte(source, None, fresh)]
        answer: Byte[T] | None = None
        while stack:
            try:
                inner, assumed = next(stack[-1]) if answer is None else stack[-1].send(answer)
            except StopIteration as done:
                stack.pop()
                answer = done.value
            else:
                stack.append(self._byte(inner, assumed, None))
                answer = None
        assert answer is not None
        return answer

    def _byte(
        self, source: CopySource[T], assumed: T | None, fresh: Callable[[], Byte[T]] | None
    ) -> _Reading[T]:
        found: list[_Found[T]] = []
        for case in self._cases(source, assumed, fresh):
            value = case.value
            if isinstance(value, CopySource):
                value = yield value, both(self._terms, assumed, case.condition)
            if self._holds(case.condition, assumed):
                if not isinstance(value, Table):
                    return self._folded(found, value)
                if covers(value.index, value.runs):
                    return self._folded([*found, _Found(None, value)], 0)
            found.append(_Found(case.condition, value))
        return self._folded(found, 0)

    def _holds(self, condition: T | None, assumed: T | None) -> bool:
        if condition is None or assumed is None:
            return condition is None
        return self._terms.identity(condition) == self._terms.identity(assumed)

    def _cases(
        self, source: CopySource[T], assumed: T | None, fresh: Callable[[], Byte[T]] | None
    ) -> Iterable[Case[T]]:
        address = source.address
        yield from cases(self._terms, source.writes, address, self._background.misses)
        if self._background.image is not None and (runs := self._background.image(address.range)):
            yield Case(None, runs[0].value if address.base is None else Table(address, runs))
        # Even those made after a copy: its source and target must agree on a byte that nothing wrote.
        yield from cases(self._terms, self.implicit, address)
        if self._background.fresh is not None:
            value = self._fresh(address, 1)[0] if fresh is None else fresh()
            self.earliest -= 1
            guard = None if address.base is None else assumed  # The range may be wrong elsewhere.
            self.implicit = self.implicit.adding([Record(address, value, self.earliest, guard)])
            yield Case(None, value)

    def _folded(self, found: list[_Found[T]], oldest: Byte[T]) -> Byte[T]:
        result = oldest
        for case in reversed(found):
            condition, value = case.condition, case.value
            byte = lookup(self._terms, value.index, value.runs, result) if isinstance(value, Table) else value
            result = byte if condition is None else choose(self._terms, condition, byte, result)
        return result
