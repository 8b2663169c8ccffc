"""What libc's input functions read from: a string, a file, or angr's endless stream of packets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from angr import claripy, sim_options
from angr.storage.file import SimFile, SimFileDescriptorDuplex, SimPackets

from memsight.angr_plugin.libc.scan import maximum, refuse_if, word
from memsight.angr_plugin.terms import ClaripyTerms, Term

_PEEKED: Final = "peeked_"  # Marks a packet that also holds the first byte of the next one.


class Source:
    def __init__(self, state: Any, position: Term | int) -> None:
        self.state, self.position = state, word(state, position)
        self.consumed = word(state, 0)

    def peek(self, index: int, needed: Term) -> tuple[Term, Term]:
        """The byte at `index` from here, and whether the input reaches so far."""
        raise NotImplementedError

    def advance(self, length: Term) -> None:
        self.position += length

    def look_ahead(self, reading: Term) -> None:
        """The inputs `reading` try to read one more byte. If a file has none, `feof` becomes true."""

    def take(
        self, accepts: Callable[[Term], Term], width: int | None, option: str = "max_str_len", least: int = 0
    ) -> tuple[Term, list[Term]]:
        """Consumes bytes while `accepts` holds. Returns their number, and the bytes of the longest case.

        With no `width`, a field may end in as many places as libc's `option` says, or `least` if that is
        more. Inputs with a longer field end in an error.
        """
        state, most = self.state, max(getattr(self.state.libc, option), least)
        taken: list[Term] = []
        undecided: dict[int, Term] = {}
        going = claripy.true()
        while len(taken) != width:
            byte, present = self.peek(len(taken), going)
            if (accepted := present & accepts(byte)).is_false():
                break
            if not accepted.is_true():
                if width is None and len(undecided) == most:
                    longer = claripy.And(accepted, *undecided.values())
                    refuse_if(state, longer, f"a field has over {most} bytes: raise state.libc.{option}")
                    break
                undecided[len(taken)] = accepted
                going = going & accepted if isinstance(self, String) else going
            taken.append(byte)
        length = word(state, _first_failure(state, undecided, len(taken)))
        self.consumed += length
        self.advance(length)
        return length, taken


def _first_failure(state: Any, conditions: dict[int, Term], end: int) -> Term | int:
    """The first index whose condition fails, as a new symbol. Nested Ifs would be too deep."""
    if not conditions:
        return end
    first = state.solver.BVS("input_length", end.bit_length())
    rules = [
        claripy.If(holds, first != index, claripy.ULE(first, index)) for index, holds in conditions.items()
    ]
    if len(conditions) == end:
        rules.append(claripy.ULE(first, end))
    else:
        rules.append(claripy.Or(*(first == index for index in [*conditions, end])))
    state.add_constraints(claripy.And(*rules))
    return first


class String(Source):
    def peek(self, index: int, needed: Term) -> tuple[Term, Term]:
        byte = self.state.memory.load(
            self.position + index, 1, condition=None if needed.is_true() else needed
        )
        return byte, byte != 0


class Stream(Source):
    def __init__(self, state: Any, descriptor: Any) -> None:
        super().__init__(state, descriptor.read_pos)
        self.descriptor, self.storage = descriptor, descriptor.read_storage

    def move(self, position: Term | int) -> None:
        duplex = isinstance(self.descriptor, SimFileDescriptorDuplex)
        setattr(self.descriptor, "_read_pos" if duplex else "_pos", position)
        if self.storage.pos is not None:
            self.storage.pos = position


class File(Stream):
    places: range | None = None  # Where `position` can be. The file's own memory would pin a wide range.

    def peek(self, index: int, needed: Term) -> tuple[Term, Term]:
        state, file, position = self.state, self.storage, self.position
        if self.places is None:
            low = ClaripyTerms(state).solver().min(position)
            state.memory.overlay.premises.add(claripy.UGE(position, low))
            self.places = range(low, maximum(state, position) + 1)
        places = self.places
        if file.has_end and not file.size.symbolic:
            places = places[: max(0, file.size.concrete_value - index - places[0])]
        if not places:
            return claripy.BVV(0, 8), claripy.false()
        data = file.load(places[0] + index, len(places), disable_actions=True, inspect=False).chop(8)
        cases = [(position == place, byte) for place, byte in zip(places, data, strict=True)]
        present = claripy.ULT(position + index, file.size) if file.has_end else claripy.true()
        return claripy.ite_cases(cases[:-1], data[-1]), present

    def look_ahead(self, reading: Term) -> None:
        if self.storage.has_end:
            self.descriptor.saw_end |= reading & claripy.UGE(self.position, self.storage.size)

    def advance(self, length: Term) -> None:
        super().advance(length)
        self.move(self.position)
        self.places = None
        if not self.storage.has_end:
            size = self.storage.size
            self.storage._size = claripy.If(claripy.UGT(self.position, size), self.position, size)


class Packets(Stream):
    """Each field is a new packet, so its bytes are at fixed places however long the earlier ones were."""

    def __init__(self, state: Any, descriptor: Any, may_end: bool) -> None:
        super().__init__(state, descriptor)
        self.present = state.solver.BVS("input_goes_on", 1) == 1 if may_end else claripy.true()
        self.ahead: list[Term] = []

    def peek(self, index: int, needed: Term) -> tuple[Term, Term]:
        if index == len(self.ahead):
            name = f"{_PEEKED}packet_{len(self.storage.content)}_{self.storage.ident}"
            self.ahead.append(self.state.solver.BVS(name, 8))
        return self.ahead[index], self.present

    def advance(self, length: Term) -> None:
        if self.ahead:
            self.storage.content.append((claripy.Concat(*self.ahead), length))
            join(self.storage)
            self.move(len(self.storage.content))
            self.ahead = []


def is_field(data: Term) -> bool:
    return any(name.startswith(_PEEKED) for name in data.variables)


def join(packets: Any) -> None:
    """Makes the newest packet start with the byte that ended the field before it."""
    if len(packets.content) < 2:
        return
    (before, length), (data, _) = packets.content[-2:]
    if len(data) and is_field(before):
        first = data.get_byte(0)
        cases = [(length != index) | (byte == first) for index, byte in enumerate(before.chop(8))]
        packets.state.add_constraints(claripy.And(*cases))


def stream(state: Any, number: Term | int, lines: bool = False) -> Stream | None:
    """None if the descriptor is closed, its next packet is given, or its storage is of another kind."""
    if (descriptor := state.posix.get_fd(number)) is None:
        return None
    storage = descriptor.read_storage
    if isinstance(storage, SimFile):
        return File(state, descriptor)
    if (
        isinstance(storage, SimPackets)
        and not storage.write_mode
        and descriptor.read_pos == len(storage.content)
    ):
        return Packets(state, descriptor, lines and sim_options.SHORT_READS in state.options)  # As in angr.
    return None
