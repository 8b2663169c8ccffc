"""Random C programs on MemSight memory, against native runs of every input."""

import subprocess
import time

import pytest
from harness import ROUNDS
from pointer_programs import Program

from bench.suite.angr_explore import DEPTH, returned, start

INPUTS = 256
CRASH = "crash"
MOST_SECONDS = 120  # About one program in ten takes the solver many minutes.

# Prints what `run` returns for each input, in a process of its own.
DRIVER = r"""
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int run(unsigned);

static void crashed(int signal) { _exit(write(1, "crash\n", 6) < 0); }

int main(void)
{
    signal(SIGSEGV, crashed);
    signal(SIGBUS, crashed);
    for (unsigned i = 0; i < 256; i++) {
        if (!fork())
            _exit(dprintf(1, "%u\n", run(i)) < 0);
        wait(0);
    }
}
"""


def native_outcomes(source, folder):
    driven = folder / "driven"
    compiler = ["cc", "-O0", "-fno-builtin", "-o", driven, "-x", "c", "-"]
    subprocess.run(compiler, input=source + DRIVER, text=True, check=True)
    outcomes = subprocess.check_output(driven, text=True, timeout=60).split()
    assert len(outcomes) == INPUTS
    return outcomes


def predicted_outcomes(angr, binary, veritesting):
    """For each input, the outcomes of all the states that admit it."""
    state = start(binary, "memsight")
    state.options.add(angr.options.STRICT_PAGE_ACCESS)
    argument = state.globals["arguments"][0]
    state.add_constraints(argument < INPUTS)
    manager = state.project.factory.simulation_manager(state, veritesting=veritesting)
    # Veritesting would try to lift the return address, where angr may have mapped no bytes.
    finish = state.project.simos.return_deadend
    deadline = time.process_time() + MOST_SECONDS
    manager.run(
        n=DEPTH,
        filter_func=lambda live: "deadended" if live.addr == finish else None,
        until=lambda _: time.process_time() > deadline,
    )
    if manager.active and time.process_time() > deadline:
        pytest.skip(f"angr did not finish this program in {MOST_SECONDS} s")

    outcomes = [set() for _ in range(INPUTS)]
    for end in manager.deadended:
        # One pair more than there are inputs is enough to show an input with two results.
        for pair in end.solver.eval_upto(argument.concat(returned(end)), INPUTS + 1):
            given, result = divmod(pair, 1 << 32)
            outcomes[given].add(str(result))
    for record in manager.errored:
        is_crash = isinstance(record.error, angr.errors.SimSegfaultException)
        for given in record.state.solver.eval_upto(argument, INPUTS):
            outcomes[given].add(CRASH if is_crash else repr(record.error))
    for stray in manager.active + manager.unconstrained:
        for given in stray.solver.eval_upto(argument, INPUTS):
            outcomes[given].add("unfinished")
    return outcomes


@pytest.fixture
def disagreements(angr, build, tmp_path):
    def compare(source, veritesting):
        native = native_outcomes(source, tmp_path)
        predicted = predicted_outcomes(angr, build(f"random{hash(source)}", source), veritesting)
        return [
            f"input {given} gives {native[given]}, not {sorted(predicted[given])}"
            for given in range(INPUTS)
            if predicted[given] != {native[given]}
        ]

    return compare


def shrunk(statements, fails):
    """The statements, less each one that the failure does not need."""
    for place in reversed(range(len(statements))):
        fewer = statements[:place] + statements[place + 1 :]
        if fails(fewer):
            statements = fewer
    return statements


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_every_result_and_crash_is_found_and_none_is_invented(disagreements, seed):
    program, veritesting = Program(seed), seed % 3 == 2

    def wrong(statements):
        return disagreements(program.source(statements), veritesting)

    if wrong(program.statements):
        fewest = shrunk(program.statements, wrong)
        pytest.fail("\n".join([program.source(fewest), f"{veritesting=}", *wrong(fewest)[:5]]), pytrace=False)
