"""MemSight's records above angr's pages: loads and stores in claripy's terms."""

from __future__ import annotations

import copyreg
from dataclasses import replace
from typing import Any

from angr import claripy, sim_options

from memsight.angr_plugin.memory import pages
from memsight.angr_plugin.memory.gaps import Gaps
from memsight.angr_plugin.memory.premises import Premises, lasting
from memsight.angr_plugin.terms import ClaripyTerms, Term, resized
from memsight.symbolic_memory.address import Address, concrete, extent
from memsight.symbolic_memory.contents import Contents
from memsight.symbolic_memory.path import PathCondition
from memsight.symbolic_memory.reader import Background
from memsight.symbolic_memory.values import Byte, split
from memsight.symbolic_memory.writes import CopySource, Writes
from rewriter.memory.intervals import Node
from rewriter.memory.records import RecordStore
from rewriter.terms.range import Range

# angr pickles states, and these classes cannot be pickled by themselves once mypyc has compiled them.
copyreg.pickle(Range, lambda facts: (Range, (facts.low, facts.high, facts.zeros, facts.ones)))
copyreg.pickle(Node, lambda node: (Node, (node.key, node.rank, node.item, node.left, node.right)))
copyreg.pickle(RecordStore, lambda store: (RecordStore, (store.symbolic, store.concrete)))


class Overlay:
    """Part of one angr memory. Methods are handed that memory, since a copy gets its state only later."""

    def __init__(self, contents: Contents[Term], premises: Premises | None = None) -> None:
        self.contents = contents
        self.premises = premises or Premises({})
        self._path: PathCondition[Term] | None = None
        self._assumed: frozenset[int] = frozenset()
        self._seen: dict[int, set[int]] = {}  # For `Gaps`. Forks share it: a stale value only hides a gap.

    def fork(self) -> Overlay:
        other = Overlay(self.contents.fork(), self.premises.fork())
        other._path, other._assumed, other._seen = self._path, self._assumed, self._seen
        return other

    def __reduce__(self) -> tuple[type[Overlay], tuple[Contents[Term], Premises]]:
        return Overlay, (self.contents, self.premises)  # The rest is only a cache of the state's solver.

    def merge(self, memory: Any, other: Overlay, other_guard: Term) -> None:
        self.contents.merge(ClaripyTerms(memory.state), other.contents, claripy.Not(other_guard), other_guard)
        self.premises.merge(other.premises, other_guard)
        self._path, self._assumed = None, frozenset()

    def touches(self, memory: Any, address: int, size: int) -> bool:
        if self.contents.is_empty() or not size:
            return False
        reach = extent(concrete(memory.state.arch.bits, address), size)
        return self.contents.touches(reach.low, reach.high)

    def locate(self, memory: Any, value: Term | int) -> Address[Term]:
        bits = memory.state.arch.bits
        if isinstance(value, int):
            return concrete(bits, value % (1 << bits))
        term = resized(value, bits)
        address = self._current_path(memory).locate(term)
        if address.base is not None:
            self.premises.add_range(term, address.range)
        return address

    def load(
        self, memory: Any, address: Address[Term], size: int, big: bool, options: dict[str, Any]
    ) -> Term:
        reach, earliest = extent(address, size), self.contents.earliest
        reachable = _reachable(memory, address, size, pages.mapped(memory, reach.low, reach.high))
        beneath = background(memory, reachable, options)
        terms = ClaripyTerms(memory.state)
        if address.range.low == address.range.high == reach.low:
            loaded = range(reach.low, reach.low + size)
            beneath.misses = Gaps(terms, self.contents.writes, loaded, self._seen).misses
        value = self.contents.load(terms, beneath, address, size, big)
        if self.contents.earliest != earliest:
            pages.unshare(memory, reach.low, reach.high)
        return value

    def store(self, memory: Any, address: Address[Term], data: list[Byte[Term]], guard: Term | None) -> None:
        self.contents.store(self._current_path(memory), address, data, guard)

    def store_prefix(self, memory: Any, address: Address[Term], data: list[Byte[Term]], size: Term) -> None:
        """Write the first `size` bytes of `data`, as one copy out of a memory that holds only them."""
        scratch: Contents[Term] = Contents()
        start: Address[Term] = concrete(address.width, 0)
        scratch.store(self._current_path(memory), start, data)
        length = self.locate(memory, size)
        self.contents.block(address, CopySource(start, scratch.writes), length)

    def reset(self, memory: Any, address: int, size: int) -> None:
        """Hide the records there, so that angr's pages show again. It is a copy from an empty memory."""
        if self.touches(memory, address, size):
            start = self.locate(memory, address)
            self.contents.block(start, CopySource(start, Writes()), concrete(start.width, size))

    def _current_path(self, memory: Any) -> PathCondition[Term]:
        terms = ClaripyTerms(memory.state)
        constraints = lasting(memory.state, memory.state.solver.constraints)
        if not self._assumed <= constraints.keys():  # They were simplified, or the solver was replaced.
            self.premises.check(constraints)
            self._path = None
        if self._path is None:
            # The solver finds each pointer's exact range. A wider one would lay a write over its neighbours
            # on the stack, and so turn the frame pointer and the return address symbolic.
            self._path, self._assumed = PathCondition.empty(terms, loose=0), frozenset()
        path = replace(self._path, terms=terms)
        for identity, constraint in constraints.items():
            if identity not in self._assumed:
                path = path.assuming(constraint)
        self._path, self._assumed = path, frozenset(constraints)
        return path


def bytes_of(memory: Any, value: Term, big: bool) -> list[Byte[Term]]:
    """The bytes of `value` in the order of their addresses."""
    data = split(ClaripyTerms(memory.state), value)
    return data[::-1] if big else data


def background(memory: Any, mapped: dict[int, Any], options: dict[str, Any]) -> Background[Term]:
    """The pages `mapped`, and beneath them what angr makes of uninitialised memory."""
    terms = ClaripyTerms(memory.state)

    def fresh(address: Address[Term], size: int) -> Term:
        if address.base is not None:
            return terms.fresh(8 * size)
        return memory._default_value(address.offset, size, **{"key": ("mem", address.offset), **options})

    zero = sim_options.ZERO_FILL_UNCONSTRAINED_MEMORY in memory.state.options
    return Background(
        None if zero else fresh, pages.Image(terms, mapped, memory.page_size, memory.state.arch.bits)
    )


def _reachable(memory: Any, address: Address[Term], size: int, mapped: dict[int, Any]) -> dict[int, Any]:
    """The pages of those regions that the pointer can really reach.

    The range of a pointer to either the stack or a global also spans every library between them.
    """
    regions = pages.regions(list(mapped))
    if len(regions) < 2:
        return mapped
    terms = ClaripyTerms(memory.state)
    last = address.term(terms) + (size - 1)
    kept: dict[int, Any] = {}
    for region in regions:
        meets = claripy.ULE(last - region.start * memory.page_size, len(region) * memory.page_size + size - 2)
        if terms.allows(meets):
            kept.update({number: mapped[number] for number in region})
    return kept
