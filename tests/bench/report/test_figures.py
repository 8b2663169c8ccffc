import hashlib
import random
from collections import Counter

import pytest

from bench.report import page, tables
from bench.report.analysis import Analysis, Time, speedup
from bench.report.confidence import critical_t, ratio_interval
from bench.report.plots import decades
from bench.tables import markdown
from bench.tasks import configuration
from bench.tasks.logs import Log, Origin, named_as_in, snapshots
from bench.tasks.records import FINISHED, Row, Run, Settings
from bench.tasks.task import interleave
from memsight.explain.survey import Survey


def analysis(**times):
    """Of one log, run once."""
    rows = [Row("log", name, 0, n, "sat", time) for name, own in times.items() for n, time in enumerate(own)]
    runs = [Run("log", name, 0, FINISHED, 99.0) for name in times]
    return Analysis(
        {"log": Survey("kquery", len(rows) // len(times))}, list(times), 1, Settings(), rows, runs
    )


@pytest.mark.parametrize(
    ("freedom", "value"), [(1, 12.706), (2, 4.303), (3, 3.182), (4, 2.776), (9, 2.262), (100, 1.984)]
)
def test_students_t(freedom, value):
    assert critical_t(freedom) == pytest.approx(value, abs=1e-3)


def test_the_interval_holds_the_true_ratio_95_times_in_100():
    rng, held = random.Random(1), 0
    for _ in range(2000):
        low, high = ratio_interval(*([rng.gauss(mean, mean / 10) for _ in range(4)] for mean in (6, 2)))
        held += low <= 3 <= high
    assert held / 2000 == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize(
    ("baseline", "rival", "text"),
    [
        (False, False, "4.00× [4.00, 4.00]"),
        (True, False, "≥ 4.00×"),
        (False, True, "≤ 4.00×"),
        (True, True, "n/a"),
    ],
)
def test_bounds_carry_over_to_the_speedup(baseline, rival, text):
    assert tables.speedup_text(speedup(Time([4, 8], baseline), Time([1, 2], rival))) == text


def test_queries_are_binned_by_the_baselines_time():
    bins = decades(analysis(old=[0, 0.00005, 0.01, 0.09, 2], new=[1, 2, 3, 4, 0.5]))
    assert [(found.label, found.count, *found.seconds) for found in bins] == [
        ("[0, 0.0001)", 2, 0.00005, 3),
        ("[0.01, 0.1)", 2, pytest.approx(0.1), 7),
        ("[1, 10)", 1, 2, 0.5),
    ]


def test_a_table_pastes_into_markdown():
    found = analysis(old=[1, 2], new=[0.25, 0.25])
    assert markdown(tables.per_log(found, found.configs)).splitlines() == [
        "| Log   | Queries | old (s) | new (s) | Speed-up |",
        "| ----- | ------: | ------: | ------: | -------: |",
        "| log   |       2 |    3.00 |   0.500 |    6.00× |",
        "| Total |       2 |    3.00 |   0.500 |    6.00× |",
    ]


def test_names_stay_text_in_the_plots():
    pytest.importorskip("matplotlib")
    html = page.render(analysis(**{"$\\x$<b>": [1], "_</svg>": [2]}), [])
    assert "<b>" not in html and html.count("</svg>") == 3
    assert html.count(">_&lt;/svg&gt;</text>") == 2


def test_a_users_matplotlib_settings_do_not_reach_the_report():
    matplotlib = pytest.importorskip("matplotlib")
    with matplotlib.rc_context({"figure.facecolor": "#123456"}):
        html = page.render(analysis(old=[1], new=[2]), [])
    assert "<svg" in html and "#123456" not in html


def test_the_report_does_without_matplotlib(monkeypatch):
    monkeypatch.setattr(page, "can_plot", lambda: False)
    html = page.render(analysis(old=[1], new=[2]), [])
    assert "<svg" not in html and "need matplotlib" in html and "0.50×" in html


def test_rivals_run_back_to_back_and_take_turns():
    surveys = {Log(name, name, ""): Survey() for name in "ab"}
    rivals = configuration.parse_all(["x", "y", "z"], "all")
    tasks = list(interleave(surveys, rivals, 3, Settings()))
    rounds = [tasks[start : start + 3] for start in range(0, 18, 3)]
    assert len({task.key for task in tasks}) == 18
    assert all(len({(task.log, task.repeat) for task in turn}) == 1 for turn in rounds)
    assert set(Counter((turn[0].log, turn[0].configuration) for turn in rounds).values()) == {1}


def test_shortcuts_for_the_run_and_for_one_configuration():
    texts = ["stp:chain", "stp:chain:all", "z3:tree:no-repair", "z3::bytes,split", "kleaver"]
    names = [found.name for found in configuration.parse_all(texts, "none")]
    assert names == ["stp:chain:none", "stp:chain", "z3:tree:no-repair", "z3:auto:split,bytes", "kleaver"]


def test_logs_with_one_name_are_told_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("klee-out-0", "klee-out-1"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "solver-queries.kquery").touch()

    def names(measured, *paths):
        with snapshots(paths) as logs:
            return [log.name for log in named_as_in(measured, logs)]

    long = [f"klee-out-{number}/solver-queries.kquery" for number in (0, 1)]
    assert names({}, "klee-out-0", "./klee-out-0") == ["solver-queries"]
    assert names({}, "klee-out-0", "klee-out-1") == long
    # The first release stored no paths, so its logs are known by their content.
    (tmp_path / long[1]).write_text("(query [] true)")
    old = {"solver-queries": Origin(None, hashlib.sha256().hexdigest())}
    assert names(old, "klee-out-1", "klee-out-0") == [long[1], "solver-queries"]
    assert names(old, "klee-out-1") == [long[1]]


def repeated(**times):
    """Of one query, with each repeat's time."""
    rows = [Row("log", name, n, 0, "sat", time) for name, own in times.items() for n, time in enumerate(own)]
    runs = [Run(row.log, row.config, row.repeat, FINISHED, 99.0) for row in rows]
    return Analysis(
        {"log": Survey("kquery", 1)}, list(times), len(rows) // len(times), Settings(), rows, runs
    )


@pytest.mark.parametrize(
    ("times", "start"),
    [
        ({"old": [4, 4.1, 3.9], "new": [1, 1.1, 1]}, "Fastest: new."),
        ({"old": [4, 4.1, 3.9], "new": [3.7, 4.3, 3.9]}, "A tie: new, old."),
        ({"old": [9, 9, 9], "a": [1, 1.2, 1.1], "b": [1.2, 1, 1.15]}, "A tie: a, b."),
        # b is always a tenth behind a, but the intervals in the table overlap.
        ({"old": [9, 9, 9], "a": [1, 1.5, 2], "b": [1.1, 1.65, 2.2]}, "A tie: a, b."),
        ({"old": [4], "new": [1]}, "Lowest time: new. One repeat cannot tell"),
        ({"old": [4, 5]}, "Only old was measured."),
    ],
)
def test_a_tie_is_called_a_tie(times, start):
    assert tables.verdict(repeated(**times)).startswith(start)


def test_the_baseline_is_named_for_what_it_is():
    ours = tables.baseline(repeated(**{"stp:arrays": [2], "stp:auto": [1]}), ["my log"])
    assert "is MemSight itself, with arrays left to the solver. It is not KLEE's time" in ours
    assert ours.endswith("memsight bench 'my log' --config kleaver --config auto")
    assert "KLEE's own solver" in tables.baseline(repeated(kleaver=[2], z3=[1]), ["a"])
