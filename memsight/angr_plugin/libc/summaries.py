"""Puts the exact summaries in the place of angr's, on converted states only.

It wraps the `run` of angr's own classes. So the project's hooks stay as they are, and `inline_call` and
subclasses such as `bzero` and `__memcpy_chk` reach the exact summaries too.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from angr import SIM_PROCEDURES

from memsight.angr_plugin.libc import allocation, fortify, strings
from memsight.angr_plugin.libc.input import end_of_file, files, scanning
from memsight.angr_plugin.libc.output import formatting
from memsight.angr_plugin.libc.scan import word
from memsight.angr_plugin.terms import is_converted


def _wrap(procedure: Any, exact: Callable[..., Any]) -> None:
    """`exact` returns `NotImplemented` where angr's own summary is right."""
    stock = procedure.run

    def run(call: Any, *arguments: Any, **options: Any) -> Any:
        result = NotImplemented
        if is_converted(call.state):
            terms = [word(call.state, value) if type(value) is int else value for value in arguments]
            result = exact(call, *terms, **options)
        return stock(call, *arguments, **options) if result is NotImplemented else result

    run.__signature__ = inspect.signature(stock)  # type: ignore[attr-defined]  # angr counts the arguments.
    procedure.run = run


# Each module's `SUMMARIES` lists its functions under angr's library. A function has its procedure's name.
for _module in (allocation, end_of_file, files, formatting, fortify, scanning, strings):
    for _library, _summaries in _module.SUMMARIES.items():
        for _exact in _summaries:
            _wrap(SIM_PROCEDURES[_library][_exact.__name__], _exact)
