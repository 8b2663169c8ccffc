"""angr's STRICT_PAGE_ACCESS, for a pointer that is not pinned to one page."""

from __future__ import annotations

from typing import Any, Final

from angr import claripy, sim_options
from angr.errors import SimSegfaultException

from memsight.angr_plugin import faults
from memsight.angr_plugin.memory import pages
from memsight.angr_plugin.terms import ClaripyTerms, Term
from memsight.symbolic_memory.address import Address, concrete, extent
from rewriter.terms.range import Range

MOST_STACK_GROWTH: Final = 8 << 20  # A pointer that reaches further below the stack is not a stack pointer.


def are_checked(memory: Any, options: dict[str, Any]) -> bool:
    return sim_options.STRICT_PAGE_ACCESS in memory.state.options and not options.get("priv")


def enforce(memory: Any, address: Address[Term], size: Address[Term], condition: Any, writing: bool) -> None:
    """Fault if the access must. If it only may, split off the inputs that do."""
    solver, terms = memory.state.solver, ClaripyTerms(memory.state)
    pointer, length = address.term(terms), size.term(terms)
    faulting = claripy.Not(_safe(memory, pointer, length, extent(address, size.range.high), writing))
    faulting = claripy.And(faulting, length != 0, claripy.true() if condition is None else condition)
    if faulting.is_false() or not terms.allows(faulting):
        return
    if not solver.satisfiable(extra_constraints=(faulting,)):  # Only preconstraints keep it from faulting.
        memory.state.add_constraints(claripy.Not(faulting))
        return
    error = _fault(memory, solver.eval(pointer, extra_constraints=(faulting,)), writing)
    if not solver.satisfiable(extra_constraints=(claripy.Not(faulting),)):
        raise error
    faults.split_off(memory.state, faulting, error)


def permitted(memory: Any, start: int, size: int, writing: bool) -> int:
    """How many of these bytes come before the first that faults."""
    reach = extent(concrete(memory.state.arch.bits, start), size)
    for region in pages.regions(_allowed(memory, reach, writing)):
        if start // memory.page_size in region:
            return int(min(size, region.stop * memory.page_size - start))
    return 0


def _fault(memory: Any, start: int, writing: bool) -> SimSegfaultException:
    """The fault of an access from `start` onwards, in angr's words: the first forbidden page, and why."""
    page = start - start % memory.page_size
    while pages.mapped(memory, page, page) and permitted(memory, page, 1, writing):
        page = (page + memory.page_size) % (1 << memory.state.arch.bits)
    if not pages.mapped(memory, page, page):
        return SimSegfaultException(page, "unmapped")
    return SimSegfaultException(page, "non-writable" if writing else "non-readable")


def _allowed(memory: Any, reach: Range, writing: bool) -> list[int]:
    _grow_stack(memory, reach)
    return [
        number
        for number, page in pages.mapped(memory, reach.low, reach.high).items()
        if memory.state.solver.is_true(page.perm_write if writing else page.perm_read)
    ]


def _safe(memory: Any, pointer: Term, size: Term, reach: Range, writing: bool) -> Term:
    """The condition under which every byte of the access is permitted."""
    fits = []
    for region in pages.regions(_allowed(memory, reach, writing)):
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
    if reach.high < edge - memory.page_size or edge - reach.low > MOST_STACK_GROWTH:
        return
    # angr's `allocate_stack_pages` would wipe the pages that were written before the option was set.
    for number in range(memory._red_pageno, reach.low // memory.page_size - 1, -1):
        if memory._remaining_stack is not None:
            if memory._remaining_stack < memory.page_size:
                return
            memory._remaining_stack -= memory.page_size
        if number not in memory._pages:
            memory._pages[number] = memory._initialize_default_page(number, permissions=memory._stack_perms)
        memory._red_pageno = number - 1
