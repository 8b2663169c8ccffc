"""Steps that the libc summaries share: scanning, copying and filling, for every input at once."""

from __future__ import annotations

from typing import Any, Final

from angr import SIM_PROCEDURES, claripy, sim_options
from angr.errors import SimMemoryLimitError
from angr.procedures.libc.fputs import io_file_data_for_arch

from memsight.angr_plugin import faults
from memsight.angr_plugin.memory.overlay import bytes_of
from memsight.angr_plugin.terms import ClaripyTerms, Term, resized

MOST_ENDS: Final = 256  # Possible ends of one scan. In uninitialised memory they would never run out.
MOST_UNCHECKED: Final = 32  # Steps between two questions to the solver, which cost more than reading on.
MOST_STEPS: Final = 1 << 20
MOST_COPIED: Final = 1 << 16  # A copy costs a record for each byte that it may hold.


def word(state: Any, value: Term | int) -> Term:
    """`value` as a `size_t`."""
    bits = state.arch.bits
    return claripy.BVV(value, bits) if isinstance(value, int) else resized(value, bits)


def descriptor_of(state: Any, file: Term) -> Term:
    """The number of a `FILE *`'s descriptor."""
    return state.mem[file + io_file_data_for_arch(state.arch)["fd"]].int.resolved


def allocate(call: Any, size: Term | int) -> Term:
    return word(call.state, call.inline_call(SIM_PROCEDURES["libc"]["malloc"], size).ret_expr)


def possible(state: Any, condition: Term) -> bool:
    """Whether some input meets `condition`. Preconstraints are ignored, since they may be removed."""
    return not condition.is_false() and ClaripyTerms(state).allows(condition)


def maximum(state: Any, size: Term) -> int:
    if not size.symbolic:
        return int(size.concrete_value)
    most = int(ClaripyTerms(state).solver().max(size))
    state.memory.overlay.premises.add(claripy.ULE(size, most))
    return most


def refuse_if(state: Any, condition: Term, cause: str) -> None:
    """End the inputs that meet `condition` in an error, and go on with the others."""
    if not possible(state, condition):
        return
    if not state.solver.satisfiable(extra_constraints=(~condition,)):
        raise SimMemoryLimitError(cause)
    faults.split_off(state, condition, SimMemoryLimitError(cause))


def pin(state: Any, value: Term, what: str) -> int:
    """Fixes `value` to one number. The inputs that give it another end in an error."""
    chosen = int(state.solver.eval(value))
    refuse_if(state, value != chosen, f"{what} is symbolic, and only one value goes on: constrain it")
    return chosen


def largest(state: Any, size: Term, most: int, option: str) -> int:
    """The largest value of `size`. If that is over `most`, only sizes up to libc's `option` go on."""
    if size.symbolic and possible(state, claripy.UGT(size, most)):
        limit = getattr(state.libc, option)
        refuse_if(state, claripy.UGT(size, limit), f"a symbolic size is over state.libc.{option}, {limit}")
    return maximum(state, size)


