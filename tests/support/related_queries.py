"""Seeded logs in which each query is related to earlier ones, as on the paths of a program.

Queries extend, shorten, thin out, reorder and join earlier ones, so that whatever a session remembers of one
is tried on its subsets, supersets and neighbours. Z3 judges each, and its answer is recorded in the log.
"""

import random

import z3
from oracle import verdict
from random_queries import Both, KQueryWorld


class Program(KQueryWorld):
    """Its conditions fall into parts that join and part again, and many contradict only in threes."""

    def __init__(self, rng):
        super().__init__(rng)
        self._cells = [self.read(self.const(32, index), self.inputs[index // 4]) for index in range(6)]
        self.conditions = self.conditions[: rng.choice([0, 3, 10])] + [self._relation() for _ in range(10)]
        self.paths = [[]]

    def _relation(self):
        pick = self.rng.choice
        a, b, c = self.rng.sample(self._cells, 3)
        small = self.const(8, pick([0, 1, 2, 3, 5, 100, 254]))
        lookup = self.read(
            self.form("ZExt", 32, self.form("And", 8, a, self.const(8, 7))), pick(self.versions)
        )
        left = pick([a, a, a, lookup, self.form(pick(["Add", "Sub", "Xor", "Mul", "URem"]), 8, a, c)])
        return self.form(pick(["Eq", "Ult", "Ult", "Ule", "Slt"]), 1, left, pick([b, b, small]))

    def _branch(self):
        condition = self.rng.choice(self.conditions)
        if self.rng.random() < 0.6:
            return condition
        return self.form("Eq", 1, Both("false", z3.BitVecVal(0, 1)), condition)

    def next_path(self):
        rng = self.rng
        path, other = rng.choice(self.paths[-rng.choice([1, 1, 3, 50]) :]), rng.choice(self.paths)
        roll = rng.random()
        if roll < 0.4 and len(path) < 12:
            path = [*path, self._branch()]
        elif roll < 0.55:
            path = [*path[: rng.randint(0, len(path))], self._branch()]
        elif roll < 0.75:
            path = [condition for condition in path[:-1] if rng.random() < 0.6] + path[-1:]
        elif roll < 0.85:
            path = other[:8] + path[-8:]
        else:
            path = rng.sample(path, len(path))
        self.paths.append(path)
        return path


def related_log(seed, programs, queries=60):
    rng = random.Random(f"related {seed}")
    entries = []
    for _ in range(programs):
        program = Program(rng)
        for _ in range(queries):
            path = program.next_path()
            result = verdict(*[condition.term == 1 for condition in path])
            if result == "unknown":
                continue
            texts = [condition.text for condition in path]
            goal = f"(Eq false {texts.pop()})" if texts and rng.random() < 0.7 else "false"
            constraints = "\n        ".join(texts)
            entries.append(
                f"# Query {len(entries)} -- Type: InitialValues, Instructions: 0\n{program.declarations}"
                f"(query [{constraints}]\n       {goal} [] [x y])\n"
                f"#   Solvable: {str(result == 'sat').lower()}\n\n"
            )
    return "".join(entries)
