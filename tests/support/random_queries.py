"""Seeded random logs, full of aliasing, wrap-around and indices out of range.

Each query is written twice, as text and as a Z3 formula over arrays, and Z3's answer is recorded in the log.
"""

import operator
import random
from typing import NamedTuple

import z3
from oracle import bit, verdict

ARITHMETIC = {
    "Add": operator.add, "Sub": operator.sub, "And": operator.and_, "Or": operator.or_, "Xor": operator.xor,
    "Shl": operator.lshift, "LShr": z3.LShR, "Mul": operator.mul, "UDiv": z3.UDiv, "URem": z3.URem,
    "SDiv": operator.truediv, "SRem": z3.SRem,
    "AShr": lambda a, b: z3.If(z3.UGE(b, a.size()), z3.BitVecVal(0, a.size()), a >> b),
}  # fmt: skip
COMPARISONS = {
    "Eq": operator.eq, "Ne": operator.ne, "Ult": z3.ULT, "Ule": z3.ULE, "Ugt": z3.UGT, "Uge": z3.UGE,
    "Slt": operator.lt, "Sle": operator.le, "Sgt": operator.gt, "Sge": operator.ge,
}  # fmt: skip


class Both(NamedTuple):
    text: str
    term: z3.ExprRef


class KQueryWorld:
    """A few arrays, and pools of indices and versions that its queries share."""

    def __init__(self, rng):
        self.rng = rng
        self.declarations = ""
        self.inputs = [self._array("x", 4, None), self._array("y", rng.choice([2, 40, 400]), None)]
        tables = []
        for name in ("t", "u"):
            size, values = rng.choice([1, 3, 8, 20, 70, 300]), rng.choice([[0, 1], [0, 0, 0, 7], range(256)])
            cells = tables[0][1] if tables and rng.random() < 0.3 else rng.choices(values, k=size)
            tables.append((self._array(name, len(cells), cells), cells))
        self.versions = [self.inputs[1], *(table for table, _ in tables)]
        self.bytes = [self.read(self.const(32, index), self.inputs[0]) for index in range(rng.randint(1, 4))]
        self.indices = [self.form("ZExt", 32, self.bytes[0])]
        for _ in range(rng.randint(3, 12)):
            self._grow()
        self.conditions = [self.condition() for _ in range(10)]
        if rng.random() < 0.5:
            self.conditions[5:] = self._small_inputs()

    def _small_inputs(self):
        """Bounds on two input bytes and on a function of both, which is where the shortcuts act."""
        rng = self.rng
        pair = [self.read(self.const(32, index), self.inputs[0]) for index in (0, 1)]
        both = self.form(rng.choice(["Add", "Add", "Sub", "Mul", "Or"]), 8, *pair)
        bounds = [self.form("Ult", 1, byte, self.const(8, rng.randint(2, 20))) for byte in pair * 2]
        tests = [
            self.form(name, 1, both, self.const(8, rng.randint(0, 60)))
            for name in ("Ult", "Ule", "Ugt", "Ne")
        ]
        return bounds + tests

    def _array(self, name, size, cells):
        contents = "symbolic" if cells is None else f"[{' '.join(map(str, cells))}]"
        self.declarations += f"array {name}[{size}] : w32 -> w8 = {contents}\n"
        array = z3.Array(name, z3.BitVecSort(32), z3.BitVecSort(8))
        for index, value in enumerate(cells or []):
            array = z3.Store(array, index, value)
        return Both(name, array)

    def _grow(self):
        for pool, new in ((self.indices, self.index), (self.versions, self.version), (self.bytes, self.byte)):
            item = new()
            if len(item.text) < 2500:
                pool.append(item)

    def const(self, width, value=None):
        if value is None:
            edges = [0, 1, 2, 3, 4, 7, 8, 15, 19, 20, 63, 69, 70, 128, 255, 256, 299, 300, -1, -2, -128]
            value = self.rng.choice([*edges, 1 << (width - 1), self.rng.getrandbits(width)])
        value %= 1 << width
        return Both(f"(w{width} {value})", z3.BitVecVal(value, width))

    def form(self, name, width, *args):
        terms = [arg.term for arg in args]
        if name in ("ZExt", "SExt"):
            term = (z3.ZeroExt if name == "ZExt" else z3.SignExt)(width - terms[0].size(), terms[0])
        elif name == "Select":
            term = z3.If(terms[0] == 1, *terms[1:])
        elif name in COMPARISONS:
            term = bit(COMPARISONS[name](*terms))
        else:
            term = z3.Concat(*terms) if name == "Concat" else ARITHMETIC[name](*terms)
        return Both(f"({name} w{width} {' '.join(arg.text for arg in args)})", term)

    def extract(self, width, offset, a):
        return Both(f"(Extract w{width} {offset} {a.text})", z3.Extract(offset + width - 1, offset, a.term))

    def read(self, index, version, name="Read", size=1):
        cells = [version.term[index.term + offset] for offset in range(size)]
        term = cells[0] if size == 1 else z3.Concat(*(cells if name == "ReadMSB" else cells[::-1]))
        return Both(f"({name} w{8 * size} {index.text} {version.text})", term)

    def index(self):
        rng, pick = self.rng, self.rng.choice
        old, byte = pick(self.indices), pick(self.bytes)
        extension = pick(["ZExt", "ZExt", "SExt"])
        scaled = self.form("Mul", 64, self.const(64, pick([1, 2, 3, 4])), self.form(extension, 64, byte))
        return pick([
            lambda: self.const(32),
            lambda: self.form(extension, 32, byte),
            lambda: self.read(self.const(32, 0), self.inputs[0], "ReadLSB", 4),
            lambda: self.form("Add", 32, self.const(32, rng.randint(-3, 4)), old),
            lambda: self.form("And", 32, old, self.const(32, pick([1, 3, 5, 6, 15, 26, 127, 511]))),
            lambda: self.form("URem", 32, old, self.const(32, pick([3, 8, 20]))),
            lambda: self.form(pick(["Add", "Sub", "Or", "Xor"]), 32, old, pick(self.indices)),
            lambda: self.form(pick(["Or", "Xor", "Shl", "LShr", "AShr"]), 32, old, self.const(32)),
            lambda: self.extract(32, 0, self.form("Add", 64, self.const(64, pick([0, 1, 256, -4])), scaled)),
            lambda: self.form("Select", 32, self.condition(), old, self.const(32)),
        ])()  # fmt: skip

    def version(self):
        rng = self.rng
        base, writes = rng.choice(self.versions), []
        if rng.random() < 0.35:  # A run of concrete writes, perhaps enough to put the load off.
            start, step = rng.choice([0, 0, 2, -3]), rng.choice([1, 1, 2])
            for count in range(rng.choice([3, 9, 80])):
                value = rng.choice([self.bytes[0], *[self.const(8, rng.randint(0, 2))] * 20])
                writes.append((self.const(32, start + step * count), value))
        else:
            for _ in range(rng.randint(1, 4)):
                index = rng.choice([*self.indices, self.const(32)])
                writes.append((index, rng.choice([*self.bytes, self.const(8), self.const(8)])))
        return self.written(base, writes)

    def written(self, base, writes):
        term = base.term
        for index, value in writes:
            term = z3.Store(term, index.term, value.term)
        listed = ", ".join(f"{index.text}={value.text}" for index, value in reversed(writes))
        return Both(f"[{listed}] @ {base.text}", term)

    def byte(self):
        pick = self.rng.choice
        if self.rng.random() < 0.7:
            return self.read(pick(self.indices), pick(self.versions))
        return self.form(pick(list(ARITHMETIC)), 8, pick(self.bytes), pick([*self.bytes, self.const(8)]))

    def condition(self):
        pick = self.rng.choice
        kind = self.rng.random()
        if kind < 0.35:
            a, b = pick(self.indices), pick([*self.indices, *[self.const(32)] * 20])
        elif kind < 0.45:
            a = self.read(pick(self.indices), pick(self.versions), pick(["ReadLSB", "ReadMSB"]), 2)
            b = pick([self.const(16), self.form("Concat", 16, pick(self.bytes), pick(self.bytes))])
        else:
            a, b = self.byte(), pick([self.byte(), self.const(8), self.const(8)])
        return self.form(pick([*COMPARISONS, "Eq", "Eq", "Eq", "Ult", "Ult"]), 1, a, b)

    def _constraints_and_goal(self):
        return self.rng.sample(self.conditions, self.rng.randint(1, 6))

    def query(self):
        *constraints, goal = self._constraints_and_goal()
        if self.rng.random() < 0.3:
            goal = self.form(self.rng.choice(["And", "Or", "Xor"]), 1, goal, self.condition())
        listed = "\n  ".join(constraint.text for constraint in constraints)
        formulas = [constraint.term == 1 for constraint in constraints] + [goal.term == 0]
        return f"{self.declarations}(query [{listed}]\n  {goal.text} [] [x y])\n", formulas


