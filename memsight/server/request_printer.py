"""The shim's requests as KQuery text."""

from __future__ import annotations

import gc

from memsight.engine.workspace import Workspace
from parsers.kquery.printer import QueryPrinter
from parsers.text.limits import Limits
from parsers.wire.requests import WireUnit


class RequestPrinter:
    """It has terms of its own, so that printing changes no model."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._begin()

    def _begin(self) -> None:
        self._workspace = Workspace("arrays", self._limits)
        self._printer = QueryPrinter(self._workspace.terms)

    def text(self, unit: WireUnit) -> str:
        """The declarations and the query. Raises InputError."""
        if self._workspace.is_full():
            self._begin()
            gc.collect()
        return self._printer.text(self._workspace.read(unit))
