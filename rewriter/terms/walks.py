"""Walks over terms. Each keeps its own stack, so depth costs no recursion."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import Final

from rewriter.terms import ops
from rewriter.terms.table import Maker
from rewriter.terms.term import Term

POSITIVE: Final = 1
NEGATIVE: Final = 2
BOTH: Final = POSITIVE | NEGATIVE


def postorder(roots: Iterable[Term], done: Container[Term] = ()) -> list[Term]:
    """The terms under `roots` that are not `done`, once each, arguments first."""
    order: list[Term] = []
    is_listed: dict[Term, bool] = {}  # False while a term waits for its arguments
    stack = list(roots)
    stack.reverse()
    while stack:
        term = stack[-1]
        listed = is_listed.get(term)
        if listed is None and term not in done:
            is_listed[term] = False
            for arg in term.args:
                if arg not in is_listed:
                    stack.append(arg)
            continue
        stack.pop()
        if listed is False:
            is_listed[term] = True
            order.append(term)
    return order


def substitute(maker: Maker, roots: list[Term], replacements: dict[Term, Term]) -> list[Term]:
    """`roots` with each key of `replacements` replaced by its value, all at once."""
    return substitute_with_memo(maker, roots, dict(replacements))


def substitute_with_memo(maker: Maker, roots: list[Term], memo: dict[Term, Term]) -> list[Term]:
    """As `substitute`, but each term's result is added to `memo`, so a later call walks only new terms."""
    for term in postorder(roots, memo):
        args = tuple([memo[arg] for arg in term.args])
        memo[term] = term if args == term.args else maker.make(term.op, term.width, args, term.payload)
    return [memo[root] for root in roots]


def split_conjunction(maker: Maker, roots: list[Term]) -> list[Term]:
    """The top-level conjuncts of `roots`, in order and once each."""
    found: list[Term] = []
    seen: set[Term] = set()
    stack = roots[::-1]
    while stack:
        term = stack.pop()
        if term in seen:
            continue
        seen.add(term)
        if term.op == ops.AND:
            stack.append(term.args[1])
            stack.append(term.args[0])
        elif term.op == ops.NOT and term.args[0].op == ops.OR:
            stack.append(maker.invert(term.args[0].args[1]))
            stack.append(maker.invert(term.args[0].args[0]))
        elif term.op != ops.CONST or not term.value:
            found.append(term)
    return found


def polarities(assertions: list[Term]) -> dict[Term, int]:
    """For each term, whether the assertions may need it to hold (POSITIVE), to fail (NEGATIVE), or BOTH."""
    found = dict.fromkeys(assertions, POSITIVE)
    for term in reversed(postorder(assertions)):
        polarity = found[term]
        if term.width != 1 or term.op not in (ops.AND, ops.OR, ops.NOT):
            polarity = BOTH
        elif term.op == ops.NOT and polarity != BOTH:
            polarity ^= BOTH
        for arg in term.args:
            found[arg] = found.get(arg, 0) | polarity
    return found