class BufferWorld(KQueryWorld):
    """The life of small buffers: each is read between its writes, so a query sees it at several ages."""

    def __init__(self, rng):
        self.rng, self.declarations = rng, ""
        size = self._size = rng.choice([2, 4, 8, 8, 8, 12, 12, 12])
        self.inputs = [self._array("x", 4, None), self._array("y", size, None)]
        self.versions = [self.inputs[1], self._array("t", size, rng.choices(range(3), k=size))]
        self.bytes = [self.read(self.const(32, index), self.inputs[0]) for index in range(4)]
        for _ in range(rng.randint(4, 7)):
            which = rng.choice([0, 0, 0, 0, 0, 1])
            for _ in range(2):
                self.bytes.append(self.read(self.index(), self.versions[which]))
            self.versions[which] = self.written(self.versions[which], self._writes(self.versions[which]))
        self._facts = self._run_once()

    def _constraints_and_goal(self):
        return [fact for fact in self._facts if self.rng.random() < 0.75] + [self.condition()]

    def _run_once(self):
        """What each read gives in one run. So many of them can stand in a query, and it still has a model."""
        solver = z3.SimpleSolver()
        for array in self.inputs:
            solver.add([array.term[index] == self.rng.randrange(16) for index in range(self._size)])
        solver.check()
        values = [solver.model().eval(byte.term, model_completion=True).as_long() for byte in self.bytes]
        facts = [
            self.form("Eq", 1, self.const(8, value), byte)
            for value, byte in zip(values, self.bytes, strict=True)
        ]
        return facts[4:]

    def _short_byte(self):
        return self.rng.choice([byte for byte in self.bytes if len(byte.text) < 600])

    def index(self):
        is_constant = self.rng.random() < 0.25
        return self.const(32, self.rng.randint(0, self._size)) if is_constant else self._symbolic_index()

    def _symbolic_index(self):
        rng, size = self.rng, self._size
        mask = self.const(8, rng.choice([1, 3, size - 1, 2 * size - 1]))
        return self.form("ZExt", 32, self.form("And", 8, self._short_byte(), mask))

    def _writes(self, version):
        rng, is_untouched = self.rng, "@" not in version.text
        if rng.random() < (0.85 if is_untouched else 0.15):  # As `memset` does.
            count, value = (
                rng.choice([1, *[self._size] * 5, self._size + 1]),
                self.const(8, rng.randint(0, 3)),
            )
            return [(self.const(32, index), value) for index in range(count)]
        lookup = self.read(self._symbolic_index(), self.inputs[0])
        return [
            (self.index(), rng.choice([lookup, lookup, self._short_byte()])) for _ in range(rng.randint(1, 2))
        ]

    def condition(self):
        pick = self.rng.choice
        other = pick([pick(self.bytes), self.const(8, pick([0, 1, 2, 3, 9]))])
        return self.form(pick(["Eq", "Eq", "Ne", "Ult"]), 1, pick(self.bytes[4:]), other)


