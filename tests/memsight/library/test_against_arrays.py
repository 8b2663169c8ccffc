"""Random stores, loads, fills, copies, forks and merges, each load checked against Z3's theory of arrays."""

from dataclasses import dataclass, replace

import pytest
import z3
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from memsight.library import cases
from memsight.library.memory_z3 import Memory
from memsight.library.path import Path

BITS = 6  # So small that addresses often collide and wrap.
P, Q = z3.BitVecs("p q", BITS)
V, W = z3.BitVecs("v w", 16)
CELL = z3.BitVec("cell", BITS)
START = z3.Array("start", z3.BitVecSort(BITS), z3.BitVecSort(8))

numbers = st.sampled_from([0, 1, 2, 3, 4, 5, 8, 30, 62, 63])
pointers = st.sampled_from([P, Q, P & 3, Q & 6, (P & 3) * 4, P + Q, z3.If(V == 0, P & 1, Q | 60), -(Q & 3)])
addresses = numbers | pointers | st.builds(lambda pointer, offset: pointer + offset, pointers, numbers)
sizes = st.sampled_from([0, 1, 2, 5, 64, P & 3, Q, (Q & 1) + 2])
single_bytes = st.sampled_from([z3.BitVecVal(0, 8), z3.BitVecVal(7, 8), z3.Extract(7, 0, V)])
values = single_bytes | st.sampled_from([V, W, z3.BitVecVal(0x07070707, 32), z3.BitVecVal(0x010203, 24)])
conditions = st.one_of(
    st.builds(z3.ULT, pointers, numbers.filter(bool)),
    st.builds(z3.UGE, pointers, numbers),
    st.builds(lambda left, right: left == right, pointers, addresses),
    st.builds(lambda left, right: left != right, pointers, addresses),
    st.just(V == W),
)
byteorders = st.sampled_from(["little", "big"])
places = st.integers(0, 3)


def term(value):
    return z3.BitVecVal(value, BITS) if isinstance(value, int) else value


def inside(start, size):
    return z3.BoolVal(True) if isinstance(size, int) and size == 64 else z3.ULT(CELL - start, size)


def valid(claim, given):
    """A proof for all inputs. The few that take Z3 too long are made for a dozen pairs of pointers."""
    formula = z3.And(given, z3.Not(claim))
    if (result := check(formula, effort=500_000)) != z3.unknown:
        return result == z3.unsat
    pairs = [((P, term(p)), (Q, term(q))) for p in (0, 1, 3, 62) for q in (1, 2, 63)]
    return all(check(z3.substitute(formula, *pair), effort=0) == z3.unsat for pair in pairs)


def check(formula, effort):
    solver = z3.SimpleSolver()
    solver.set(rlimit=effort)
    solver.add(z3.simplify(formula, blast_select_store=True, expand_select_ite=True))
    return solver.check()


@dataclass
class Side:
    memory: Memory
    array: z3.ArrayRef
    path: z3.BoolRef
    loads_agree: z3.BoolRef  # Every load on the way here gave what the array did.


class Machine(RuleBasedStateMachine):
    uninitialized = "zero"

    @initialize(wide=st.sampled_from([2, 4096]))
    def begin(self, wide):
        memory = Memory(BITS, self.uninitialized)
        memory._path = Path.empty(memory._terms, wide)
        self.sides = [Side(memory, START, z3.BoolVal(True), z3.BoolVal(True))]

    def side(self, place):
        return self.sides[place % len(self.sides)]

    @rule(place=places, address=addresses, value=values, byteorder=byteorders)
    def store(self, place, address, value, byteorder):
        side = self.side(place)
        side.memory.store(address, value, byteorder)
        data = [z3.Extract(low + 7, low, value) for low in range(0, value.size(), 8)]
        for offset, byte in enumerate(data if byteorder == "little" else data[::-1]):
            side.array = z3.Store(side.array, term(address) + offset, byte)

    @rule(place=places, address=addresses, size=st.integers(1, 2), byteorder=byteorders)
    def load(self, place, address, size, byteorder):
        side = self.side(place)
        data = [side.array[term(address) + offset] for offset in range(size)]
        expected = data[0] if size == 1 else z3.Concat(data if byteorder == "big" else data[::-1])
        side.loads_agree = z3.And(side.loads_agree, side.memory.load(address, size, byteorder) == expected)

    @rule(place=places, address=addresses, byte=single_bytes, size=sizes)
    def fill(self, place, address, byte, size):
        side = self.side(place)
        side.memory.fill(address, byte, size)
        side.array = z3.Lambda([CELL], z3.If(inside(address, size), byte, side.array[CELL]))

    @rule(place=places, target_address=addresses, source=addresses, size=sizes)
    def copy(self, place, target_address, source, size):
        side = self.side(place)
        side.memory.copy(target_address, source, size)
        origin = z3.If(inside(target_address, size), CELL - target_address + source, CELL)
        side.array = z3.Lambda([CELL], side.array[origin])

    @rule(place=places, condition=conditions)
    def assume(self, place, condition):
        side = self.side(place)
        if not valid(z3.Not(condition), side.path):  # A dead path would prove anything.
            side.memory.assume(condition)
            side.path = z3.And(side.path, condition)

    @rule(place=places)
    def fork(self, place):
        self.sides.append(replace(self.side(place), memory=self.side(place).memory.fork()))

    @rule(place=places, other_place=places, condition=conditions, exhaustive=st.booleans())
    def merge(self, place, other_place, condition, exhaustive):
        side, other = self.side(place), self.side(other_place)
        other_guard = z3.Not(condition) if exhaustive else z3.And(z3.Not(condition), W != 1)
        side.memory.merge(other.memory, condition, other_guard)
        side.path = z3.Or(z3.And(condition, side.path), z3.And(other_guard, other.path))
        side.array = z3.If(condition, side.array, other.array)
        side.loads_agree = z3.If(condition, side.loads_agree, other.loads_agree)

    def teardown(self):
        for place, side in enumerate(getattr(self, "sides", [])):
            self.load(place, z3.BitVec("anywhere", BITS), 1, "little")
            self.load(place, 1, 1, "little")
            assert valid(z3.And(side.memory.constraints) == side.path, True)
            assert valid(z3.substitute(side.loads_agree, (START, self.start_of(side.memory))), side.path)

    def start_of(self, memory):
        """The array that the memory began as: its implicit writes, above an unknown rest."""
        if self.uninitialized == "zero":
            return z3.K(z3.BitVecSort(BITS), z3.BitVecVal(0, 8))
        array = z3.Array("rest", z3.BitVecSort(BITS), z3.BitVecSort(8))
        for record in sorted(memory._contents.implicit.overlapping(0, 63), key=lambda record: record.time):
            low = 8 * record.value.index
            stored = z3.Store(
                array, record.address.term(memory._terms), z3.Extract(low + 7, low, record.value.term)
            )
            array = stored if record.guard is None else z3.If(record.guard, stored, array)
        return array


@pytest.mark.parametrize("uninitialized", ["zero", "symbolic"])
def test_every_load_equals_the_theory_of_arrays(uninitialized, monkeypatch):
    monkeypatch.setattr(cases, "SHORTEST_TABLE", 3)  # So that these short stores reach tables too.
    monkeypatch.setattr(cases, "MOST_READS", 1)  # And so that a few copies reach both forms of their load.
    machine = type("Machine", (Machine,), {"uninitialized": uninitialized})
    run_state_machine_as_test(machine, settings=settings(max_examples=60, stateful_step_count=14))
