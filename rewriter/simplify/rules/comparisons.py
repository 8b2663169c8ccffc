"""Rules for comparisons and if-then-else. An ordering ends up as x < y, x < c or the negation of one."""

from __future__ import annotations

from math import gcd

from rewriter.simplify.rules.arithmetic import split_offset
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import evaluate, ops
from rewriter.terms.term import Term, is_cell


def equal_to_itself(s: Simplifier, t: Term) -> Term | None:
    # x = x → true
    return s.const(1, 1) if t.args[0] is t.args[1] else None


def equal_to_bit(s: Simplifier, t: Term) -> Term | None:
    # true = p → p; false = p → ¬p
    c, p = t.args
    if c.op != ops.CONST or c.width != 1:
        return None
    return p if c.value else s.invert(p)


def equal_offsets(s: Simplifier, t: Term) -> Term | None:
    # c = k + y → c - k = y; c + x = k + x → c = k; c + x = c + y → x = y
    c, x = split_offset(t.args[0])
    k, y = split_offset(t.args[1])
    if x is y:
        return s.const(1, int(c == k))
    if k and x.op == ops.CONST:
        return s.binary(ops.EQ, s.const(x.width, c + x.value - k), y)
    return s.binary(ops.EQ, x, y) if k and c == k else None


def equal_multiples(s: Simplifier, t: Term) -> Term | None:
    # c * x = c * y → low(x) = low(y), without the bits that c's factors of 2 shift out
    a, b = t.args
    if a.op != ops.MUL or b.op != ops.MUL or a.args[0] is not b.args[0] or not a.args[0].value:
        return None
    c = a.args[0].value
    kept = a.width + 1 - (c & -c).bit_length()
    return s.binary(ops.EQ, s.extract(a.args[1], kept), s.extract(b.args[1], kept))


def _strided(term: Term) -> tuple[int, int, Term] | None:
    """(k, c, x) such that the term's value is k + c * x, with no overflow."""
    k, rest = split_offset(term)
    product = rest.args[0] if rest.op == ops.ZEXT else rest
    if product.op != ops.MUL or product.args[0].op != ops.CONST:
        return None
    c, x = product.args[0].value, product.args[1]
    largest = c * x.range.high
    return None if largest >> product.width or (k + largest) >> term.width else (k, c, x)


def unequal_fields(s: Simplifier, t: Term) -> Term | None:
    # k + c * x = m + d * y → false, unless gcd(c, d) divides k - m: two fields of structs in one array
    a, b = t.args
    right = _strided(b)
    left = None if right is None else (a.value, 0, a) if a.op == ops.CONST else _strided(a)
    if left is None or right is None:
        return None
    return s.const(1, 0) if (left[0] - right[0]) % gcd(left[1], right[1]) else None


def equal_parts(s: Simplifier, t: Term) -> Term | None:
    # c = x ++ y → high(c) = x ∧ low(c) = y; likewise for two concatenations that are cut alike
    a, b = t.args
    if b.op != ops.CONCAT:
        return None
    x, y = b.args
    if a.op != ops.CONST and (a.op != ops.CONCAT or a.args[1].width != y.width):
        return None
    if a.op != ops.CONST and is_cell(a.args[0]) and is_cell(x):
        return None  # Two words of the input stay whole, as their orderings have them.
    high = s.binary(ops.EQ, s.extract(a, x.width, y.width), x)
    return s.binary(ops.AND, high, s.binary(ops.EQ, s.extract(a, y.width), y))


