"""Rules for arithmetic and bitwise operators."""

from __future__ import annotations

from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import evaluate, ops
from rewriter.terms.term import Term


def split_offset(term: Term) -> tuple[int, Term]:
    """(k, x) with `term` = k + x."""
    if term.op == ops.ADD and term.args[0].op == ops.CONST:
        return term.args[0].value, term.args[1]
    return 0, term


def neutral(s: Simplifier, t: Term) -> Term | None:
    # 0 + x, 0 ^ x, 1 * x → x; c & x, c | x → x where c changes no bit that x can have
    c, x = t.args
    if c.op != ops.CONST:
        return None
    if t.op == ops.AND:
        return x if (c.value | x.range.zeros) == (1 << t.width) - 1 else None
    if t.op == ops.OR:
        return None if c.value & ~x.range.ones else x
    return x if c.value == (1 if t.op == ops.MUL else 0) else None


def gather_constants(s: Simplifier, t: Term) -> Term | None:
    # c ∘ (k ∘ x) → (c ∘ k) ∘ x
    c, inner = t.args
    if c.op == ops.CONST and inner.op == t.op and inner.args[0].op == ops.CONST:
        both = evaluate.binary(t.op, t.width, c.value, inner.args[0].value)
        return s.binary(t.op, s.const(t.width, both), inner.args[1])
    return None


def same_operands(s: Simplifier, t: Term) -> Term | None:
    # x & x, x | x → x; x ^ x, x - x → 0
    a, b = t.args
    if a is not b:
        return None
    return a if t.op in (ops.AND, ops.OR) else s.const(t.width, 0)


def double_negation(s: Simplifier, t: Term) -> Term | None:
    # ~~x → x; ~(c ^ x) → ~c ^ x
    a = t.args[0]
    if a.op == ops.XOR and a.args[0].op == ops.CONST:
        return s.binary(ops.XOR, s.const(t.width, ~a.args[0].value), a.args[1])
    return a.args[0] if a.op == ops.NOT else None


def flip_bits(s: Simplifier, t: Term) -> Term | None:
    # -1 ^ x → ~x; c ^ ~x → ~c ^ x
    c, x = t.args
    if c.op != ops.CONST:
        return None
    if x.op == ops.NOT:
        return s.binary(ops.XOR, s.const(t.width, ~c.value), x.args[0])
    return s.invert(x) if c.value == (1 << t.width) - 1 else None


def subtract_constant(s: Simplifier, t: Term) -> Term | None:
    # x - c → -c + x
    x, c = t.args
    return s.binary(ops.ADD, s.const(t.width, -c.value), x) if c.op == ops.CONST else None


def hoist_constant(s: Simplifier, t: Term) -> Term | None:
    # (c + x) ± (k + y) → (c ± k) + (x ± y)
    c, x = split_offset(t.args[0])
    k, y = split_offset(t.args[1])
    if x.op == ops.CONST or not (c or k):
        return None
    return s.binary(ops.ADD, s.const(t.width, c + k if t.op == ops.ADD else c - k), s.binary(t.op, x, y))


def add_to_low_part(s: Simplifier, t: Term) -> Term | None:
    # c + (x ++ k) → x ++ (c + k) with no carry, so the bytes of one word compare by x alone
    c, word = t.args
    if c.op == ops.CONST and word.op == ops.CONCAT and word.args[1].op == ops.CONST:
        x, k = word.args
        total = c.value + k.value
        high = s.binary(ops.ADD, s.const(x.width, total >> k.width), x)
        return s.binary(ops.CONCAT, high, s.const(k.width, total))
    return None


def narrow(s: Simplifier, t: Term) -> Term | None:
    # x ∘ y → zext(low(x) ∘ low(y)) where the result fits, and its low bits depend on low bits alone
    bits = t.range.high.bit_length()
    if bits == t.width:
        return None
    return s.resize(s.binary(t.op, s.extract(t.args[0], bits), s.extract(t.args[1], bits)), t.width)


def _on_fewer_bits(s: Simplifier, t: Term, largest: int) -> Term | None:
    a, b = t.args
    bits = max(largest, a.range.high, b.range.high).bit_length()
    if bits >= t.width:
        return None
    return s.resize(s.binary(t.op, s.extract(a, bits), s.extract(b, bits)), t.width)


def narrow_division(s: Simplifier, t: Term) -> Term | None:
    # x / y → zext(low(x) / low(y)) where both fit; x / 0 depends on the width, but x % 0 does not
    return _on_fewer_bits(s, t, 1) if t.op == ops.UREM or t.args[1].range.low else None


def narrow_shift(s: Simplifier, t: Term) -> Term | None:
    # x << y → zext(low(x) << low(y)) where both and the result fit; likewise >>
    return _on_fewer_bits(s, t, t.range.high)


def power_of_two(s: Simplifier, t: Term) -> Term | None:
    # 2ⁿ * x → x << n; x / 2ⁿ → x >> n; x % 2ⁿ → x & (2ⁿ - 1)
    c, x = t.args if t.op == ops.MUL else t.args[::-1]
    if c.op != ops.CONST or c.value.bit_count() != 1:
        return None
    if t.op == ops.UREM:
        return s.binary(ops.AND, s.const(t.width, c.value - 1), x)
    return s.binary(ops.SHL if t.op == ops.MUL else ops.LSHR, x, s.const(t.width, c.value.bit_length() - 1))


def unsigned(s: Simplifier, t: Term) -> Term | None:
    # a signed operator → its unsigned twin, where no operand is negative
    a, b = t.args
    if (a.range.high if t.op == ops.ASHR else a.range.high | b.range.high) >> (a.width - 1):
        return None
    twin = {ops.SDIV: ops.UDIV, ops.SREM: ops.UREM, ops.ASHR: ops.LSHR, ops.SLT: ops.ULT}[t.op]
    return s.binary(twin, a, b)
