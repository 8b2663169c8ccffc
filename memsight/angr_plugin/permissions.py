"""angr's STRICT_PAGE_ACCESS, for a pointer that is not pinned to one page."""

from __future__ import annotations

import logging
from typing import Any, Final

from angr import claripy
from angr.errors import SimSegfaultException

from memsight.angr_plugin import pages
from memsight.angr_plugin.terms import Term
from rewriter.ranges import Range

log = logging.getLogger(__name__)

MOST_STACK_GROWTH: Final = 8 << 20  # A pointer that reaches further below the stack is not a stack pointer.


def requirement(memory: Any, pointer: Term, size: int, reach: Range, writing: bool) -> Term | None:
    """The condition under which the access does not fault, or None if it never does."""
    _grow_stack(memory, reach)
    allowed = [
        number
        for number, page in pages.mapped(memory, reach.low, reach.high).items()
        if memory.state.solver.is_true(page.perm_write if writing else page.perm_read)
    ]
    fits = []
    for region in pages.regions(allowed):
        start, stop = region.start * memory.page_size, region.stop * memory.page_size
        if start <= reach.low and reach.high < stop:
            return None
        if stop - start >= size:
            fits.append(claripy.And(claripy.UGE(pointer, start), claripy.ULE(pointer, stop - size)))
    return claripy.Or(claripy.false(), *fits)


def enforce(memory: Any, pointer: Term, safe: Term, writing: bool, survive: bool) -> None:
    """Fault if the access must, or may and `survive` is off. Otherwise go on with the inputs that do not."""
    solver = memory.state.solver
    if not solver.satisfiable(extra_constraints=(claripy.Not(safe),)):
        return
    address = solver.eval(pointer, extra_constraints=(claripy.Not(safe),))
    reason = "unmapped or non-writable" if writing else "unmapped or non-readable"
    if not survive or not solver.satisfiable(extra_constraints=(safe,)):
        raise SimSegfaultException(address, reason, original_addr=pointer)
    log.warning(
        "A symbolic pointer can fault at %#x (%s); following only the inputs that do not", address, reason
    )
    memory.state.add_constraints(safe)


def _grow_stack(memory: Any, reach: Range) -> None:
    if memory._red_pageno is None:
        return
    edge = (memory._red_pageno + 1) * memory.page_size
    quota = memory._remaining_stack
    if reach.high >= edge - memory.page_size and 0 < edge - reach.low <= MOST_STACK_GROWTH:
        growth = (
            edge - reach.low if quota is None else min(edge - reach.low, quota - quota % memory.page_size)
        )
        if growth:
            memory.allocate_stack_pages(edge - 1, growth)
