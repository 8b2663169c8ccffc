"""Translation of encoded terms into a language in which Booleans and one-bit vectors differ."""

from __future__ import annotations

from typing import Any

from rewriter.encode.target import Target
from rewriter.terms import ops
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder


class Translator:
    def __init__(self, target: Target) -> None:
        self._target = target
        self.done: dict[Term, Any] = {}  # each term, in the sort that its operator gives
        self._other: dict[Term, Any] = {}  # one-bit terms, converted between Boolean and bit-vector

    def formula(self, root: Term) -> Any:
        self._translate(root)
        return self._as_boolean(root)

    def vector(self, root: Term) -> Any:
        self._translate(root)
        return self._as_vector(root)

    def _translate(self, root: Term) -> None:
        done = self.done
        if root not in done:
            for term in postorder([root], done):
                done[term] = self._apply(term)

    def _apply(self, term: Term) -> Any:
        op, args = term.op, term.args
        if op == ops.CONST:
            return self._target.constant(term.width, term.value)
        if not args:
            return self._target.declare(term)
        compares_vectors = ops.is_ordering(op) or (
            op == ops.EQ and (args[0].width > 1 or args[0].index_width > 0)
        )
        if _gives_boolean(term) and not compares_vectors:
            return self._target.logic(op, [self._as_boolean(arg) for arg in args])
        if op == ops.ITE:
            operands = [self._as_boolean(args[0]), self.done[args[1]], self.done[args[2]]]
        else:
            operands = [self._as_vector(arg) for arg in args]
        return self._target.operate(op, term.width, args[0].width, term.offset, operands)

    def _as_boolean(self, term: Term) -> Any:
        if _gives_boolean(term):
            return self.done[term]
        if term not in self._other:
            target = self._target
            if term.op == ops.CONST:
                self._other[term] = target.truth(term.value == 1)
            else:
                self._other[term] = target.operate(ops.EQ, 1, 1, 0, [self.done[term], target.constant(1, 1)])
        return self._other[term]

    def _as_vector(self, term: Term) -> Any:
        if not _gives_boolean(term):
            return self.done[term]
        if term not in self._other:
            arms = [self.done[term], self._target.constant(1, 1), self._target.constant(1, 0)]
            self._other[term] = self._target.operate(ops.ITE, 1, 1, 0, arms)
        return self._other[term]


def _gives_boolean(term: Term) -> bool:
    op = term.op
    if term.width != 1 or term.index_width:
        return False
    return op in (ops.NOT, ops.ITE) or ops.is_bitwise(op) or ops.is_comparison(op)
