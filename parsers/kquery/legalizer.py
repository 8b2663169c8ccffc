"""Rewrites what KLEE lacks, aborts on, or evaluates unlike its own solvers."""

from __future__ import annotations

from parsers.text.names import shown
from rewriter.errors import InputError
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder


class Legalizer:
    def __init__(self, terms: TermTable) -> None:
        self._terms = terms
        self._done: dict[Term, Term] = {}

    def of(self, roots: list[Term]) -> list[Term]:
        done = self._done
        for term in postorder(roots, done):
            done[term] = self._term(term, [done[arg] for arg in term.args])
        return [done[root] for root in roots]

    def _term(self, term: Term, args: list[Term]) -> Term:
        terms, op = self._terms, term.op
        if op == ops.VAR:
            return self._variable(term)
        if term.index_width and ((term.index_width, term.width) != (32, 8) or op in (ops.FILL, ops.ITE)):
            what = f"the array {shown(term.name)}" if term.name else "this kind of array"
            raise InputError(f"KQuery cannot express {what}; use --encoding tree")
        if op == ops.CONCAT and 1 in (args[0].width, args[1].width):
            high, low = [terms.resize(arg, term.width) for arg in args]
            shifted = terms.binary(ops.SHL, high, terms.const(term.width, args[1].width))
            return terms.binary(ops.OR, shifted, low)
        if op == ops.EXTRACT and args[0].width == term.width:
            return args[0]
        if (ops.is_arithmetic(op) or ops.is_ordering(op)) and args[0].width == 1:
            a, b = [terms.resize(arg, 8, ops.SEXT if ops.is_signed(op) else ops.ZEXT) for arg in args]
            return terms.extract(self._binary(op, a, b), 1)
        if ops.is_arithmetic(op):
            return self._binary(op, args[0], args[1])
        return terms.make(op, term.width, tuple(args), term.payload) if args else term

    def _binary(self, op: int, a: Term, b: Term) -> Term:
        terms, width = self._terms, a.width
        zero, one = terms.const(width, 0), terms.const(width, 1)
        if ops.is_shift(op) and not (b.op == ops.CONST and b.value < width):
            fits = terms.binary(ops.ULT, b, terms.const(width, width))
            shifted = terms.binary(op, a, terms.ite(fits, b, terms.const(width, width - 1)))
            return shifted if op == ops.ASHR else terms.ite(fits, shifted, zero)
        if ops.is_division(op) and not (b.op == ops.CONST and b.value):
            is_zero, by_zero = terms.binary(ops.EQ, zero, b), terms.divided_by_zero(op, a)
            return terms.ite(is_zero, by_zero, terms.binary(op, a, terms.ite(is_zero, one, b)))
        return terms.binary(op, a, b)

    def _variable(self, term: Term) -> Term:
        terms, size = self._terms, (term.width + 7) // 8
        array = terms.array(f"{term.name}_{term.id}", 32, 8, size)
        whole = terms.cell(array, 0)
        for index in range(1, size):
            whole = terms.binary(ops.CONCAT, terms.cell(array, index), whole)
        return terms.extract(whole, term.width)
