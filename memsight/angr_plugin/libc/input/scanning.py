"""libc's input functions. Each is exact, or ends the inputs that it cannot be right about in an error."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import count
from typing import Any, Final

from angr import claripy
from angr.errors import SimProcedureError

from memsight.angr_plugin.libc import strings
from memsight.angr_plugin.libc.input.integers import Integer, any_integer, is_space
from memsight.angr_plugin.libc.input.sources import Packets, Source, String, stream
from memsight.angr_plugin.libc.scan import (
    Scan,
    allocate,
    descriptor_of,
    maximum,
    pin,
    possible,
    refuse_if,
    word,
)
from memsight.angr_plugin.terms import Term

_DIRECTIVE: Final = re.compile(
    rb"%(?P<skip>\*?)(?P<width>\d*)(?P<size>hh|ll|[hljzt]?)(?P<kind>\[\^?.[^]]*]|.?)|\s+|.", re.DOTALL
)
_BASES: Final = {b"d": 10, b"i": 0, b"u": 10, b"o": 8, b"x": 16, b"X": 16, b"p": 16}
_TYPES: Final = {b"h": "short", b"": "int", b"ll": "long long", b"j": "long long"}
_LONGEST_LINE: Final = 1023  # Of `getdelim`, as in angr.


def _pinned_text(call: Any, text: Term, what: str) -> bytes:
    """Fixes a string to one value, of the greatest length as in angr. Other inputs end in an error."""
    state = call.state
    length = strings.strlen(call, text)
    size = state.solver.max(length)
    data = state.memory.load(text, size + 1)
    chosen = bytes(state.solver.eval(data, cast_to=bytes, extra_constraints=(length == size,)))
    refuse_if(state, data != chosen, f"{what} is symbolic, and only {chosen[:-1]!r} goes on: constrain it")
    return chosen[:-1]


def _put(state: Any, target: Term, value: Term, condition: Term) -> None:
    if not condition.is_false():
        only = None if condition.is_true() else condition
        state.memory.store(target, value, condition=only, endness=state.arch.memory_endness)


def _put_bytes(state: Any, target: Term, taken: list[Term], length: Term, ended: Term) -> None:
    """Stores the first `length` of `taken`, and a NUL after them if `ended`."""
    data = [claripy.If(ended & (length == index), 0, byte) for index, byte in enumerate(taken)]
    size = claripy.If(ended, length + 1, length)
    if possible(state, size != 0):
        state.memory.store(target, claripy.Concat(*data, strings.NUL), size=size)


def _converted(state: Any, integer: Integer, bits: int, signed: bool, wanted: Term) -> Term:
    value, over = integer.value(bits, signed)
    if state.libc.errno_location is not None:
        _put(state, state.libc.errno_location, claripy.BVV(state.posix.ERANGE, 32), wanted & over)
    return value


def strtol(call: Any, text: Term, end: Term, base: Term, signed: bool = True) -> Term:
    state = call.state
    radix = pin(state, base[31:0], "strtol's base")
    if radix == 1 or radix > 36:
        raise SimProcedureError(f"strtol has no base {radix}")
    integer = Integer(String(state, text), radix, claripy.true())
    _put(state, end, text + integer.end, end != 0)
    return _converted(state, integer, state.arch.sizeof["long"], signed, claripy.true())


def strtoul(call: Any, text: Term, end: Term, base: Term) -> Term:
    return strtol(call, text, end, base, signed=False)


def atol(call: Any, text: Term) -> Term:
    return strtol(call, text, word(call.state, 0), claripy.BVV(10, 32))


def atoi(call: Any, text: Term) -> Term:
    return atol(call, text)[call.state.arch.sizeof["int"] - 1 : 0]


def _member(kind: bytes) -> Callable[[Term], Term]:
    """The test for a byte of `%s`, `%c` or `%[...]`."""
    if kind in (b"s", b"c"):
        return lambda byte: ~is_space(byte) if kind == b"s" else claripy.true()
    negated = kind.startswith(b"[^")
    ranges = re.findall(rb"(?s)(.)(?:-(.))?", kind[1 + negated : -1])
    if any(high and high < low for low, high in ranges):
        raise SimProcedureError(f"scanf's %{kind.decode('latin-1')} has a reversed range")

    def member(byte: Term) -> Term:
        among = claripy.Or(*(claripy.ULE(byte - low[0], (high or low)[0] - low[0]) for low, high in ranges))
        return ~among if negated else among

    return member


def _bits(state: Any, directive: re.Match[bytes]) -> int:
    size = b"l" if directive["kind"] == b"p" else directive["size"]
    return 8 if size == b"hh" else int(state.arch.sizeof[_TYPES.get(size, "long")])


def _counts_bytes(directive: re.Match[bytes]) -> bool:
    """Only through `%n` can a program tell one spelling of a field from another."""
    return any(other["kind"] == b"n" for other in _DIRECTIVE.finditer(directive.string))


def _skip_space(source: Source, directive: re.Match[bytes], going: Term) -> None:
    if isinstance(source, Packets) and not _counts_bytes(directive):  # One space stands for any number.
        most = min(1, len(source.storage.content))
        source.state.add_constraints(claripy.ULE(source.take(is_space, most + 1)[0], most))
    else:
        source.take(lambda byte: going & is_space(byte), None, "max_strtol_len")
    source.look_ahead(going)


def _field(call: Any, source: Source, directive: re.Match[bytes], going: Term) -> Term:
    """Reads and stores one field for the inputs that are `going`. Gives those for which it matched."""
    state, kind, width = call.state, directive["kind"], int(directive["width"] or 0) or None
    source.look_ahead(going)
    if kind in (None, b"%"):
        return source.take(lambda byte: going & (byte == directive[0][-1]), 1)[0] != 0
    if kind in _BASES:
        bits, signed = _bits(state, directive), kind in b"di"
        if isinstance(source, Packets) and not width and not _counts_bytes(directive):
            value, matched = any_integer(source, _BASES[kind], bits, signed)
        else:
            integer = Integer(source, _BASES[kind], going, width)
            source.look_ahead(going)
            matched = integer.end != 0
            value = _converted(state, integer, max(bits, state.arch.sizeof["long"]), signed, matched)
        if not directive["skip"]:
            _put(
                state,
                call.va_arg("void*"),
                value[bits - 1 : 0],
                claripy.true() if isinstance(source, Packets) else matched,
            )
        return matched
    if directive["size"] or not (kind in (b"s", b"c") or len(kind) > 1):
        raise SimProcedureError(f"scanf's {directive[0].decode('latin-1')} has no summary: hook this call")
    member, width = _member(kind), width or (1 if kind == b"c" else None)
    length, taken = source.take(lambda byte: going & member(byte), width, "buf_symbolic_bytes")
    source.look_ahead(going & (length != width) if width else going)
    if not directive["skip"]:
        _put_bytes(state, call.va_arg("void*"), taken, length, (length != 0) & claripy.BoolV(kind != b"c"))
    return length != 0


def _scanned(call: Any, source: Source | None, template: Term) -> Term:
    if source is None:
        return NotImplemented
    state, going = call.state, claripy.true()
    stored = claripy.BVV(0, state.arch.sizeof["int"])
    for directive in _DIRECTIVE.finditer(_pinned_text(call, template, "scanf's format")):
        kind, blank = directive["kind"], directive[0].isspace()
        if blank or kind in (*_BASES, b"s", b"%"):
            _skip_space(source, directive, going)
        if kind == b"n" and not directive["skip"]:
            bits = _bits(state, directive)
            _put(state, call.va_arg("void*"), source.consumed.zero_extend(64)[bits - 1 : 0], going)
        if blank or kind == b"n":
            continue
        stored = claripy.If(going & (stored == 0) & ~source.peek(0, going)[1], -1, stored)
        going = _field(call, source, directive, going)
        if isinstance(source, Packets):
            # A mismatch leaves its variable unset, and so free to satisfy any later test of the program.
            refuse_if(state, ~going, "the input does not match scanf's format: to follow it, use a SimFile")
            going = claripy.true()
        if kind not in (None, b"%") and not directive["skip"]:
            stored = claripy.If(going, stored + 1, stored)
    return stored


def sscanf(call: Any, text: Term, template: Term) -> Term:
    return _scanned(call, String(call.state, text), template)


def scanf(call: Any, template: Term) -> Term:
    return _scanned(call, stream(call.state, 0), template)


def fscanf(call: Any, file: Term, template: Term) -> Term:
    return _scanned(call, stream(call.state, descriptor_of(call.state, file)), template)


def _line(source: Source, delimiter: Term | int, room: Term | None, *limits: Any) -> tuple[Term, list[Term]]:
    """Takes a line and its delimiter, or as much as there is `room` for. `limits` are for `Source.take`."""
    line: list[Term] = []

    def accepts(byte: Term) -> Term:
        fits = claripy.true() if room is None else claripy.UGT(room, len(line))
        line.append(byte)
        return fits & (line[-2] != delimiter) if len(line) > 1 else fits

    length, taken = source.take(accepts, *limits)
    complete = [(length == place) & (byte == delimiter) for place, byte in enumerate(taken, 1)]
    is_full = claripy.false() if room is None else length == word(source.state, room)
    source.look_ahead(~claripy.Or(is_full, *complete))
    return length, taken


def fgets(call: Any, target: Term, size: Term, file: Term) -> Term:
    state, size = call.state, size[31:0]
    if (source := stream(state, descriptor_of(state, file), lines=True)) is None:
        return NotImplemented
    room = claripy.If(size.SGT(0), size - 1, 0)
    width = None if possible(state, claripy.UGT(room, state.solver.min(room))) else maximum(state, room)
    length, taken = _line(source, ord("\n"), room, width, "max_packet_size")
    succeeded = (length != 0) | (size == 1)
    _put_bytes(state, target, taken, length, succeeded)
    return claripy.If(succeeded, target, 0)


def gets(call: Any, target: Term) -> Term:
    if (source := stream(call.state, 0, lines=True)) is None:
        return NotImplemented
    present = source.peek(0, claripy.true())[1]
    length, taken = source.take(lambda byte: byte != ord("\n"), None, "max_gets_size")
    source.look_ahead(claripy.true())
    source.take(lambda _: claripy.true(), 1)  # The newline.
    _put_bytes(call.state, target, taken, length, present)
    return claripy.If(present, target, 0)


def getdelim(call: Any, line: Term, capacity: Term, delimiter: Term, file: Term) -> Term:
    state = call.state
    if (source := stream(state, descriptor_of(state, file), lines=True)) is None:
        return NotImplemented
    length, taken = _line(source, delimiter[7:0], None, None, "max_gets_size", _LONGEST_LINE)
    target, room = state.mem[line].uintptr_t.resolved, state.mem[capacity].size_t.resolved
    if possible(state, grows := (target == 0) | claripy.UGE(length, room)):
        size = word(state, max(120, len(taken) + 1))  # glibc starts with 120.
        block = allocate(call, size)
        target = claripy.If(grows, block, target)
        _put(state, line, target, claripy.true())
        _put(state, capacity, size, grows)
    _put_bytes(state, target, taken, length, length != 0)
    return claripy.If(length == 0, -1, length)


def getenv(call: Any, name: Term) -> Term:
    state = call.state
    if state.posix.environ is None:
        _pinned_text(call, name, "getenv's name")
        return NotImplemented
    scan, length = Scan(state), strings.strlen(call, name)
    for index in count():
        entry = scan.read(word(state, state.posix.environ) + index * state.arch.bytes, state.arch.bytes)
        if scan.leave(entry == 0, 0) or not possible(state, entry != 0):
            break
        if possible(state, same := (strings.strncmp(call, entry, name, length) == 0) & (length != 0)):
            after = state.memory.load(entry + length, 1, condition=same)
            if scan.leave(same & (after == ord("=")), entry + length + 1):
                break
    return scan.result()


def _pinning(name: str, *places: int) -> Callable[..., Any]:
    """A guard for angr's summary, which takes any one value of the string arguments at `places`."""

    def guard(call: Any, *arguments: Term) -> Any:
        for place in places:
            _pinned_text(call, arguments[place], f"{name}'s argument {place + 1}")
        return NotImplemented

    guard.__name__ = name
    return guard


# getline, opendir and libc's unlink are built on these.
SUMMARIES: Final[dict[str, list[Any]]] = {
    "libc": [
        strtol,
        strtoul,
        atol,
        atoi,
        sscanf,
        scanf,
        fscanf,
        fgets,
        gets,
        getdelim,
        _pinning("fopen", 0, 1),
    ],
    "posix": [getenv, _pinning("open", 0), _pinning("fdopen", 1), _pinning("chroot", 0)],
    "linux_kernel": [
        _pinning("openat", 1),
        *(_pinning(name, 0) for name in ("access", "stat", "unlink", "chdir")),
    ],
}
