"""Rules for terms as they were read. They go first, since simplifying the operands would hide their patterns.

Each takes the table of terms, and returns an equal term that is simplified in the place of the given one.
"""

from __future__ import annotations

from typing import Final

from rewriter.simplify.rules.arithmetic import split_offset
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS

WORD_CELLS: Final = 8


def guarded_shift(terms: TermTable, t: Term) -> Term | None:
    # ite(n < width, x << ite(n < width, n, …), 0) → x << n; likewise >>. Recorded logs have this guard.
    fits, shift, otherwise = t.args
    if shift.op not in (ops.SHL, ops.LSHR) or shift.args[1].op != ops.ITE:
        return None
    x, (same_test, n, _) = shift.args[0], shift.args[1].args
    if same_test is not fits or otherwise is not terms.const(t.width, 0):
        return None
    is_guard = fits is terms.binary(ops.ULT, n, terms.const(t.width, t.width))
    return terms.binary(shift.op, x, n) if is_guard else None


def guarded_division(terms: TermTable, t: Term) -> Term | None:
    # ite(0 = d, x / 0, x / ite(0 = d, …, d)) → x / d; likewise %. Recorded logs have this guard.
    is_zero, by_zero, division = t.args
    if not ops.is_division(division.op) or division.args[1].op != ops.ITE:
        return None
    x, (same_test, _, d) = division.args[0], division.args[1].args
    if same_test is not is_zero or is_zero is not terms.binary(ops.EQ, terms.const(t.width, 0), d):
        return None
    return terms.binary(division.op, x, d) if by_zero is terms.divided_by_zero(division.op, x) else None


def read_updated_cell(terms: TermTable, t: Term) -> Term | None:
    # store(a, i, f(a[i]))[c] → ite(i = c, f(a[c]), a[c]). After `count[x]++` in a loop, each cell is then a
    # running sum. Otherwise it would compare each x with every earlier one.
    array, cell = t.args
    if array.op != ops.STORE or cell.op != ops.CONST or array.args[1].op == ops.CONST:
        return None
    older, index, value = array.args
    updated = _written_to(terms, value, index, cell.value)
    if updated is value or _has_many_writes(array):
        return None
    return terms.ite(terms.binary(ops.EQ, cell, index), updated, terms.select(older, cell))


def _written_to(terms: TermTable, value: Term, index: Term, cell: int) -> Term:
    """`value`, given that `index` is `cell`: its reads of that word then have constant indices."""
    near = [value]
    for term in near:  # The loop appends to this list.
        if term.op != ops.SELECT and len(near) < THRESHOLDS.update_terms:
            near += term.args
    offset, base = split_offset(index)
    changed: dict[Term, Term] = {}
    for term in reversed(near):
        if term.op == ops.SELECT:
            its_offset, its_base = split_offset(term.args[1])
            its_cell = cell - offset + its_offset
            # Cells further off would each bring in their own neighbours, for every write.
            if its_base is base and its_cell // WORD_CELLS == cell // WORD_CELLS:
                changed[term] = terms.cell(term.args[0], its_cell)
        elif any(arg in changed for arg in term.args):
            args = tuple([changed.get(arg, arg) for arg in term.args])
            changed[term] = terms.make(term.op, term.width, args, term.payload)
    return changed.get(value, value)


def _has_many_writes(array: Term) -> bool:
    for _ in range(THRESHOLDS.update_writes + 1):
        if array.op != ops.STORE or array.args[1].op == ops.CONST:
            return False
        array = array.args[0]
    return True
