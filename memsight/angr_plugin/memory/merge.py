"""Merging two angr memories: the pages byte by byte, and the records by MemSight's rule."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import groupby
from typing import Any

from angr import claripy, sim_options
from angr.errors import SimMergeError
from angr.storage.memory_mixins import AddressConcretizationMixin

from memsight.angr_plugin.memory import pages
from memsight.angr_plugin.memory.overlay import background
from memsight.angr_plugin.terms import ClaripyTerms, Term
from memsight.symbolic_memory.address import Address, concrete
from memsight.symbolic_memory.values import key
from rewriter.analysis import ranges


def merge(memory: Any, other: Any, other_guard: Term) -> bool:
    """Make `memory` be `other` where `other_guard` holds. Returns whether they differed."""
    mine, theirs = memory.overlay.contents, other.overlay.contents
    differed = mine.writes is not theirs.writes or mine.implicit is not theirs.implicit
    for number in sorted(memory._pages.keys() | other._pages.keys()):
        if memory._pages.get(number) is not other._pages.get(number):
            differed |= _merge_page(memory, other, number, other_guard)
    if memory._red_pageno is not None and other._red_pageno < memory._red_pageno:
        memory._red_pageno, memory._remaining_stack = other._red_pageno, other._remaining_stack
    if mine.implicit is not theirs.implicit:
        pages.unshare(memory, 0, (1 << memory.state.arch.bits) - 1)
    memory.overlay.merge(memory, other.overlay, other_guard)
    return differed


def check_permissions(memory: Any, other: Any) -> None:
    """A page has one set of permissions, so memories that differ in them cannot become one."""
    is_strict = any(sim_options.STRICT_PAGE_ACCESS in side.state.options for side in (memory, other))
    edges = [side._red_pageno for side in (memory, other) if side._red_pageno is not None]
    growth = range(min(edges, default=0) + 1, max(edges, default=0) + 1)  # The shorter stack would grow too.
    for number in sorted(memory._pages.keys() | other._pages.keys()):
        if memory._pages.get(number, True) is other._pages.get(number, True):
            continue
        base = number * memory.page_size
        own, their = (pages.mapped(side, base, base).get(number) for side in (memory, other))
        if own is not None and their is not None:
            if own.permission_bits.hash() != their.permission_bits.hash():
                raise SimMergeError(f"the states differ in the permissions of the page at {base:#x}")
        elif own is not their and is_strict and number not in growth:
            raise SimMergeError(f"the page at {base:#x} is mapped in only one of the states")


def _merge_page(memory: Any, other: Any, number: int, other_guard: Term) -> bool:
    # angr's own merge makes up a new symbol for a byte that one side never initialised. That side's
    # implicit writes may have given the byte a value already.
    base, arch = number * memory.page_size, memory.state.arch
    own, their = (pages.mapped(side, base, base) for side in (memory, other))
    chunks = list(_differing(_cells(memory, own, base), _cells(memory, their, base), base, arch.bytes))
    values = [
        claripy.If(other_guard, _beneath(memory, other, their, chunk), _beneath(memory, memory, own, chunk))
        for chunk in chunks
    ]
    if their and not own:
        memory._pages[number] = memory._initialize_default_page(number, their[number].permission_bits)
    for chunk, value in zip(chunks, values, strict=True):
        AddressConcretizationMixin.store(
            memory, chunk.start, value, size=len(chunk), endness=arch.memory_endness, priv=True
        )
    return bool(chunks)


def _cells(memory: Any, page: dict[int, Any], base: int) -> list[Hashable]:
    """What tells each byte of a page from another; None if it is uninitialised."""
    bits, size = memory.state.arch.bits, memory.page_size
    cells: list[Hashable] = [None] * size
    image = pages.Image(ClaripyTerms(memory.state), page, size, bits)
    for run in image(ranges.between(bits, base, base + size - 1)):
        cells[run.first - base : run.last - base + 1] = [key(run.value)] * (run.last - run.first + 1)
    return cells


def _differing(own: list[Hashable], their: list[Hashable], base: int, word: int) -> Iterator[range]:
    """The addresses at which the cells differ, as runs that stay inside a machine word."""
    addresses = [base + offset for offset, cell in enumerate(own) if cell != their[offset]]
    for _, inside in groupby(addresses, lambda address: address // word):
        yield from pages.regions(list(inside))


def _beneath(memory: Any, side: Any, page: dict[int, Any], chunk: range) -> Term:
    """What `side` holds at `chunk`, apart from its records of writes."""
    arch = memory.state.arch
    beneath = background(memory, page, {})
    if beneath.fresh is not None:  # The program read nothing here, so angr is not to warn that it did.
        beneath.fresh = lambda _, size: ClaripyTerms(memory.state).fresh(8 * size)
    start: Address[Term] = concrete(arch.bits, chunk.start)
    big = arch.memory_endness == "Iend_BE"
    return side.overlay.contents.unwritten().load(ClaripyTerms(memory.state), beneath, start, len(chunk), big)
