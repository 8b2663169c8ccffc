"""Takes lambdas out of a query, and then arrays of arrays, one dimension at a time.

Each row that is read from a declared array becomes an array of its own, unless its index equals that of a
row that was read before. One more, the default row, stands for all the rows that no index names.
"""

from __future__ import annotations

from parsers.smtlib import nested_arrays
from parsers.smtlib.lambdas import LAMBDA, Reduction
from rewriter.terms import ops
from rewriter.terms.query import Request
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.terms.walks import BOTH, NEGATIVE, POSITIVE, polarities, postorder, split_conjunction


class Flattening:
    """`assertions` is satisfiable if and only if the given ones are, and holds only plain arrays."""

    def __init__(self, terms: TermTable, assertions: list[Term]) -> None:
        self._terms = terms
        self._levels: dict[int, _Level] = {}
        self._reduction = Reduction(terms, assertions)
        assertions = self._reduction.assertions
        for dimensions in range(_most_dimensions(assertions), 1, -1):
            level = self._levels[dimensions] = _Level(terms, dimensions)
            assertions = level.eliminate(assertions)
        self.assertions = assertions

    def request(self, request: Request) -> Request:
        """The same request, of a model of `assertions`."""
        request = self._reduction.request(request)
        for dimensions in range(_most_dimensions([request.term, *(request.indices or [])]), 1, -1):
            self._levels.setdefault(dimensions, _Level(self._terms, dimensions))
        for dimensions in sorted(self._levels, reverse=True):
            request = self._levels[dimensions].request(request)
        return request

    def reportable(self, requests: list[Request]) -> list[Request]:
        """Leaves out each whole array that a lambda defines, since no list of cells can show it."""
        return [request for request in map(self.request, requests) if request.term.op != LAMBDA]


def _most_dimensions(roots: list[Term]) -> int:
    return max([nested_arrays.dimensions(term) for term in postorder(roots) if term.width < 0], default=1)