def compare_choice(s: Simplifier, t: Term) -> Term | None:
    # c = ite(p, x, y) → ite(p, c = x, c = y) where an arm's range settles its comparison;
    # likewise <, where it chooses among two or three constants
    c, choice = t.args if t.op == ops.EQ else (t.args[1], t.args[0])
    if c.op != ops.CONST or choice.op != ops.ITE:
        return None
    p, x, y = choice.args
    if t.op != ops.EQ:
        other = y if x.op == ops.CONST else x
        few_values = ops.CONST in (x.op, y.op) and (other.op == ops.CONST or _is_flag(other))
        return s.ite(p, s.binary(t.op, x, c), s.binary(t.op, y, c)) if few_values else None
    if x.op != ops.CONST and x.range.holds(c.value) and y.op != ops.CONST and y.range.holds(c.value):
        return None
    return s.ite(p, s.binary(ops.EQ, c, x), s.binary(ops.EQ, c, y))


def _is_flag(term: Term) -> bool:
    """Whether it is one of two constants, by the truth of its first operand."""
    if term.op == ops.ITE:
        return term.args[1].op == term.args[2].op == ops.CONST
    return (term.op == ops.ZEXT or term.op == ops.SEXT) and term.args[0].width == 1


def _flag_value(flag: Term, holds: bool) -> int:
    if flag.op == ops.ITE:
        return flag.args[1 if holds else 2].value
    return int(holds) if flag.op == ops.ZEXT else -int(holds)


def _are_opposite(p: Term, q: Term) -> bool:
    """Whether they are x < y and y < x."""
    return (p.op == ops.ULT or p.op == ops.SLT) and q.op == p.op and q.args == p.args[::-1]


def three_way(s: Simplifier, t: Term) -> Term | None:
    # (x > y) - (x < y) → ite(x > y, 1, ite(x < y, -1, 0))
    a, b = t.args
    if not _is_flag(a) or not _is_flag(b) or not _are_opposite(a.args[0], b.args[0]):
        return None
    p, q = a.args[0], b.args[0]
    sign = 1 if t.op == ops.ADD else -1
    first, second, neither = [
        s.const(t.width, _flag_value(a, holds is p) + sign * _flag_value(b, holds is q))
        for holds in (p, q, None)
    ]
    return s.ite(p, first, s.ite(q, second, neither))


def compare_lookup(s: Simplifier, t: Term) -> Term | None:
    # c = cells[i] → (c = cells)[i]; cells[i] < c → (cells < c)[i]: a table of truth values has fewer runs
    c, lookup = t.args if t.op == ops.EQ else t.args[::-1]
    if c.op != ops.CONST or lookup.op != ops.LOOKUP:
        return None
    cells = lookup.cells
    if not isinstance(cells, bytes) or lookup.args[0].range.high >= len(cells):
        return None
    truths = bytes([evaluate.binary(t.op, c.width, value, c.value) for value in range(256)])
    return s.make(ops.LOOKUP, 1, lookup.args, s.terms.number(cells.translate(truths)))


def narrow_comparison(s: Simplifier, t: Term) -> Term | None:
    # x = y → low(x) = low(y) where both fit; likewise x < y
    a, b = t.args
    bits = max(a.range.high, b.range.high).bit_length()
    if bits == a.width:
        return None
    # An extension's operand is kept whole, so that bounds on it stay recognisable.
    for operand in t.args:
        if operand.op != ops.CONST:
            bits = max(bits, operand.args[0].width if operand.op == ops.ZEXT else operand.width)
    return None if bits == a.width else s.binary(t.op, s.extract(a, bits), s.extract(b, bits))


def _signed_bits(term: Term) -> int:
    if term.op == ops.SEXT:
        return term.args[0].width
    if term.op != ops.CONST:
        return term.width
    value = evaluate.signed(term.value, term.width)
    return (~value if value < 0 else value).bit_length() + 1


def compare_sign_extended(s: Simplifier, t: Term) -> Term | None:
    # sext(x) ⋈ sext(y) → x ⋈ y: sign extension keeps both orders
    a, b = t.args
    bits = max(_signed_bits(a), _signed_bits(b))
    return None if bits >= a.width else s.binary(t.op, s.extract(a, bits), s.extract(b, bits))


