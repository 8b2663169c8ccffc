"""What glibc makes of a `printf` format in the C locale, for every input at once."""

from __future__ import annotations

import math
import os
import re
import struct
from collections.abc import Callable
from typing import Any, Final

from angr import claripy
from angr.errors import SimProcedureError

from memsight.angr_plugin.libc.output.text import Text, digits, number, padding
from memsight.angr_plugin.libc.scan import largest, pin, possible, refuse_if, word
from memsight.angr_plugin.libc.strings import measured
from memsight.angr_plugin.terms import Term, resized

MOST_PADDED: Final = 1 << 12

_CONVERSION: Final = re.compile(r"%([-+ #0'I]*)(\*|\d*)(\.\*|\.\d*|)(hh|ll|[hlqLjzZt]|)(.?)", re.DOTALL)
_SYMBOLIC: Final = "\0"  # Stands in a format for a character that is not known.


def string(state: Any, pointer: Term, limit: Term | None = None) -> Text:
    length, characters = measured(state, pointer, limit)
    return Text.of(*characters).cut(length)


def error_message(state: Any, code: Term | None = None) -> Text:
    if code is None:
        code = number(0) if state.libc.errno_location is None else state.libc.errno
    return Text.of(os.strerror(pin(state, code, "errno") & 0x7FFFFFFF).encode())


