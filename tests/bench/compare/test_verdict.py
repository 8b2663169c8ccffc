import pytest
from whole_runs import made_up

from bench.compare import page
from bench.compare.runner import CUT_OFF, FAILED, FINISHED, LOST_PATHS, Point
from bench.compare.verdict import obstacles, remarks, verdict


def runs(stock, ours, best=None):
    """Each argument has the fields of one run for each repeat."""
    given = {"stock": stock, "stock-best": best or stock, "memsight": ours}
    return {name: [made_up(name, n, **fields) for n, fields in enumerate(own)] for name, own in given.items()}


def covering(*counts):
    return [{"covered": count} for count in counts]


def finishing(*times):
    return [{"status": FINISHED, "seconds": time} for time in times]


def finding(seconds, file="a.c", **fields):
    bug = {"kind": "abort", "message": "abort", "file": file, "line": 1, "function": "f", "seconds": seconds}
    return [{"bugs": [bug], **fields}]


def losing(seconds, kind="timeout", **fields):
    loss = {"kind": kind, "file": "a.c", "line": 7, "paths": 1}
    return [{"status": LOST_PATHS, "seconds": seconds, "losses": [loss], **fields}]


@pytest.mark.parametrize(
    ("stock", "ours", "headline", "ground"),
    [
        (
            [{"share": 0.04}],
            covering(1100),
            "No gain: the solver is 4% of this run.",
            "cannot be told from noise",
        ),
        (covering(1000), covering(1200), "MemSight was ahead in this run.", "cannot be told from noise"),
        (covering(1000, 1010, 990), covering(1200, 1190, 1210), "MemSight helps", "beyond the noise"),
        (covering(1000, 1300, 900), covering(1200, 1000, 1210), "No clear gain", "within the noise"),
        (covering(1200, 1200), covering(1000, 1000), "No gain: stock KLEE does better", "0.83× as much"),
        (covering(1000), covering(1001), "No gain: MemSight gets as far", "1.00× as much"),
        (finishing(8, 8.1), finishing(2, 2), "MemSight helps", "finished 4.03× as fast"),
        (covering(1000), finishing(2), "MemSight was ahead", "the other did not finish"),
        (finishing(2), covering(1000), "No gain: stock KLEE did better", "did not finish in 60.00 s"),
        (covering(0), covering(0), "No gain: MemSight gets as far", "0 instructions against 0"),
        (losing(3), covering(1200), "MemSight was ahead", "covered 1.20× as much"),
        (losing(3, covered=900), finishing(20), "MemSight was ahead", "covered 1.11× as much"),
        (finishing(20), losing(3, covered=900), "No gain: stock KLEE did better", "0.90× as much"),
        (losing(3), losing(20, "size"), "No gain: MemSight gets as far", "1.00× as many"),
        (losing(8, "float"), losing(2, "float"), "MemSight was ahead", "ran out of paths 4.00× as fast"),
        ([{"covered": 2000, "share": 0.04}], finding(9), "MemSight was ahead", "1 bug against 0"),
        (finding(9), covering(2000), "No gain: stock KLEE did better", "0 bugs against 1"),
        (finding(30, covered=2000), finding(3), "MemSight was ahead", "both found 10.00× as fast"),
        (finding(0.1), finding(0.4, covered=2000), "MemSight was ahead", "1 bug against 1"),
        (finding(9) + covering(1000), finding(9) * 2, "No gain: MemSight gets as far", "1 bug against 0.5"),
    ],
)
def test_verdicts(stock, ours, headline, ground):
    said = verdict(runs(stock, ours))
    assert said[0].startswith(headline) and ground in " ".join(said[1:])


def test_the_rival_is_the_better_stock():
    said = verdict(runs(covering(500), covering(1000), best=covering(2000)))
    assert said[0].startswith("No gain: stock KLEE at its best flags did better")
    assert "Beside your own command, stock at its best flags covered 4.00× as much" in " ".join(said)


def test_a_stock_run_that_was_killed_before_its_first_sample_is_not_taken_for_idle():
    killed = [{"status": CUT_OFF, "stalled_seconds": 80, "instructions": 0, "covered": 0}]
    stuck = {"instructions": 355, "covered": 66}
    assert verdict(runs(killed, [stuck]))[0].startswith("No gain: MemSight gets as far")
    further = {"progress": [Point(0, 0, 0), Point(0.2, 355, 66), Point(60, 10_000, 1000)]}
    assert "1,000 instructions against 66" in verdict(runs(killed, [further]))[1]


def test_a_bug_that_one_side_missed_is_named_and_so_is_a_loss():
    said = verdict(runs(finding(1), finding(1, "b.c")))
    assert "Only MemSight found 1 of the bugs, such as b.c:1: abort." in said
    assert "Only stock KLEE found 1 of the bugs, such as a.c:1: abort." in said
    assert remarks(runs(covering(9), losing(3))) == [
        "memsight gave up paths: timeout at a.c:7 (1 or more paths)."
    ]


def test_obstacles():
    loading = [{"status": FINISHED, "seconds": 5, "exploring_seconds": 0.1}]
    assert "ends at once" in obstacles(runs(loading, loading))[0]
    assert obstacles(runs(loading, covering(1000))) == []  # That we alone take long is a verdict.
    assert obstacles(runs(loading, [{"status": FAILED, "reason": "no"}])) == ["memsight failed: no"]


def test_the_programs_text_stays_text_in_the_report(tmp_path):
    found = runs(finding(1, "<script>.c"), covering(1000))
    html = page.render(found, page.Conclusion(verdict(found), [], []), tmp_path, 60, {"command": "<img>"})
    assert "<script" not in html and "<img" not in html and "&lt;script&gt;.c:1" in html
