"""Guards around angr's files and streams, which pin sizes and positions. Other states pass through."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from angr import claripy
from angr.storage.file import SimFile, SimFileDescriptorBase, SimPackets

from memsight.angr_plugin.libc.input.sources import File, Stream, is_field, join
from memsight.angr_plugin.libc.scan import descriptor_of, pin, possible, refuse_if, word
from memsight.angr_plugin.terms import Term, is_converted

_READ_PLACES: Final = 1024  # Files are on angr's own memory, which pins a read that spans more places.


def _read_packet(packets: Any, *arguments: Any, stock: Any = SimPackets.read, **options: Any) -> Any:
    known = len(packets.content)
    result = stock(packets, *arguments, **options)
    if len(packets.content) > known:
        join(packets)
    return result


def _concretize(packets: Any, stock: Any = SimPackets.concretize, **options: Any) -> Any:
    """The packets' bytes under one model. angr solves for each packet apart, which is slow on digits."""
    has_fields = any(is_field(data) for data, _ in packets.content)
    if not has_fields and not (packets.write_mode and is_converted(packets.state)):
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
    """Makes a size over `max_packet_size` an error. angr would drop it, or pin the size, in silence."""

    def transfer(descriptor: Any, pos: Any, size: Any, **options: Any) -> Any:
        state = descriptor.state
        if not is_converted(state):
            return stock(descriptor, pos, size, **options)
        limit, wanted = state.libc.max_packet_size, word(state, size)
        most = max(limit, state.solver.min(wanted))
        over = claripy.UGT(wanted, most)
        refuse_if(state, over, f"a symbolic size is over state.libc.max_packet_size, {limit}")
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
        is_symbolic = getattr(position, "symbolic", False) and is_converted(state)
        if is_symbolic and state.solver.max(position) - state.solver.min(position) >= most_places:
            pin(state, position, "a position in a file")
        return stock(file, position, *arguments, **options)

    return transfer


def ungetc(call: Any, character: Term, file: Term) -> Term:
    """Steps back, which is right if the character is the one that was just read."""
    state, character = call.state, character[31:0]
    descriptor = state.posix.get_fd(descriptor_of(state, file))
    if descriptor is None or not possible(state, character != -1):
        return claripy.BVV(-1, 32)
    cause = "ungetc can push back only the character that getc has just read"
    storage, position = descriptor.read_storage, descriptor.read_pos
    refuse_if(state, (character == -1) | (word(state, position) == 0), cause)
    Stream(state, descriptor).move(position - 1)
    if isinstance(storage, SimFile):
        last = File(state, descriptor).peek(0, claripy.true())[0]
    else:
        last = storage.content[position - 1][0]
    refuse_if(state, last != character[7:0] if len(last) == 8 else claripy.true(), cause)
    descriptor.saw_end = claripy.false()
    return character & 0xFF


SUMMARIES: Final[dict[str, list[Any]]] = {"libc": [ungetc]}

SimPackets.read = _read_packet
SimPackets.concretize = _concretize
SimFileDescriptorBase.read = _with_every_size(SimFileDescriptorBase.read)
SimFileDescriptorBase.write = _with_every_size(SimFileDescriptorBase.write)
SimFile.read = _with_every_position(SimFile.read, _READ_PLACES)
SimFile.write = _with_every_position(SimFile.write, 1)
