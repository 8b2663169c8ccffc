"""claripy alone gets these comparisons wrong."""

import operator
import subprocess
import sys

import pytest

import memsight


@pytest.mark.parametrize("compare", [operator.eq, operator.ne])
@pytest.mark.parametrize(("addend", "constant"), [(0, 7), (0, 2), (1, 0), (1, 4), (97, 0)])
def test_a_masked_value_compares_as_its_number_does(angr, compare, addend, constant):
    state = memsight.angr_plugin.use(angr.load_shellcode(b"\xc3", "amd64").factory.blank_state())
    x = angr.claripy.BVS("x", 32)
    term = (x & 3) + addend
    for side in (term, term.zero_extend(32), term[7:0]):
        for value in range(8):
            found = state.solver.satisfiable(extra_constraints=[x == value, compare(side, constant)])
            assert found == compare((value & 3) + addend, constant)


@pytest.mark.parametrize("compare", [operator.lt, operator.le, operator.gt, operator.ge])
@pytest.mark.parametrize("mask", [1, 3, 8, 12, 0xF0])
def test_a_masked_value_is_ordered_as_its_number_is(angr, compare, mask):
    memsight.angr_plugin.use(angr.load_shellcode(b"\xc3", "amd64").factory.blank_state())
    claripy, x = angr.claripy, angr.claripy.BVS("x", 32)
    for side in (x & mask, (x & mask).zero_extend(32), (x & mask)[7:0]):
        for constant in (0, 1, 2, 7, 8, 16):
            for value in range(33):
                found = claripy.replace(compare(side, constant), x, claripy.BVV(value, 32))
                assert found.is_true() == compare(value & mask, constant)


SOUND_EQUALITY = """
import angr
BV = angr.claripy.ast.BV
stock_equal, stock_less = BV.__eq__, BV.__lt__
BV.__eq__ = equal = lambda left, right: stock_equal(left * 3, right * 3)
BV.__ne__ = lambda left, right: ~equal(left, right)
import memsight.angr_plugin.comparisons
print(BV.__eq__ is equal, BV.__lt__ is stock_less)
"""


def test_only_what_is_faulty_is_patched(angr):
    assert subprocess.check_output([sys.executable, "-c", SOUND_EQUALITY], text=True) == "True False\n"
