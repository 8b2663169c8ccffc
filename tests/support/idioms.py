"""Random terms in the shapes that C programs spell out, which chance alone never gives, and near misses."""

from rewriter.terms import ops


def shifts_and_adds(terms, factor, x):
    """`factor` * x much as KLEE's builder spells it: a run of ones is one addition and one subtraction."""
    digits, place = [], 0
    while factor and place < x.width:
        if factor & 1:
            digits.append((place, ops.SUB if factor & 2 else ops.ADD))
            factor += 1 if factor & 2 else -1
        factor, place = factor >> 1, place + 1
    total = terms.const(x.width, 0)
    for place, op in reversed(digits):
        total = terms.binary(op, total, terms.binary(ops.SHL, x, terms.const(x.width, place)))
    return total


def random_idiom(rng, terms, widths):
    choice, binary = rng.choice, terms.binary
    width = choice([bits for bits in widths if bits > 2])

    def const(value):
        return terms.const(width, value)

    def cast(term, bits):
        return terms.resize(term, bits, choice([ops.ZEXT, ops.ZEXT, ops.SEXT]))

    def recast(term):
        return term if rng.random() < 0.8 else cast(cast(term, choice(widths)), term.width)

    def operand(name):
        term = cast(terms.variable(name, choice([width, width, *widths])), width)
        return term if rng.random() < 0.8 else binary(choice([ops.ADD, ops.SHL, ops.XOR]), term, const(1))

    def times(factor, term):
        if factor.op == ops.CONST and rng.random() < 0.5:
            return recast(shifts_and_adds(terms, factor.value, recast(term)))
        return recast(binary(ops.MUL, factor, recast(term)))

    def compared(term):
        pair = [term, terms.const(term.width, choice([0, 0, 1, 2, -1, -2, rng.getrandbits(width)]))]
        return binary(choice([ops.EQ, ops.ULT, ops.SLT, ops.SLE]), *rng.sample(pair, 2))

    def bitwise():
        pair = [choice([term, term, terms.invert(term)]) for term in (x, y)]
        return choice([x, *[binary(op, *pair) for op in (ops.AND, ops.OR, ops.XOR)]])

    def flag(p):
        return choice([cast(p, width), terms.ite(p, const(choice([1, -1])), const(choice([0, 0, 2])))])

    x, y = operand("x"), operand("y")
    d = choice([y, *[const(value) for value in (3, 3, 5, 6, 10, -3, rng.getrandbits(width))]])
    near_d = choice([d, d, d, d, const(3), const(-d.value)])
    divide, remainder = choice([(ops.UDIV, ops.UREM), (ops.SDIV, ops.SREM)])
    either = choice([divide, divide, divide, ops.UDIV, ops.SDIV])
    plus_or_minus = choice([ops.ADD, ops.SUB])
    if rng.random() < 0.2:
        x = recast(binary(either, x, const(choice([3, 5, -3]))))
    quotient = binary(divide, x, d)
    kind = rng.randrange(10)
    if kind == 9:  # A test of whether a sum wraps around.
        return binary(
            choice([ops.ULT, ops.ULE]), *rng.sample([binary(plus_or_minus, x, y), choice([x, y])], 2)
        )
    if kind == 8:  # A test for overflow.
        most = cast(
            binary(either, const(choice([-1, 7, rng.getrandbits(width)])), y), choice([width, *widths])
        )
        return binary(choice([ops.ULT, ops.SLT]), *rng.sample([most, cast(x, most.width)], 2))
    if kind == 0:
        bits = choice([width, *widths])
        product = times(terms.resize(near_d, bits), cast(quotient, bits))
        return binary(plus_or_minus, cast(x, bits), product)
    if kind == 1:
        return binary(plus_or_minus, times(near_d, quotient), recast(binary(remainder, x, d)))
    if kind == 2:
        return binary(choice([either, remainder]), times(near_d, choice([quotient, quotient, x])), d)
    if kind == 3:
        return compared(cast(quotient, choice([width, *widths])))
    if kind == 4:
        digit = cast(binary(remainder, x, d), choice([width, *widths]))
        return binary(ops.ADD, terms.const(digit.width, choice([2, 3, 5, 48, -1])), digit)
    if kind == 5:
        return binary(plus_or_minus, recast(bitwise()), times(const(choice([1, 1, 2])), bitwise()))
    if kind == 6:
        total = recast(binary(choice([ops.ADD, ops.SUB]), x, times(d, y)))
        return binary(plus_or_minus, total, choice([x, times(near_d, y)]))
    order = choice([ops.ULT, ops.SLT])
    less, more = binary(order, x, y), binary(choice([order, order, ops.ULT, ops.ULE]), y, x)
    return compared(
        choice([binary(plus_or_minus, flag(more), flag(less)), terms.ite(less, const(-1), flag(more))])
    )
