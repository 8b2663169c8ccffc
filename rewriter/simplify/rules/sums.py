"""Rules that read a term as a sum of multiples, however its products and casts are spelt."""

from __future__ import annotations

from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import evaluate, ops
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS


class Sum:
    """`constant` plus each term's unsigned value times its factor, modulo 2**width."""

    def __init__(self, width: int, term: Term) -> None:
        self.width = width
        self.constant = 0
        self.factors = {term: 1}
        self.cancelled = False
        self.is_plain = True  # It has met nothing but sums and differences.
        self._unread = {term.id: term}

    def add(self, term: Term, factor: int) -> None:
        if term.op == ops.CONST:
            self.constant += factor * term.value
            return
        before = self.factors.pop(term, 0)
        self._unread.pop(term.id, None)
        after = (before + factor) & ((1 << self.width) - 1)
        if after:
            self.factors[term] = after
            self._unread[term.id] = term
        elif before:
            self.cancelled = True

    def next_summand(self) -> Term | None:
        """The newest unread one. No other contains it, so its factor is complete."""
        if not self._unread or len(self.factors) > THRESHOLDS.most_summands:
            return None
        return self._unread.pop(max(self._unread))

    def may_wrap(self, term: Term) -> bool:
        """Whether the bits that overflow from this summand fall outside the sum anyway."""
        return not (self.factors[term] << term.width) & ((1 << self.width) - 1)

    def expand(self, term: Term) -> bool:
        """Replaces a summand by its operands, if it is a sum of their multiples."""
        if not term.args:
            return False
        op, a, b = term.op, term.args[0], term.args[-1]
        if op == ops.ADD or op == ops.SUB:
            left, right = 1, 1 if op == ops.ADD else -1
            fits = a.range.low >= b.range.high if op == ops.SUB else _fits(a.range.high + b.range.high, term)
        elif op == ops.MUL and a.op == ops.CONST:
            left, right, fits = 0, a.value, _fits(a.value * b.range.high, term)
        elif op == ops.CONCAT and b.op == ops.CONST:
            left, right, fits = 1 << b.width, 1, True
        elif op == ops.ZEXT or (op == ops.EXTRACT and not term.offset):
            left, right, fits = 1, 0, _fits(a.range.high, term)
        else:
            return False
        if not fits and not self.may_wrap(term):
            return False
        self.is_plain = self.is_plain and op in (ops.ADD, ops.SUB) and ops.CONCAT not in (a.op, b.op)
        factor = self.factors.pop(term)
        self.add(a, factor * left)
        self.add(b, factor * right)
        return True

    def build(self, s: Simplifier) -> Term:
        total, minus_one = s.const(self.width, self.constant), (1 << self.width) - 1
        for term in sorted(self.factors, key=self.factors.__getitem__):
            factor, summand = self.factors[term], s.resize(term, self.width)
            if factor not in (1, minus_one):
                summand = s.binary(ops.MUL, s.const(self.width, factor), summand)
            total = s.binary(ops.SUB if factor == minus_one else ops.ADD, total, summand)
        return total


def _fits(value: int, term: Term) -> bool:
    return not value >> term.width


def uncast(term: Term) -> Term:
    """`term` without the extension or cut that leaves its unsigned value as it is."""
    while term.op == ops.ZEXT or (
        term.op == ops.EXTRACT and not term.offset and _fits(term.args[0].range.high, term)
    ):
        term = term.args[0]
    return term


def cancel(s: Simplifier, t: Term) -> Term | None:
    # (x + y) - y → x; x - d * (x / d) → x % d; d * (x / d) + x % d → x; (x & y) + (x & ~y) → x
    if not t.args[0].support & t.args[1].support:
        return None
    total = Sum(t.width, t)
    for step in range(THRESHOLDS.most_sum_steps):
        term = total.next_summand()
        if term is None or (step >= THRESHOLDS.plain_sum_steps and total.is_plain):
            break
        if not total.expand(term) and len(total.factors) > 1:
            total.is_plain = False
            _expand_product(s, total, term)
            _merge_bitwise(total, term)
        if total.cancelled and len(total.factors) <= 2:
            return total.build(s)
    return None


