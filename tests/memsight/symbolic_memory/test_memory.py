"""The interface of `memsight.Memory`."""

import runpy
from pathlib import Path

import pytest
import z3

from memsight import Memory

P, Q = z3.BitVecs("p q", 32)
WORD = z3.BitVec("word", 32)
FLAG = z3.Bool("flag")


@pytest.mark.parametrize(
    ("value", "options", "expected"),
    [
        (0, {}, "00ffffff"),
        (0x1234, {}, "3412ffff"),
        (0x1234, {"byteorder": "big"}, "1234ffff"),
        (0x12, {"size": 3}, "120000ff"),
        (-129, {"size": 2}, "7fffffff"),
        (-128, {}, "80ffffff"),
        (b"abc", {}, "616263ff"),
        (b"abc", {"byteorder": "big"}, "616263ff"),
        (z3.BitVecVal(0x0102, 24), {}, "020100ff"),
    ],
)
def test_concrete_values_are_laid_out_by_byte_order(value, options, expected):
    memory = Memory()
    memory.fill(8, -1, 4)
    memory.store(8, value, **options)
    assert memory.load(8, 4, "big").as_long() == int(expected, 16)


def test_addresses_wrap_around(proves):
    memory = Memory(address_bits=32)
    memory.store(-2, 0x44332211)
    assert memory.load(1 << 32, 2).as_long() == 0x4433
    assert proves(memory, z3.Implies(P == 0xFFFFFFFF, memory.load(P, 2) == 0x3322))


def test_a_stored_term_comes_back_whole():
    memory = Memory()
    memory.store(P + 4 + Q, WORD)
    assert memory.load(Q + (P - 1) + 5, 4).eq(WORD)


def test_a_long_value_comes_back(proves):
    memory, data = Memory(), bytes(range(256)) * 16
    memory.store(0, data)
    loaded = memory.load(0, len(data))
    memory.store(1 << 20, z3.simplify(loaded))
    assert loaded.size() == 8 * len(data)
    assert memory.load((1 << 20) + 4094, 2).as_long() == 0xFFFE


def test_untouched_bytes_are_free_and_agree(proves):
    memory = Memory()
    first, second = memory.load(P, 4), memory.load(Q, 1)
    assert z3.is_const(first) and memory.load(P, 4).eq(first)
    assert proves(memory, z3.Implies(Q == P + 1, second == z3.Extract(15, 8, first)))
    assert not proves(memory, z3.Implies(Q == P + 4, second == z3.Extract(15, 8, first)))


def test_a_load_holds_no_array(nodes):
    memory = Memory()
    memory.store(P, WORD)
    memory.copy(Q, P, WORD)
    assert all(z3.is_bv(node) or z3.is_bool(node) for node in nodes(memory.load(P + Q, 4)))


def test_a_merge_keeps_a_record_that_one_side_cleaned_up(proves):
    memory = Memory(uninitialized="zero")
    memory.store(P, 1)
    other = memory.fork()
    memory.store(P, 2)
    memory.merge(other, FLAG, z3.Not(FLAG))
    assert proves(memory, memory.load(P, 1) == z3.If(FLAG, z3.BitVecVal(2, 8), 1))
    assert other.load(P, 1).as_long() == 1


def test_a_merge_keeps_a_symbolic_write_above_the_byte_it_may_hide(proves):
    memory = Memory(uninitialized="zero")
    other = memory.fork()
    memory.store(4, 1)
    memory.store(P, 2)
    for value in (7, 8, 9):  # Its clock runs past the symbolic write's.
        other.store(4, value)
    memory.merge(other, FLAG, z3.Not(FLAG))
    assert proves(memory, z3.Implies(z3.And(FLAG, P == 4), memory.load(4, 1) == 2))


def test_an_untouched_byte_that_one_branch_read_keeps_its_value(proves):
    memory = Memory()
    memory.load(2, 1)
    other = memory.fork()
    seen = other.load(1, 1)
    memory.merge(other, z3.Not(FLAG), FLAG)
    memory.load(1, 1)
    assert proves(memory, z3.Implies(z3.And(FLAG, P == 1), memory.load(P, 1) == seen))


