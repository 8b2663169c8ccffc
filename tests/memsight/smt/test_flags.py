"""`memsight-smt`, started as clients start other solvers."""

import subprocess
from pathlib import Path

import pytest
from harness import MEMSIGHT

from memsight.smt.flags import translate

STAND_IN = Path(MEMSIGHT[0]).with_name("memsight-smt")
FACTORING = """(declare-const x (_ BitVec 128))(declare-const y (_ BitVec 128))
(assert (= (bvmul ((_ zero_extend 128) x) ((_ zero_extend 128) y))
  (_ bv57896044618658097711785492504343953926634992332820282019728792003956564819949 256)))
(check-sat)(get-info :reason-unknown)"""


def start(flags, script=""):
    return subprocess.run(
        [STAND_IN, *flags.split()], input=script, capture_output=True, text=True, timeout=30
    )


@pytest.mark.parametrize(
    ("name", "flags", "own", "switched_on"),
    [
        ("z3", "-smt2 -in -T:7", ["--timeout=7.0"], []),
        ("z3", "--smt2 -in -t:1500 -T:7", ["--timeout=1.5"], []),
        ("z3", "-st smt.threads=4 -in timeout=0 model", ["model"], []),
        ("cvc5", "--incremental --lang smt2.6 --tlimit=2000", ["--timeout=2.0"], []),
        ("cvc5", "--lang=smt --print-success --interactive --arrays-exp", [], [":print-success"]),
        ("yices-smt2", "--incremental -t 3", ["--timeout=3.0"], []),
        ("yices-smt2", "--smt2-model-format --bvconst-in-decimal a=b.smt2", ["a=b.smt2"], []),
        ("bitwuzla", "-m --bv-output-format 16 -t 3000", ["--timeout=3.0"], []),
        ("bitwuzla", "--smt2 -i --time-limit-per=500 --solver z3", ["--timeout=0.5", "--solver", "z3"], []),
    ],
)
def test_what_clients_pass(name, flags, own, switched_on):
    assert translate(flags.split(), name) == (own, switched_on)


def test_help_and_version():
    assert "--lang" in start("--help").stdout
    assert start("--version").stdout.startswith("memsight-smt 0.")


@pytest.mark.parametrize("flags", ["--frobnicate", "-dimacs", "--lang btor2", "-t:soon", "--tlimit"])
def test_another_flag_is_named(flags):
    done = start(f"-in {flags}", "(check-sat)")
    assert (done.returncode, done.stdout) == (2, "") and flags[:3] in done.stderr.splitlines()[-1]


def test_a_switch_outlasts_reset():
    done = start("--print-success --produce-unsat-cores", "(reset)(assert false)(check-sat)(get-unsat-core)")
    assert done.stdout.split() == ["success", "success", "unsat", "()"]


@pytest.mark.parametrize(("flags", "script"), [("-t:200", ""), ("-in", "(set-option :timeout 200)(reset)")])
def test_a_time_limit_takes_effect(flags, script):
    result, reason = start(flags, script + FACTORING).stdout.splitlines()
    assert result == "unknown" and "0.2 s" in reason
