"""Builds simplified terms, and records on each what is known of it."""

from __future__ import annotations

from collections.abc import Callable

from rewriter.analysis import ranges
from rewriter.analysis.ranges import Stretch, stretch_of
from rewriter.terms import evaluate, ops
from rewriter.terms.range import Range
from rewriter.terms.table import Maker, TermTable
from rewriter.terms.term import Term, is_cell
from rewriter.terms.walks import split_conjunction
from rewriter.thresholds import THRESHOLDS


class Simplifier(Maker):
    """`make` takes simplified arguments. Results are kept on the terms, so a table has one simplifier."""

    def __init__(
        self,
        terms: TermTable,
        rules: dict[int, list[Rule]],
        early_rules: dict[int, list[EarlyRule]] | None = None,
    ) -> None:
        self.terms = terms
        self.rules = rules
        self._early_rules = early_rules or {}
        self._depth = 0
        self._spans: dict[Stretch, Range] = {}

    def simplify(self, root: Term) -> Term:
        stack = [root]
        stand_ins: dict[Term, Term] = {}
        while stack:
            term = stack[-1]
            if term.simple is not None:
                stack.pop()
                continue
            if term.op == ops.ITE and term.args[0].simple is None:
                stack.append(term.args[0])  # It may rule out one arm.
                continue
            stand_in = term
            if term.op == ops.ITE or term.op == ops.SELECT:
                stand_in = stand_ins[term] = stand_ins.get(term) or self._stand_in(term)
            if stand_in is not term:
                term.simple = stand_in.simple
                stack.append(stand_in)
                continue
            args = [arg.simple for arg in term.args if arg.simple is not None]
            if len(args) < len(term.args):
                stack.extend([arg for arg in term.args if arg.simple is None])
            elif args:
                term.simple = self.make(term.op, term.width, tuple(args), term.payload)
            else:
                term.simple = self._settle(term)
        assert root.simple is not None
        return root.simple

    def _stand_in(self, term: Term) -> Term:
        """An equal term to simplify in its place, or else the term itself."""
        for rule in self._early_rules.get(term.op, []):
            result = rule(self.terms, term)
            if result is not None:
                return result
        test = term.args[0].simple
        if term.op == ops.ITE and test is not None and test.op == ops.CONST:
            return term.args[1 if test.value else 2]
        return term

    def conjuncts(self, assertions: list[Term]) -> list[Term]:
        """The simplified top-level conjuncts, in order and once each."""
        parts = split_conjunction(self.terms, assertions)
        return split_conjunction(self, [self.simplify(part) for part in parts])

    def make(self, op: int, width: int, args: tuple[Term, ...], payload: int = 0) -> Term:
        if len(args) == 2 and ops.OPERATORS[op].commutes:
            # A constant goes first, other operands in order of age, so that x ∘ y and y ∘ x are one term.
            a, b = args
            if a.op != ops.CONST and (b.op == ops.CONST or b.id < a.id):
                args = (b, a)
        term = self.terms.make(op, width, args, payload)
        simple = term.simple
        if simple is None:
            simple = term.simple = self._settle(term)
        return simple

    def extract(self, a: Term, width: int, offset: int = 0) -> Term:
        # Rules cut constants and extensions all the time, and the table would keep a term for each cut.
        if a.op == ops.CONST:
            return self.const(width, a.value >> offset)
        if a.op in (ops.ZEXT, ops.SEXT) and not offset and width >= a.args[0].width:
            return self.resize(a.args[0], width, a.op)
        return super().extract(a, width, offset)

    def _settle(self, term: Term) -> Term:
        range_ = term.range = self.range_of(term, [arg.range for arg in term.args])
        if term.op == ops.CONST:
            return term
        if range_.low == range_.high and not term.index_width:
            return self.const(term.width, range_.low)
        rules = self.rules.get(term.op)
        if rules is not None and self._depth < THRESHOLDS.rule_depth:
            self._depth += 1
            try:
                for rule in rules:
                    result = rule(self, term)
                    if result is not None:
                        return result
            finally:
                self._depth -= 1
        self._note_inputs(term)
        return term

    def range_of(self, term: Term, args: list[Range]) -> Range:
        """The range of `term` when its arguments have the ranges `args`, none of them empty."""
        op, width = term.op, term.width
        if op == ops.CONST:
            return ranges.exactly(width, term.value)
        if term.index_width or not args:
            return ranges.anything(width)
        a = args[0]
        if op == ops.LOOKUP:
            return self._span(term, a)
        if len(args) == 1:
            return ranges.unary(op, width, term.args[0].width, term.offset, a)
        b = args[1]
        if op == ops.ITE:
            return ranges.choice(a, b, args[2])
        if op == ops.WINDOW:
            inside = ranges.meet(width, a, Range(b.low, args[2].high, 0, 0))
            return b if inside.is_empty() else ranges.join(inside, b)
        first = term.args[0]
        if first.index_width:
            within = op == ops.SELECT and b.high < len(first.cells)
            return self._span(first, b) if within else ranges.anything(width)
        if a.low == a.high and b.low == b.high:
            return ranges.exactly(width, evaluate.binary(op, term.args[1].width, a.low, b.low))
        return ranges.binary(op, width, term.args[1].width, a, b)

    def _span(self, table: Term, index: Range) -> Range:
        key = stretch_of(table.table_number, table.width, index)
        span = self._spans.get(key)
        if span is None:
            values = set(table.cells[key.first : key.last + 1 : key.step])
            if index.high >= len(table.cells) or not values:
                values.add(0)
            span = self._spans[key] = ranges.spanning(table.width, values)
        return span

    def _note_inputs(self, term: Term) -> None:
        op, args = term.op, term.args
        if not args or is_cell(term):
            term.support = 1 << (term.id % THRESHOLDS.support_bits)
            if term.width <= 8 and not term.index_width:
                term.leaf = term
            return
        leaf: Term | None = None
        single = True
        for arg in args:
            if arg.op != ops.CONST:
                term.support |= arg.support
                term.has_costly_read = term.has_costly_read or arg.has_costly_read
                term.has_product = term.has_product or arg.has_product
                single = single and arg.leaf is not None and (leaf is None or leaf is arg.leaf)
                leaf = arg.leaf
        if single and not term.index_width:
            term.leaf = leaf
        if op == ops.MUL and args[0].op != ops.CONST:
            term.has_product = True
        if op == ops.SELECT or (op == ops.LOOKUP and ranges.count(args[0].range) > THRESHOLDS.costly_lookup):
            term.has_costly_read = True


# A rule gets a term with simplified arguments and its range, and returns an equal term or None.
Rule = Callable[[Simplifier, Term], Term | None]
# An early rule gets an ITE or a SELECT as it was read.
EarlyRule = Callable[[TermTable, Term], Term | None]
