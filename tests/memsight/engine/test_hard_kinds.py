"""Kinds of query on which one solver or another hangs, and which need none."""

import pytest
from harness import answers, needs_kernel

ARRAY = "array in[160] : w32 -> w8 = symbolic\n"


def word(number, width=32):
    return f"(ReadLSB w{width} {number * width // 8} in)"


def product_of_sums(count, width):
    product = f"S:(Add w{width} {word(0, width)} {word(1, width)})"
    for number in range(1, count):
        total = f"(Add w{width} {word(2 * number, width)} {word(2 * number + 1, width)})"
        product = f"(Mul w{width} {product} {total})"
    return product


def squared(times, width):
    power = f"(Xor w{width} {word(0, width)} {word(1, width)})"
    for number in range(times):
        power = f"(Mul w{width} X{number}:{power} X{number})"
    return power


def solve(constraints):
    (answer,) = answers(f"{ARRAY}(query [{constraints}] false [] [in])")
    assert "solver" not in answer.stages
    return answer.result


@needs_kernel
@pytest.mark.parametrize(("count", "width"), [(18, 32), (9, 64), (30, 16)])
def test_a_product_with_an_even_factor_is_not_odd(count, width):
    assert solve(f"(Eq 12345 {product_of_sums(count, width)}) (Eq 0 (And w{width} S 1))") == "unsat"


@pytest.mark.parametrize(("count", "width"), [(18, 32), (9, 64)])
def test_a_product_of_free_sums_takes_any_value(count, width):
    assert solve(f"(Eq 12344 {product_of_sums(count, width)})") == "sat"


@needs_kernel
@pytest.mark.parametrize(("times", "width"), [(40, 32), (70, 64), (12, 32)])
@pytest.mark.parametrize(
    ("value", "result"), [(0, "sat"), (1, "sat"), (3, "unsat"), (4, "unsat"), (17, "unsat")]
)
def test_repeated_squaring_falls_to_its_low_bits(times, width, value, result):
    assert solve(f"(Eq {value} {squared(times, width)})") == result


def test_a_wide_quotient_of_free_values_takes_any_value():
    assert solve(f"(Eq 77 (UDiv w512 {word(0, 512)} {word(1, 512)}))") == "sat"


def below_highest_bit(value, name):
    for amount in (1, 2, 4, 8, 16):
        value = f"(Or w32 {name}_{amount}:{value} (LShr w32 {name}_{amount} {amount}))"
    return f"(LShr w32 {value} 1)"


@needs_kernel
@pytest.mark.parametrize(("rounds", "result"), [(31, "sat"), (32, "unsat")])
def test_a_value_that_loses_its_highest_bit_in_each_round_runs_out(rounds, result):
    values = [f"(Add w32 3 {word(at)})" for at in range(rounds + 1)]
    steps = [f"(Ule {values[at + 1]} {below_highest_bit(values[at], f'S{at}')})" for at in range(rounds)]
    assert solve(f"{' '.join(steps)} (Ult 0 {values[rounds]})") == result
