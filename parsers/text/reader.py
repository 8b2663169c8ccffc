"""The interface of a language's reader."""

from __future__ import annotations

from parsers.text.units import Unit
from rewriter.terms.query import Query


class Reader:
    """Builds its queries in one table of terms, and remembers what the units of a log repeat."""

    def read(self, unit: Unit) -> Query:
        """Raises InputError."""
        raise NotImplementedError
