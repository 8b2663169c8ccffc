"""The part of the shortcut `linear` for unknowns with few values, such as the bytes of a polynomial hash.

Elimination knows no bounds. Here each unknown and each congruence is a coordinate, so the solutions are the
points of a lattice that lie in a box. A few of the unknowns mostly give enough freedom, and the others keep
the values that they have. If all take part and the box is empty, there is no model.
"""

from __future__ import annotations

from collections.abc import Iterator

from memsight.engine.methods.congruences import Congruence, assign, congruences
from memsight.engine.methods.lattice import Lattice
from memsight.engine.reuse import reuse
from memsight.engine.stage import Method
from memsight.engine.task import Finding, Task
from rewriter.pipeline import Rewriter
from rewriter.simplify.bounds import Bounds
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator, Model, input_key
from rewriter.terms.range import Range
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS


class Knapsack(Method):
    name = "linear"

    def step(self, task: Task, budget: int) -> Finding | None:
        rewriter = self.tools.rewriter
        # A long path has many bounds, on sums that grow with it. Reading them all would be quadratic.
        old = len(task.conjuncts) - THRESHOLDS.lattice_dimensions
        read = [each for at, each in enumerate(task.conjuncts) if at >= old or each.op == ops.EQ]
        found = congruences(rewriter.simplifier, read)
        rows = [row for row in found if _fixed_bits(row) > 0 and len(row.multiples) > 1]
        if 2 * len(rows) > THRESHOLDS.lattice_dimensions or not any(map(_is_weighted, rows)):
            return None
        bounds = Bounds(rewriter.simplifier, rewriter.functions, task.conjuncts)
        ranges = {term: bounds.range(term) for row in rows for term in row.multiples}
        if bounds.contradictory:
            return Finding(None)
        inputs = _Inputs(rewriter, task)
        movable = [term for term in ranges if ranges[term].low < ranges[term].high and inputs.can_set(term)]
        for chosen in _choices(movable, ranges, rows):
            start = Evaluator(inputs.start)
            kept = {term: start.value(term) for term in ranges if term not in chosen}
            box = _Box(rows, {term: ranges[term] for term in chosen}, kept)
            tries = 0
            for values in box.solutions():
                tries += 1
                model = inputs.model_with(chosen, values)
                if model is not None:
                    return Finding(model)
                if tries >= THRESHOLDS.solutions_tried:
                    break
            is_whole = all(ranges[term].low == ranges[term].high == kept[term] for term in kept)
            if is_whole and not tries and box.lattice.is_exhausted:
                return Finding(None)
        return None


def _fixed_bits(row: Congruence) -> int:
    return row.bits - row.slack.bit_length()


def _is_weighted(row: Congruence) -> bool:
    """Solvers have no trouble with plain sums and shifts."""
    modulus = 1 << row.bits
    weights = [min(factor.bit_count(), (-factor % modulus).bit_count()) for factor in row.multiples.values()]
    return len([weight for weight in weights if weight > 1]) >= THRESHOLDS.weighted_unknowns


def _choices(unknowns: list[Term], ranges: dict[Term, Range], rows: list[Congruence]) -> Iterator[list[Term]]:
    """First enough for twice the bits that the rows fix, then twice as many each time.

    They are spread evenly, since neighbours in a hash have weights that differ by a small factor only.
    """
    freedom = sum([(ranges[term].high - ranges[term].low).bit_length() for term in unknowns])
    most = min(len(unknowns), THRESHOLDS.lattice_dimensions - len(rows))
    count = 2 + 2 * sum([_fixed_bits(row) for row in rows]) * len(unknowns) // max(freedom, 1)
    size = 0
    while size < most:
        size = min(max(count, 2 * size), most)
        yield [unknowns[at * (len(unknowns) - 1) // max(size - 1, 1)] for at in range(size)]


class _Box:
    """The rows, where the unknowns of `ranges` move and those of `kept` have those values."""

    def __init__(self, rows: list[Congruence], ranges: dict[Term, Range], kept: dict[Term, int]) -> None:
        self._sides = [(range_.low, range_.high) for range_ in ranges.values()]
        for row in rows:
            rest = row.constant + sum([factor * kept.get(term, 0) for term, factor in row.multiples.items()])
            self._sides.append((-rest, row.slack - rest))
        self._unknowns, size = len(ranges), len(self._sides)
        # The scales make a cube of the box. A side of no length gets one that puts its neighbours far away.
        lengths = [high - low for low, high in self._sides]
        longest = 4 * max(lengths)
        self._scales = [longest // length if length else longest * size for length in lengths]
        basis = [[0] * size for _ in range(size)]
        for place, row in enumerate(rows):
            basis[place][len(ranges) + place] = 1 << row.bits
        for at, term in enumerate(ranges):
            basis[len(rows) + at][at] = 1
            basis[len(rows) + at][len(ranges) :] = [row.multiples.get(term, 0) for row in rows]
        # Doubling keeps the centre whole.
        self.lattice = Lattice([[2 * self._scales[at] * each[at] for at in range(size)] for each in basis])

    def solutions(self) -> Iterator[list[int]]:
        scales, sides = self._scales, self._sides
        centre = [scales[at] * (low + high) for at, (low, high) in enumerate(sides)]
        squared_radius = sum([(scales[at] * (high - low)) ** 2 for at, (low, high) in enumerate(sides)])
        for point in self.lattice.points_near(centre, squared_radius, THRESHOLDS.lattice_steps):
            values = [point[at] // (2 * scales[at]) for at in range(len(point))]
            if all(low <= values[at] <= high for at, (low, high) in enumerate(sides)):
                yield values[: self._unknowns]


class _Inputs:
    """Makes models that are near the task's starts, and in which each byte fits the conjuncts on it alone."""

    def __init__(self, rewriter: Rewriter, task: Task) -> None:
        self._conjuncts = task.conjuncts
        self._functions = rewriter.functions
        self.start = {key: value for start in task.starts for key, value in start.items()}
        domains = rewriter.functions.domains(task.conjuncts)
        self._domains = {leaf: domain.to_bytes(256, "little") for leaf, domain in domains.items()}
        for leaf, domain in self._domains.items():
            if not domain[self.start.get(input_key(leaf), 0)]:
                self.start[input_key(leaf)] = domain.index(1)

    def can_set(self, unknown: Term) -> bool:
        if unknown.leaf is None:
            return assign({}, unknown, 0)
        return unknown.range.high - unknown.range.low < 256  # Else most values of its range are not taken.

    def model_with(self, unknowns: list[Term], values: list[int]) -> Model | None:
        model = dict(self.start)
        for unknown, value in zip(unknowns, values, strict=True):
            leaf = unknown.leaf
            if leaf is None:
                assign(model, unknown, value)
                continue
            table, domain = self._functions.values(unknown), self._domains.get(leaf)
            fitting = [at for at in range(len(table)) if table[at] == value and (not domain or domain[at])]
            if not fitting:
                return None
            model[input_key(leaf)] = fitting[0]
        return reuse(model, self._conjuncts)
