"""Refutes a task by knowing nothing of its hashes but that equal keys have equal ones.

A SAT solver sees two copies of a multiplier, and takes exponential time to find that they agree where their
inputs do. Any hash table with two symbolic keys asks just that. Lemmas alone do not keep the solver out of
the multipliers, so the hashes become variables (Ackermann's reduction). A model of that means nothing.
"""

from __future__ import annotations

from itertools import combinations

from memsight.engine.methods.solvers import ask_briefly
from memsight.engine.portfolio.question import Question
from memsight.engine.stage import Method, Tools
from memsight.engine.task import Finding, Task
from rewriter.analysis import ranges
from rewriter.terms import ops
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder, substitute
from rewriter.thresholds import THRESHOLDS


class EqualHashes(Method):
    name = "solver"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._mixed: set[Term] = set()  # the wide terms that are computed from a wide product or quotient
        self._hashes: dict[Term, tuple[Term, ...]] = {}  # within each term
        self._premises: dict[tuple[Term, Term], Term | None] = {}  # under which two hashes are equal
        self._variables: dict[Term, Term] = {}  # Kept, so that later queries share a solver's terms.

    def step(self, task: Task, budget: int) -> Finding | None:
        abstract = self.abstract(task.conjuncts)
        if abstract is None:
            return None
        rewriter = self.tools.rewriter
        problem = rewriter.encode(rewriter.prepare(abstract)).problem()
        problem.wants_model = False
        verdict = ask_briefly(self.tools, Question(problem), 0, THRESHOLDS.abstraction_seconds)
        return Finding(None) if verdict is not None and verdict.model is None else None

    def abstract(self, conjuncts: list[Term]) -> list[Term] | None:
        """Assertions that have a model if the conjuncts have one. None if no two hashes are alike."""
        for term in postorder(conjuncts, self._hashes):
            self._note(term)
        terms = self.tools.rewriter.terms
        lemmas: list[Term] = []
        variables: dict[Term, Term] = {}
        for first, second in combinations(self._within(conjuncts), 2):
            if (first, second) not in self._premises:
                self._premises[first, second] = self._equal_keys(first, second)
            premise = self._premises[first, second]
            if premise is not None:
                lemmas.append(terms.implies(premise, terms.binary(ops.EQ, first, second)))
                variables |= {first: self._variable(first), second: self._variable(second)}
        lemmas += [
            terms.binary(ops.ULE, term, terms.const(term.width, term.range.high)) for term in variables
        ]
        return substitute(terms, conjuncts + lemmas, variables) if variables else None

    def _variable(self, term: Term) -> Term:
        if term not in self._variables:
            self._variables[term] = self.tools.rewriter.terms.fresh("hash", term.width)
        return self._variables[term]

    def _note(self, term: Term) -> None:
        """A hash is a mixed term that is compared or stored, or else the bucket that is taken from one."""
        mixed = [arg for arg in term.args if arg in self._mixed]
        is_mixed = bool(mixed) or (_multiplies(term) and any(_is_wide(arg) for arg in term.args))
        hashes = self._within(list(term.args))
        if not _computes(term):
            hashes = _joined(hashes, tuple(mixed))
        elif is_mixed and _is_wide(term):
            self._mixed.add(term)
        elif is_mixed:
            hashes = _joined(hashes, (term,))
        self._hashes[term] = hashes

    def _within(self, terms: list[Term]) -> tuple[Term, ...]:
        hashes: tuple[Term, ...] = ()
        for term in terms:
            hashes = _joined(hashes, self._hashes[term])
        return hashes

    def _equal_keys(self, first: Term, second: Term) -> Term | None:
        """None unless they are one computation, on keys that are neither mixed nor constant."""
        s = self.tools.rewriter.simplifier
        if first.width != second.width:
            return None
        premise, pairs, seen = s.const(1, 1), [(first, second)], set()
        while pairs:
            a, b = pair = pairs.pop()
            if a is b or pair in seen:
                continue
            seen.add(pair)
            operands = _matched_operands(a, b)
            if operands:
                pairs += operands
            elif a is first or a in self._mixed or b in self._mixed or ops.CONST in (a.op, b.op):
                return None
            else:
                premise = s.binary(ops.AND, premise, s.binary(ops.EQ, a, b))
        return premise


def _matched_operands(a: Term, b: Term) -> list[tuple[Term, Term]]:
    """Empty unless the two are equal wherever these pairs are."""
    if not _computes(a) or (a.op, a.payload) != (b.op, b.payload):
        return []
    others = b.args
    if ops.OPERATORS[a.op].commutes and a.args[0].op != others[0].op:
        others = others[::-1]
    pairs = [(a.args[at], others[at]) for at in range(len(others))]
    return pairs if all(x.width == y.width for x, y in pairs) else []


def _joined(first: tuple[Term, ...], second: tuple[Term, ...]) -> tuple[Term, ...]:
    if not second or first is second:
        return first
    return tuple(dict.fromkeys(first + second))[: THRESHOLDS.related_hashes] if first else second


def _computes(term: Term) -> bool:
    """Whether it is arithmetic on bit-vectors, and no input, choice, comparison or array."""
    op = term.op
    return bool(term.args) and not (term.index_width or op in (ops.SELECT, ops.ITE) or ops.is_comparison(op))


def _multiplies(term: Term) -> bool:
    return term.op == ops.MUL or ops.is_division(term.op)


def _is_wide(term: Term) -> bool:
    return ranges.count(term.range) > 1 << THRESHOLDS.bucket_bits
