"""Seeded incremental scripts of SMT-LIB."""

import itertools
import random
import re

import z3

NIBBLE = "(_ BitVec 4)"
ARRAY = f"(Array {NIBBLE} {NIBBLE})"
BYTES = "(Array (_ BitVec 32) (_ BitVec 8))"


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


class TableWriter:
    """Scripts that state tables as KLEE does, and then do with them what KLEE never would."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.arrays = []

    def block(self):
        rng, name = self.rng, self.rng.choice("tu")
        start = rng.choice([0, 0, 0, 0, 1])
        return "".join(
            f"\n(assert (=  (select {name} (_ bv{index} 32) ) (_ bv{rng.randrange(3)} 8) ) )"
            for index in range(start, start + rng.choice([1, 2, 4]))
        )

    def index(self):
        pick = self.rng.choice
        masked = f"(bvand {pick('ij')} (_ bv{pick([1, 3, 7])} 32))"
        return pick([f"(_ bv{self.rng.randrange(5)} 32)", masked, masked, "i"])

    def array(self):
        base = self.rng.choice(self.arrays)
        for _ in range(self.rng.choice([0, 0, 1, 2])):
            base = f"(store {base} {self.index()} (_ bv{self.rng.randrange(4)} 8))"
        return base

    def condition(self):
        pick = self.rng.choice
        if self.rng.random() < 0.25:
            return f"({pick(['=', '=', '=', 'distinct'])} {pick(self.arrays)} {self.array()})"
        reads = [f"(select {self.array()} {self.index()})" for _ in range(2)]
        other = pick([reads[1], f"(_ bv{self.rng.randrange(4)} 8)"])
        return f"({pick(['=', 'distinct', 'bvult'])} {reads[0]} {other})"

    def level(self):
        """A table is only recognised as it is read if no term has come before, so some terms do."""
        rng, self.arrays = self.rng, list("tum")
        commands = [self.block() for _ in range(rng.randint(0, 2))]
        if rng.random() < 0.3:
            commands.insert(rng.randint(0, len(commands)), f"(define-fun alias () {BYTES} {self.array()})")
            self.arrays.append("alias")
        if rng.random() < 0.5:
            commands.append(f"(assert (bvult i (_ bv{rng.randint(1, 5)} 32)))")
        for _ in range(rng.randint(2, 4)):
            step = self.block() if rng.random() < 0.15 else f"(assert {self.condition()})"
            commands += [step, rng.choice(["(check-sat)", f"(check-sat-assuming ({self.condition()}))"])]
        return "\n".join(["(push 1)", *commands, "(pop 1)"])

    def script(self):
        head = [f"(declare-fun {name} () {BYTES})" for name in "tum"]
        head += [f"(declare-const {name} (_ BitVec 32))" for name in "ij"]
        return "\n".join(head + [self.level() for _ in range(5)])


def by_z3(script):
    context = z3.Context()
    return z3.Z3_eval_smtlib2_string(context.ref(), script).split()


def script_log(seed):
    return _with_answers(Writer(seed).script(long_path=6))


def table_log(seed):
    return _with_answers(TableWriter(seed).script())


def _with_answers(script):
    """With Z3's answer recorded after each check."""
    answers = iter(by_z3(script))
    return re.sub(
        r"\(check-sat(-assuming .*)?\)",
        lambda check: f"{check[0]}\n;   Solvable: {str(next(answers) == 'sat').lower()}\n",
        script,
    )
