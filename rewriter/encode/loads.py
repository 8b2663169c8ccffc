"""MemSight's load: a read of an array becomes an if-then-else over what it may see."""

from __future__ import annotations

from rewriter.analysis import ranges
from rewriter.encode.encoding import Encoding
from rewriter.encode.runs import Runs, sparse_runs
from rewriter.memory.stores import Versions, Write
from rewriter.simplify.simplifier import Simplifier
from rewriter.terms import ops
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS


class Loads:
    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self.versions = Versions()

    def eager(self, s: Simplifier, read: Term) -> Term | None:
        """The rewrite rule for SELECT."""
        array, index = read.args
        if not self.encoding.expands_reads:
            return self.load(s, read) if ops.is_tabular(array.op) and index.op == ops.CONST else None
        if array.op == ops.STORE:
            if array.args[1] is index:
                return array.args[2]
            memory = self.versions.replay(s, array)
            records = memory.candidates(index)
            if len(records) <= THRESHOLDS.eager_records:
                return self._through(s, memory.base, records, index)
            return _of_fewer_writes(s, read, memory.base, records)
        if array.op == ops.ARRAY and ranges.count(index.range) > THRESHOLDS.eager_cells:
            return None
        if ops.is_tabular(array.op) and index.range.low < len(array.cells) <= index.range.high:
            return None
        return self.load(s, read)

    def load(self, s: Simplifier, read: Term) -> Term | None:
        """`read` in terms of reads of simpler arrays, or None for a read of a base array that must stay."""
        array, index = read.args
        if array.op == ops.STORE:
            memory = self.versions.replay(s, array)
            return self._through(s, memory.base, memory.candidates(index), index)
        if array.op == ops.FILL:
            return array.args[0]
        if array.op == ops.ITE:
            return s.ite(array.args[0], s.select(array.args[1], index), s.select(array.args[2], index))
        if ops.is_tabular(array.op):
            return self._from_table(s, array, index)
        if index.op == ops.CONST or ranges.count(index.range) > THRESHOLDS.enumerated_cells:
            return None
        runs = Runs()
        first, step = ranges.progression(index.range)
        for address in range(first, index.range.high + 1, step):
            if index.range.holds(address) or not runs.values:
                runs.add(address, s.cell(array, address))
        return self.encoding.choose(s, index, index.range, runs)

    def _from_table(self, s: Simplifier, table: Term, index: Term) -> Term:
        size = len(table.cells)
        if index.range.low >= size:
            return s.select(table.args[0], index)
        if index.range.high < size:
            return s.make(ops.LOOKUP, table.width, (index,), table.table_number)
        # Inside the table the index's low bits suffice. The ITE below takes the indices past its end.
        low = s.extract(index, max(1, (size - 1).bit_length()))
        inside = s.make(ops.LOOKUP, table.width, (low,), table.table_number)
        fits = s.binary(ops.ULT, index, s.const(index.width, size))
        return s.ite(fits, inside, s.select(table.args[0], index))

    def _through(self, s: Simplifier, base: Term, records: list[Write], index: Term) -> Term:
        tests: list[Term | None] = []
        result: Term | None = None
        for record in reversed(records):
            concrete = record.address.op == ops.CONST and index.op != ops.CONST
            test = None if concrete else s.binary(ops.EQ, record.address, index)
            if test is not None and test.op == ops.CONST and test.value:
                result = record.value  # This write surely hits the index, so older ones do not matter.
                break
            tests.append(test)
        if result is None:
            result = s.select(base, index)
        layer: dict[int, Term] = {}  # consecutive writes at constant addresses, whose order is irrelevant
        for record, test in zip(records[len(records) - len(tests) :], reversed(tests), strict=True):
            if test is None:
                layer[record.address.value] = record.value
            elif test.op != ops.CONST:
                result = s.ite(test, record.value, self._overlay(s, layer, result, index))
                layer = {}
        return self._overlay(s, layer, result, index)

    def _overlay(self, s: Simplifier, layer: dict[int, Term], older: Term, index: Term) -> Term:
        if not layer:
            return older
        return self.encoding.overlay(s, index, sparse_runs(layer, older, index.range), older, len(layer))


def _of_fewer_writes(s: Simplifier, read: Term, base: Term, records: list[Write]) -> Term | None:
    """The same read of an array with only the writes that it may see, if that drops at least half."""
    array = read.args[0]
    for _ in range(2 * len(records)):
        if array.op != ops.STORE:
            return None
        array = array.args[0]
    for record in records:
        base = s.store(base, record.address, record.value)
    return s.select(base, read.args[1])
