"""The paper's bomb2: the bomb on a matrix of separate rows. Run with `python examples/bomb2.py`.

void bomb2(unsigned char i, unsigned char j, unsigned char k) {
    char **a = malloc(256 * sizeof(char *)), boom;
    for (int row = 0; row < 256; row++) a[row] = calloc(256, 1);
    a[i][k] = 23;
    if (a[j][k] == 23) boom = 0; else boom = 1;
    assert(!boom);
}
"""

import time

import z3

import memsight

ROWS = COLUMNS = 256
BOOM = 0x1000  # The address of the variable `boom`.
MATRIX = 0x0804_B008
HEADER = 8  # malloc's, which leaves uninitialised bytes between the rows.


def allocate_matrix(memory: memsight.Memory) -> None:
    for row in range(ROWS):
        start = MATRIX + 4 * ROWS + HEADER + row * (COLUMNS + HEADER)
        memory.fill(start, 0, COLUMNS)
        memory.store(MATRIX + 4 * row, start, size=4)


def element(memory: memsight.Memory, row: z3.BitVecRef, column: z3.BitVecRef) -> z3.BitVecRef:
    """The address of `a[row][column]`."""
    return memory.load(MATRIX + 4 * z3.ZeroExt(24, row), 4) + z3.ZeroExt(24, column)


def main() -> None:
    began = time.perf_counter()
    i, j, k = z3.BitVecs("i j k", 8)
    memory = memsight.Memory(address_bits=32, uninitialized="symbolic")
    allocate_matrix(memory)
    memory.store(element(memory, i, k), 23)
    found = memory.load(element(memory, j, k), 1) == 23

    other = memory.fork()
    memory.store(BOOM, 0)
    other.store(BOOM, 1)
    memory.merge(other, found, z3.Not(found))

    defused = memory.load(BOOM, 1) == 0
    solver = z3.SolverFor("QF_BV")
    solver.add(memory.constraints)
    print("can be defused:", solver.check(defused) == z3.sat)
    model = solver.model()
    print("for example by:", ", ".join(f"{name} = {model.eval(name, True)}" for name in (i, j, k)))
    print("defused exactly when i == j:", solver.check(defused != (i == j)) == z3.unsat)
    print(f"seconds: {time.perf_counter() - began:.1f}")


if __name__ == "__main__":
    main()
