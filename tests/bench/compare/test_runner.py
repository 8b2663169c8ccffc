import json
import subprocess
import sys

import pytest
from serving import is_alive
from whole_runs import stand_in

from bench.compare import configurations
from bench.compare.runner import Workload, command_of

# The runner reaps every child of its process, so it gets a process of its own.
MEASURE = """
import json, sys
from pathlib import Path
from bench.compare import configurations, runner
workload = runner.Workload([], ["p.bc"], seconds=0.2, patience=float(sys.argv[2]))
run = runner.measure(configurations.as_given(sys.argv[1]), workload, 0, Path("out"), "")
print(json.dumps(vars(run)))
"""


def measured(folder, then, patience=20):
    command = [sys.executable, "-c", MEASURE, stand_in(folder / "klee", then=then), str(patience)]
    return json.loads(subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout)


def test_the_users_options_give_way_to_the_runners(tmp_path):
    best = configurations.at_its_best("best", stand_in(tmp_path / "klee"))
    options = [
        "-max-time",
        "1h",
        "--search",
        "dfs",
        "--output-dir=mine",
        "--optimize-array=index",
        "--solver-backend",
        "z3",
    ]
    words = command_of(best, Workload(options, ["p.bc", "--max-time=3"], 2, 1), tmp_path)
    assert words[1:4] == ["--optimize-array=all", "--stp-sat-solver=minisat", "--use-forked-solver=false"]
    assert words[4:8] == ["--search", "dfs", f"--output-dir={tmp_path}", "--max-time=2000ms"]
    assert words[-2:] == ["p.bc", "--max-time=3"]


@pytest.mark.parametrize(("last", "status"), [("HaltTimer invoked", "halted"), ("done", "lost paths")])
def test_errors_are_distinct_and_a_loss_is_none(tmp_path, last, status):
    lines = [
        "ERROR: a.c:1: abort",
        "ERROR: a.c:1: abort",
        "ERROR: a.c:2: Query timed out (fork).",
        "ERROR: a.c:3: concretized symbolic size",
        last,
    ]
    run = measured(
        tmp_path, f"open(out + '/messages.txt', 'w').write(''.join(f'KLEE: {{x}}\\n' for x in {lines}))"
    )
    assert (run["status"], run["errors"], run["error_sites"]) == (status, 1, ["a.c:1: abort"])
    assert (run["instructions"], run["covered"], run["solver_seconds"]) == (1000, 100, 0.01)


def test_an_orphans_processor_time_counts_and_it_does_not_outlive_the_run(tmp_path):
    orphan = (
        "if not os.fork():\n open('pid', 'w').write(str(os.getpid()))\n while time.process_time() < 0.3: pass"
    )
    run = measured(tmp_path, orphan)
    assert run["cpu_seconds"] >= 0.3 and not is_alive(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize(
    ("then", "reason"),
    [
        ("sys.exit('KLEE: ERROR: no main')", "exit status 1: KLEE: ERROR: no main"),
        ("os.abort()", "(Aborted)"),
    ],
)
def test_a_failure_is_no_measurement(tmp_path, then, reason):
    run = measured(tmp_path, then)
    assert run["status"] == "failed" and run["reason"].endswith(reason)


@pytest.mark.parametrize(("then", "stalled"), [("time.sleep(60)", False), ("while True: pass", True)])
def test_a_run_that_does_not_halt_is_killed_and_its_wait_counts(tmp_path, then, stalled):
    run = measured(tmp_path, then, patience=1.2)
    assert (run["status"], run["covered"]) == ("cut off", 100)
    assert (run["stalled_seconds"] > 1, run["solver_seconds"] > 1) == (stalled, stalled)
