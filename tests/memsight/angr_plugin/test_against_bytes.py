"""Random accesses, copies and merges of angr states, against a dictionary of bytes for every input."""

import random
from itertools import product

import pytest

from memsight.angr_plugin import use

START = 0x10000 - 8  # Accesses straddle a page boundary.
INPUTS = list(product(range(4), repeat=2))


class Side:
    """A state, and for each input that reaches it the bytes written and the terms that loads gave."""

    def __init__(self, state, written, loads):
        self.state, self.written, self.loads = state, written, loads

    def fork(self):
        written = {given: dict(cells) for given, cells in self.written.items()}
        return Side(self.state.copy(), written, {given: list(seen) for given, seen in self.loads.items()})


class Run:
    def __init__(self, angr, seed, zero):
        self.claripy, self.random, self.zero = angr.claripy, random.Random(seed), zero
        fill = (
            angr.options.ZERO_FILL_UNCONSTRAINED_MEMORY
            if zero
            else angr.options.SYMBOL_FILL_UNCONSTRAINED_MEMORY
        )
        state = use(angr.load_shellcode(b"\x90", "amd64").factory.blank_state(add_options={fill}))
        self.symbols = [self.claripy.BVS(name, 2).zero_extend(62) for name in "ij"]
        self.sides = [Side(state, {given: {} for given in INPUTS}, {given: [] for given in INPUTS})]

    def pointer(self):
        """A function of the inputs, which serves for terms and for numbers."""
        offset, (a, b) = (
            self.random.randrange(16),
            self.random.choice([(0, 0)] * 4 + [(1, 0), (0, 2), (1, 4)]),
        )
        return lambda i, j: START + offset + (a * i + b * j if a or b else 0)

    def store(self, side):
        pointer, size, big = self.pointer(), self.random.choice([1, 2, 4]), self.random.random() < 0.5
        number = self.random.getrandbits(8 * size)
        value = self.random.choice([self.claripy.BVV(number, 8 * size), self.claripy.BVS("value", 8 * size)])
        length = self.random.choice([lambda i, j: size] * 3 + [lambda i, j: j & size])
        guard = self.random.choice([lambda i, j: True] * 3 + [lambda i, j: i == 1])
        condition = guard(*self.symbols)
        side.state.memory.store(
            pointer(*self.symbols),
            value,
            size=length(*self.symbols),
            condition=None if condition is True else condition,
            endness="Iend_BE" if big else "Iend_LE",
        )
        data = value.chop(8) if big else value.chop(8)[::-1]
        for given, cells in side.written.items():
            if guard(*given):
                cells.update(enumerate(data[: length(*given)], pointer(*given)))

    def load(self, side, pointer=None):
        pointer, big = pointer or self.pointer(), self.random.random() < 0.5
        value = side.state.memory.load(pointer(*self.symbols), 4, endness="Iend_BE" if big else "Iend_LE")
        for given, cells in side.written.items():
            for at, byte in enumerate(value.chop(8) if big else value.chop(8)[::-1], pointer(*given)):
                # The first load of an untouched byte says what every later one must give.
                side.loads[given].append(byte == cells.setdefault(at, 0 if self.zero else byte))

    def fork(self, side):
        self.sides.append(side.fork())

    def merge(self, side):
        other, bound = self.random.choice(self.sides), self.random.randrange(1, 4)
        guard = self.symbols[0] < bound
        side.state = side.state.merge(other.state, merge_conditions=[[guard], [~guard]])[0]
        taken = other.fork()
        for given in INPUTS:
            if given[0] >= bound:
                side.written[given], side.loads[given] = taken.written[given], taken.loads[given]

    def wrong(self, side):
        for offset in range(0, 20, 4):
            self.load(side, lambda i, j, offset=offset: START + offset + i)
        i, j = self.symbols
        cases = [(i == a) & (j == b) & ~self.claripy.And(*side.loads[a, b]) for a, b in INPUTS]
        return side.state.satisfiable(extra_constraints=[self.claripy.Or(*cases)])


@pytest.mark.parametrize("seed", range(12))
def test_every_load_gives_the_bytes_last_written(angr, seed):
    run = Run(angr, seed, zero=seed % 3 == 0)
    for step in run.random.choices([run.store, run.load, run.fork, run.merge], [5, 3, 2, 2], k=16):
        step(run.random.choice(run.sides))
    for side in run.sides:
        assert side.state.satisfiable()
        assert not run.wrong(side)
