"""The memory on a term type of its own: nested tuples, with no solver and no view into operators."""

import itertools
import operator

from memsight.symbolic_memory.memory import GenericMemory

MEANINGS = {
    "ite": lambda condition, then, otherwise: then if condition else otherwise,
    "not": operator.not_,
    "and": operator.and_,
    "or": operator.or_,
    "=": operator.eq,
    "bvult": operator.lt,
    "bvule": operator.le,
    "bvadd": operator.add,
    "bvsub": operator.sub,
}


class Tuples:
    """A term is (width, operator, *operands)."""

    def __init__(self):
        self.numbers = {}
        self.names = itertools.count()

    def width(self, term):
        return term[0]

    def identity(self, term):
        return self.numbers.setdefault(term, len(self.numbers))

    def constant(self, value, width):
        return width, "constant", value

    def fresh(self, width):
        return width, "symbol", next(self.names)

    def extract(self, term, low, width):
        return width, "extract", term, low

    def apply(self, name, *operands):
        widths = {"concat": sum(term[0] for term in operands), "ite": operands[-1][0]}
        return widths.get(name, operands[0][0] if name in ("bvadd", "bvsub") else 0), name, *operands

    def parts(self, term):
        return ("constant", term[2], ()) if term[1] == "constant" else ("", 0, ())

    def witness(self, term, constraints, condition):
        raise TimeoutError("no solver")


def value(term, symbols):
    width, name, *operands = term
    if name in ("constant", "symbol"):
        return symbols.get(term, operands[0])
    if name == "extract":
        return (value(operands[0], symbols) >> operands[1]) % (1 << width)
    values = [value(operand, symbols) for operand in operands]
    result = (values[0] << operands[1][0]) | values[1] if name == "concat" else MEANINGS[name](*values)
    return result % (1 << width) if width else result


def test_a_minimal_term_type_is_enough():
    terms = Tuples()
    p, q = terms.fresh(16), terms.fresh(16)
    memory = GenericMemory(terms, address_bits=16, uninitialized="zero")
    memory.store(2, b"abcd")
    other = memory.fork()
    memory.store(p, b"XY")
    other.copy(3, 2, p)
    low = terms.apply("bvult", p, terms.constant(3, 16))
    memory.merge(other, terms.apply("not", low), low)
    loaded = memory.load(q, 2, "big")
    for at_p, at_q in itertools.product(range(7), repeat=2):
        cells = bytearray(b"\0\0abcd\0\0")
        if at_p < 3:
            cells[3 : 3 + at_p] = cells[2 : 2 + at_p]
        else:
            cells[at_p : at_p + 2] = b"XY"
        assert value(loaded, {p: at_p, q: at_q}).to_bytes(2) == cells[at_q : at_q + 2]