def test_a_load_that_may_miss_a_copy_says_nothing_of_other_untouched_bytes(proves):
    memory = Memory()
    memory.copy(0x100, 0x200, 4)
    memory.load(P, 1)
    assert proves(memory, z3.Implies(P == 0x800, memory.load(P + 0x100, 1) == memory.load(0x900, 1)))


def test_a_narrow_size_is_unsigned(proves):
    memory, size = Memory(uninitialized="zero"), z3.BitVec("size", 8)
    memory.fill(0, 9, size)
    assert proves(memory, (memory.load(200, 1) == 9) == z3.UGT(size, 200))


def test_other_theories_may_occur_in_constraints_and_addresses(proves):
    memory, number = Memory(uninitialized="zero"), z3.Int("number")
    memory.assume(z3.And(number == 3, z3.ForAll([Q], z3.ULE(Q & 1, 1)), True))
    memory.store(z3.Int2BV(number, 32), 7)
    assert proves(memory, memory.load(3, 1) == 7)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: Memory(address_bits=0), ValueError, "address_bits must be at least 1"),
        (lambda m: Memory(uninitialized="none"), ValueError, "'symbolic' or 'zero', not 'none'"),
        (lambda m: m.load(z3.BitVec("a", 64), 1), ValueError, "address has 64 bits, but .* have 32"),
        (lambda m: m.load("0", 1), TypeError, "address: expected a Z3 bit-vector or Boolean, not str"),
        (lambda m: m.load(z3.BitVec("a", 32, z3.Context()), 1), TypeError, "another Z3 context"),
        (lambda m: m.load(FLAG, 1), TypeError, "address must be a bit-vector or an integer"),
        (lambda m: m.load(0, 0), ValueError, "size must be at least 1"),
        (lambda m: m.load(0, P), TypeError, "size must be an integer, not BitVecRef"),
        (lambda m: m.load(0, 1, "middle"), ValueError, "byteorder must be 'little' or 'big'"),
        (
            lambda m: m.store(0, z3.BitVec("v", 12)),
            ValueError,
            "12 bits, which is not a whole number of bytes",
        ),
        (lambda m: m.store(0, 256, size=1), ValueError, "0x100 does not fit in 8 bits"),
        (lambda m: m.store(0, WORD, size=2), ValueError, "value has 4 bytes, but size is 2"),
        (lambda m: m.fill(0, WORD, 1), ValueError, "byte must have 8 bits, not 32"),
        (lambda m: m.fill(0, 0, -1), ValueError, "size must be between 0 and the whole memory"),
        (lambda m: m.copy(0, 0, z3.BitVec("n", 64)), ValueError, "size has 64 bits"),
        (lambda m: m.assume(P), TypeError, "condition must be a Boolean"),
        (lambda m: m.merge(None, True, False), TypeError, "not NoneType"),
        (lambda m: m.merge(Memory(64), True, False), ValueError, "address_bits differ: 32 and 64"),
        (lambda m: m.merge(Memory(32, "zero"), True, False), ValueError, "uninitialized"),
        (lambda m: m.merge(m.fork(), P > 1, P < 9), ValueError, "must exclude each other"),
    ],
)
def test_bad_arguments_are_named_and_change_nothing(call, error, message):
    memory = Memory()
    memory.store(0, 5)
    with pytest.raises(error, match=message):
        call(memory)
    assert memory.load(0, 1).as_long() == 5 and memory.constraints == []


@pytest.mark.parametrize("name", ["bomb", "bomb2"])
def test_the_bombs_are_defused(name, capsys):
    runpy.run_path(str(Path(__file__).parents[3] / "examples" / f"{name}.py"), run_name="__main__")
    output = capsys.readouterr().out
    assert "can be defused: True" in output and "defused exactly when i == j: True" in output
