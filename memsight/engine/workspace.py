"""One table of terms, with the readers and the rewriter that work on it."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from parsers.text.limits import Limits
from parsers.text.reader import Reader
from parsers.text.units import Unit
from rewriter.pipeline import Rewriter
from rewriter.terms.query import Query, Step
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.thresholds import THRESHOLDS

if TYPE_CHECKING:
    from parsers.smtlib.reader import SmtlibReader


class Workspace:
    """Past its budget it is dropped whole: evicting piecemeal would break interning and leak in solvers.

    `verbatim` readers neither recover SMT-LIB's tables nor undo what KLEE lowers for its solver.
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
        """`last` are the assertions that the last step has left."""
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
        return Step(kept, assertions[kept:], query.requests, query.values)

    def leave_script(self) -> None:
        """Other assertions have taken the place of the script's, so its next step keeps none."""
        self._is_in_script = False

    def smtlib_reader(self) -> SmtlibReader:
        return cast("SmtlibReader", self._reader("smtlib"))

    def _reader(self, language: str) -> Reader:
        """Ready to read one query, or one command, within the limits."""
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
        """For one that only reads or prints, and so gains less from its memos than a session does."""
        return self.size() > THRESHOLDS.reader_terms
