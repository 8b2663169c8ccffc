"""Rules for operators that only move bits: extraction, extension, concatenation, constant shifts."""

from __future__ import annotations

from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.term import Term


def constant_shift(s: Simplifier, t: Term) -> Term | None:
    # x << c → low(x) ++ 0; x >> c → extend(high(x))
    x, c = t.args
    if c.op != ops.CONST:
        return None
    if not c.value:
        return x
    if t.op == ops.ASHR:
        by = min(c.value, t.width - 1)
        return s.resize(s.extract(x, t.width - by, by), t.width, ops.SEXT)
    kept = t.width - c.value
    if kept <= 0:
        return s.const(t.width, 0)
    if t.op == ops.SHL:
        return s.binary(ops.CONCAT, s.extract(x, kept), s.const(c.value, 0))
    return s.resize(s.extract(x, kept, c.value), t.width)


def extract_extract(s: Simplifier, t: Term) -> Term | None:
    # extract(extract(x)) → extract(x)
    a = t.args[0]
    return s.extract(a.args[0], t.width, t.offset + a.offset) if a.op == ops.EXTRACT else None


def extract_extension(s: Simplifier, t: Term) -> Term | None:
    # extract(extend(x)) → extend(extract(x))
    a = t.args[0]
    if a.op not in (ops.ZEXT, ops.SEXT):
        return None
    x = a.args[0]
    if t.offset >= x.width and a.op == ops.ZEXT:
        return s.const(t.width, 0)
    offset = min(t.offset, x.width - 1)
    return s.resize(s.extract(x, min(t.width, x.width - offset), offset), t.width, a.op)


def extract_concat(s: Simplifier, t: Term) -> Term | None:
    # extract(x ++ y) → extract(x) ++ extract(y), or the one side that it falls in
    if t.args[0].op != ops.CONCAT:
        return None
    x, y = t.args[0].args
    from_y = y.width - t.offset
    if from_y <= 0:
        return s.extract(x, t.width, -from_y)
    if from_y >= t.width:
        return s.extract(y, t.width, t.offset)
    return s.binary(ops.CONCAT, s.extract(x, t.width - from_y), s.extract(y, from_y, t.offset))


def extract_low_bits(s: Simplifier, t: Term) -> Term | None:
    # low(x ∘ y) → low(x) ∘ low(y), for operators whose carries only move up
    a = t.args[0]
    if t.offset or not ops.is_modular(a.op):
        return None
    x, y = a.args
    # A hash or a product would be copied for each width, and a solver would have to prove the copies alike.
    if x.op != ops.CONST and (a.op == ops.MUL or _combines_unknowns(x) or _combines_unknowns(y)):
        return None
    return s.binary(a.op, s.extract(x, t.width), s.extract(y, t.width))


def _combines_unknowns(term: Term) -> bool:
    while term.op in (ops.ZEXT, ops.SEXT) or (ops.is_modular(term.op) and term.args[0].op == ops.CONST):
        term = term.args[-1]
    return ops.is_modular(term.op)


def extend_twice(s: Simplifier, t: Term) -> Term | None:
    # extend(extend(x)) → extend(x)
    a = t.args[0]
    return s.resize(a.args[0], t.width, a.op) if a.op in (ops.ZEXT, t.op) else None


def extend_non_negative(s: Simplifier, t: Term) -> Term | None:
    # sext(x) → zext(x) where x is not negative
    x = t.args[0]
    return None if x.range.high >> (x.width - 1) else s.resize(x, t.width)


def concat_zeros(s: Simplifier, t: Term) -> Term | None:
    # 0 ++ y → zext(y); zext(x) ++ y → zext(x ++ y)
    high, y = t.args
    if high.op == ops.ZEXT:
        return s.resize(s.binary(ops.CONCAT, high.args[0], y), t.width)
    return None if high.range.high else s.resize(y, t.width)


def concat_neighbours(s: Simplifier, t: Term) -> Term | None:
    # x[i+n…] ++ x[i…i+n] → x[i…]
    high, low = t.args
    if high.op == low.op == ops.EXTRACT and high.args == low.args and high.offset == low.offset + low.width:
        return s.extract(low.args[0], t.width, low.offset)
    return None


def concat_constants(s: Simplifier, t: Term) -> Term | None:
    # (x ++ c) ++ k → x ++ (c ++ k), which is what shifting twice leaves
    high, k = t.args
    if k.op != ops.CONST or high.op != ops.CONCAT or high.args[1].op != ops.CONST:
        return None
    return s.binary(ops.CONCAT, high.args[0], s.binary(ops.CONCAT, high.args[1], k))


def expose_constant(s: Simplifier, t: Term) -> Term | None:
    # x ++ (y ++ c) → (x ++ y) ++ c, where the rules for a constant low part see it
    x, low = t.args
    if low.op != ops.CONCAT or low.args[1].op != ops.CONST:
        return None
    return s.binary(ops.CONCAT, s.binary(ops.CONCAT, x, low.args[0]), low.args[1])


def join_fields(s: Simplifier, t: Term) -> Term | None:
    # (x ++ 0) + zext(y) → x ++ y, and likewise | and ^: a field that is taken out again is then x or y alone
    for high, low in (t.args, t.args[::-1]):
        if high.op == ops.CONCAT and low.op != ops.CONST:
            x, zeros = high.args
            if not zeros.range.high and not (low.range.high >> zeros.width):
                return s.binary(ops.CONCAT, x, s.extract(low, zeros.width))
    return None
