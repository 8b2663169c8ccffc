"""Terms for arrays of arrays. They never leave the reader: `flattening.py` takes them out of a query.

Such an array's `width` is a negative code for the sort of its *rows*, the arrays that are its elements. So
two terms still have the same sort exactly if they have the same `index_width` and `width`.
"""

from __future__ import annotations

from typing import Final

from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term

_SPAN: Final = 1 << 64  # above any width


def element_code(index_width: int, width: int) -> int:
    """The `width` of an array whose elements have that sort."""
    if not index_width:
        return width
    return -((2 * abs(width) + int(width < 0)) * _SPAN + index_width)


def element_sort(code: int) -> tuple[int, int]:
    """The `index_width` and `width` of the elements of an array with that `width`."""
    if code > 0:
        return 0, code
    doubled, index_width = divmod(-code, _SPAN)
    return index_width, -(doubled // 2) if doubled % 2 else doubled // 2


def dimensions(term: Term) -> int:
    count, width = int(term.index_width > 0), term.width
    while width < 0:
        count, width = count + 1, element_sort(width)[1]
    return count


def select(terms: TermTable, array: Term, index: Term) -> Term:
    index_width, width = element_sort(array.width)
    element = terms.make(ops.SELECT, width, (array, index))
    element.index_width = index_width
    return element


def fill(terms: TermTable, index_width: int, element: Term) -> Term:
    return terms.make(ops.FILL, element_code(element.index_width, element.width), (element,), index_width)


def rebuild(terms: TermTable, term: Term, args: tuple[Term, ...]) -> Term:
    """`term` with other operands of the same sorts."""
    copy = terms.make(term.op, term.width, args, term.payload)
    copy.index_width = term.index_width  # The table does not know that a select can give a row.
    return copy
