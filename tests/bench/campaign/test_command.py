import itertools
import lzma
import re
import signal
import subprocess
from html.parser import HTMLParser

import pytest
from harness import MEMSIGHT, program
from serving import descendants, is_alive, until

import memsight

Z3 = ("--config=z3:arrays:none", "--config=z3:chain")
SCRIPTS = "".join(
    f"(set-logic QF_BV)\n(declare-fun x () (_ BitVec 4))\n(assert (bvult x #x{limit}))\n(check-sat)\n(exit)\n"
    for limit in (0, 1)
)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data + "|"


def test_a_campaign_and_its_report(bench):
    pytest.importorskip("matplotlib")
    odd = bench.log("=1+<script>|x.kquery", "us")
    done = bench(bench.log("plain.kquery", "ssu"), odd, *Z3, "--repeat=2", "--jobs=2")
    assert done.returncode == 0
    configs, sizes = ("z3:arrays:none", "z3:chain"), {"'=1+<script>|x": 2, "plain": 3}
    assert bench.keys() == [
        (log, *rest)
        for log, size in sizes.items()
        for rest in itertools.product(configs, (0, 1), range(size))
    ]
    for row in bench.rows():
        phases = sum(float(row[f"{phase}_seconds"]) for phase in ("parse", "rewrite", "solve", "check"))
        assert float(row["seconds"]) == pytest.approx(phases, abs=1e-8) and int(row["terms_before"]) > 5
        assert row["config"] == "z3:chain" or (int(row["terms_after"]) > 5) == (row["result"] == "sat")
    assert re.search(r"\| Total +\| +5 \|.*× \[[\d.]+, [\d.]+\] \|", done.stdout)
    assert r"| =1+\<script>\|x " in done.stdout
    page = Page(bench.out / "report.html")
    assert page.tags.count("svg") == 3 and not ({"script", "link", "img"} & {*page.tags})
    assert all(link.startswith("#") for link in page.links)
    for fact in ("|plain|3|3|4|2|4|", "|=1+<script>|x|", memsight.__version__, "|z3|", "cores", "--jobs=2"):
        assert fact in page.text


def test_the_default_is_arrays_and_rewriting_on_each_solver(bench):
    assert bench(bench.log("a", "s")).returncode == 0
    configs = [run["config"] for run in bench.rows("runs.csv")]
    assert configs[0].endswith(":arrays")
    assert {*configs} == {f"{solver}:{way}" for solver in memsight.solvers() for way in ("arrays", "auto")}


def test_each_run_gets_a_new_worker(bench):
    bench.program("spy", f"echo $PPID >> {bench.folder}/parents; exec {program('z3')} -in")
    assert bench(bench.log("a", "su"), "--config=spy:arrays:none", "--repeat=3").returncode == 0
    assert len(set((bench.folder / "parents").read_text().split())) == 3


def test_a_timeout_counts_at_its_limit(bench):
    done = bench(bench.log("a", "hs"), "--config=z3:tree", "--timeout=0.25")
    hard, easy = bench.rows()
    assert (done.returncode, hard["result"], float(hard["seconds"]), easy["result"]) == (
        0,
        "timeout",
        0.25,
        "sat",
    )
    assert re.search(r"z3:tree +\| +1 \| +1 \| +0 \| +≥ 0\.[2-4]", done.stdout)


def test_a_disagreement_comes_first_and_fails_the_run(bench):
    bench.program("kleaver", r"printf 'Query 0:\tINVALID\nQuery 1:\tINVALID\n'")
    done = bench(bench.log("a", "su"), "--config=kleaver", "--config=z3", "--whole-process")
    assert done.returncode == 1 and done.stdout.startswith("FAILED") and "Fastest" not in done.stdout
    assert done.stderr.startswith("DISAGREEMENT: a, query 1: sat by kleaver; unsat by z3:auto\n")
    text = Page(bench.out / "report.html").text
    assert text.index("a, query 1: sat by") < text.index("Summary")