def _expand_product(s: Simplifier, total: Sum, term: Term) -> None:
    """d * (x / d) → x - x % d, where d is an operand of `term` or its factor in the sum."""
    if term.op == ops.MUL and total.may_wrap(term):
        for quotient, other in (term.args, term.args[::-1]):
            quotient = quotient.args[0] if quotient.op == ops.EXTRACT and not quotient.offset else quotient
            if quotient.op in (ops.UDIV, ops.SDIV) and s.extract(quotient.args[1], term.width) is other:
                x, divisor = quotient.args
                _add_rounded(s, total, quotient.op, x, divisor, total.factors.pop(term))
                return
    elif term.op == ops.UDIV or (term.op == ops.SDIV and term.width >= total.width):
        x, c = term.args
        if c.op != ops.CONST or not c.value or (term.op == ops.SDIV and c.value >> (c.width - 1)):
            return
        factor = evaluate.signed(total.factors[term], total.width)
        for sign in (-1, 1):
            d = c.value if (factor - sign * c.value) % (1 << total.width) == 0 else sign * factor
            if d > 1 and c.value % d == 0:
                del total.factors[term]
                if d != c.value:  # Two divisions were made one: x / c is x / (c / d) / d.
                    x = s.binary(term.op, x, s.const(c.width, c.value // d))
                _add_rounded(s, total, term.op, x, s.const(c.width, d), sign)
                return


def _add_rounded(s: Simplifier, total: Sum, division: int, x: Term, d: Term, factor: int) -> None:
    total.add(s.resize(x, total.width), factor)
    total.add(s.binary(ops.UREM if division == ops.UDIV else ops.SREM, x, d), -factor)


def _truth_table(term: Term, x: Term, y: Term, depth: int = 2) -> int:
    """Bit 2i + j is what `term` makes of bits i of x and j of y. Negative if it is no such function."""
    if term is x or term is y:
        return 0b1100 if term is x else 0b1010
    if not depth or term.op not in (ops.NOT, ops.AND, ops.OR, ops.XOR):
        return -1
    a, b = _truth_table(term.args[0], x, y, depth - 1), _truth_table(term.args[-1], x, y, depth - 1)
    if a < 0 or b < 0:
        return -1
    return a ^ 0b1111 if term.op == ops.NOT else evaluate.binary(term.op, 4, a, b)


def _merge_bitwise(total: Sum, term: Term) -> None:
    """A bitwise function of x and y is a sum of multiples of -1, x, y and x & y, and the last may cancel."""
    if term.op not in (ops.AND, ops.OR, ops.XOR) or term.width < total.width:
        return
    x, y = [arg.args[0] if arg.op == ops.NOT else arg for arg in term.args]
    tables = {summand: _truth_table(summand, x, y) for summand in total.factors}
    if min(tables.values()) < 0:
        return
    neither, only_y, only_x, both = [
        sum([factor for summand, factor in total.factors.items() if tables[summand] >> row & 1])
        for row in range(4)
    ]
    if (both - only_x - only_y + neither) % (1 << total.width) == 0:
        for summand, factor in list(total.factors.items()):
            total.add(summand, -factor)
        total.constant -= neither
        total.add(x, only_x - neither)
        total.add(y, only_y - neither)


def divide_multiple(s: Simplifier, t: Term) -> Term | None:
    # (c * x) / c → x; (c * x) % c → 0, where the product does not overflow
    c = t.args[1].value
    total = Sum(t.width, t.args[0])
    for _ in range(THRESHOLDS.most_sum_steps if c > 1 else 0):
        term = total.next_summand()
        if term is None or not total.expand(term):
            break
        if len(total.factors) == 1 and not total.constant:
            [(x, factor)] = total.factors.items()
            if t.op in (ops.SDIV, ops.SREM):
                fits = x.op == ops.SDIV and x.args[1] is t.args[1] and not c >> (t.width - 1)
            else:
                fits = _fits(c * x.range.high, t)
            if fits and factor == c:
                return s.resize(x, t.width) if t.op in (ops.UDIV, ops.SDIV) else s.const(t.width, 0)
    return None
