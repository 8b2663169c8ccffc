"""Hands terms to the C kernel, which an install without a C compiler lacks."""

from __future__ import annotations

import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Final

from rewriter.terms import ops
from rewriter.terms.evaluate import Model, input_key
from rewriter.terms.term import Term, is_cell
from rewriter.terms.walks import postorder

if TYPE_CHECKING:
    from memsight.engine.search._kernel import Kernel

MODULE: Final = "memsight.engine.search._kernel"
UNDECIDED: Final = 0
SATISFIED: Final = 1
REFUTED: Final = 2
WIDEST: Final = 64  # bits
_WORD: Final = (1 << WIDEST) - 1  # From Python 3.15, passing a wider number to C is deprecated.
_NONE: Final = -1


@cache
def is_built() -> bool:
    return find_spec(MODULE) is not None


class Native:
    """One kernel for a session. The stages that use it share the problem that it has propagated."""

    def __init__(self) -> None:
        module = import_module(MODULE)
        self.kernel: Kernel = module.Kernel()
        codes = {name.lower(): code for code, name in enumerate(module.OPERATORS.split())}
        self._other, self._input = codes["other"], codes["input"]
        self._codes = {op: codes.get(operator.name, self._other) for op, operator in ops.OPERATORS.items()}
        self._numbers: dict[Term, int] = {}
        self._terms: list[Term] = []  # by their numbers
        self._inputs: dict[tuple[Term, int], int] = {}  # their numbers, by their keys in a model
        self._maps = 0
        self._conjuncts: list[Term] = []
        self._outcome = UNDECIDED

    def size(self) -> int:
        """In terms that would take as much memory."""
        return len(self._terms) // 4 + 4 * self._maps

    def propagate(self, conjuncts: list[Term]) -> int:
        if conjuncts is not self._conjuncts:
            numbers = self._numbers
            for term in postorder(conjuncts, numbers):
                numbers[term] = self._add(term)
                self._terms.append(term)
                if term.width <= WIDEST and (term.op == ops.VAR or is_cell(term)):
                    self._inputs[input_key(term)] = numbers[term]
            self._conjuncts = conjuncts
            self._outcome = self.kernel.propagate([numbers[conjunct] for conjunct in conjuncts])
        return self._outcome

    def model(self) -> Model:
        return {(self._terms[number], index): value for number, index, value in self.kernel.model()}

    def start_from(self, model: Model) -> None:
        """Later searches try these values first, as they do those of the kernel's own models."""
        for key, value in model.items():
            if key in self._inputs:
                self.kernel.hint(self._inputs[key], value & _WORD)

    def _add(self, term: Term) -> int:
        args = [self._numbers[arg] for arg in term.args] + [_NONE, _NONE, _NONE]
        code, payload, leaf = self._codes[term.op], term.payload, _NONE
        if max(term.width, term.index_width) > WIDEST:
            code = self._other
        elif term.op == ops.VAR:
            code, payload = self._input, 0
        elif is_cell(term):
            code, payload = self._input, term.args[1].value
        elif term.index_width and term.op == ops.ITE:
            code = self._other
        elif term.leaf is not None:
            leaf = self._numbers[term.leaf]
            self._maps += 1
        cells, facts = term.cells, term.range
        if not isinstance(cells, bytes):
            cells = b"".join([cell.to_bytes(8, sys.byteorder) for cell in cells if code != self._other])
        return self.kernel.add(
            code, term.width, args[0], args[1], args[2], leaf, payload & _WORD,
            facts.low & _WORD, facts.high & _WORD, facts.zeros & _WORD, facts.ones & _WORD, cells,
        )  # fmt: skip
