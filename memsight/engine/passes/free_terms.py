"""The shortcut `free`: a term that can take any value, whatever the rest of the query does, is a variable.

A term is free if it is an input, or if free operands that nothing else uses can steer it to any value.
"""

from __future__ import annotations

from collections import Counter

from memsight.engine.stage import Pass, Tools
from memsight.engine.task import Rewrite, Task
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator, Model, input_key
from rewriter.terms.term import Term, is_cell
from rewriter.terms.walks import postorder, substitute
from rewriter.thresholds import THRESHOLDS


class _Reduced(Rewrite):
    """Its conjuncts have a variable in place of each free term."""

    def __init__(
        self, source: Task, conjuncts: list[Term], variables: dict[Term, Term], freedom: _Freedom
    ) -> None:
        super().__init__(source, conjuncts)
        self._variables = variables
        self._freedom = freedom

    def restore(self, model: Model) -> Model:
        evaluator = Evaluator(dict(model))
        for term, variable in self._variables.items():
            self._freedom.steer(term, evaluator.model.pop((variable, 0), 0), evaluator)
        return evaluator.model


class FreeTerms(Pass):
    name = "free"
    starts_over = True

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._simplifier = tools.rewriter.simplifier
        self._variables: dict[Term, Term] = {}  # Kept, so that later queries share a solver's terms.

    def apply(self, task: Task) -> Rewrite | None:
        conjuncts = task.conjuncts
        is_deep = any(conjunct.depth > THRESHOLDS.free_depth for conjunct in conjuncts)
        if is_deep and not self.tools.shapes.of(conjuncts):
            return None
        freedom = _Freedom(conjuncts)
        variables = {term: self._variable(term) for term in freedom.outermost()}
        if not variables:
            return None
        reduced = self.tools.rewriter.simplify(substitute(self._simplifier, conjuncts, variables))
        return _Reduced(task, reduced, variables, freedom)

    def _variable(self, term: Term) -> Term:
        variable = self._variables.get(term)
        if variable is None:
            fresh = self._simplifier.terms.fresh("free", term.width)
            variable = self._variables[term] = self._simplifier.simplify(fresh)
        return variable


class _Freedom:
    """Which terms of some conjuncts are free."""

    def __init__(self, conjuncts: list[Term]) -> None:
        order = postorder(conjuncts)
        uses = Counter(conjuncts)
        indexed: set[Term] = set()  # the arrays whose cells can also be reached by a symbolic index
        for term in order:
            uses.update(term.args)
            if term.args and term.args[0].op == ops.ARRAY and not is_cell(term):
                indexed.add(term.args[0])
            if term.op == ops.ITE and term.index_width:
                indexed.update(term.args)
        self.unshared: set[Term] = set()  # the free terms with one use
        self._levers: dict[Term, list[Term]] = {}  # for each free term, the operands that steer it
        for term in order:
            is_input = term.op == ops.VAR or (is_cell(term) and term.args[0] not in indexed)
            levers = [] if is_input else self._find_levers(term)
            if is_input or levers:
                self._levers[term] = levers
                if uses[term] == 1:
                    self.unshared.add(term)

    def _find_levers(self, term: Term) -> list[Term]:
        op, args = term.op, term.args
        free = [arg for arg in args if arg in self.unshared]
        if not free or term.index_width:
            return []
        if op in (ops.NOT, ops.EXTRACT, ops.ADD, ops.SUB, ops.XOR, ops.EQ):
            return free[:1]
        if len(free) == len(args) and op in (ops.CONCAT, ops.ITE, ops.ULT, ops.SLT):
            return free
        if len(free) == len(args) and _neutral_operand(term) is not None:
            return free
        if op == ops.MUL:
            other = args[1] if free[0] is args[0] else args[0]
            return free if other.range.ones & 1 else []  # An odd factor has an inverse.
        return []

    def outermost(self) -> list[Term]:
        """The free terms that steer no other and are worth replacing, inner ones first."""
        steering = {lever for levers in self._levers.values() for lever in levers}
        plain: set[Term] = set()  # inputs, and words that are only put together from them
        for term, levers in self._levers.items():
            if not levers or (term.op == ops.CONCAT and plain.issuperset(levers)):
                plain.add(term)
        return [term for term in self._levers if term not in steering and term not in plain]

    def steer(self, root: Term, value: int, evaluator: Evaluator) -> None:
        """Sets inputs of the evaluator's model so that `root` has this value."""
        goals = [(root, value)]
        while goals:
            term, wanted = goals.pop()
            wanted &= (1 << term.width) - 1
            levers = self._levers[term]
            if levers:
                values = _lever_values(term, levers, wanted, evaluator)
                goals += [(levers[at], values[at]) for at in range(len(levers))]
            else:
                evaluator.model[input_key(term)] = wanted


def _neutral_operand(term: Term) -> int | None:
    """A second operand with which the term is its first."""
    if term.op in (ops.MUL, ops.UDIV, ops.SDIV):
        return 1
    if term.op == ops.AND:
        return -1
    return 0 if term.op in (ops.OR, ops.UREM, ops.SREM) or ops.is_shift(term.op) else None


def _lever_values(term: Term, levers: list[Term], wanted: int, evaluator: Evaluator) -> list[int]:
    op, args = term.op, term.args
    if op == ops.NOT:
        return [~wanted]
    if op == ops.EXTRACT:
        return [wanted << term.offset]
    if op == ops.CONCAT:
        return [wanted >> args[1].width, wanted]
    if op == ops.ITE:
        return [1, wanted, 0]
    if op == ops.ULT:
        return [0, wanted]
    if op == ops.SLT:
        return [-wanted, 0]
    if len(levers) == 2:
        return [wanted, _neutral_operand(term) or 0]
    is_first = levers[0] is args[0]
    other = evaluator.value(args[1] if is_first else args[0])
    if op == ops.ADD:
        return [wanted - other]
    if op == ops.SUB:
        return [other + wanted if is_first else other - wanted]
    if op == ops.MUL:
        return [wanted * pow(other, -1, 1 << term.width)]
    return [other ^ wanted if op == ops.XOR else other + 1 - wanted]