class SmtlibWorld:
    """What KLEE never writes: other widths, constant arrays, choices between arrays and their equality."""

    def __init__(self, rng):
        self.rng = rng
        self.index, self.cell = (
            z3.BitVecSort(rng.choice([1, 2, 3, 9, 70])),
            z3.BitVecSort(rng.choice([1, 3, 12])),
        )
        self.arrays = [z3.Array(name, self.index, self.cell) for name in "ab"]
        self.indices = [z3.Const(name, self.index) for name in "ij"]
        self.values = [z3.Const("v", self.cell)]
        self.conditions = [z3.Bool("p")]
        for _ in range(rng.randint(3, 9)):
            self._grow()

    def _grow(self):
        rng, pick = self.rng, self.rng.choice
        index = pick([*self.indices, z3.BitVecVal(rng.randint(0, 3), self.index)])
        value = pick([*self.values, z3.BitVecVal(rng.randint(0, 2), self.cell)])
        store = z3.Store(pick(self.arrays), index, value)
        choice = z3.If(pick(self.conditions), pick(self.arrays), pick(self.arrays))
        self.arrays.append(pick([store, store, store, choice, z3.K(self.index, value)]))
        self.indices.append(pick([operator.add, operator.xor, operator.and_])(index, pick(self.indices)))
        combine = pick([operator.add, operator.mod, operator.rshift, z3.UDiv, lambda a, _: a, lambda a, _: a])
        self.values.append(combine(pick(self.arrays)[pick(self.indices)], value))
        pool = pick([self.arrays, self.arrays, self.indices, self.values, self.values])
        compare = pick([operator.eq, operator.ne] if pool is self.arrays else list(COMPARISONS.values()))
        self.conditions.append(compare(*rng.sample(pool, 2)))

    def query(self):
        rng = self.rng
        formulas = rng.sample(self.conditions, rng.randint(1, 4))
        formulas.append(rng.choice([z3.Or, z3.Xor, z3.Implies])(*rng.sample(self.conditions, 2)))
        if rng.random() < 0.2:  # a table, as one assertion a cell
            start = rng.choice([0, 0, 5])
            cells = range(start, start + min(20, 1 << self.index.size()))
            formulas += [self.arrays[0][index] == rng.randint(0, 1) for index in cells]
        solver = z3.Solver()
        solver.add(formulas)
        # Z3 prints its own names for the divisions.
        script = solver.sexpr().replace("bvudiv_i", "bvudiv").replace("bvsmod_i", "bvsmod")
        return f"{script}(check-sat)\n(get-model)\n(exit)\n", formulas


WORLDS = {"kquery": KQueryWorld, "buffers": BufferWorld, "smtlib": SmtlibWorld}


def random_log(kind, seed, worlds, queries=8):
    rng = random.Random(f"{kind} {seed}")
    comment = ";" if kind == "smtlib" else "#"
    entries = []
    for _ in range(worlds):
        world = WORLDS[kind](rng)
        for _ in range(queries):
            text, formulas = world.query()
            result = verdict(*formulas)
            if result != "unknown":
                header = f"{comment} Query {len(entries)} -- Type: InitialValues, Instructions: 0\n"
                entries.append(f"{header}{text}{comment}   Solvable: {str(result == 'sat').lower()}\n\n")
    return "".join(entries)
