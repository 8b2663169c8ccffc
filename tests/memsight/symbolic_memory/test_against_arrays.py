"""Random stores, loads, fills, copies, forks and merges, each load checked against Z3's theory of arrays."""

from dataclasses import dataclass, replace
from random import Random

import pytest
import z3
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from memsight.symbolic_memory import cases
from memsight.symbolic_memory.memory_z3 import Memory
from memsight.symbolic_memory.path import PathCondition

BITS = 6  # So small that addresses often collide and wrap.
P, Q = z3.BitVecs("p q", BITS)
V, W = z3.BitVecs("v w", 16)
CELL = z3.BitVec("cell", BITS)
START = z3.Array("start", z3.BitVecSort(BITS), z3.BitVecSort(8))

NUMBERS = [0, 0, 1, 1, 1, 2, 2, 3, 4, 30, 62, 63]
POINTERS = [P, Q, P & 3, P & 3, Q & 6, (P & 3) * 4, P + Q, z3.If(V == 0, P & 1, Q | 60), -(Q & 3)]
SIZES = [0, 1, 2, 3, 5, 64, P & 3, Q, (Q & 1) + 2]
BYTES = [z3.BitVecVal(5, 8), z3.BitVecVal(7, 8), z3.Extract(7, 0, V)]
VALUES = [*BYTES, V, W, z3.BitVecVal(0x07070707, 32), z3.BitVecVal(0x010203, 24)]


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
    """A memory beside its oracle. Each operation picks its own arguments."""

    random: Random
    memory: Memory
    array: z3.ArrayRef
    path: z3.BoolRef
    loads_agree: z3.BoolRef  # Every load on the way here gave what the array did.

    def address(self):
        pointer, number = self.random.choice(POINTERS), self.random.choice(NUMBERS)
        return self.random.choice([number, number, number, pointer, pointer + number])

    def condition(self):
        pointer, bound = self.random.choice([P, Q, *POINTERS]), self.random.choice([1, 2, 3, 31])
        flag = z3.Extract(*[self.random.randrange(16)] * 2, W) == 1
        compared = [z3.ULT(pointer, bound), z3.UGE(pointer, bound), pointer == self.address()]
        return self.random.choice([flag, flag, *compared])

    def step(self):
        operations = [self.store, self.load, self.fill, self.copy, self.assume]
        self.random.choices(operations, [8, 3, 1, 2, 1])[0]()

    def store(self):
        address, value, big = self.address(), self.random.choice(VALUES), self.random.random() < 0.3
        self.memory.store(address, value, "big" if big else "little")
        data = [z3.Extract(low + 7, low, value) for low in range(0, value.size(), 8)]
        for offset, byte in enumerate(data[::-1] if big else data):
            self.array = z3.Store(self.array, term(address) + offset, byte)

    def load(self):
        self.compare(self.address(), self.random.choice([1, 1, 2]), self.random.random() < 0.3)

    def compare(self, address, size, big):
        data = [self.array[term(address) + offset] for offset in range(size)]
        expected = data[0] if size == 1 else z3.Concat(data if big else data[::-1])
        loaded = self.memory.load(address, size, "big" if big else "little")
        self.loads_agree = z3.And(self.loads_agree, loaded == expected)

    def fill(self):
        address, byte, size = self.address(), self.random.choice(BYTES), self.random.choice(SIZES)
        self.memory.fill(address, byte, size)
        self.array = z3.Lambda([CELL], z3.If(inside(address, size), byte, self.array[CELL]))

    def copy(self):
        target, source, size = self.address(), self.address(), self.random.choice(SIZES)
        self.memory.copy(target, source, size)
        self.array = z3.Lambda([CELL], self.array[z3.If(inside(target, size), CELL - target + source, CELL)])

    def assume(self, condition=None):
        condition = self.condition() if condition is None else condition
        if check(z3.And(self.path, condition), effort=0) == z3.sat:  # A dead path would prove anything.
            self.memory.assume(condition)
            self.path = z3.And(self.path, condition)

    def fork(self):
        return replace(self, memory=self.memory.fork())

    def merge(self, other, guard):
        other_guard = self.random.choice([z3.Not(guard), z3.And(z3.Not(guard), V != 1)])
        self.memory.merge(other.memory, guard, other_guard)
        self.path = z3.Or(z3.And(guard, self.path), z3.And(other_guard, other.path))
        self.array = z3.If(guard, self.array, other.array)
        self.loads_agree = z3.If(guard, self.loads_agree, other.loads_agree)

    def branch(self, depth):
        """An if-then-else, as an executor would run it."""
        guard, other = self.condition(), self.fork()
        for side, condition in ((self, guard), (other, z3.Not(guard))):
            side.assume(condition)
            for _ in range(self.random.randrange(4)):
                side.branch(depth - 1) if depth and self.random.random() < 0.2 else side.step()
        self.merge(other, guard)


class Machine(RuleBasedStateMachine):
    """Hypothesis picks the rules. A seeded generator picks their arguments, more evenly than it would."""

    uninitialized = "zero"

    @initialize(seed=st.integers(0, 1 << 32))
    def begin(self, seed):
        self.random = Random(seed)
        memory = Memory(BITS, self.uninitialized)
        memory._path = PathCondition.empty(memory._terms, self.random.choice([2, 4096, 4096]))
        self.sides = [Side(self.random, memory, START, z3.BoolVal(True), z3.BoolVal(True))]

    @rule()
    def access(self):
        self.random.choice(self.sides).step()

    @rule()
    def branch(self):
        self.random.choice(self.sides).branch(depth=1)

    @rule()
    def fork_or_merge(self):
        if len(self.sides) == 1:
            self.sides.append(self.sides[0].fork())
        else:
            self.random.shuffle(self.sides)
            self.sides[0].merge(self.sides[1], self.sides[0].condition())

    def teardown(self):
        for side in getattr(self, "sides", []):
            side.compare(1, 2, big=False)
            side.compare(z3.BitVec("anywhere", BITS), 1, big=False)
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
    run_state_machine_as_test(machine, settings=settings(max_examples=90, stateful_step_count=5))
