"""angr's STRICT_PAGE_ACCESS, for a pointer that is not pinned to one page."""

from __future__ import annotations

import logging
from typing import Any, Final

from angr import claripy
from angr.errors import SimSegfaultException

from memsight.angr_plugin import pages
from memsight.angr_plugin.terms import ClaripyTerms, Term
from memsight.library.address import Address, extent
from rewriter.terms.range import Range

log = logging.getLogger(__name__)

MOST_STACK_GROWTH: Final = 8 << 20  # A pointer that reaches further below the stack is not a stack pointer.


def enforce(memory: Any, address: Address[Term], size: Address[Term], condition: Any, writing: bool) -> None:
    """Fault if the access must. If it only may, go on with the inputs that do not, except in a search."""
    solver, terms = memory.state.solver, ClaripyTerms(memory.state)
    pointer = address.term(terms)
    safe = _safe(memory, pointer, size.term(terms), extent(address, size.range.high), writing)
    safe = safe if condition is None else claripy.Or(claripy.Not(condition), safe)
    if safe.is_true() or not solver.satisfiable(extra_constraints=(claripy.Not(safe),)):
        return
    example = solver.eval(pointer, extra_constraints=(claripy.Not(safe),))
    reason = "unmapped or non-writable" if writing else "unmapped or non-readable"
    if memory.searching or not solver.satisfiable(extra_constraints=(safe,)):
        raise SimSegfaultException(example, reason, original_addr=pointer)
    log.warning("An access can fault, as at %#x (%s); following only the inputs that do not", example, reason)
    memory.state.add_constraints(safe)


def _safe(memory: Any, pointer: Term, size: Term, reach: Range, writing: bool) -> Term:
    """The condition under which every byte of the access is permitted."""
    _grow_stack(memory, reach)
    allowed = [
        number
        for number, page in pages.mapped(memory, reach.low, reach.high).items()
        if memory.state.solver.is_true(page.perm_write if writing else page.perm_read)
    ]
    fits = []
    for region in pages.regions(allowed):
        start, length = region.start * memory.page_size, len(region) * memory.page_size
        if start <= reach.low and reach.high < start + length:
            return claripy.true()
        offset = pointer - start
        fits.append(claripy.And(claripy.ULT(offset, length), claripy.ULE(size, length - offset)))
    return claripy.Or(claripy.false(), *fits)


def _grow_stack(memory: Any, reach: Range) -> None:
    if memory._red_pageno is None:
        return
    edge = (memory._red_pageno + 1) * memory.page_size
    quota = memory._remaining_stack
    if reach.high >= edge - memory.page_size and 0 < edge - reach.low <= MOST_STACK_GROWTH:
        growth = edge - reach.low
        if quota is not None:
            growth = min(growth, quota - quota % memory.page_size)
        if growth:
            memory.allocate_stack_pages(edge - 1, growth)
