"""What the client has stated, but the assertion stack lacks because we refused it."""

from __future__ import annotations

from parsers.smtlib.stack import AssertionStack
from rewriter.errors import InputError, LimitError, TheoryError

_GLOBAL = -1  # The level of a name that outlasts `pop` and `reset-assertions`.


class Omissions:
    """While an assertion is omitted, `unsat` still holds, but a model may break that assertion."""

    def __init__(self) -> None:
        self.assertion: str | None = None  # the error of the outermost omitted one
        self._assertion_level = 0
        self._name_level: int | None = None  # of the outermost failed command that may have introduced a name

    def note(self, command: str, error: InputError, stack: AssertionStack) -> None:
        """Call it with the name of each failed command that should have declared or asserted something."""
        if command == "assert":
            # Once a name is missing, a well-formed assertion that uses it fails as if it were ill-formed.
            if not isinstance(error, (TheoryError, LimitError)) and self._name_level is None:
                return
            if self.assertion is None:
                self.assertion, self._assertion_level = str(error).removeprefix(":"), stack.depth
        if stack.global_declarations:  # An assertion introduces names too, by `:named`.
            self._name_level = _GLOBAL
        elif self._name_level is None:
            self._name_level = stack.depth

    def retract(self, level: int) -> None:
        """Forgets what was omitted at that level of the stack, or deeper."""
        if self._assertion_level >= level:
            self.assertion = None
        if self._name_level is not None and self._name_level >= level:
            self._name_level = None
