"""Gives terms to the C kernel, which an install without a C compiler lacks, and takes models from it."""

from __future__ import annotations

import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Final

from memsight.engine.task import Task
from rewriter.terms import ops
from rewriter.terms.evaluate import DEFAULT, Model
from rewriter.terms.term import Term, is_cell
from rewriter.terms.walks import postorder
from rewriter.thresholds import THRESHOLDS

if TYPE_CHECKING:
    from memsight.engine._kernel import Kernel

MODULE: Final = "memsight.engine._kernel"
WIDEST: Final = 64  # bits
_WORD: Final = (1 << WIDEST) - 1  # From Python 3.15, passing a wider number to C is deprecated.
_NONE: Final = -1


@cache
def is_built() -> bool:
    return find_spec(MODULE) is not None


class Native:
    """One kernel for a session. Its methods share the task that is loaded, and the ranges found in that."""

    def __init__(self) -> None:
        module = import_module(MODULE)
        self.kernel: Kernel = module.Kernel(THRESHOLDS)
        codes = {name.lower(): code for code, name in enumerate(module.OPERATORS.split())}
        self._other, self._input = codes["other"], codes["input"]
        self._codes = {op: codes.get(operator.name, self._other) for op, operator in ops.OPERATORS.items()}
        self._codes[ops.OVERLAY] = codes["table"]  # The kernel asserts nothing of the array beneath either.
        self._numbers: dict[Term, int] = {}
        self._terms: dict[int, Term] = {}  # by their numbers
        self._wide_cells: dict[int, bytes] = {}  # by their table's number
        self._task: Task | None = None
        self._starts: list[Model] = []  # that the kernel has yet to be given

    @staticmethod
    def if_built() -> Native | None:
        return Native() if is_built() else None

    def size(self) -> int:
        """In terms that would take as much memory."""
        return len(self._terms) // 8 + self.kernel.bytes_held() // 512

    def load(self, task: Task) -> None:
        if task is self._task:
            return
        numbers = self._numbers
        for conjunct in task.conjuncts:
            if conjunct not in numbers:
                for term in postorder([conjunct], numbers):
                    number = numbers[term] = self._add(term)
                    self._terms[number] = term
        task.gates = self.kernel.load([numbers[conjunct] for conjunct in task.conjuncts])
        self._task, self._starts = task, task.starts

    def give_hints(self) -> None:
        for model in self._starts:
            for (term, index), value in model.items():
                number = self._numbers.get(term)
                if index == DEFAULT:  # This model is whole: the cells that follow are all that are not 0.
                    self.kernel.forget_hints()
                elif number is not None and max(term.width, term.index_width) <= WIDEST:
                    self.kernel.hint(number, index, value)
        self._starts = []

    def model(self) -> Model:
        words = self.kernel.model()
        return {(self._terms[words[at]], words[at + 1]): words[at + 2] for at in range(0, len(words), 3)}

    def _add(self, term: Term) -> int:
        if term.width > WIDEST:
            return self.kernel.add(self._other, term.width, _NONE, _NONE, _NONE, 0, 0, 0, 0, 0, b"")
        args = [self._numbers[arg] for arg in term.args] + [_NONE, _NONE, _NONE]
        code, payload = self._codes[term.op], term.payload
        is_whole_array = term.op in (ops.EQ, ops.ITE) and term.args[1].index_width > 0
        if is_whole_array or term.index_width > WIDEST:
            code = self._other
        elif term.op == ops.VAR:
            code, payload = self._input, 0
        elif is_cell(term):
            code, payload, args[1] = self._input, term.args[1].value, _NONE
        if code == self._other or payload < 0 or payload > _WORD:
            payload = 0
        return self.kernel.add(
            code, term.width, args[0], args[1], args[2], payload,
            term.range.low, term.range.high, term.range.zeros, term.range.ones, self._cells(term),
        )  # fmt: skip

    def _cells(self, term: Term) -> bytes:
        """They must outlive the kernel, which does not copy them."""
        cells = term.cells
        if isinstance(cells, bytes):
            return cells
        if term.table_number not in self._wide_cells:
            self._wide_cells[term.table_number] = b"".join(
                [cell.to_bytes(8, sys.byteorder) for cell in cells]
            )
        return self._wide_cells[term.table_number]
