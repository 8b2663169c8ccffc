"""The shortcut `repair`."""

import pytest
from harness import answers, needs_kernel

pytestmark = needs_kernel
ARRAYS = """array a[12] : w32 -> w8 = symbolic
array b[600] : w32 -> w8 = symbolic
array t[8] : w32 -> w8 = [3 1 4 1 5 9 2 6]
"""
X, Y, Z = (f"(ReadLSB w32 {offset} a)" for offset in (0, 4, 8))


@pytest.mark.parametrize(
    "constraints",
    [
        f"(Slt {X} {Y}) (Slt {Y} {Z}) (Slt {Z} -100000)",
        f"(Ult 70000 {X}) (Ule {X} {Y}) (Ult {Y} 90000)",
        f"(Eq 123456789 (Add w32 {X} {Y})) (Ult 1000 {Y})",
        f"(Eq 123456789 (Sub w32 {X} (Xor w32 {Y} (Not w32 {Z}))))",
        f"(Eq 123456780 (Mul w32 12 {X}))",
        f"(Eq 123457 (Mul w32 2654435761 {X}))",
        f"(Eq 4321 (UDiv w32 {X} 86400)) (Eq 777 (URem w32 {Y} 1000))",
        f"(Eq 0x12345678 (Or w32 {X} (And w32 {Y} {Z})))",
        f"(Eq 0x1234500 (Shl w32 {X} (Add w32 1 (And w32 3 {Y}))))",
        f"(Eq 0xbeef (Select w32 (Eq 99999 {X}) {Y} 0))",
        f"(Eq 0xbeef (ReadLSB w16 {X} b)) (Ult 300 {X})",
        f"(Eq 9 (Read w8 (URem w32 {X} 8) t))",
        f"(Eq 77 (Read w8 {X} [{Y}=(Read w8 8 a)] @ t))",
    ],
)
def test_repair_inverts_each_kind_of_operator(constraints):
    (answer,) = answers(f"{ARRAYS}(query [{constraints}] false [] [a])", shortcuts="repair")
    assert (answer.result, answer.stages) == ("sat", {"repair": 1})


def test_repair_goes_on_from_the_model_of_the_path_so_far():
    # Only the solver can factor this. Repair keeps those factors, and adds to them.
    low, high = (f"(ZExt w32 (ReadLSB w16 {offset} a))" for offset in (0, 2))
    product = f"(Eq {251 * 4093} (Mul w32 {low} {high})) (Ult 1 {low}) (Ult 1 {high})"
    paths = [product, f"{product} (Eq 7654321 {Y}) (Ult {low} {Y})"]
    log = ARRAYS + "".join(f"(query [{path}] false [] [a])\n" for path in paths)
    found = answers(log, shortcuts="cache,repair", solver="z3")
    assert found[1].stages == {"repair": 1} and found[1].model["a"][:4] == found[0].model["a"][:4]
