import csv
import os

import pytest
from harness import run

DECLARATIONS = "array in[16] : w32 -> w8 = symbolic\narray t[4] : w32 -> w8 = [3 1 4 1]\n"
INDEX = "(And w32 3 (ZExt w32 (Read w8 0 in)))"
FACTORS = "(ZExt w128 (ReadLSB w64 0 in)) (ZExt w128 (ReadLSB w64 8 in))"
QUERIES = {
    "s": f"(query [] (Eq 1 (Read w8 {INDEX} [(ZExt w32 (Read w8 1 in))=0] @ t)))",  # sat
    "u": f"(query [] (Ult (Read w8 {INDEX} t) 5))",  # unsat
    "h": f"(query [] (Not (Eq {18446744073709551557 * 13835058055282163729} (Mul w128 {FACTORS}))))",  # hard
    "l": "(query [] false)",  # literal
    "b": "(query [] (Foo 1))",  # bad
}


class Bench:
    """`memsight bench` in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "out"

    def log(self, name, kinds):
        (self.folder / name).write_text(DECLARATIONS + "".join(QUERIES[kind] + "\n" for kind in kinds))
        return name

    def program(self, name, script):
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def __call__(self, *arguments):
        environment = os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        return run("bench", "--out=out", "--repeat=1", *arguments, cwd=self.folder, env=environment)

    def rows(self, name="results.csv"):
        if not (self.out / name).exists():
            return []
        with (self.out / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def keys(self):
        return sorted(
            (row["log"], row["config"], int(row["repeat"]), int(row["query"])) for row in self.rows()
        )


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
