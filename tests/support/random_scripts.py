"""Seeded incremental scripts of SMT-LIB."""

import itertools
import random
import re

import z3

NIBBLE = "(_ BitVec 4)"
ARRAY = f"(Array {NIBBLE} {NIBBLE})"


class Writer:
    """Random scripts whose assertions fall into parts that join and part again."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.levels = [[f"v{number}" for number in range(4)]]  # the constants that each declares
        self.count = 4

    def constant(self):
        return f"#x{self.rng.randrange(16):x}"

    def array(self):
        base = self.rng.choice("ab")
        return f"(store {base} {self.value(0)} {self.value(0)})" if self.rng.random() < 0.2 else base

    def value(self, depth=2):
        kind = self.rng.randrange(8 if depth else 4)
        if kind == 0:
            return self.constant()
        if kind == 1:
            return f"(select {self.rng.choice('ab')} {self.constant()})"
        if kind < 4:
            return self.rng.choice([name for level in self.levels for name in level][-6:])
        if kind == 4:
            return f"(select {self.array()} {self.value(depth - 1)})"
        return f"({self.rng.choice(['bvadd', 'bvxor', 'bvand'])} {self.value(depth - 1)} {self.value(0)})"

    def condition(self, arrays):
        if arrays and self.rng.random() < 0.1:
            return f"({self.rng.choice(['=', 'distinct'])} {self.array()} {self.array()})"
        return f"({self.rng.choice(['=', 'distinct', 'bvult', 'bvuge'])} {self.value()} {self.value(1)})"

    def command(self, arrays):
        roll = self.rng.random()
        if roll < 0.25:
            self.levels.append([])
            return f"(push 1)(assert {self.condition(arrays)})"
        if roll < 0.5 and len(self.levels) > 1:
            self.levels.pop()
            return "(pop 1)"
        if roll < 0.65:
            name, value = f"v{self.count}", self.value()
            self.count += 1
            self.levels[-1].append(name)
            return f"(declare-const {name} {NIBBLE})(assert (= {name} {value}))"
        if roll < 0.8:
            return f"(check-sat-assuming ({self.condition(arrays)}))"
        return "(check-sat)"

    def script(self, long_path):
        head = f"(declare-const a {ARRAY})(declare-const b {ARRAY})"
        head += "".join(f"(declare-const {name} {NIBBLE})" for name in self.levels[0])
        if self.rng.random() < 0.5:  # A long path of many inputs gets local repair, and is not solved again.
            chain = ["v0", *[f"w{n}" for n in range(long_path)]]
            head += "".join(f"(declare-const {name} {NIBBLE})" for name in chain[1:])
            head += "".join(f"(assert (distinct {x} {y}))" for x, y in itertools.pairwise(chain))
            head += "(assert (bvuge (bvor w0 v1 v2) v3))(check-sat)"
        if self.rng.random() < 0.3:
            self.levels.append([])
            head += "(push 1)" + "".join(
                f"(assert (= (select a #x{i:x}) {self.constant()}))" for i in range(16)
            )
        arrays = self.rng.random() < 0.4
        return head + "\n".join(self.command(arrays) for _ in range(60))


def by_z3(script):
    context = z3.Context()
    return z3.Z3_eval_smtlib2_string(context.ref(), script).split()


def script_log(seed):
    """With Z3's answer recorded after each check."""
    script = Writer(seed).script(long_path=6)
    answers = iter(by_z3(script))
    return re.sub(
        r"\(check-sat(-assuming .*)?\)",
        lambda check: f"{check[0]}\n;   Solvable: {str(next(answers) == 'sat').lower()}\n",
        script,
    )
