"""`python -m bench real`: on stand-ins for KLEE and MemSight, and then on the real ones."""

import json
import lzma
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from bitcode import compiled
from harness import DATA, run
from whole_runs import made_up, stand_in

from bench.compare.configurations import Configuration
from bench.compare.runner import CUT_OFF, Point
from bench.suite.real.results import Results, Trial
from bench.suite.real.tables import Figures

SEARCH = """int main(void) {
  unsigned char in[64];
  int sum = 0;
  klee_make_symbolic(in, sizeof in, "in");
  for (int i = 0; i < 64; i++)
    if (in[i] > 100) sum++;
  return sum;
}
"""


def real(folder, *arguments):
    command = [sys.executable, "-m", "bench", "real", ".", "--out=out", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr and "internal error" not in done.stderr
    return done


@pytest.fixture
def stand_ins(tmp_path):
    (tmp_path / "bc.bc").touch()
    return ["bc", f"--klee={stand_in(tmp_path / 'klee')}", f"--memsight={stand_in(tmp_path / 'ours', 3000)}"]


def calls(folder):
    return (folder / "calls").read_text().splitlines()


def test_all_execute_what_the_reference_reached_and_a_second_call_resumes(tmp_path, stand_ins):
    arguments = [*stand_ins, f"--peer={stand_in(tmp_path / 'peer', 2000)}", "--reference=peer"]
    done = real(tmp_path, *arguments)
    assert done.returncode == 0 and done.stdout.count("Gain over peer") == 2
    made = calls(tmp_path)
    assert ["--max-instructions=2000" in call for call in made] == [False, True, True] * 2
    assert ["--max-solver-time=10000ms" in call for call in made] == [False] * 3 + [True] * 3
    assert all("--search=random-path" in call and call.endswith("bc.bc --sym-stdin 8") for call in made)
    assert real(tmp_path, *arguments).stdout == done.stdout and calls(tmp_path) == made
    assert "has seconds 15, not 3" in real(tmp_path, *arguments, "--seconds=3").stderr


def test_batched_runs_have_their_own_searchers_and_folder(tmp_path, stand_ins):
    done = real(tmp_path, *stand_ins, "--batched", "--limit=without")
    assert done.returncode == 0 and "No solver time limit, batched." in done.stdout
    assert all("--use-batching-search" in call and call.count("--search=") == 2 for call in calls(tmp_path))
    assert "choose another --out" in real(tmp_path, *stand_ins, "--limit=without").stderr
    assert "not allowed with" in real(tmp_path, *stand_ins, "--batched", "--search=dfs").stderr


def test_coverage_and_its_plot(tmp_path, stand_ins):
    done = real(tmp_path, *stand_ins, "--mode=coverage", "--limit=with", "--plot=plot.svg")
    assert done.returncode == 0 and "3.00×" in done.stdout
    texts = [element.text for element in ElementTree.parse(tmp_path / "plot.svg").iter()]
    assert {"bc: instructions covered", "With MemSight", "Stock KLEE at its best"} <= {*texts}


def test_a_failure_is_shown_and_the_rest_is_measured(tmp_path, stand_ins):
    stand_in(tmp_path / "ours", then="sys.exit(1)")
    done = real(tmp_path, *stand_ins, "--limit=without", "--repeat=2")
    assert done.returncode == 3 and "failed" in done.stdout and len(calls(tmp_path)) == 3


def test_the_faster_stock_counts_and_a_cut_off_is_a_bound(tmp_path):
    results, trials = Results(tmp_path, {}), [Trial("a", False), Trial("b", False)]
    for trial, times in zip(trials, [(8, 4, 1), (9, 30, 1)], strict=True):
        for config, seconds in zip(("old", "new", "memsight"), times, strict=True):
            fields = {"status": CUT_OFF} if seconds > 8 else {}
            run = made_up(config, seconds=seconds, share=0.5, **fields)
            results.add(trial, replace(run, cpu_seconds=2) if config == "memsight" else run)
    stocks = [Configuration(name, "klee", ("klee",)) for name in ("old", "new")]
    table = Figures(
        results, trials, [*stocks, Configuration("memsight", "klee", ("ours",))], True
    ).main_table()
    assert [row[2:] for row in table[1:]] == [
        ["4.00 (4.00), 50%, new", "1.00 (2.00), 50%", "4.00× (2.00×)"],
        ["≥ 9.00 (9.00), 50%, old", "1.00 (2.00), 50%", "≥ 9.00× (4.50×)"],
        ["", "", "≥ 6.00× (3.00×)"],
        ["", "", "4.00× (2.00×) to ≥ 9.00× (4.50×)"],
    ]


def test_seconds_to_the_coverage_of_stock(tmp_path):
    results, trials = Results(tmp_path, {}), [Trial("ahead", False), Trial("behind", False)]
    stock = [Point(5, 0, 90), Point(40, 0, 100), Point(60, 0, 100)]
    ahead, behind = [Point(1, 0, 99), Point(2.5, 0, 100), Point(60, 0, 150)], [Point(60, 0, 99)]
    for trial, ours in zip(trials, (ahead, behind), strict=True):
        results.add(trial, made_up("stock", covered=100, progress=stock))
        results.add(trial, made_up("memsight", covered=ours[-1].covered, progress=ours))
    both = [Configuration("stock", "klee", ("klee",)), Configuration("memsight", "klee", ("ours",))]
    column = [row[-1] for row in Figures(results, trials, both, False).main_table()]
    assert column == ["Seconds to stock's coverage", "2.5 (stock 40.0)", "never (stock 40.0)", "", ""]


def test_results_of_format_1_are_resumed_whole(tmp_path, stand_ins):
    stored = (DATA / "real-format-1.json").read_text().replace("FOLDER", str(tmp_path))
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "real.json").write_text(stored)
    assert real(tmp_path, *stand_ins, "--repeat=2").returncode == 0 and len(calls(tmp_path)) == 4
    resumed = json.loads((tmp_path / "out" / "real.json").read_text())
    for trial in resumed["trials"]:
        del trial["runs"][2:]  # the second repeat
    assert resumed == json.loads(stored)


@pytest.fixture
def search(tmp_path):
    compiled(tmp_path, "search", SEARCH)
    return ["search", "--seconds=0.5", "--flag=--libc=none", "--flag=--posix-runtime=false"]


def test_the_real_klee_executes_the_same_instructions(tmp_path, search):
    assert real(tmp_path, *search, "--limit=without", "--cutoff=60").returncode == 0
    (trial,) = json.loads((tmp_path / "out" / "real.json").read_text())["trials"]
    assert [each["instructions"] for each in trial["runs"]] == [trial["instructions"]] * 2


def test_a_recorded_log_replays(tmp_path, search):
    assert real(tmp_path, *search, "--mode=record", "--search=dfs").stdout == "out/search-dfs.kquery.xz\n"
    log = tmp_path / "out" / "search-dfs.kquery.xz"
    assert b"(query" in lzma.decompress(log.read_bytes())
    assert run("solve", "--check", "--quiet", log).returncode == 0
