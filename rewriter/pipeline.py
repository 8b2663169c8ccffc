"""The rewriter's parts, put together over one table of terms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from rewriter.analysis.byte_functions import ByteFunctions
from rewriter.encode.arrays import Arrays
from rewriter.encode.auto import Auto
from rewriter.encode.chain import Chain
from rewriter.encode.encoder import Encoder
from rewriter.encode.encoding import Encoding
from rewriter.encode.implicit_writes import Rewritten
from rewriter.encode.loads import Loads
from rewriter.encode.tree import Tree
from rewriter.simplify import narrowing
from rewriter.simplify.rules import EARLY_RULES, RULES
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term

_ENCODINGS: Final[dict[str, Callable[[], Encoding]]] = {
    "auto": Auto, "tree": Tree, "chain": Chain, "arrays": Arrays,
}  # fmt: skip


class Rewriter:
    def __init__(self, terms: TermTable, encoding: str) -> None:
        self.terms = terms
        self.encoding = _ENCODINGS[encoding]()
        self.loads = Loads(self.encoding)
        rules = dict(RULES)
        rules[ops.SELECT] = [self.loads.eager]
        early_rules = dict(EARLY_RULES)
        if not self.encoding.expands_reads:
            del early_rules[ops.SELECT]
        self.simplifier = Simplifier(terms, rules, early_rules)
        self.functions = ByteFunctions()
        self.encoder = Encoder(self.simplifier, self.loads, self.functions)

    def simplify(self, assertions: list[Term]) -> list[Term]:
        """Conjuncts with the same models as `assertions`, which must not compare arrays."""
        return _false_alone(self.simplifier.conjuncts(assertions))

    def narrow(self, conjuncts: list[Term]) -> list[Term]:
        """Simplified conjuncts with the same models, whose costly reads reach fewer cells."""
        if not self.encoding.expands_reads:
            return conjuncts
        return _false_alone(narrowing.narrow(self.simplifier, self.functions, conjuncts))

    def prepare(self, assertions: list[Term]) -> list[Term]:
        return self.narrow(self.simplify(assertions))

    def encode(self, conjuncts: list[Term]) -> Rewritten:
        return Rewritten(self.simplifier, self.encoder, conjuncts, self.encoding.limits_implicit_writes)


def _false_alone(conjuncts: list[Term]) -> list[Term]:
    """True conjuncts have been dropped, so a constant is false, and the others no longer matter."""
    for conjunct in conjuncts:
        if conjunct.op == ops.CONST:
            return [conjunct]
    return conjuncts
