"""The options that `set-option` and `get-option` know."""

from __future__ import annotations

import re
import sys
from typing import Final, TextIO

from memsight.overwriting import refuse_overwriting
from parsers.smtlib.splitter import GLOBAL_OPTIONS
from rewriter.errors import InputError

_OUTPUT: Final = ":regular-output-channel"
_DEFAULTS: Final = {
    ":print-success": "false",
    ":produce-models": "true",
    ":produce-unsat-assumptions": "false",
    ":produce-unsat-cores": "false",
    ":global-declarations": "false",
    ":timeout": "0",  # Z3's: milliseconds for each check
    _OUTPUT: '"stdout"',
    ":diagnostic-output-channel": '"stderr"',  # Nothing is ever written there.
}
# The standard's other options. They can be read, and set only to these values.
_FIXED: Final = {
    ":interactive-mode": "false",
    ":produce-assertions": "false",
    ":produce-assignments": "false",
    ":produce-proofs": "false",
    ":random-seed": "0",
    ":reproducible-resource-limit": "0",
    ":verbosity": "0",
}


class Settings:
    """Values are kept as they are written."""

    def __init__(self, script: str, switched_on: list[str]) -> None:
        self._script = script  # the path of the input, or `-`
        self._defaults = _DEFAULTS | dict.fromkeys(switched_on, "true")
        self._values = dict(self._defaults)
        self.output: TextIO = sys.stdout

    def is_on(self, option: str) -> bool:
        return self._values[option] == "true"

    def timeout(self) -> float | None:
        """In seconds."""
        return int(self._values[":timeout"]) / 1000 or None

    def get(self, option: str) -> str | None:
        return self._values.get(_standard_name(option)) or _FIXED.get(option)

    def set(self, option: str, value: str) -> bool:
        """Returns whether the option supports this value."""
        option, value = _standard_name(option), value.strip("|")
        if option not in self._values:
            return _FIXED.get(option) == value
        if option.endswith("-channel"):
            if not value.startswith('"'):
                raise InputError(f"{option} takes a string")
        elif option == ":timeout":
            if not re.fullmatch(r"[0-9]{1,10}", value):
                raise InputError(f"{option} takes a numeral of at most 10 digits")
        elif value not in ("true", "false"):
            raise InputError(f"{option} takes true or false")
        if option == _OUTPUT:
            self._redirect(value[1:-1].replace('""', '"'))
        self._values[option] = value
        return True

    def reset(self) -> None:
        """Two options stay, as in Z3: a client that waits for each reply could hang without them."""
        self._redirect("stdout")
        self._values = self._defaults | {name: self._values[name] for name in (":print-success", ":timeout")}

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
