"""claripy alone gets these comparisons wrong."""

import operator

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
