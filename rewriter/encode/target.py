"""The interface of whatever encoded terms are translated into."""

from __future__ import annotations

from typing import Any

from rewriter.terms.term import Term


class Target:
    """A solver's API or a printer. Its methods get and return its own kind of term."""

    def constant(self, width: int, value: int) -> Any:
        raise NotImplementedError

    def truth(self, value: bool) -> Any:
        raise NotImplementedError

    def declare(self, term: Term) -> Any:
        """A new bit-vector variable (of one bit too) or array."""
        raise NotImplementedError

    def logic(self, op: int, args: list[Any]) -> Any:
        """NOT, AND, OR, XOR, EQ or ITE, all of Booleans."""
        raise NotImplementedError

    def operate(self, op: int, width: int, inner: int, offset: int, args: list[Any]) -> Any:
        """An operator on bit-vectors or arrays, whose first operand has `inner` bits.

        `offset` is the lowest bit of an EXTRACT, and the width of a FILL's index.
        A comparison gives a Boolean, and the condition of an ITE is one.
        """
        raise NotImplementedError
