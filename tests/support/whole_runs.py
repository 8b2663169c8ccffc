"""Runs of KLEE with made-up figures, and a stand-in for KLEE that writes its statistics."""

import sys

from bench.compare.runner import HALTED, Point, Run

# It covers one instruction for every ten that it executes. Its arguments are added to the file `calls`.
STAND_IN = """
import os, sqlite3, sys, time
options = dict(word.partition("=")[::2] for word in sys.argv[1:])
if "--version" in options or "--help" in options:
    sys.exit(print("KLEE 0.0 (stand-in)\\n  --stp-sat-solver"))
print(*sys.argv, file=open(os.path.join(os.path.dirname(sys.argv[0]), "calls"), "a"))
out = options["--output-dir"]
os.mkdir(out)
instructions = int(options.get("--max-instructions", REACH))
with sqlite3.connect(f"{out}/run.stats") as database:
    columns = "WallTime, Instructions, CoveredInstructions, QueryTime, SolverTime"
    database.execute(f"CREATE TABLE stats ({columns})")
    database.execute("INSERT INTO stats VALUES (2e4, ?, ?, 1e4, 1.5e4)", (instructions, instructions // 10))
if "--record" in options:
    open(options["--record"], "w").write("(query [] false)")
"""


def stand_in(path, reach=1000, then=""):
    """`then` is Python that it runs last."""
    path.write_text(f"#!{sys.executable} -S\nREACH = {reach}\n{STAND_IN}{then}\n")
    path.chmod(0o755)
    return str(path)


def made_up(config, repeat=0, *, seconds=60.0, covered=1000, instructions=10_000, share=0.8, **fields):
    defaults = {"status": HALTED, "reason": "", "exploring_seconds": seconds, "cache_seconds": 0.0}
    defaults |= {"stalled_seconds": 0.0, "tests": 1, "errors": 0, "error_sites": [], "memory": []}
    defaults["progress"] = [Point(0, 0, 0), Point(1, instructions, covered)]
    return Run(
        config=config, repeat=repeat, seconds=seconds, cpu_seconds=seconds, solver_seconds=share * seconds,
        instructions=instructions, covered=covered, **defaults | fields,
    )  # fmt: skip
