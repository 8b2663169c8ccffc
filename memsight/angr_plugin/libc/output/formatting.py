"""libc's output functions, exact for every input."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, Final

from angr import SIM_PROCEDURES, SimFile, claripy

from memsight.angr_plugin.libc.fortify import OVERFLOW
from memsight.angr_plugin.libc.output import varargs
from memsight.angr_plugin.libc.output.conversions import Formatter, error_message, string
from memsight.angr_plugin.libc.output.text import Text, number
from memsight.angr_plugin.libc.scan import allocate, descriptor_of, loaded, pin, possible, refuse_if, word
from memsight.angr_plugin.terms import Term, resized

_COLON: Final = Text.of(b": ")
_NEWLINE: Final = Text.of(b"\n")


def _send(state: Any, descriptor: Term | int, text: Text, result: Term) -> Term:
    """`result`, or -1 if the descriptor is not open."""
    if (file := state.posix.get_fd(descriptor)) is None:
        return claripy.BVV(-1, len(result))
    if text.length.symbolic and isinstance(file.write_storage, SimFile):  # It has no symbolic positions.
        text = text.cut(number(pin(state, text.length, "the length of a write to a file")))
    if text.longest:
        file.write_data(text.data[:8], word(state, text.length) if text.length.symbolic else None)
    return result


def _store(state: Any, target: Term, text: Text, size: Term | None) -> None:
    """At most `size` bytes, of which the last is a NUL."""
    stored = word(state, text.length) + 1
    if size is not None and possible(state, size.ULT(stored)):
        stored = claripy.If(size.ULT(stored), size, stored)
        text = text.cut(claripy.If(stored == 0, stored, stored - 1))
    if possible(state, stored != 0):
        state.memory.store(target, text.data, size=stored, endness="Iend_BE")


def _print(call: Any, given: dict[str, Term]) -> Term:
    state = call.state
    size, room = (word(state, given[name]) if name in given else None for name in ("size", "room"))
    arguments = varargs.of_list(call, given["list"]) if "list" in given else varargs.of_call(call)
    formatter = Formatter(state, arguments, stored="target" in given or "result" in given)
    text = formatter.text(given["format"])
    result = number(-1) if formatter.failed else text.length
    if formatter.counted and "flag" in given:
        writable = state.memory.permissions(pin(state, given["format"], "the address of a format"))[1] == 1
        refuse_if(
            state, writable & resized(given["flag"], 32).SGT(0), "glibc aborts: %n in a writable format"
        )
    if room is not None:
        refuse_if(state, room.ULE(word(state, text.length)) if size is None else room.ULT(size), OVERFLOW)
    if "target" in given:
        _store(state, given["target"], text, size)
    elif "result" not in given:
        return _send(state, descriptor_of(state, given["stream"]) if "stream" in given else 1, text, result)
    elif not formatter.failed:
        block = allocate(call, text.longest + 1)
        _store(state, block, text, None)
        state.memory.store(given["result"], block, endness=state.arch.memory_endness)
    return result


def _printer(name: str, parameters: str) -> Callable[..., Term]:
    def summary(call: Any, *arguments: Term) -> Term:
        names = parameters.split()
        # angr's prototype of `__sprintf_chk` lacks two parameters.
        missing = [varargs.of_call(call)(call.arch.bits, False) for _ in names[len(arguments) :]]
        return _print(call, dict(zip(names, [*arguments, *missing], strict=True)))

    summary.__name__ = name
    return summary


def puts(call: Any, pointer: Term) -> Term:
    line = string(call.state, pointer) + _NEWLINE
    return _send(call.state, 1, line, line.length)


def fputs(call: Any, pointer: Term, stream: Term) -> Term:
    return _send(call.state, descriptor_of(call.state, stream), string(call.state, pointer), number(1))


def write(call: Any, descriptor: Term, source: Term, size: Term) -> Term:
    state, size = call.state, word(call.state, size)
    if not size.symbolic or state.posix.get_fd(descriptor) is None:
        return NotImplemented
    parts = loaded(state, source, size, "max_packet_size")
    return _send(state, descriptor, Text(Text.of(*parts).data, resized(size, 32)), size)


def fwrite(call: Any, source: Term, size: Term, count: Term, stream: Term) -> Term:
    state = call.state
    total = word(state, size) * word(state, count)
    sent = call.inline_call(
        SIM_PROCEDURES["posix"]["write"], descriptor_of(state, stream), source, total
    ).ret_expr
    failed = claripy.BoolV(isinstance(sent, int) and sent < 0)
    return claripy.If(failed | (total == 0), word(state, 0), word(state, count))


def perror(call: Any, pointer: Term) -> None:
    state = call.state
    label = string(state, pointer, claripy.If(pointer == 0, word(state, 0), word(state, -1)))
    _send(state, 2, label + _COLON.only_if(label.length != 0) + error_message(state) + _NEWLINE, number(0))


def _complain(call: Any, template: Term, ending: Text, short_name: bool) -> None:
    state = call.state
    name = os.fsencode(call.project.filename or "")
    if state.posix.argv is not None:
        first = string(state, state.mem[state.posix.argv].uintptr_t.resolved)
        name = pin(state, first.data, "argv[0]").to_bytes(first.longest + 1, "big").rstrip(b"\0")
    line = Text.of(os.path.basename(name) if short_name else name) + _COLON
    if pin(state, template, "the address of a format"):
        line += Formatter(state, varargs.of_call(call), stored=False).text(template)
        line += _COLON if ending.longest else Text.of()
    _send(state, 2, line + ending + _NEWLINE, number(0))


def err(call: Any, status: Term, template: Term) -> None:
    _complain(call, template, error_message(call.state), short_name=True)
    call.exit(status)


def error(call: Any, status: Term, code: Term, template: Term) -> None:
    state, status = call.state, resized(status, 32)
    known = number(pin(state, resized(code, 32), "errno"))
    _complain(call, template, error_message(state, known).only_if(known != 0), short_name=False)
    if pin(state, claripy.If(status == 0, number(0), number(1)), "whether error() exits"):
        call.exit(status)


# `size` cuts the text short. `room` is the size of the target, as the compiler saw it.
_PRINTERS: Final = {
    "printf": "format", "__printf_chk": "flag format",
    "fprintf": "stream format", "__fprintf_chk": "stream flag format",
    "sprintf": "target format", "__sprintf_chk": "target flag room format",
    "snprintf": "target size format", "__snprintf_chk": "target size flag room format",
}  # fmt: skip

SUMMARIES: Final[dict[str, list[Any]]] = {
    "libc": [
        *(_printer(name, parameters) for name, parameters in _PRINTERS.items()),
        *(_printer("__v" + name[2:] if "_" in name else "v" + name, parameters + " list")
          for name, parameters in _PRINTERS.items()),
        _printer("asprintf", "result format"), puts, fputs, fwrite, perror, err, error,
    ],
    "posix": [write],
}  # fmt: skip
