"""Each refinement, seen in the size of a load's term or in what the solver is asked."""

import pytest
import z3

from memsight import Memory

P, Q = z3.BitVecs("p q", 32)
SMALL = z3.ZeroExt(24, z3.BitVec("small", 8))
OLD = z3.BitVec("old", 8)
FLAG = z3.Bool("flag")


@pytest.fixture
def memory():
    return Memory(uninitialized="zero")


@pytest.fixture
def mentions(nodes):
    return lambda term, symbol: any(node.eq(symbol) for node in nodes(term))


def records(memory):
    return memory._contents.writes.overlapping(0, 1 << 32)


def test_narrow_addresses_need_no_solver(memory, mentions, questions):
    memory.assume(z3.And(z3.ULT(P, 10), Q >= 0, Q < 10))
    memory.store(0x1000 + 4 * SMALL + 1, OLD)
    memory.store(0x2000 + P, OLD)
    memory.store(0x3000 + Q, OLD)
    for address in (0x1000 + 4 * P, 0x1400, 0x200A, 0x300A):
        assert not mentions(memory.load(address, 1), OLD)
    assert mentions(memory.load(0x2009, 1), OLD)
    assert questions == []


def test_the_solver_narrows_a_wide_address_once(memory, mentions, questions):
    memory.assume(z3.ULT(P - 5000, 100))
    memory.store(P, OLD)
    asked = len(questions)
    memory.store(P + 200, OLD)
    assert len(questions) == asked > 0
    reached = [at for at in (4999, 5000, 5099, 5100, 5199, 5200) if mentions(memory.load(at, 1), OLD)]
    assert reached == [5000, 5099, 5200]


def test_clean_up_drops_a_record_whose_range_has_since_narrowed(memory):
    for bound in (1000, 100, 10, 1):
        memory.assume(z3.ULT(P, bound))
        memory.store(P, bound, size=4)
        assert len(records(memory)) == 4


def test_clean_up_follows_the_path_constraints(memory, proves):
    memory.store(P, OLD)
    memory.store(Q, 1)
    assert len(records(memory)) == 2
    memory.assume(P == Q)
    memory.store(Q, 2)
    assert len(records(memory)) == 1
    assert proves(memory, memory.load(P, 1) == 2)


@pytest.mark.parametrize("base", [z3.BitVecVal(0x1234, 32), Q])
def test_equal_neighbours_are_compacted(memory, nodes, proves, base):
    for offset in range(1000):
        memory.store(base + offset, 7)
    loaded = memory.load(P, 1)
    assert len(nodes(loaded)) < 20
    assert proves(memory, (loaded == 7) == z3.ULT(P - base, 1000))


def test_guarded_neighbours_are_compacted(memory, nodes):
    other = memory.fork()
    for offset in range(200):
        memory.store(offset, 7)
        other.store(1000 + offset, 8)
    memory.merge(other, FLAG, z3.Not(FLAG))
    assert len(nodes(memory.load(P, 1))) < 30


def test_a_covered_load_makes_no_implicit_write():
    memory = Memory()
    memory.store(0x1000, bytes(range(256)))
    memory.fill(0x2000, 1, 256)
    memory.load(0x1000 + SMALL, 1), memory.load(0x2000 + SMALL, 1)
    assert memory._contents.earliest == 0
    memory.load(0x1001 + SMALL, 1)
    assert memory._contents.earliest == -1


def test_fill_and_copy_are_one_record_each(memory):
    memory.fill(P, OLD, 1 << 30)
    memory.copy(Q, P, SMALL)
    assert len(records(memory)) == 2


def test_a_variable_merged_in_a_loop_keeps_one_record_a_byte(memory):
    memory.store(0, P)
    for turn in range(50):
        other, flag = memory.fork(), z3.Bool(f"flag{turn}")
        other.store(0, other.load(0, 4) + 1)
        memory.merge(other, flag, z3.Not(flag))
    assert len(records(memory)) == 4


def test_a_long_chain_of_copies_is_followed(memory):
    memory.store(0, OLD)
    for turn in range(3000):
        memory.copy(8 * turn + 8, 8 * turn, 8)
    assert memory.load(8 * 3000, 1).eq(OLD)


def test_copies_that_may_overlap_do_not_double_the_term(memory, nodes):
    for turn in range(40):
        memory.copy(z3.BitVec(f"target{turn}", 32), z3.BitVec(f"source{turn}", 32), 16)
        memory.store(turn, OLD)
    assert len(nodes(memory.load(P, 1))) < 2000
