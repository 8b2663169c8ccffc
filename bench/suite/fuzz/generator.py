"""Makes a C program from a seed: one computation, with random types, constants and branches on its result.

The files of `programs/fuzz/` hold the computations, with an empty line between them. Each defines a function
`f` of an array of inputs, and perhaps a `g` that should equal it.
"""

from __future__ import annotations

import re
from pathlib import Path
from random import Random
from typing import NamedTuple

FAMILIES = sorted((Path(__file__).parents[2] / "programs" / "fuzz").glob("*.c"))
_TYPES = """\
#include <klee/klee.h>
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;
typedef short i16;
typedef int i32;
typedef long i64;"""
_ROTATE = "#define ROTATE(x, n) (((x) << ((n) & (BITS - 1))) | ((x) >> (-(n) & (BITS - 1))))"
_USUAL_SMALL = (3, 7, 10, 11, 31, 33, 60, 97, 100, 251, 1000)
_LEAST_INPUTS = 8
_LONGEST = 1000


class Program(NamedTuple):
    name: str
    text: str


def computations(family: Path) -> list[str]:
    return family.read_text().strip().split("\n\n")


def generate(seed: int) -> Program:
    """Seeds in a row go through the families in turn."""
    random = Random(seed)
    family = FAMILIES[seed % len(FAMILIES)]
    return Program(f"{family.stem}-{seed}", around(random.choice(computations(family)), random))


def around(computation: str, random: Random) -> str:
    bits = random.choice((32, 32, 64))
    parameters = _parameters(bits, random)
    used = {name: value for name, value in parameters.items() if re.search(rf"\b{name}\b", computation)}
    if "LENGTH" in computation:  # Cliffs lie between round numbers, at every scale.
        used["LENGTH"] = round(_LONGEST ** random.random())
    inputs = max(_LEAST_INPUTS, used.get("LONG", 0), used.get("LENGTH", 0))
    lines = [_TYPES, f"typedef u{bits} word;", f"typedef i{bits} sword;", f"#define BITS {bits}"]
    for name, value in used.items():
        lines.append(f"#define {name} (word){value:#x}u" if value > 0xFFFF else f"#define {name} {value}")
    if "ROTATE" in computation:
        lines.append(_ROTATE)
    return "\n".join([*lines, "", computation, "", *_main(computation, inputs, bits, random), ""])


def _parameters(bits: int, random: Random) -> dict[str, int]:
    """The macros that a computation may use."""
    parameters = {"N": random.randint(2, 8), "ROUNDS": random.randint(1, 4), "LONG": random.randint(8, 40)}
    for number in "123":
        parameters[f"ANY{number}"] = random.getrandbits(bits)
        parameters[f"ODD{number}"] = random.getrandbits(bits) | 1
        parameters[f"SMALL{number}"] = random.choice((*_USUAL_SMALL, random.randint(2, 1000)))
        parameters[f"SHIFT{number}"] = random.randint(1, bits - 1)
    return parameters


def _main(computation: str, inputs: int, bits: int, random: Random) -> list[str]:
    element = re.findall(r"f\(const (\w+) \*in\)", computation)[0]
    example = ", ".join(str(random.randint(1, 255)) for _ in range(inputs))
    lines = [
        "int main(void) {",
        f"  {element} in[{inputs}], example[] = {{{example}}};",
        '  klee_make_symbolic(in, sizeof in, "in");',
    ]
    if random.random() < 0.4:
        lines.append(f"  if ({_on_inputs(random)}) return 0;")
    lines.append("  word result = f(in);")
    conditions = [_on_result(bits, random) for _ in range(random.randint(1, 2))]
    if " g(" in computation:
        conditions[0] = "result != g(in)"
    lines += [f"  if ({condition}) return {status};" for status, condition in enumerate(conditions, 1)]
    return [*lines, "  return 0;", "}"]


def _on_inputs(random: Random) -> str:
    limit = random.choice((9, 100, 200))
    return random.choice(("in[0] & 1", f"in[0] > {limit}", "in[0] < in[1]", "(in[0] + in[1]) & 1", "!in[1]"))


def _on_result(bits: int, random: Random) -> str:
    low_bits = random.choice((1, 4, 8, 12))
    conditions = (
        "result == f(example)",
        "result == 0",
        "result == in[0]",
        f"result == {random.randint(1, 20000)}",
        f"result == {random.getrandbits(bits):#x}u",
        f"(result & {(1 << low_bits) - 1}) == {random.getrandbits(low_bits)}",
        f"(result >> {bits - low_bits}) == {random.getrandbits(low_bits)}",
        f"result > {random.getrandbits(random.randint(1, bits)):#x}u",
        f"(sword)result < -{random.randint(0, 1000)}",
        f"result % {random.choice(_USUAL_SMALL)} == 2",
    )
    return random.choice(conditions)
