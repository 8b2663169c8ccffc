"""Calling a solver's C library."""

from __future__ import annotations

import ctypes
from functools import partial
from typing import Any

from rewriter.errors import SolverMissingError
from rewriter.terms import ops

_TYPES: dict[str, Any] = {
    "-": None,
    "p": ctypes.c_void_p,
    "s": ctypes.c_char_p,
    "i": ctypes.c_int,
    "u": ctypes.c_uint,
    "q": ctypes.c_uint64,
    "b": ctypes.c_bool,
}


def signature_of(op: int) -> str:
    """Of the function that builds this operator's term from pointers to its operands."""
    return "p" + "p" * ops.OPERATORS[op].arity


class Library:
    def __init__(self, path: str, prefix: str = "") -> None:
        try:
            self._library = ctypes.CDLL(path)
        except OSError as error:
            raise SolverMissingError(f"cannot load {path}: {error}") from None
        self._path = path
        self._prefix = prefix

    def function(self, name: str, signature: str) -> Any:
        """`signature` has a letter of `_TYPES` for the result, then one for each argument."""
        try:
            function = self._library[self._prefix + name]
        except AttributeError:
            raise SolverMissingError(f"{self._path} has no function {self._prefix}{name}") from None
        function.restype = _TYPES[signature[0]]
        # ctypes passes a plain int faster when it is not told to expect one.
        if signature[1:].strip("i"):
            function.argtypes = [_TYPES[letter] for letter in signature[1:]]
        return function

    def method(self, context: Any, name: str, signature: str) -> Any:
        """A `function` bound to its first argument, the pointer `context`, which `signature` leaves out."""
        return partial(self.function(name, f"{signature[0]}p{signature[1:]}"), context)

    @staticmethod
    def integers(values: list[int]) -> Any:
        """An array of C's int."""
        return (ctypes.c_int * len(values))(*values)

    def text(self, name: str) -> str:
        """A global string."""
        return (ctypes.c_char_p.in_dll(self._library, self._prefix + name).value or b"").decode()
