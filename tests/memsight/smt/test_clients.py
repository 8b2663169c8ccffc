"""Real tools, with `memsight smt` as their solver."""

import os
import subprocess

import pytest
from harness import MEMSIGHT, program
from pysmt.environment import Environment
from pysmt.logics import QF_ABV
from pysmt.typing import BV8, BV32, ArrayType

COUNTER = """
module counter(input clk, input [3:0] step, input [1:0] slot);
  reg [7:0] total = 0;
  reg [3:0] history [0:3];
  initial begin history[0] = 0; history[1] = 0; history[2] = 0; history[3] = 0; end
  always @(posedge clk) begin
    total <= total + step;
    history[slot] <= step;
  end
  always @* assert(total != LIMIT || history[2] != 4'd5);
endmodule
"""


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


@pytest.mark.parametrize(("limit", "verdict", "last_step"), [(35, "FAILED", 3), (99, "PASSED", 5)])
def test_yosys_smtbmc(tmp_path, limit, verdict, last_step):
    """It knows its solvers by name, and unrolls the design into QF_ABV for Bitwuzla."""
    (tmp_path / "counter.sv").write_text(COUNTER.replace("LIMIT", str(limit)))
    (tmp_path / "bitwuzla").write_text(f'#!/bin/sh\nexec "{MEMSIGHT[0]}" smt\n')
    (tmp_path / "bitwuzla").chmod(0o755)
    synthesis = "read_verilog -formal counter.sv; prep -top counter; write_smt2 -wires counter.smt2"
    subprocess.run([program("yosys"), "-q", "-p", synthesis], cwd=tmp_path, check=True, timeout=60)
    done = subprocess.run(
        [program("yosys-smtbmc"), "-s", "bitwuzla", "-t", "6", "--dump-vcd", "trace.vcd", "counter.smt2"],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    steps = [line for line in done.stdout.splitlines() if "Checking assertions in step" in line]
    assert f"Status: {verdict}" in done.stdout and f"step {last_step}." in steps[-1], done.stdout
    if verdict == "FAILED":
        assert f"b{limit:08b} " in (tmp_path / "trace.vcd").read_text()
