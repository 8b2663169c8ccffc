"""Reads conjuncts as linear congruences, and sets inputs so that the unknowns of those have given values."""

from __future__ import annotations

from rewriter.simplify.polynomials import Expander
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.evaluate import Model, input_key
from rewriter.terms.term import Term, is_cell


class Congruence:
    """Modulo 2 to the `bits`, `constant` plus the multiples of the unknowns is between 0 and `slack`."""

    def __init__(self, expander: Expander, conjunct: Term, plus: Term, minus: Term | None, bits: int) -> None:
        self.conjunct = conjunct
        self.bits = bits
        self.slack = 0
        polynomial = expander.expand(plus, minus, bits)
        self.constant = polynomial.pop((), 0)
        self.multiples = {monomial[0]: factor for monomial, factor in polynomial.items()}


def congruences(simplifier: Simplifier, conjuncts: list[Term]) -> list[Congruence]:
    """Of the equations, and of the upper bounds, that have more than one input."""
    expander = Expander(simplifier, is_linear=True, keeps_words=True)
    found: list[Congruence] = []
    for conjunct in conjuncts:
        if conjunct.leaf is not None or conjunct.op not in (ops.EQ, ops.ULT):
            continue
        a, b = conjunct.args
        if conjunct.op == ops.EQ and a.op == ops.CONST and b.op == ops.EXTRACT and b.offset:
            row = Congruence(expander, conjunct, b.args[0], None, b.offset + b.width)
            row.constant -= a.value << b.offset
            row.slack = (1 << b.offset) - 1
        elif conjunct.op == ops.EQ:
            row = Congruence(expander, conjunct, a, b, a.width)
        elif b.op == ops.CONST:
            row = Congruence(expander, conjunct, a, None, a.width)
            row.slack = b.value - 1
        else:
            continue
        found.append(row)
    _join_cut_words(simplifier, found)
    return found


def _join_cut_words(simplifier: Simplifier, found: list[Congruence]) -> None:
    """A word stands for its low bits wherever their factor would make the others vanish, as after a shift."""
    words = list({term: None for each in found for term in each.multiples if term.op == ops.CONCAT})
    words.sort(key=lambda word: -word.width)
    by_low_end: dict[Term, list[Term]] = {}
    for word in words:
        by_low_end.setdefault(_low_end(word), []).append(word)
    for each in found:
        for term, factor in list(each.multiples.items()):
            if not (factor << term.width) % (1 << each.bits):
                for word in by_low_end.get(_low_end(term), []):
                    if word.width > term.width and simplifier.extract(word, term.width) is term:
                        each.multiples[word] = each.multiples.get(word, 0) + each.multiples.pop(term)
                        break


def _low_end(word: Term) -> Term:
    while word.op == ops.CONCAT:
        word = word.args[1]
    return word


def assign(model: Model, unknown: Term, value: int) -> bool:
    """Fails unless the unknown is an input, or a word that is put together from inputs."""
    goals = [(unknown, value)]
    while goals:
        term, value = goals.pop()
        if term.op == ops.CONCAT:
            goals += [(term.args[0], value >> term.args[1].width), (term.args[1], value)]
        elif term.op == ops.EXTRACT:
            goals.append((term.args[0], value << term.offset))
        elif term.op == ops.XOR and term.args[0].op == ops.CONST:
            goals.append((term.args[1], value ^ term.args[0].value))
        elif term.op == ops.VAR or is_cell(term):
            model[input_key(term)] = value & ((1 << term.width) - 1)
        else:
            return False
    return True
