"""A solver process's own side: it rebuilds the terms that it is sent, and decides each problem."""

from __future__ import annotations

import gc
import os
import resource
from collections.abc import Callable
from typing import Any

from backends.base import Backend
from memsight.child import Parent
from rewriter.encode.tables import TableEncoder
from rewriter.errors import MemSightError
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term


def serve(parent: Parent, name: str, create: Callable[[], Backend]) -> None:
    """Each reply has why it failed or None, the model's cells or None, and the memory that it has taken."""
    gc.disable()  # A collection would touch, and so copy, every page of the session.
    os.dup2(1, 2)  # A solver's last words are not for the user, since another may still answer.
    shared = _peak_megabytes()
    try:
        copy = _Copy(create())
        for described, lists, has_arrays, wants_model in parent.messages():
            copy.add(described)
            cells = copy.decide(lists, has_arrays, wants_model)
            parent.send((None, cells, _peak_megabytes() - shared))
    except MemoryError:
        parent.send(("out of memory", None, 0))
    except MemSightError as error:
        parent.send((str(error), None, 0))
    except Exception as error:  # Bitwuzla raises its own.
        parent.send((f"{name} failed: {error!r}", None, 0))


def _peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


class _Copy:
    """The session's terms, by the ids that they have there."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._terms = TermTable()
        self._by_id: dict[int, Term] = {}
        self._input_ids: dict[Term, int] = {}
        self._tables = TableEncoder(self._terms, backend.tables_as_stores)

    def add(self, described: list[Any]) -> None:
        terms, by_id = self._terms, self._by_id
        for number, op, width, payload, parts in described:
            if op == ops.VAR or op == ops.ARRAY:
                name, index_width = parts
                term = (
                    terms.array(name, index_width, width, payload)
                    if index_width
                    else terms.fresh(name, width)
                )
                self._input_ids[term] = number
            elif op == ops.TABLE:
                term = terms.table(by_id[parts[0]], payload)
            else:
                term = terms.make(op, width, tuple([by_id[part] for part in parts]), payload)
            by_id[number] = term

    def decide(self, lists: list[list[int]], has_arrays: bool, wants_model: bool) -> list[Any] | None:
        conjunct_ids, variable_ids, table_ids = lists
        conjuncts = [self._by_id[number] for number in conjunct_ids]
        tables = [self._by_id[number] for number in table_ids if number in self._by_id]
        if not self._backend.check(self._tables.encode(conjuncts, tables), has_arrays):
            return None
        found = _SolverModel(self._terms, self._backend)
        if wants_model:
            for number in variable_ids:
                if number in self._by_id:
                    found.input(self._by_id[number], 0)
            for conjunct in conjuncts if has_arrays else []:
                found.value(conjunct)  # This reads the cells that matter.
            if self._terms.compares_arrays:
                found.align_arrays()
        return [(self._input_ids[term], index, value) for (term, index), value in found.model.items()]


class _SolverModel(Evaluator):
    def __init__(self, terms: TermTable, backend: Backend) -> None:
        super().__init__({})
        self._terms = terms
        self._backend = backend

    def input(self, term: Term, index: int) -> int:
        value = self.model.get((term, index))
        if value is None:
            value = self._backend.value(self._terms.cell(term, index) if term.index_width else term)
            self.model[term, index] = value
        return value

    def align_arrays(self) -> None:
        """Reads each array wherever another has been read, since equal ones must agree there too."""
        cells = [key for key in self.model if key[0].index_width]
        indices = dict.fromkeys([(array.index_width, index) for array, index in cells])
        for array in dict.fromkeys([array for array, _ in cells]):
            for width, index in indices:
                if width == array.index_width:
                    self.input(array, index)