def test_check_hears_the_log_too(bench):
    (bench.folder / "a").write_text("(query [] false)\n#   Is Valid: true\n")
    done = bench("a", "--config=z3", "--check")
    assert done.returncode == 1 and "unsat by the log" in done.stderr


def test_bad_input_costs_only_itself(bench):
    (bench.folder / "empty").touch()
    done = bench(bench.log("a", "sbu"), "empty", "--config=z3")
    assert done.returncode == 2 and "a:4:12: " in done.stderr and "empty: it holds no query" in done.stderr
    assert [row["result"] for row in bench.rows()] == ["sat", "error", "unsat"]
    assert "≥" not in done.stdout


def test_a_contender_that_fails_is_marked_and_does_not_win(bench):
    bench.program("kleaver", "echo 'error: no' >&2; exit 1")
    done = bench(bench.log("a", "su"), "--config=z3", "--config=kleaver", "--whole-process")
    assert done.returncode == 3 and "exit status 1: error: no (2 unanswered)" in done.stderr
    assert "Fastest of those that answer the most: z3:auto." in done.stdout and "≤ " in done.stdout


def test_whole_processes_are_cut_off(bench):
    (bench.folder / "a.xz").write_bytes(lzma.compress(SCRIPTS.encode()))
    bench.program("slow", '[ "$1" = --version ] || { echo unsat; exec sleep 60; }')
    configs = ["--config=smtlib:slow", f"--config=smtlib:{program('z3')}", "--config=z3"]
    done = bench("a.xz", *configs, "--whole-process", "--cutoff=2", "--jobs=2")
    results = {}
    for row in bench.rows():
        results.setdefault(row["config"], []).append(row["result"])
    assert results.pop("smtlib:slow") == ["unsat", "timeout"]
    assert list(results.values()) == [["unsat", "sat"]] * 2
    assert done.returncode == 0 and re.search(
        r"\| Total +\| +2 \| +≥ 2\.00 \|[^|]+\| +≥ [\d.]+× ", done.stdout
    )


def test_the_real_kleaver_query_by_query(bench):
    program("kleaver")
    done = bench(bench.log("a", "lshlu"), "--config=kleaver", "--timeout=0.5")
    rows = bench.rows()
    assert done.returncode == 0
    assert [row["result"] for row in rows] == ["sat", "sat", "timeout", "sat", "unsat"]
    seconds = [float(row["seconds"]) for row in rows]
    assert seconds[0] == seconds[3] == 0 < seconds[1] and seconds[2] == 0.5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes(bench, number):
    arguments = [bench.log("a", "s"), bench.log("b", "suhs"), "--config=auto", "--timeout=0.7"]
    command = [*MEMSIGHT, "bench", "--out=out", "--repeat=1", *arguments]
    with subprocess.Popen(command, cwd=bench.folder, stderr=subprocess.PIPE, text=True) as process:
        until(lambda: len(bench.rows()) == 3)
        workers = descendants(process.pid)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    until(lambda: not any(map(is_alive, workers)))
    kept = (bench.out / "results.csv").read_text()
    assert len(bench.rows()) == 3
    (bench.out / "results.csv").write_text(kept + "b,auto:auto,0,2,ti")
    done = bench(*arguments)
    assert done.returncode == 0 and "1 of 2 runs are done" in done.stderr
    assert (bench.out / "results.csv").read_text().startswith(kept)
    assert [(row["log"], row["result"]) for row in bench.rows()[2:]] == [
        ("b", r) for r in ("unsat", "timeout", "sat")
    ]


@pytest.mark.parametrize("mode", [[], ["--whole-process"]])
def test_auto_hands_a_query_over(bench, mode, monkeypatch):
    if not {"yices", "z3"} <= {*memsight.solvers()}:
        pytest.skip("it needs Yices and Z3")
    (bench.folder / "libyices.so").write_text("no library")
    monkeypatch.setenv("MEMSIGHT_LIBYICES", str(bench.folder / "libyices.so"))
    assert bench(bench.log("a", "s"), "--config=auto:arrays:none", *mode).returncode == 0
    assert [row["result"] for row in bench.rows()] == ["sat"]


