"""Checks a model against a query as it was read. It caches evaluations, and uses no result of rewriting."""

from __future__ import annotations

from rewriter.terms import ops
from rewriter.terms.evaluate import DEFAULT, Evaluator, Model, operands
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder


class _Claims:
    """A stack of assertions, and which of them are still to be evaluated."""

    def __init__(self) -> None:
        self.assertions: list[Term] = []
        self._asserted: dict[Term, int] = {}  # how often each is on the stack
        self._unproved: dict[Term, None] = {}  # assertions that are not known to be true

    def follow(self, kept: int, added: list[Term]) -> None:
        asserted = self._asserted
        while len(self.assertions) > kept:
            assertion = self.assertions.pop()
            asserted[assertion] -= 1
            if not asserted[assertion]:
                del asserted[assertion]
                self._unproved.pop(assertion, None)
        for assertion in added:
            asserted[assertion] = asserted.get(assertion, 0) + 1
            self._unproved[assertion] = None
        self.assertions += added

    def doubt(self, term: Term) -> None:
        if term in self._asserted:
            self._unproved[term] = None

    def failing(self, evaluator: Evaluator) -> list[Term]:
        failing = [assertion for assertion in self._unproved if not evaluator.value(assertion)]
        self._unproved = dict.fromkeys(failing)
        return failing


class Checker(Evaluator):
    """An incremental evaluator: when an input changes, only the values that depend on it are dropped."""

    def __init__(self, definitions: dict[Term, Term] | None = None) -> None:
        super().__init__({}, definitions)
        self._query = _Claims()
        self._as_read = _Claims()  # before definitions were substituted; not updated while there are none
        self._readers: dict[tuple[Term, int], dict[Term, None]] = {}  # the terms that have read each input
        self._comparisons: dict[Term, None] = {}  # of whole arrays, which depend on every cell
        self._users: dict[Term, dict[Term, None]] = {}  # the terms that have each term as an operand
        # Most models never change, so evaluations are filed in those three indexes only at a change.
        self._unlisted: list[Term] = []
        self._unlisted_reads: list[tuple[Term, int, Term]] = []
        self._current: Term | None = None  # the term that is being evaluated

    def follow(self, kept: int, added: list[Term]) -> None:
        """The query is now its first `kept` assertions, and `added`."""
        self._query.follow(kept, added)

    def failing(self) -> list[Term]:
        """The assertions that the model does not satisfy."""
        return self._query.failing(self)

    def redefine(self, kept: int, constants: list[Term]) -> None:
        """Notes that `constants` gained or lost a definition, and that only `kept` assertions remain."""
        if kept < len(self._as_read.assertions):
            self._as_read.follow(kept, [])
        for constant in constants:
            if constant in self._values:
                self._list_evaluations()
                self._forget([constant])

    def confirms(self, as_read: list[Term]) -> bool:
        """Whether the model satisfies the query as it was before its constants were replaced."""
        known = len(self._as_read.assertions)
        self._as_read.follow(known, as_read[known:])
        return not self._as_read.failing(self)

    def unevaluated(self, roots: list[Term]) -> list[Term]:
        return postorder(roots, self._values)

    def assign(self, values: Model) -> None:
        """Puts `values` into the model. An array that is given a default loses its other cells."""
        model = self.model
        if not model:
            model.update(values)
            return
        replaced = {array for array, index in values if index == DEFAULT}
        changed = [key for key in model if key[0] in replaced] if replaced else []
        for key in changed:
            del model[key]
        for key, value in values.items():
            if model.get(key) != value:
                model[key] = value
                changed.append(key)
        if changed:
            self._list_evaluations()
        stale = [reader for key in changed for reader in self._readers.pop(key, ())]
        if self._comparisons and any(key[0].index_width for key in changed):
            stale += self._comparisons
            self._comparisons = {}
        self._forget(stale)

    def input(self, term: Term, index: int) -> int:
        if self._current is not None:
            self._unlisted_reads.append((term, index, self._current))
        return super().input(term, index)

    def _apply(self, term: Term) -> int:
        self._current = term
        self._unlisted.append(term)
        return super()._apply(term)

    def _list_evaluations(self) -> None:
        for term in self._unlisted:
            if term.op == ops.EQ and term.args[0].index_width:
                if not self._is_definition(term.args[0], term.args[1]):
                    self._comparisons[term] = None
            elif not term.args and term in self.definitions:
                self._users.setdefault(self.definitions[term], {})[term] = None
            for arg in operands(term):
                if arg.op != ops.CONST:
                    self._users.setdefault(arg, {})[term] = None
        for holder, index, reader in self._unlisted_reads:
            self._readers.setdefault((holder, index), {})[reader] = None
        self._unlisted, self._unlisted_reads = [], []

    def _forget(self, stale: list[Term]) -> None:
        while stale:
            term = stale.pop()
            if self._values.pop(term, None) is not None:
                stale += self._users.pop(term, ())
                self._query.doubt(term)
                if self._as_read.assertions:
                    self._as_read.doubt(term)