class _Level:
    """Takes out the *outer* arrays: those with the most dimensions. An index of None is any unnamed one."""

    def __init__(self, terms: TermTable, dimensions: int) -> None:
        self._terms = terms
        self._dimensions = dimensions
        self._is_open = False  # Whether new inputs may be made; not for a request, as the model lacks them.
        self._inputs = 0
        self._polarities: dict[Term, int] = {}
        self._translated: dict[Term, Term] = {}  # An outer array stays one, but nothing in it reads one.
        self._rows: dict[tuple[Term, Term | None], Term] = {}
        self._reads: dict[Term, list[tuple[Term, Term]]] = {}  # of each declared array: index and new row
        self._named: dict[tuple[int, int], dict[Term, None]] = {}  # the indices, by the sort of their array
        self._equalities: list[tuple[Term, Term, Term]] = []  # a condition, and two arrays equal under it
        self._witnessed: list[Term] = []  # If two arrays are not equal, they differ somewhere.

    def eliminate(self, assertions: list[Term]) -> list[Term]:
        terms, true = self._terms, self._terms.const(1, 1)
        self._is_open = True
        flat: list[Term] = []
        conjuncts = split_conjunction(terms, assertions)
        self._polarities = polarities(conjuncts)
        for conjunct in self._take_definitions(conjuncts):
            if self._compares_outer(conjunct):
                self._equalities.append((true, *self._translate_sides(conjunct)))
            else:
                flat.append(self._translate(conjunct))
        for condition, left, right in self._equalities:
            named = list(self._named.get((left.index_width, left.width), {}))
            for index in self._covering(named, left.index_width):
                agree = self._agree(left, right, index)
                flat.append(agree if condition is true else terms.implies(condition, agree))
        self._is_open = False
        # A flag that is bound in one direction only is no answer to a request.
        self._translated = {t: new for t, new in self._translated.items() if self._polarities[t] == BOTH}
        return flat + self._witnessed

    def request(self, request: Request) -> Request:
        if request.rows is not None:
            listed = [(i and self._translate(i), self.request(row)) for i, row in request.rows]
            return Request(request.name, request.term, rows=listed)
        term = self._translate(request.term)
        if self._is_outer(term):
            listed = [
                (index, Request(request.name, self._row(term, index), None, request.boolean))
                for index in [*self._indices_of(term), None]
            ]
            return Request(request.name, self._terms.const(1, 0), rows=listed)
        indices = request.indices and [self._translate(index) for index in request.indices]
        return Request(request.name, term, indices, request.boolean)

    def _is_outer(self, term: Term) -> bool:
        return term.width < 0 and nested_arrays.dimensions(term) == self._dimensions

    def _compares_outer(self, term: Term) -> bool:
        return term.op == ops.EQ and self._is_outer(term.args[0])

    def _take_definitions(self, conjuncts: list[Term]) -> list[Term]:
        """Replaces each array that is equated to a term before any definition uses it. Returns the rest."""
        rest: list[Term] = []
        for conjunct in conjuncts:
            if not (self._compares_outer(conjunct) and self._define(conjunct.args[0], conjunct.args[1])):
                rest.append(conjunct)
        return rest

    def _define(self, left: Term, right: Term) -> bool:
        for array, definition in ((left, right), (right, left)):
            if array.op == ops.ARRAY and array not in self._translated:
                translated = self._translate(definition)
                if array not in self._translated:  # Otherwise the definition holds it.
                    self._translated[array] = translated
                    return True
        return False

    def _translate_sides(self, equality: Term) -> tuple[Term, Term]:
        return self._translate(equality.args[0]), self._translate(equality.args[1])

    def _translate(self, root: Term) -> Term:
        translated = self._translated
        for term in postorder([root], translated):
            args = tuple([translated[arg] for arg in term.args])
            if term.op in (ops.SELECT, ops.STORE) and self._is_outer(args[0]):
                self._name(args[0], args[1])
            if term.op == ops.SELECT and self._is_outer(args[0]):
                translated[term] = self._row(args[0], args[1])
            elif self._compares_outer(term):
                translated[term] = self._equal(args[0], args[1], self._polarities.get(term, BOTH))
            elif args == term.args:
                translated[term] = term
            else:
                translated[term] = nested_arrays.rebuild(self._terms, term, args)
        return translated[root]

    def _name(self, array: Term, index: Term) -> None:
        self._named.setdefault((array.index_width, array.width), {})[index] = None

    def _new_name(self, stem: str) -> str:
        """It clashes with no symbol of the script, as those cannot hold a bar."""
        self._inputs += 1
        return f"{stem}|{self._dimensions}.{self._inputs}"

    def _equal(self, left: Term, right: Term, polarity: int) -> Term:
        terms = self._terms
        if not self._is_open:
            result = terms.const(1, 1)
            for index in self._covering(self._indices_of(left) + self._indices_of(right), left.index_width):
                result = terms.binary(ops.AND, result, self._agree(left, right, index))
            return result
        flag = terms.variable(self._new_name("equal"), 1)
        if polarity & POSITIVE:
            self._equalities.append((flag, left, right))
        if polarity & NEGATIVE:
            witness = terms.variable(self._new_name("witness"), left.index_width)
            self._name(left, witness)
            self._witnessed.append(terms.implies(self._agree(left, right, witness), flag))
        return flag

    def _covering(self, named: list[Term], width: int) -> list[Term | None]:
        """Indices that stand for all, given those at which arrays may leave their default row."""
        if len(named) >> width:  # There may be no index left over, so name them all.
            return [self._terms.const(width, index) for index in range(1 << width)]
        return [*named, None]

    def _agree(self, left: Term, right: Term, index: Term | None) -> Term:
        return self._terms.binary(ops.EQ, self._row(left, index), self._row(right, index))

    def _indices_of(self, array: Term) -> list[Term]:
        """Those at which it may leave its default row."""
        found: list[Term] = []
        for version in postorder([array]):
            if version.op == ops.STORE and self._is_outer(version):
                found.append(version.args[1])
            found += [index for index, _ in self._reads.get(version, [])]
        return list(dict.fromkeys(found))

    def _row(self, array: Term, index: Term | None) -> Term:
        known, waiting = self._rows, [array]
        while waiting:
            version = waiting[-1]
            if missing := [below for below in _beneath(version, index) if (below, index) not in known]:
                waiting += missing
            elif (waiting.pop(), index) not in known:
                known[version, index] = self._row_above_known(version, index)
        return known[array, index]

    def _row_above_known(self, array: Term, index: Term | None) -> Term:
        if array.op == ops.ARRAY:
            return self._declared_row(array, index)
        if array.op == ops.FILL:
            return array.args[0]
        below = [self._rows[version, index] for version in _beneath(array, index)]
        if array.op == ops.ITE:
            return below[0] if below[0] is below[1] else self._terms.ite(array.args[0], below[0], below[1])
        return self._choose(index, array.args[1], array.args[2], below[0]) if below else array.args[2]

    def _declared_row(self, array: Term, index: Term | None) -> Term:
        is_new = index is not None and self._is_open
        name = self._new_name(array.name) if is_new else f"{array.name}|default"
        index_width, width = nested_arrays.element_sort(array.width)
        row = own = self._terms.array(name, index_width, width)
        reads = self._reads.setdefault(array, [])
        for earlier, its_row in reversed(reads):
            row = self._choose(index, earlier, its_row, row)
        if index is not None and is_new:
            reads.append((index, own))
        return row

    def _choose(self, index: Term | None, place: Term, row: Term, otherwise: Term) -> Term:
        """`row` where `index` equals `place`. They are different terms, so two constants never match."""
        if index is None or (index.op == ops.CONST and place.op == ops.CONST):
            return otherwise
        return self._terms.ite(self._terms.binary(ops.EQ, index, place), row, otherwise)


def _beneath(array: Term, index: Term | None) -> tuple[Term, ...]:
    """The versions that its row at that index may come from."""
    if array.op == ops.ITE:
        return array.args[1:]
    return array.args[:1] if array.op == ops.STORE and array.args[1] is not index else ()
