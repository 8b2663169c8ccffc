"""Turns simplified terms into what a solver gets: loads expanded, and cells as variables."""

from __future__ import annotations

from typing import Final

from rewriter.analysis import ranges
from rewriter.analysis.byte_functions import ByteFunctions
from rewriter.encode import tables
from rewriter.encode.loads import Loads
from rewriter.encode.runs import Runs, table_runs
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.range import Range
from rewriter.terms.term import Cells, Term, pack
from rewriter.terms.walks import postorder
from rewriter.thresholds import THRESHOLDS

_REBUILD: Final = 0
_SAME_AS: Final = 1
_PLACEHOLDER: Final = 2
_TABULATE: Final = 3


class _Plan:
    """How a term is to be encoded, and the terms that must be encoded first."""

    def __init__(self, how: int, parts: tuple[Term, ...]) -> None:
        self.how = how
        self.parts = parts


class Encoder:
    """A read of a base array becomes a *placeholder*, a variable that is unrelated to other reads.

    So an encoded term is valid in every query, and is cached. `implicit_writes.py` then relates the
    placeholders of one query to each other.
    """

    def __init__(self, s: Simplifier, loads: Loads, functions: ByteFunctions) -> None:
        self._s = s
        self._terms = s.terms
        self._loads = loads
        self._functions = functions
        self._encoding = loads.encoding
        self._encoded: dict[Term, Term] = {}
        self._plans: dict[Term, _Plan] = {}  # Not kept for the many terms that are only rebuilt.
        self._inputs: dict[Term, list[Term]] = {}
        self._runs: dict[ranges.Stretch, Runs] = {}
        self._weights: dict[Term, int] = {}
        self._in_kept_arrays: set[Term] = set()  # the terms below a read that was too costly to expand
        self._roots: dict[Term, Term] = {}
        self.origins: dict[Term, Term] = {}  # placeholder → the read that it stands for

    def encode(self, root: Term) -> Term:
        encoded = self._encoded
        stack = [root]
        while stack:
            term = stack[-1]
            if term not in encoded:
                plan = self._plans.get(term)
                if plan is None:
                    plan = self._plan(term)
                    if plan.how != _REBUILD or term.op == ops.SELECT:  # Planning a read is costly.
                        self._plans[term] = plan
                args = [encoded[part] for part in plan.parts if part in encoded]
                if len(args) < len(plan.parts):
                    stack.extend(plan.parts)
                    continue
                encoded[term] = self._build(term, plan.how, args)
            stack.pop()
        return encoded[root]

    def inputs(self, root: Term) -> list[Term]:
        """The variables, kept arrays and placeholders' reads under `root`, which must have been encoded."""
        found = self._inputs.get(root)
        if found is None:
            found = []
            seen = {root}
            stack = [root]
            while stack:
                term = stack.pop()
                plan = self._plans.get(term) or _Plan(_REBUILD, term.args)
                if plan.how == _PLACEHOLDER or term.op in (ops.VAR, ops.ARRAY, ops.TABLE):
                    found.append(term)
                for part in plan.parts:
                    if part not in seen:
                        seen.add(part)
                        stack.append(part)
            self._inputs[root] = found
        return found

    def _plan(self, term: Term) -> _Plan:
        if term.op == ops.SELECT and not self._keeps_array(term):
            loaded = self._loads.load(self._s, term)
            return _Plan(_PLACEHOLDER, term.args[1:]) if loaded is None else _Plan(_SAME_AS, (loaded,))
        if term.op == ops.WINDOW:  # Its bounds are asserted beside it.
            return _Plan(_SAME_AS, term.args[:1])
        if (
            term.leaf is not None
            and self._encoding.tabulates
            and self._weight(term) > THRESHOLDS.tabulated_cells
        ):
            return _Plan(_TABULATE, (term.leaf,))
        return _Plan(_REBUILD, term.args)

    def _keeps_array(self, read: Term) -> bool:
        array, index = read.args
        # Once the solver needs its theory of arrays, trees among the writes only get in its way.
        is_in_kept_array = read in self._in_kept_arrays and index.op != ops.CONST
        if self._encoding.expands_reads and not is_in_kept_array:
            if array.op != ops.STORE:
                return False
            writes = self._loads.versions.replay(self._s, array).candidates(index)
            if not self._encoding.is_too_costly(writes):
                return False
            self._in_kept_arrays.update(postorder([array], self._in_kept_arrays))
        return self._root(array).op not in (ops.FILL, ops.ITE)  # Not every solver takes such arrays.

    def _root(self, array: Term) -> Term:
        versions: list[Term] = []
        while array.op == ops.STORE and array not in self._roots:
            versions.append(array)
            array = array.args[0]
        root = self._roots.get(array, array)
        for version in versions:
            self._roots[version] = root
        return root

    def _weight(self, root: Term) -> int:
        """The cells that the lookups of a function of one byte reach. A shared one counts at each use."""
        weights = self._weights
        for term in postorder([root], weights):
            below = sum([weights[arg] for arg in term.args])
            own = ranges.count(term.args[0].range) if term.op == ops.LOOKUP else 0
            weights[term] = min(below + own, THRESHOLDS.tabulated_cells + 1)
        return weights[root]

    def _build(self, term: Term, how: int, args: list[Term]) -> Term:
        terms = self._terms
        if how == _SAME_AS:
            return args[0]
        if how == _PLACEHOLDER:
            array, index = term.args
            name = f"{array.name}.{index.value}" if index.op == ops.CONST else f"{array.name}.at"
            placeholder = terms.fresh(name, term.width)
            self.origins[placeholder] = term
            return placeholder
        if how == _TABULATE and term.leaf is not None:
            cells = pack(term.width, self._functions.values(term))
            return self._look_up(term.width, terms.number(cells), cells, args[0], term.leaf.range)
        if term.op == ops.LOOKUP:
            return self._look_up(term.width, term.table_number, term.cells, args[0], term.args[0].range)
        if term.op == ops.OVERLAY:
            return tables.stored(terms, args[0], term.cells)
        return terms.make(term.op, term.width, tuple(args), term.payload) if args else term

    def _look_up(self, width: int, number: int, cells: Cells, index: Term, index_range: Range) -> Term:
        key = ranges.stretch_of(number, width, index_range)
        runs = self._runs.get(key)
        if runs is None:
            runs = self._runs[key] = table_runs(self._terms, width, cells, index_range)
        return self._encoding.choose(self._terms, index, index_range, runs)
