"""KLEE lowers shifts, extensions and products for its solver. Lifting them back gives the rewriter the terms
that it knows from KQuery, whose ranges are tighter. In a pattern, c and k are constants."""

from __future__ import annotations

from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term


def lift(terms: TermTable, op: int, width: int, args: tuple[Term, ...], offset: int) -> Term:
    """A term equal to `terms.make` of the same."""
    lifted: Term | None = None
    if op == ops.EXTRACT:
        lifted = terms.extract(args[0], width, offset)
    elif op == ops.CONCAT:
        lifted = zero_extension(terms, args[0], args[1])
    elif op == ops.EQ:
        lifted = bit_test(args[0], args[1])
    elif op in (ops.ADD, ops.SUB):
        lifted = product(terms, op, args[0], args[1])
    elif op == ops.ITE:
        p, x, y = args
        lifted = (
            extended_formula(terms, p, x, y)
            or exclusive_or(terms, p, x, y)
            or sign_fill(terms, p, x, y)
            or variable_shift(terms, p, x, y)
        )
    return lifted or terms.make(op, width, args)


def _is(term: Term, value: int) -> bool:
    return term.op == ops.CONST and term.value == (value & ((1 << term.width) - 1))


def zero_extension(terms: TermTable, high: Term, low: Term) -> Term | None:
    # 0 ++ x → zext(x)
    return terms.resize(low, high.width + low.width) if _is(high, 0) else None


def bit_test(bit: Term, c: Term) -> Term | None:
    # b = 1 → b, for a single bit
    return bit if c.width == 1 and _is(c, 1) else None


def extended_formula(terms: TermTable, p: Term, x: Term, y: Term) -> Term | None:
    # ite(p, 1, 0) → zext(p); ite(p, -1, 0) → sext(p)
    if not _is(y, 0) or not (_is(x, 1) or _is(x, -1)):
        return None
    return terms.resize(p, x.width, ops.ZEXT if x.value == 1 else ops.SEXT)


def exclusive_or(terms: TermTable, p: Term, x: Term, y: Term) -> Term | None:
    # ite(p, ¬q, q) → p ^ q
    return terms.binary(ops.XOR, p, y) if x.width == 1 and x.op == ops.NOT and x.args[0] is y else None


def sign_fill(terms: TermTable, p: Term, x: Term, y: Term) -> Term | None:
    # ite(sign(v), -1 ++ high(v), zext(high(v))) → sext(high(v))
    if x.op != ops.CONCAT or y.op != ops.ZEXT or x.args[1] is not y.args[0] or not _is(x.args[0], -1):
        return None
    kept = y.args[0]
    if kept.op != ops.EXTRACT or p is not terms.extract(kept.args[0], 1, kept.offset + kept.width - 1):
        return None
    return terms.resize(kept, x.width, ops.SEXT)


def _multiples(term: Term) -> dict[Term, int]:
    """Each x with a c such that `term` = c * x."""
    factor, found = 1, {term: 1}
    if term.op == ops.SUB and _is(term.args[0], 0):
        factor, term = -1, term.args[1]
        found[term] = factor
    if term.op == ops.MUL and term.args[0].op == ops.CONST:
        found[term.args[1]] = factor * term.args[0].value
    elif term.op == ops.CONCAT and _is(term.args[1], 0):
        low = term.args[0]
        if low.op == ops.EXTRACT and not low.offset and low.args[0].width == term.width:
            found[low.args[0]] = factor << term.args[1].width
    return found


def product(terms: TermTable, op: int, a: Term, b: Term) -> Term | None:
    # c * x ± k * x → (c ± k) * x, where a product may be a shift or a negation
    left = _multiples(a)
    for x, k in _multiples(b).items():
        if x in left:
            return terms.binary(ops.MUL, terms.const(x.width, left[x] + (k if op == ops.ADD else -k)), x)
    return None


def _shifted(terms: TermTable, op: int, x: Term, by: int) -> Term:
    """A shift by a constant, as it looks once lifted."""
    if op == ops.SHL:
        return terms.binary(ops.CONCAT, terms.extract(x, x.width - by), terms.const(by, 0))
    return terms.resize(terms.extract(x, x.width - by, by), x.width, ops.ZEXT if op == ops.LSHR else ops.SEXT)


def _ladder_arms(terms: TermTable, ladder: Term, amount: Term) -> list[Term]:
    """The values of `ladder` for each amount below its width, or none if it is no ladder."""
    width = ladder.width
    low = amount  # For Z3, KLEE compares the whole amount; for STP, just the bits that can matter.
    if ladder.args[0] is not terms.binary(ops.EQ, amount, terms.const(width, 0)):
        low = terms.extract(amount, width.bit_length())
    arms: list[Term] = []
    for by in range(width):
        if ladder.op == ops.ITE and ladder.args[0] is terms.binary(ops.EQ, low, terms.const(low.width, by)):
            arms.append(ladder.args[1])
            ladder = ladder.args[2]
        elif by == width - 1:
            arms.append(ladder)
        else:
            return []
    return arms


def variable_shift(terms: TermTable, p: Term, ladder: Term, otherwise: Term) -> Term | None:
    # ite(n < width, ite(n = 0, x, ite(n = 1, x << 1, …)), 0) → x << n; likewise both right shifts
    width = ladder.width
    if p.op != ops.ULT or ladder.op != ops.ITE or not _is(otherwise, 0) or width < 2:
        return None
    amount = p.args[0]
    arms = _ladder_arms(terms, ladder, amount) if p.args[1] is terms.const(width, width) else []
    for op in (ops.SHL, ops.LSHR, ops.ASHR) if arms else ():
        if all(arms[by] is _shifted(terms, op, arms[0], by) for by in range(1, width)):
            shift = terms.binary(op, arms[0], amount)
            return terms.ite(p, shift, otherwise) if op == ops.ASHR else shift
    return None