class Scan:
    """A loop over memory for all inputs at once. Each input leaves at its own step, with a result."""

    def __init__(self, state: Any, unchecked: int = 0) -> None:
        """The first `unchecked` steps ask the solver nothing."""
        self.state = state
        self.exits: list[tuple[Term, Term]] = []  # The first whose condition holds gives the result.
        self._running = claripy.true()
        self._unchecked: list[tuple[Term, Term]] = []
        self._steps, self._next_check = 0, unchecked
        self._ahead: dict[int, Term] = {}  # Bytes by address, loaded before their turn.

    def read(self, pointer: Term, size: int = 1) -> Term:
        """Only the inputs that are still in the loop can fault here."""
        condition = None if self._running.is_true() else self._running
        if size == 1 and condition is None and not pointer.symbolic:
            return self._byte(pointer.concrete_value)
        endness = self.state.arch.memory_endness
        return self.state.memory.load(pointer, size, condition=condition, endness=endness)

    def _byte(self, address: int) -> Term:
        """Concrete text is loaded a run at a time. A run lies in one page, so it faults if its start does."""
        if address not in self._ahead:
            run = self.state.memory.load(address, self._concrete_run(address) or 1, endness="Iend_BE")
            self._ahead.update(enumerate(run.chop(8), address))
        return self._ahead[address]

    def _concrete_run(self, address: int) -> int:
        memory, is_backwards = self.state.memory, address + 1 in self._ahead
        room = min(MOST_UNCHECKED, memory.page_size - address % memory.page_size)
        if is_backwards or memory.overlay.touches(memory, address, room):
            return 0
        return len(bytes(memory.concrete_load(address, room)).partition(b"\0")[0])

    def leave(self, condition: Term, result: Term | int) -> bool:
        """Let the inputs that meet `condition` leave with `result`. True once none is left."""
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise SimMemoryLimitError(f"a string function found no end in {MOST_STEPS} steps")
        if not condition.is_false():
            self._unchecked.append(
                (condition, word(self.state, result) if isinstance(result, int) else result)
            )
            self._running = self._running & ~condition
        if not self._unchecked or (self._steps < self._next_check and not condition.is_true()):
            return False
        self._next_check = self._steps + min(self._steps, MOST_UNCHECKED)
        return self._check()

    def _check(self) -> bool:
        """Drops the latest exits if no input takes them. True once no input is left."""
        before = claripy.And(claripy.true(), *(~condition for condition, _ in self.exits))
        latest, self._unchecked = self._unchecked, []
        if not possible(self.state, self._running):
            self.exits += latest
            return True
        if possible(self.state, before & claripy.Or(*(condition for condition, _ in latest))):
            self.exits += latest
        else:
            self._running = before
        most = max(MOST_ENDS, self.state.libc.max_str_len, self.state.libc.buf_symbolic_bytes)
        if len(self.exits) <= most:
            return False
        cause = f"a string can end in over {most} places: raise state.libc.max_str_len"
        refuse_if(self.state, self._running, cause)
        return True

    def result(self) -> Term:
        value = claripy.ite_cases(self.exits[:-1], self.exits[-1][1])
        if len(self.exits) < 8:
            return value
        # As in angr, a long chain of cases gets a name: a copy would repeat it in each of its bytes.
        name = self.state.solver.BVS("libc_result", len(value))
        self.state.add_constraints(name == value)
        return name


def loaded(state: Any, source: Term, size: Term, option: str) -> list[Term]:
    """The most bytes that `size` can cover, in parts. An input faults only within its own size."""
    most, memory = largest(state, size, MOST_COPIED, option), state.memory
    strict = sim_options.STRICT_PAGE_ACCESS in state.options
    certain = memory.overlay.locate(memory, size).range.low if strict and most else most
    parts = [memory.load(source, certain, endness="Iend_BE")] if certain else []
    offset = certain
    while offset < most:  # Each part lies in one page, so it faults just if its first byte does.
        start = source + offset
        room = 1 if start.symbolic else memory.page_size - start.concrete_value % memory.page_size
        length = min(room, most - offset)
        parts.append(memory.load(start, length, condition=claripy.UGT(size, offset), endness="Iend_BE"))
        offset += length
    return parts


def copy(state: Any, target: Term, source: Term, size: Term) -> None:
    """`memmove`. It loads the bytes now, since a later store to angr's pages would change them."""
    size = word(state, size)
    if parts := loaded(state, source, size, "max_memcpy_size"):
        state.memory.store(target, claripy.Concat(*parts), size=size, endness="Iend_BE")


def fill(state: Any, target: Term, byte: Term, size: Term) -> None:
    """`memset`."""
    size, memory = word(state, size), state.memory
    if possible(state, claripy.UGT(size, memory.page_size)):  # One record, however large.
        address = memory.admitted(target, size, size != 0, True, {})
        value = bytes_of(memory, byte, True)[0]
        memory.overlay.contents.block(address, value, memory.overlay.locate(memory, size))
    elif most := maximum(state, size):  # A store, which breakpoints and actions see.
        data = claripy.Concat(*[byte] * most) if byte.symbolic else bytes([byte.concrete_value]) * most
        memory.store(target, data, size=size, endness="Iend_BE")
