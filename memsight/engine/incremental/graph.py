"""The terms of the assertions in scope, linked both ways, so that a part is found in time of its own size."""

from __future__ import annotations

from rewriter.terms import ops
from rewriter.terms.term import Term, is_cell
from rewriter.terms.walks import postorder


class TermGraph:
    def __init__(self) -> None:
        self.terms: list[Term] = []  # in the order in which they came, arguments first
        self._users: dict[Term, list[Term]] = {}
        self._whole_uses: dict[Term, int] = {}  # for a base array, its users other than its cells

    def add(self, root: Term) -> None:
        for term in postorder([root], self._users):
            self.terms.append(term)
            self._users[term] = []
            for arg in term.args:
                self._users[arg].append(term)
            self._count_whole_uses(term, 1)

    def truncate(self, size: int) -> list[Term]:
        """Keeps the `size` oldest terms, and returns the others."""
        removed = self.terms[size:]
        del self.terms[size:]
        for term in reversed(removed):
            del self._users[term]
            for arg in term.args:
                self._users[arg].pop()
            self._count_whole_uses(term, -1)
        return removed

    def _count_whole_uses(self, term: Term, change: int) -> None:
        for arg in term.args:
            if arg.op == ops.ARRAY and not is_cell(term):
                self._whole_uses[arg] = self._whole_uses.get(arg, 0) + change

    def is_free(self, term: Term) -> bool:
        """Whether it is an input that no other term can read: a variable, or a cell of an array that is
        only ever read at constant indices."""
        return term.op == ops.VAR or (is_cell(term) and not self._whole_uses.get(term.args[0]))

    def component(self, roots: list[Term]) -> list[Term]:
        """The terms that are linked to `roots` by inputs that they share, directly or through others."""
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for term in found:  # It grows meanwhile.
            below = () if self.is_free(term) else term.args
            for neighbour in (*below, *self._users[term]):
                if neighbour.op != ops.CONST and neighbour not in seen:
                    seen.add(neighbour)
                    found.append(neighbour)
        return found
