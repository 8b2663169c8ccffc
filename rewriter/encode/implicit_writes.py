"""Implicit writes: within one query, reads of one untouched cell of one base array must agree."""

from __future__ import annotations

from rewriter.analysis.ranges import may_alias
from rewriter.encode.encoder import Encoder
from rewriter.encode.problem import Problem
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator, Model
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS


class Rewritten:
    """A query as a solver gets it. `model` turns the solver's model into one of the original query."""

    def __init__(self, s: Simplifier, encoder: Encoder, conjuncts: list[Term], may_keep_arrays: bool) -> None:
        self._s = s
        self._encoder = encoder
        self.conjuncts = [encoder.encode(conjunct) for conjunct in conjuncts]
        self._variables: list[Term] = []
        self._reads: dict[Term, list[Term]] = {}  # by base array
        self._kept: set[Term] = set()
        self._tables: list[Term] = []
        for term in {term: None for conjunct in conjuncts for term in encoder.inputs(conjunct)}:
            if term.op == ops.VAR:
                self._variables.append(term)
            elif term.op == ops.SELECT:
                self._reads.setdefault(term.args[0], []).append(term)
            elif term.op == ops.ARRAY:
                self._kept.add(term)
            else:
                self._tables.append(term)
        for array, reads in self._reads.items():
            symbolic = [read for read in reads if read.args[1].op != ops.CONST]
            if array in self._kept or (
                may_keep_arrays and len(symbolic) * len(reads) > THRESHOLDS.most_read_pairs
            ):
                self._tie_to_array(array, reads)
            elif symbolic:
                self._relate(symbolic, [read for read in reads if read.args[1].op == ops.CONST])

    def _tie_to_array(self, array: Term, reads: list[Term]) -> None:
        terms, encode = self._s.terms, self._encoder.encode
        self._kept.add(array)
        for read in reads:
            placeholder, index = encode(read), encode(read.args[1])
            self.conjuncts.append(terms.binary(ops.EQ, placeholder, terms.select(array, index)))

    def _relate(self, symbolic: list[Term], earlier: list[Term]) -> None:
        """Asserts that each read equals any earlier one whose index has the same value."""
        terms, encode = self._s.terms, self._encoder.encode
        for read in symbolic:
            index = read.args[1]
            for other in earlier:
                if may_alias(index.range, other.args[1].range):
                    meets = self._s.binary(ops.EQ, other.args[1], index)
                    if meets.range.high:
                        agree = terms.binary(ops.EQ, encode(other), encode(read))
                        self.conjuncts.append(terms.implies(encode(meets), agree))
            earlier.append(read)

    def problem(self) -> Problem:
        problem = Problem(self.conjuncts)
        placeholders = [self._encoder.encode(read) for reads in self._reads.values() for read in reads]
        problem.variables = self._variables + placeholders
        problem.tables = self._tables
        problem.has_arrays = bool(self._kept)
        return problem

    def model(self, found: Model) -> Model:
        """The model in the original inputs, from a solver's model of `problem`."""
        model = {key: value for key, value in found.items() if key[0].index_width}
        solver = Evaluator(found)
        for variable in self._variables:
            model[variable, 0] = solver.input(variable, 0)
        encode = self._encoder.encode
        for array, reads in self._reads.items():
            for read in reads:
                index = read.args[1]
                place = index.value if index.op == ops.CONST else solver.value(encode(index))
                model[array, place] = solver.input(encode(read), 0)
        return model
