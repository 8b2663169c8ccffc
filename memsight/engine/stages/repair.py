"""The shortcut `repair`: a query extends the paths of earlier ones, so their models nearly fit it."""

from __future__ import annotations

from typing import Final

from memsight.engine.search.circuit import Circuit
from memsight.engine.search.inversion import Inverter
from memsight.engine.search.reuse import reuse
from memsight.engine.stages.base import Context, Stage
from rewriter.terms.evaluate import Model
from rewriter.terms.term import Term

# Moves are wasted on a query with no model, and such queries tend to come together. So each one halves the
# number of moves that the next query gets.
FEWEST_MOVES: Final = 8
MOST_MOVES: Final = 48


class Repair(Stage):
    def __init__(self, below: Stage, context: Context) -> None:
        self._below = below
        self._tally = context.tally
        self._circuit = Circuit(context.rewriter.functions)
        self._inverter = Inverter()
        self._moves = MOST_MOVES
        self._models: dict[Term, Model] = {}  # for each conjunct, the last model that satisfied it
        self._cells = 0  # in all the models that were kept

    def solve(self, conjuncts: list[Term]) -> Model | None:
        model = self._search(conjuncts)
        if model is None:
            model = self._below.solve(conjuncts)
        else:
            self._tally.count("repair")
        if model is None:
            self._moves = max(FEWEST_MOVES, self._moves // 2)
        else:
            self._moves = min(MOST_MOVES, self._moves + FEWEST_MOVES)
            self._cells += len(model)
            for conjunct in conjuncts:
                self._models[conjunct] = model
        return model

    def _search(self, conjuncts: list[Term]) -> Model | None:
        circuit, start = self._circuit, self._start(conjuncts)
        if not circuit.load(conjuncts, start):
            return reuse(start, conjuncts)  # Too large to search, but one evaluation is cheap.
        broken = circuit.broken()
        for _ in range(self._moves):
            if not broken:
                break
            changes = self._inverter.move(broken)
            if changes:
                circuit.change(changes)
                after = circuit.broken()
                if len(after) > len(broken):
                    circuit.undo()
                else:
                    broken = after
        return None if broken else circuit.model()

    def _start(self, conjuncts: list[Term]) -> Model:
        start: Model = {}
        last: Model | None = None
        for conjunct in conjuncts:
            model = self._models.get(conjunct)
            if model is not None and model is not last:
                start.update(model)
                last = model
        return start

    def size(self) -> int:
        return self._circuit.size() + self._cells // 8
