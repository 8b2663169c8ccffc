"""One table of terms, with the readers and the rewriter that work on it."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from parsers.text.limits import Limits
from parsers.text.reader import Reader
from parsers.text.units import Unit
from rewriter.encode.extensionality import Extensionality
from rewriter.pipeline import Rewriter
from rewriter.terms.query import Query, Step
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS

if TYPE_CHECKING:
    from parsers.smtlib.reader import SmtlibReader


class Workspace:
    """A full workspace is dropped whole: evicting single terms would break interning, and leak in solvers.

    With `verbatim`, the readers neither recover SMT-LIB's tables nor undo what KLEE lowers for its solver.
    """

    def __init__(self, encoding: str, limits: Limits, verbatim: bool = False) -> None:
        self._verbatim = verbatim
        self.terms = TermTable()
        self.rewriter = Rewriter(self.terms, encoding)
        self._limits = limits
        self._is_in_script = False  # whether the last step was SMT-LIB's
        self._readers: dict[str, Reader] = {}

    def read(self, unit: Unit) -> Query:
        """Raises InputError, which `Unit.locate` completes."""
        if unit.error is not None:
            raise unit.error
        return self._reader(unit.language).read(unit)

    def read_step(self, unit: Unit, last: list[Term]) -> Step:
        """Reads a query as a change to `last`, the assertions of the previous query."""
        if unit.language == "smtlib" and unit.error is None:
            reader = self.smtlib_reader()
            if not self._is_in_script:
                reader.scope.kept, self._is_in_script = 0, True
            return reader.read_step(unit)
        query = self.read(unit)
        assertions = query.assertions(self.terms)
        kept, most = 0, min(len(assertions), len(last))
        while kept < most and assertions[kept] is last[kept]:
            kept += 1
        self.leave_script()
        step = Step(kept, assertions[kept:], query.requests, query.values)
        step.starts = query.starts
        return step

    def assertions(self, query: Query) -> list[Term]:
        """Its constraints and its negated goal, with each comparison of whole arrays reduced to cells."""
        return Extensionality(self.terms, query.assertions(self.terms)).assertions

    def leave_script(self) -> None:
        """Notes that a query from outside the script came last, so the script's next step starts anew."""
        self._is_in_script = False

    def smtlib_reader(self) -> SmtlibReader:
        return cast("SmtlibReader", self._reader("smtlib"))

    def _reader(self, language: str) -> Reader:
        """The reader for `language`. Each call renews the limit on terms, for one query or command."""
        self.terms.allow(self._limits.max_terms)
        reader = self._readers.get(language)
        if reader is None:
            reader = self._readers[language] = self._new_reader(language)
        return reader

    def _new_reader(self, language: str) -> Reader:
        if language == "kquery":
            from parsers.kquery.reader import KQueryReader

            return KQueryReader(self.terms, self._limits)
        if language == "wire":
            from parsers.wire.reader import WireReader

            return WireReader(self.terms, self._limits, self._verbatim)
        from parsers.smtlib.reader import SmtlibReader

        return SmtlibReader(self.terms, self._limits, verbatim=self._verbatim)

    def size(self) -> int:
        return self.terms.count + self.terms.cell_count // 256 + self.rewriter.functions.size()

    def is_full(self) -> bool:
        """For callers that only read or print. Caches help them less, so a session's budget is larger."""
        return self.size() > THRESHOLDS.reader_terms