def test_a_folder_is_not_mixed_with_other_measurements(bench):
    assert bench(bench.log("a", "s"), "--config=z3").returncode == 0
    kept = (bench.out / "results.csv").read_bytes()
    assert "was measured with --timeout None, not 5" in bench("a", "--config=z3", "--timeout=5").stderr
    assert "has measured another log as a" in bench(bench.log("a", "u"), "--config=z3").stderr
    assert (bench.out / "results.csv").read_bytes() == kept


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent"], "absent: no such file"),
        (["a", "--config=z3:trie"], "--config 'z3:trie': the encoding"),
        (["a", "--config=nosuch:tree"], "'nosuch' was not found"),
        (["a", "--config=z3", "--config=z3:auto:all"], "given twice"),
        (["a", "--config=smtlib:z3"], "add --whole-process"),
        (["a", "--config=smtlib:z3", "--whole-process"], "cannot read a, which is KQuery"),
        (["a", "--repeat=0"], "--repeat must be a positive"),
        (["a", "--cutoff=1"], "--cutoff needs --whole-process"),
    ],
)
def test_refusals(bench, arguments, cause):
    bench.log("a", "s")
    done = bench(*arguments)
    assert done.returncode == 2 and cause in done.stderr and not bench.rows()


def test_a_second_klee_folder_can_be_added(bench):
    folders = ["klee-out-0", "klee-out-1"]
    for folder, kinds in zip(folders, ["s", "uu"], strict=True):
        (bench.folder / folder).mkdir()
        bench.log(f"{folder}/solver-queries.kquery", kinds)
        assert bench(folder, "--config=z3").returncode == 0
    assert "2 of 2 runs are done" in bench(*folders, "--config=z3").stderr
    added = "klee-out-1/solver-queries.kquery"
    assert [row["log"] for row in bench.rows()] == ["solver-queries", added, added]


def test_a_growing_log_is_measured_as_it_was(bench):
    bench.program("kleaver", r"echo '(query [] true)' >> a; printf 'Query 0:\tINVALID\n'")
    done = bench(bench.log("a", "s"), "--config=kleaver", "--config=z3", "--whole-process", "--repeat=2")
    assert done.returncode == 0
    assert "(query [] true)" in (bench.folder / "a").read_text()
    assert [row["query"] for row in bench.rows()] == ["0"] * 4


VERDICTS = r"printf 'Query 0:\tINVALID\nQuery 1:\tVALID\n'"


@pytest.mark.parametrize("fault", ["exec cat a > /dev/full", f"{VERDICTS}; kill -XFSZ $$"])
def test_a_failure_of_the_machine_is_not_stored(bench, fault, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    arguments = [bench.log("a", "su"), "--config=kleaver", "--whole-process"]
    bench.program("kleaver", fault)
    done = bench(*arguments)
    assert (done.returncode, done.stdout) == (2, "") and "the machine's failure" in done.stderr
    assert bench.rows() == bench.rows("runs.csv") == []
    bench.program("kleaver", VERDICTS)
    assert bench(*arguments).returncode == 0
    assert [row["result"] for row in bench.rows()] == ["sat", "unsat"]


@pytest.mark.parametrize(("again", "status"), [(VERDICTS, "finished"), ("kill -KILL $$", "failed")])
def test_a_killed_run_is_done_once_more(bench, again, status):
    first = '[ "$1" = --version ] && exit; mkdir once && kill -KILL $$'
    bench.program("kleaver", f"{first}; {again}")
    bench(bench.log("a", "su"), "--config=kleaver", "--whole-process")
    assert [run["status"] for run in bench.rows("runs.csv")] == [status]
