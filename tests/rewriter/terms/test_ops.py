"""The classes of operators rest on the order of their numbers. This holds them to their members."""

import pytest

from rewriter.terms import ops

BITWISE, DIVISIONS, SHIFTS = "and or xor", "udiv urem sdiv srem", "shl lshr ashr"
ARITHMETIC, ORDERINGS = f"add sub mul {DIVISIONS} {SHIFTS}", "ult ule slt sle"
MEMBERS = {
    "is_bitwise": BITWISE,
    "is_modular": f"{BITWISE} add sub mul",
    "is_division": DIVISIONS,
    "is_shift": SHIFTS,
    "is_arithmetic": ARITHMETIC,
    "is_comparison": f"eq {ORDERINGS}",
    "is_ordering": ORDERINGS,
    "is_tabular": "table overlay",
    "is_signed": "sdiv srem ashr slt sle",
}


@pytest.mark.parametrize("name", [name for name in dir(ops) if name.startswith("is_")])
def test_a_class_has_its_members(name):
    found = {operator.name for op, operator in ops.OPERATORS.items() if getattr(ops, name)(op)}
    assert found == set(MEMBERS[name].split())


def test_the_names_of_smtlib():
    names = f"{BITWISE} {ARITHMETIC} {ORDERINGS}".split()
    found = {name: ops.OPERATORS[op].name for name, op in ops.SMTLIB.items()}
    assert found == {f"bv{name}": name for name in names}
