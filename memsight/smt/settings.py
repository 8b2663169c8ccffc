"""The options that `set-option` and `get-option` know."""

from __future__ import annotations

import sys
from typing import Final, TextIO

from memsight.overwriting import refuse_overwriting
from parsers.smtlib.splitter import GLOBAL_OPTIONS
from rewriter.errors import InputError

_OUTPUT: Final = ":regular-output-channel"
_DEFAULTS: Final = {
    ":print-success": "false",
    ":produce-models": "true",
    ":global-declarations": "false",
    _OUTPUT: '"stdout"',
    ":diagnostic-output-channel": '"stderr"',  # Nothing is ever written there.
}
# The standard's other options. They can be read, and set to what they are.
_FIXED: Final = {
    ":interactive-mode": "false",
    ":produce-assertions": "false",
    ":produce-assignments": "false",
    ":produce-proofs": "false",
    ":produce-unsat-assumptions": "false",
    ":produce-unsat-cores": "false",
    ":random-seed": "0",
    ":reproducible-resource-limit": "0",
    ":verbosity": "0",
}


class Settings:
    """Values are kept as they are written."""

    def __init__(self, script: str) -> None:
        self._script = script  # the path of the input, or `-`
        self._values = dict(_DEFAULTS)
        self.output: TextIO = sys.stdout

    def is_on(self, option: str) -> bool:
        return self._values[option] == "true"

    def get(self, option: str) -> str | None:
        return self._values.get(_standard_name(option)) or _FIXED.get(option)

    def set(self, option: str, value: str) -> bool:
        """False if that is not supported."""
        option, value = _standard_name(option), value.strip("|")
        if option not in self._values:
            return _FIXED.get(option) == value
        if option.endswith("-channel"):
            if not value.startswith('"'):
                raise InputError(f"{option} takes a string")
        elif value not in ("true", "false"):
            raise InputError(f"{option} takes true or false")
        if option == _OUTPUT:
            self._redirect(value[1:-1].replace('""', '"'))
        self._values[option] = value
        return True

    def reset(self) -> None:
        """`:print-success` stays, as in Z3: a client that waits for each reply would hang without it."""
        self._redirect("stdout")
        self._values = _DEFAULTS | {":print-success": self._values[":print-success"]}

    def _redirect(self, path: str) -> None:
        try:
            output = {"stdout": sys.stdout, "stderr": sys.stderr}.get(path)
            if output is None:
                refuse_overwriting([self._script], [path])
                output = open(path, "a", encoding="utf-8", errors="surrogateescape")  # noqa: SIM115
        except (OSError, ValueError) as error:
            raise InputError(f"cannot write to {path!r}: {getattr(error, 'strerror', error)}") from None
        self.output.flush()
        if self.output not in (sys.stdout, sys.stderr):
            self.output.close()
        self.output = output


def _standard_name(option: str) -> str:
    return GLOBAL_OPTIONS[0] if option in GLOBAL_OPTIONS else option
