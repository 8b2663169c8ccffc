"""Narrows the index of each costly read to the window that the query's own bounds leave it."""

from __future__ import annotations

from rewriter.analysis import ranges
from rewriter.analysis.byte_functions import ByteFunctions
from rewriter.simplify.bounds import Bounds
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.range import Range
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder, split_conjunction
from rewriter.thresholds import THRESHOLDS


class _Cheap:
    """The terms with no costly read, as a container at which a walk stops."""

    def __contains__(self, term: object) -> bool:
        return isinstance(term, Term) and not term.has_costly_read


def narrow(s: Simplifier, functions: ByteFunctions, conjuncts: list[Term]) -> list[Term]:
    """Conjuncts with the same models, whose costly reads go through a WINDOW where that helps.

    A window is part of the read's term, so nothing cached for this query is used under other bounds. The
    bound that it came from may itself hold a narrowed read, so each window is asserted again beside it.
    """
    costly = [conjunct for conjunct in conjuncts if conjunct.has_costly_read]
    if not costly:
        return conjuncts
    bounds = Bounds(s, functions, conjuncts)
    changed: dict[Term, Term] = {}
    guards: list[Term] = []
    for term in postorder(costly, _Cheap()):
        args = [changed.get(arg, arg) for arg in term.args]
        if term.op in (ops.SELECT, ops.LOOKUP) and args[-1].op != ops.CONST:
            range_ = bounds.range(term.args[-1])
            if bounds.contradictory:
                return [s.const(1, 0)]
            window = _window(term, args[-1].range, range_)
            if window is not None:
                index = args[-1]
                low, high = s.const(index.width, window.low), s.const(index.width, window.high)
                guards += [s.binary(ops.ULE, low, index), s.binary(ops.ULE, index, high)]
                args[-1] = s.make(ops.WINDOW, index.width, (index, low, high))
        if tuple(args) != term.args:
            changed[term] = s.make(term.op, term.width, tuple(args), term.payload)
    if not changed:
        return conjuncts
    return split_conjunction(s, guards + [changed.get(conjunct, conjunct) for conjunct in conjuncts])


def _window(read: Term, before: Range, after: Range) -> Range | None:
    size = len(read.args[0].cells) if read.op == ops.SELECT else 0
    if after.high < size <= before.high:
        # A small table's window is the whole table, so that queries with other bounds share the read.
        if size <= THRESHOLDS.costly_lookup:
            after = Range(0, size - 1, 0, 0)
    elif 2 * (after.high - after.low) >= before.high - before.low:
        return None
    window = ranges.meet(read.args[-1].width, before, Range(after.low, after.high, 0, 0))
    return None if window.is_empty() else window
