"""The paper's bomb. Run with `python examples/bomb.py`.

void bomb(char *a, char i, char j) {
    char boom;
    a[i] = 23;
    if (a[j] == 23) boom = 0; else boom = 1;
    assert(!boom);
}
"""

import z3

import memsight

BOOM = 0x1000  # The address of the variable `boom`.


def main() -> None:
    a, i, j = z3.BitVec("a", 32), z3.BitVec("i", 8), z3.BitVec("j", 8)
    memory = memsight.Memory(address_bits=32, uninitialized="zero")
    memory.store(a + z3.SignExt(24, i), 23)
    found = memory.load(a + z3.SignExt(24, j), 1) == 23

    other = memory.fork()
    memory.store(BOOM, 0)
    other.store(BOOM, 1)
    memory.merge(other, found, z3.Not(found))

    defused = memory.load(BOOM, 1) == 0
    solver = z3.Solver()
    solver.add(memory.constraints)
    print("can be defused:", solver.check(defused) == z3.sat)
    model = solver.model()
    print("for example by:", ", ".join(f"{name} = {model.eval(name, True)}" for name in (a, i, j)))
    # A memory that pins addresses finds one such input at best. This one knows them all.
    print("defused exactly when i == j:", solver.check(defused != (i == j)) == z3.unsat)


if __name__ == "__main__":
    main()
