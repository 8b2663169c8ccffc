"""Puts the exact summaries in the place of angr's, on converted states only.

It wraps the `run` of angr's own classes. So the project's hooks stay as they are, and `inline_call` and
subclasses such as `bzero` and `__memcpy_chk` reach the exact summaries too.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, Final

from angr import SIM_PROCEDURES, SimStatePlugin

from memsight.angr_plugin import allocation, files, formatting, fortify, scanning, strings
from memsight.angr_plugin.scan import word

PLUGIN: Final = "memsight_summaries"


class Summaries(SimStatePlugin):
    """Marks a state as converted. Unpickling it imports this module, which a new process needs."""

    def merge(self, *_: Any, **__: Any) -> bool:
        return False


def _wrap(procedure: Any, exact: Callable[..., Any]) -> None:
    """`exact` returns `NotImplemented` where angr's own summary is right."""
    stock = procedure.run

    def run(call: Any, *arguments: Any, **options: Any) -> Any:
        result = NotImplemented
        if call.state.has_plugin(PLUGIN):
            terms = [word(call.state, value) if type(value) is int else value for value in arguments]
            result = exact(call, *terms, **options)
        return stock(call, *arguments, **options) if result is NotImplemented else result

    run.__signature__ = inspect.signature(stock)  # type: ignore[attr-defined]  # angr counts the arguments.
    procedure.run = run


# Each module's `SUMMARIES` lists its functions under angr's library. A function has its procedure's name.
for _module in (allocation, files, formatting, fortify, scanning, strings):
    for _library, _summaries in _module.SUMMARIES.items():
        for _exact in _summaries:
            _wrap(SIM_PROCEDURES[_library][_exact.__name__], _exact)


def install(state: Any) -> None:
    state.register_plugin(PLUGIN, Summaries())