class Formatter:
    """One call. `argument(bits, floating)` takes its next argument."""

    def __init__(self, state: Any, argument: Callable[[int, bool], Term], stored: bool) -> None:
        self.state, self.argument = state, argument
        self.stored = stored  # The program can read the text, so the solver will meet its digits.
        self.failed = False  # The format ends inside a conversion.
        self.counted = False  # The format has a `%n`.

    def text(self, pointer: Term) -> Text:
        state, template = self.state, string(self.state, pointer)
        if not template.data.symbolic:
            source = state.solver.eval(template.data, cast_to=bytes)[:-1].decode("latin-1")
        else:
            characters = template.data.chop(8)
            if self._rules_out(claripy.Or(*(character == ord("%") for character in characters))):
                return template
            length = pin(state, template.length, "the length of a format")
            source = "".join(map(self._character, characters[:length]))

        def literal(start: int, end: int) -> Text:
            return Text.of(template.data.get_bytes(start, end - start) if start < end else b"")

        text, position = Text.of(), 0
        for match in _CONVERSION.finditer(source):
            text += literal(position, match.start())
            text += self._converted(match, text.length)
            position = match.end()
        return text + literal(position, len(source))

    def _rules_out(self, percent: Term) -> bool:
        """Whether some inputs do not meet `percent`. If so, the inputs that do end in an error."""
        if not possible(self.state, ~percent):
            return False
        refuse_if(self.state, percent, "the input can put a % into a format")
        return True

    def _character(self, character: Term) -> str:
        value = self.state.solver.eval(character)
        known = not possible(self.state, character != value)
        return chr(value) if known or not self._rules_out(character == ord("%")) else _SYMBOLIC

    def _converted(self, match: re.Match[str], written: Term) -> Text:
        self.flags, width, precision, size, kind = match.groups()
        state, sizes = self.state, self.state.arch.sizeof
        width = self.argument(32, False) if width == "*" else number(int(width or 0))
        if precision == ".*":
            self.precision = self.argument(32, False)
        else:
            self.precision = number(int(precision[1:] or 0) if precision else -1)
        self.left = claripy.true() if "-" in self.flags else width.SLT(0)
        self.width = claripy.If(width.SLT(0), -width, width)
        self.widest = largest(state, self.width, MOST_PADDED, "max_str_len")
        bits = {"": sizes["int"], "hh": 8, "h": 16, "l": sizes["long"]}.get(size, 64)
        bits = state.arch.bits if size in ("z", "Z", "t") or kind == "p" else bits

        if not kind:
            self.failed = True
            return Text.of()
        if kind == "%":
            return Text.of(b"%")
        if kind == "n":
            self.counted = True
            target = self.argument(state.arch.bits, False)
            state.memory.store(target, resized(written, bits), endness=state.arch.memory_endness)
            return Text.of()
        if kind in "diuoxXp":
            text = self._integer(kind, resized(self.argument(max(bits, 32), False), bits))
        elif kind in "eEfFgG" and size in ("", "l"):
            text = self._float(kind, self.argument(64, True))
        elif kind == "c" and not size:
            text = Text.of(self.argument(32, False)[7:0])
        elif kind == "s" and not size:
            text = self._string(self.argument(state.arch.bits, False))
        elif match[0] == "%m":
            text = error_message(state)
        elif len(match[0]) == 2 and kind not in "aAbBCS" + _SYMBOLIC:  # No conversion at all.
            text = Text.of(match[0].encode("latin-1"))
        else:
            raise SimProcedureError(f"the conversion {match[0]!r} of a format is not supported")
        spaces = padding(b" ", text.length, self.width, self.widest)
        return spaces.only_if(~self.left) + text + spaces.only_if(self.left)

    def _string(self, pointer: Term) -> Text:
        null = pointer == 0 if possible(self.state, pointer == 0) else claripy.false()
        limit = claripy.If(null, word(self.state, 0), word(self.state, self.precision))
        return Text.of(b"(null)").only_if(null & self.precision.UGE(6)) + string(self.state, pointer, limit)

    def _sign(self, negative: Term) -> Text:
        plus = b"+" if "+" in self.flags else b" " if " " in self.flags else b""
        return Text.of(b"-").only_if(negative) + Text.of(plus).only_if(~negative)

    def _filled(self, prefix: Text, body: Text, allowed: Term) -> Text:
        """`prefix` and `body`, with the zeros between them that the flag 0 asks for."""
        if "0" not in self.flags:
            return prefix + body
        zeros = padding(b"0", prefix.length + body.length, self.width, self.widest)
        return prefix + (zeros.only_if(allowed & ~self.left) + body)

    def _digits(self, value: Term, style: str) -> Text:
        for bits in (8, 16, 32) if self.stored and value.symbolic else ():
            if bits < len(value) and not possible(self.state, value.UGE(1 << bits)):
                return digits(value[bits - 1 : 0], style)
        return digits(value, style)

    def _integer(self, kind: str, value: Term) -> Text:
        negative = value.SLT(0) if kind in "di" else claripy.false()
        style = "x" if kind == "p" else kind.strip("iu") or "d"
        body = self._digits(claripy.If(negative, -value, value), style)
        if not (self.precision == 0).is_false():
            body = body.only_if((value != 0) | (self.precision != 0))
        wanted = claripy.If(self.precision.SLT(0), number(0), self.precision)
        if kind == "o" and "#" in self.flags:  # It starts with a zero.
            needed = claripy.If(value == 0, number(1), body.length + 1)
            zeros = padding(b"0", body.length, needed, 1).only_if(wanted.ULT(needed))
            body = zeros + body
        body = (
            padding(b"0", body.length, wanted, largest(self.state, wanted, MOST_PADDED, "max_str_len")) + body
        )
        prefix = self._sign(negative) if kind in "dip" else Text.of()
        if kind == "p" or (kind in "xX" and "#" in self.flags):
            prefix += Text.of(b"0X" if kind == "X" else b"0x").only_if(value != 0)
        text = self._filled(prefix, body, self.precision.SLT(0))
        return text.only_if(value != 0) + Text.of(b"(nil)").only_if(value == 0) if kind == "p" else text

    def _float(self, kind: str, value: Term) -> Text:
        precision = pin(
            self.state, claripy.If(self.precision.SLT(0), number(6), self.precision), "a precision"
        )
        sign, point = self._sign(value[63] == 1), "#" if "#" in self.flags else ""
        (real,) = struct.unpack(">d", pin(self.state, value, f"the number for %{kind}").to_bytes(8, "big"))
        body = Text.of(format(abs(real), f"{point}.{precision}{kind}").encode())
        return self._filled(sign, body, claripy.BoolV(math.isfinite(real)))
