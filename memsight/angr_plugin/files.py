"""Guards around angr's files and streams, which pin sizes and positions. Other states pass through."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from angr import SIM_PROCEDURES, claripy
from angr.storage.file import SimFile, SimFileDescriptorBase, SimPackets

from memsight.angr_plugin.scan import pin, possible, refuse, word
from memsight.angr_plugin.sources import File, Stream, is_field, join
from memsight.angr_plugin.terms import Term

_READ_PLACES: Final = 1024  # angr's own memory, which files have, pins a read that has more.


def _is_converted(state: Any) -> bool:
    return hasattr(state.memory, "overlay")


def _read_packet(packets: Any, *arguments: Any, stock: Any = SimPackets.read, **options: Any) -> Any:
    known = len(packets.content)
    result = stock(packets, *arguments, **options)
    if len(packets.content) > known:
        join(packets)
    return result


def _concretize(packets: Any, stock: Any = SimPackets.concretize, **options: Any) -> Any:
    """The packets for one input. angr solves for each alone, and for digits, which is costly."""
    has_fields = any(is_field(data) for data, _ in packets.content)
    if not has_fields and not (packets.write_mode and _is_converted(packets.state)):
        return stock(packets, **options)
    solver, given = packets.state.solver, tuple(options.get("extra_constraints", ()))
    terms = [term for packet in packets.content for term in packet]
    if symbols := _symbols(terms):
        model = solver.eval(claripy.Concat(*symbols), extra_constraints=given)
        given += (claripy.Concat(*symbols) == model,)
        for symbol in reversed(symbols):
            model, value = divmod(model, 1 << len(symbol))
            constant = claripy.BVV(value, len(symbol))
            terms = [claripy.replace(term, symbol, constant) if term.symbolic else term for term in terms]
    sizes = [solver.eval(size, extra_constraints=given) for size in terms[1::2]]
    contents = [solver.eval(data, cast_to=bytes, extra_constraints=given) for data in terms[::2]]
    return [content[:size] for content, size in zip(contents, sizes, strict=True)]


def _symbols(terms: list[Term]) -> list[Term]:
    seen, waiting = {}, list(terms)
    while waiting:
        term = waiting.pop()
        if getattr(term, "symbolic", False) and term.hash() not in seen:
            seen[term.hash()] = term
            waiting += term.args
    return [term for term in seen.values() if term.op == "BVS"]


def _with_every_size(stock: Callable[..., Any]) -> Callable[..., Any]:
    """angr drops or cuts short the sizes from `max_packet_size` on, or pins the least if all are larger."""

    def transfer(descriptor: Any, pos: Any, size: Any, **options: Any) -> Any:
        state = descriptor.state
        if not _is_converted(state):
            return stock(descriptor, pos, size, **options)
        limit, wanted = state.libc.max_packet_size, word(state, size)
        most = max(limit, state.solver.min(wanted))
        if possible(state, over := claripy.UGT(wanted, most)):
            refuse(state, over, f"a symbolic size is over state.libc.max_packet_size, {limit}")
        state.libc.max_packet_size = most + 1
        try:
            return stock(descriptor, pos, size, **options)
        finally:
            state.libc.max_packet_size = limit

    return transfer


def _with_every_position(stock: Callable[..., Any], most_places: int) -> Callable[..., Any]:
    """Where angr would pin a position in a file, the inputs with another one end in an error."""

    def transfer(file: Any, position: Any, *arguments: Any, **options: Any) -> Any:
        state = file.state
        is_symbolic = getattr(position, "symbolic", False) and _is_converted(state)
        if is_symbolic and state.solver.max(position) - state.solver.min(position) >= most_places:
            pin(state, position, "a position in a file")
        return stock(file, position, *arguments, **options)

    return transfer


def ungetc(call: Any, character: Term, file: Term) -> Term:
    """Steps back, which is right if the character is the one that was just read."""
    state, character = call.state, character[31:0]
    descriptor = state.posix.get_fd(call.inline_call(SIM_PROCEDURES["posix"]["fileno"], file).ret_expr)
    if descriptor is None or not possible(state, character != -1):
        return claripy.BVV(-1, 32)

    def require(condition: Term) -> None:
        if possible(state, ~condition):
            refuse(state, ~condition, "ungetc can push back only the character that getc has just read")

    storage, position = descriptor.read_storage, descriptor.read_pos
    require((character != -1) & (word(state, position) != 0))
    Stream(state, descriptor).move(position - 1)
    if isinstance(storage, SimFile):
        last = File(state, descriptor).peek(0, claripy.true())[0]
    else:
        last = storage.content[position - 1][0]
    require(last == character[7:0] if len(last) == 8 else claripy.false())
    return character & 0xFF


SUMMARIES: Final[dict[str, list[Any]]] = {"libc": [ungetc]}

SimPackets.read = _read_packet
SimPackets.concretize = _concretize
SimFileDescriptorBase.read = _with_every_size(SimFileDescriptorBase.read)
SimFileDescriptorBase.write = _with_every_size(SimFileDescriptorBase.write)
SimFile.read = _with_every_position(SimFile.read, _READ_PLACES)
SimFile.write = _with_every_position(SimFile.write, 1)
