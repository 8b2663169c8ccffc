"""The summary's advice, and the figures of KLEE's that the run record has."""

import json
import os
import signal
import subprocess

import pytest
from bitcode import compiled
from harness import MEMSIGHT, run
from klee_statistics import write_statistics
from serving import until

from memsight.installation import slowness
from memsight.live.reporting import advice

HALTED = "KLEE: HaltTimer invoked\n"
LINE = {"file": "src/a.c", "line": 8, "function": "f", "seconds": 50.1}
STALL = {"seconds": 50.0, "result": "cut off", "may_fail": True}


def advise(folder, *, seconds=60, solving=30, grows_until=60, runs_until=60, said=HALTED, **changes):
    """Of a run that is healthy but for the arguments."""
    rows = [(at, min(at, runs_until), min(at, grows_until, runs_until), 0, 0) for at in range(seconds + 1)]
    write_statistics(folder, rows)
    (folder / "messages.txt").write_text(said)
    record = {
        "status": 0,
        "seconds": {"run": seconds + changes.pop("loading", 0), "exploring": seconds, "queries": solving},
        "seconds_by": {"verifying": changes.pop("verifying", 0)},
        "chain": {"seconds": changes.pop("recalling", 0)},
        "slowest": [],
        "lines": [LINE],
        "losses": [],
    }
    circumstances = {"has_time_limit": False, "waits_for_verifying": False, "was_interrupted": False}
    for name, value in changes.items():
        (circumstances if name in circumstances else record)[name] = value
    return advice.lines(record, advice.Circumstances(folder, **circumstances))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"seconds": 1, "losses": [{"kind": "size", "remedy": "do this"}] * 2}, ["size loss: do this"]),
        ({"seconds": 4, "solving": 0, "grows_until": 1, "loading": 30}, []),
        ({"slowest": [STALL], "grows_until": 5}, ["at a.c:8 in f, took 83% of the run; try --timeout=5,"]),
        ({"slowest": [STALL], "status": -9}, ["one query took 83%"]),
        ({"slowest": [STALL], "lines": [LINE | {"seconds": 3}]}, ["one query took 83%"]),
        ({"slowest": [STALL | {"may_fail": False}], "grows_until": 5}, []),
        ({"slowest": [STALL], "has_time_limit": True}, []),
        ({"slowest": [STALL], "waits_for_verifying": True}, []),
        ({"slowest": [STALL | {"result": "sat"}], "waits_for_verifying": True}, ["--timeout"]),
        ({"slowest": [STALL | {"result": "sat", "seconds": 5}], "seconds": 6}, []),
        ({"grows_until": 12}, ["within the first 12.00 s of 60.00 s"]),
        ({"grows_until": 12, "said": "", "was_interrupted": True}, ["coverage"]),
        ({"grows_until": 12, "said": ""}, []),
        ({"grows_until": 40}, []),
        ({"grows_until": 12, "runs_until": 15}, []),
        ({"grows_until": 0}, []),
        ({"grows_until": 12, "solving": 55, "verifying": 50}, ["83% of the run; with --verify-background"]),
        ({"solving": 1.2}, ["solving was 2.0% of the run"]),
        ({"solving": 1.2, "recalling": 3}, []),
        ({"solving": 21.2, "verifying": 20}, ["solving was 2.0% of the run"]),
        ({"solving": 4, "loading": 100}, []),
        ({"solving": 1.2, "grows_until": 12}, ["coverage", "no solver"]),
    ],
    ids=str,
)
def test_advice_comes_only_where_it_applies(tmp_path, changes, expected):
    lines = advise(tmp_path, **changes)
    assert len(lines) == len(expected) and all(map(str.__contains__, lines, expected))


# Two paths meet the first error, which KLEE reports once.
TWO_ERRORS = """void abort(void);
int main(void) {
  unsigned char x[3], sum = 0;
  klee_make_symbolic(x, sizeof x, "x");
  if (x[0] == 1) sum++;
  if (x[1] == 2) abort();
  if (x[2] == 3) return x[x[2]];
  while (ENDLESS) sum++;
  return sum;
}"""


def record_of(folder):
    return json.loads((folder / "memsight.json").read_text())


def test_errors_and_coverage_are_klees_own(tmp_path):
    bitcode = compiled(tmp_path, "two", f"#define ENDLESS 0\n{TWO_ERRORS}")
    found = []
    for option in ("--output-stats=true", "--output-stats=false", "--output-istats=false"):
        said = run("klee", option, "--search=dfs", "--write-no-tests", bitcode).stderr
        record = record_of(tmp_path / "klee-last")
        assert record["compiled"] == (slowness() is None) == ("slow install" not in said)
        assert record["errors"] == said.count("KLEE: ERROR") == 2 and "advice" not in said
        found.append(record["covered"])
    assert found[0] == found[1] > 20 and found[2] is None  # from run.stats, from run.istats, and neither
    assert not list((tmp_path / "klee-out-0").glob("run.stats-*"))


def test_a_run_that_is_killed_has_them_too(tmp_path):
    bitcode, out = compiled(tmp_path, "two", f"#define ENDLESS 1\n{TWO_ERRORS}"), tmp_path / "out"
    command = [*MEMSIGHT, "klee", f"--output-dir={out}", "--stats-write-interval=100ms", bitcode]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            until(lambda: (out / "memsight.json").exists() and record_of(out)["errors"] == 2)
            until(lambda: record_of(out)["covered"])
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert record_of(out)["status"] is None and "KLEE was cut short" in run("explain", out).stdout
