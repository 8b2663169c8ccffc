"""The rewriter's parts, put together over one table of terms."""

from __future__ import annotations

from rewriter import narrowing, ops
from rewriter.encoder import Encoder
from rewriter.implicit import Rewritten
from rewriter.lanes import ByteFunctions
from rewriter.loads import Loads
from rewriter.rules import standard_rules
from rewriter.simplify import Simplifier
from rewriter.terms import Term, Terms


class Rewriter:
    """`tables` says how a table that stays an array is given: as "equalities", "stores" or "whole"."""

    def __init__(self, terms: Terms, encoding: str, tables: str = "equalities") -> None:
        self.terms = terms
        self.encoding = encoding
        self.loads = Loads(encoding)
        rules = standard_rules()
        rules[ops.SELECT] = [self.loads.eager]
        self.simplifier = Simplifier(terms, rules)
        self.functions = ByteFunctions()
        self.encoder = Encoder(self.simplifier, self.loads, self.functions, tables)

    def prepare(self, assertions: list[Term]) -> list[Term]:
        """Simplified conjuncts with the same models as `assertions`, which must not compare arrays."""
        conjuncts = self.simplifier.conjuncts(assertions)
        if self.encoding != "arrays":
            conjuncts = narrowing.narrow(self.simplifier, self.functions, conjuncts)
        for conjunct in conjuncts:
            if conjunct.op == ops.CONST:
                return [conjunct]
        return conjuncts

    def encode(self, conjuncts: list[Term]) -> Rewritten:
        return Rewritten(self.simplifier, self.encoder, conjuncts, self.encoding == "auto")
