"""Real tools, with `memsight smt` or `memsight-smt` as their solver."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import DATA, MEMSIGHT, program
from pysmt.environment import Environment
from pysmt.logics import QF_ABV
from pysmt.typing import BV8, BV32, ArrayType

EXAMPLES = Path(__file__).parents[3] / "examples" / "clients"
STAND_IN = Path(MEMSIGHT[0]).with_name("memsight-smt")


def drive(command, folder, name, solver):
    """The output of a client that finds `solver` under that name."""
    (folder / name).unlink(missing_ok=True)
    (folder / name).symlink_to(solver)
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=60
    ).stdout


def test_pysmts_generic_wrapper():
    with Environment() as environment:
        make = environment.formula_manager
        environment.factory.add_generic_solver("memsight", [*MEMSIGHT, "smt"], [QF_ABV])
        x, index, flag = make.Symbol("x y", BV8), make.Symbol("index", BV32), make.Symbol("flag")
        memory = make.Store(make.Symbol("memory", ArrayType(BV32, BV8)), make.BV(3, 32), make.BV(9, 8))
        with environment.factory.Solver("memsight", logic=QF_ABV) as solver:
            solver.add_assertion(make.Equals(make.Select(memory, index), make.BVMul(x, make.BV(3, 8))))
            solver.add_assertion(make.Iff(flag, make.Equals(index, make.BV(3, 32))))
            assert solver.is_sat(make.Equals(x, make.BV(4, 8)))
            assert solver.is_valid(make.Implies(flag, make.Equals(x, make.BV(3, 8))))
            solver.push()
            solver.add_assertion(make.And(flag, make.BVULT(x, make.BV(3, 8))))
            assert not solver.solve()
            solver.pop()
            solver.add_assertion(flag)
            assert solver.solve()
            model = solver.get_model()
            assert [model.get_py_value(term) for term in (x, index, flag)] == [3, 3, True]


@pytest.mark.parametrize(("room", "verdict"), [(5, "FAILED"), (4, "PASSED")])
def test_yosys_smtbmc(tmp_path, room, verdict):
    reading = f"read_verilog -formal -DROOM={room} {EXAMPLES / 'fifo.sv'}"
    synthesis = f"{reading}; prep -top fifo; write_smt2 -wires fifo.smt2"
    subprocess.run([program("yosys"), "-q", "-p", synthesis], cwd=tmp_path, check=True, timeout=60)

    def check(name, solver, *options):
        command = [program("yosys-smtbmc"), "-s", name, "-t", "7", *options, "fifo.smt2"]
        return re.findall(r"assertions in step \d+|Status: \w+", drive(command, tmp_path, name, solver))

    steps = check("bitwuzla", STAND_IN, "--dump-smtc", "trace.smtc")
    assert steps[-1] == f"Status: {verdict}" and steps == check("z3", program("z3"), "--unroll")
    if verdict == "FAILED":  # Held to our counterexample, Z3 fails at the same step.
        assert steps == check("z3", program("z3"), "--unroll", "--smtc", "trace.smtc")


@pytest.mark.parametrize(
    ("source", "macro", "verdict"),
    [
        ("ring.c", "SLOTS=4", "SUCCESSFUL"),
        ("ring.c", "SLOTS=5", "FAILED"),
        ("grid.c", "APART=1", "SUCCESSFUL"),
        ("grid.c", "APART=0", "FAILED"),
    ],
)
@pytest.mark.parametrize("mode", ["file", "pipe"])
def test_cbmc(tmp_path, source, macro, verdict, mode):
    command = [program("cbmc"), EXAMPLES / source, f"-D{macro}", "--bounds-check", "--trace"]
    ours = cbmc_with_us(command, tmp_path, mode)
    assert verdicts(ours) == verdicts(drive([*command, "--z3"], tmp_path, "z3", program("z3")))
    assert f"VERIFICATION {verdict}" in ours
    if verdict == "FAILED":
        values = dict(re.findall(r"^  (\w+)=(\d+)u? ", ours, re.MULTILINE))
        assert values["head"] == "4" if source == "ring.c" else values["row"] == values["other"]


@pytest.mark.parametrize(
    ("source", "mode", "verdict"),
    [
        ("cbmc-struct.c", "file", "FAILED"),
        ("cbmc-memcpy.c", "file", "SUCCESSFUL"),
        ("cbmc-memcpy.c", "lambdas", "SUCCESSFUL"),
        ("cbmc-heap-copies.c", "file", "FAILED"),
    ],
)
def test_cbmc_on_structs_and_copies(tmp_path, source, mode, verdict):
    command = [program("cbmc"), DATA / "clients" / source, "--trace"]
    ours = cbmc_with_us(command, tmp_path, mode)
    assert f"VERIFICATION {verdict}" in ours
    # CBMC's own SAT solver is the judge, since older Z3s refuse to give the value of a lambda.
    alone = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    assert verdicts(ours) == verdicts(alone)


def cbmc_with_us(command, folder, mode):
    name, options = {
        "file": ("bitwuzla", ["--bitwuzla"]),
        "lambdas": ("z3", ["--z3"]),
        "pipe": ("z3", ["--incremental-smt2-solver", "z3 -smt2 -in"]),
    }[mode]
    return drive(command + options, folder, name, STAND_IN)


def verdicts(output):
    """CBMC's line for each property."""
    lines = re.findall(r"^\[\w+\..*", output, re.MULTILINE)
    assert lines
    return lines