def strict(s: Simplifier, t: Term) -> Term | None:
    # x ≤ y → ¬(y < x)
    return s.invert(s.binary(ops.ULT if t.op == ops.ULE else ops.SLT, t.args[1], t.args[0]))


def constant_to_the_right(s: Simplifier, t: Term) -> Term | None:
    # c < x → ¬(x < c + 1); x < x → false. The range has settled the case of the greatest c.
    c, x = t.args
    if c is x:
        return s.const(1, 0)
    return s.invert(s.binary(t.op, x, s.const(c.width, c.value + 1))) if c.op == ops.CONST else None


def negative(s: Simplifier, t: Term) -> Term | None:
    # x <s 0 → ¬(x < 2ʷ⁻¹), which is a bound on x
    x, c = t.args
    if c.op != ops.CONST or c.value:
        return None
    return s.invert(s.binary(ops.ULT, x, s.const(x.width, 1 << (x.width - 1))))


def below_scaled(s: Simplifier, t: Term) -> Term | None:
    # x ++ k < c → x < ⌈(c - k) / 2ⁿ⌉, where k has n bits
    word, c = t.args
    if c.op != ops.CONST or word.op != ops.CONCAT or word.args[1].op != ops.CONST:
        return None
    x, k = word.args
    bound = -((k.value - c.value) >> k.width)
    return None if bound >> x.width else s.binary(ops.ULT, x, s.const(x.width, bound))


def below_offset(s: Simplifier, t: Term) -> Term | None:
    # k + x < c → x < c - k where the sum wraps for every x or for none
    k, x = split_offset(t.args[0])
    c = t.args[1]
    wraps = (k + x.range.low) >> x.width
    if not k or c.op != ops.CONST or wraps != ((k + x.range.high) >> x.width):
        return None
    bound = c.value - k + (wraps << x.width)
    return None if bound >> x.width else s.binary(ops.ULT, x, s.const(x.width, bound))


def wraps_around(s: Simplifier, t: Term) -> Term | None:
    # x + y < x → ~y < x; x < x - y → x < y. C tests for overflow so, and ranges can decide the new form.
    a, b = t.args
    if a.op == ops.ADD and b in a.args:
        return s.binary(ops.ULT, s.invert(a.args[1] if a.args[0] is b else a.args[0]), b)
    return s.binary(ops.ULT, a, b.args[1]) if b.op == ops.SUB and b.args[0] is a else None


def decided_choice(s: Simplifier, t: Term) -> Term | None:
    # ite(true, x, y), ite(false, y, x), ite(p, x, x) → x
    p, x, y = t.args
    if p.op == ops.CONST:
        return x if p.value else y
    return x if x is y else None


def negated_choice(s: Simplifier, t: Term) -> Term | None:
    # ite(¬p, x, y) → ite(p, y, x)
    p, x, y = t.args
    return s.ite(p.args[0], y, x) if p.op == ops.NOT else None


def ordered_choice(s: Simplifier, t: Term) -> Term | None:
    # ite(x < y, false, y < x) → y < x; ite(x < y, true, y < x) → x ≠ y; and the negation of each
    p, c, rest = t.args
    q = rest.args[0] if rest.op == ops.NOT else rest
    if c.op != ops.CONST or not _are_opposite(p, q):
        return None
    if c.value == (q is not rest):
        return rest
    equal = s.binary(ops.EQ, p.args[0], p.args[1])
    return s.invert(equal) if c.value else equal


def boolean_choice(s: Simplifier, t: Term) -> Term | None:
    # ite(p, true, q) → p ∨ q; ite(p, false, q) → ¬p ∧ q; and the same with the arms exchanged
    p, x, y = t.args
    if t.width != 1 or ops.CONST not in (x.op, y.op):
        return None
    if x.op != ops.CONST:
        p, x, y = s.invert(p), y, x
    return s.binary(ops.OR, p, y) if x.value else s.binary(ops.AND, s.invert(p), y)
