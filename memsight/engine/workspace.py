"""One table of terms, with the readers and the rewriter that work on it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, cast

from parsers.text.limits import Limits
from parsers.text.reader import Reader
from parsers.text.units import Unit
from rewriter.pipeline import Rewriter
from rewriter.terms.query import Query
from rewriter.terms.table import TermTable

if TYPE_CHECKING:
    from parsers.smtlib.reader import SmtlibReader

BUDGET: Final = 120_000  # terms, or what takes as much memory


class Workspace:
    """Past its budget it is dropped whole: evicting piecemeal would break interning and leak in solvers.

    `verbatim` readers neither recover SMT-LIB's tables nor undo what KLEE lowers for its solver.
    """

    def __init__(
        self, encoding: str, limits: Limits, whole_tables: bool = False, verbatim: bool = False
    ) -> None:
        self._verbatim = verbatim
        self.terms = TermTable()
        self.rewriter = Rewriter(self.terms, encoding, whole_tables)
        self._limits = limits
        self._readers: dict[str, Reader] = {}

    def read(self, unit: Unit) -> Query:
        """Raises InputError, which `Unit.locate` completes."""
        if unit.error is not None:
            raise unit.error
        return self._reader(unit.language).read(unit)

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
