"""Folders that earlier releases wrote. `out` is 8d313bf's, `twelve` 9e811d3's, and both wrote `resumed`."""

import json
import shutil

import pytest
from harness import DATA

import memsight
from bench.tasks.configuration import parse
from bench.tasks.logs import Log
from bench.tasks.records import Settings
from bench.tasks.task import comparable, interleave
from memsight.explain.survey import Survey

TODAY = "no-deepen,no-ranges,no-enumerate"


def stored_command(bench, folder):
    shutil.copy(DATA / "campaign" / "a.kquery", bench.folder)
    shutil.copytree(DATA / "campaign" / folder, bench.out)
    return json.loads((bench.out / "campaign.json").read_text())["invocations"][-1]["command"].split()[2:]


def runs(bench):
    return [(run["config"], int(run["repeat"])) for run in bench.rows("runs.csv")]


@pytest.mark.parametrize("folder", ["out", "twelve", "resumed"])
def test_a_folder_opens_whole(bench, folder):
    command = stored_command(bench, folder)
    stored = bench.rows(), runs(bench)
    opened = bench(*command, "--out=out")
    assert opened.returncode == 0 and f"{len(stored[1])} of {len(stored[1])} runs are done" in opened.stderr
    assert (bench.rows(), runs(bench)) == stored
    page = (bench.out / "report.html").read_text()
    assert all(f"| {name} " in opened.stdout and name in page for name, _ in stored[1])


def test_more_runs_with_a_shortcut_that_is_gone_need_a_new_folder(bench):
    command = stored_command(bench, "twelve")
    stored = bench.rows(), runs(bench)
    refused = bench(*command, "--out=out", "--repeat=2")
    assert refused.returncode == 2 and (bench.rows(), runs(bench)) == stored
    assert (
        "z3:auto:no-deepen has a shortcut that is gone" in refused.stderr and "new folder" in refused.stderr
    )
    page = (bench.out / "report.html").read_text()
    assert all(f"| {name} " in refused.stdout and name in page for name, _ in stored[1])


def test_what_still_means_the_same_gets_more_runs(bench):
    stored_command(bench, "twelve")
    before, name = runs(bench), f"z3:tree:{TODAY},no-free"
    assert bench("a.kquery", f"--config={name}", "--repeat=2").returncode == 0
    assert runs(bench) == [*before, (name, 1)]


def test_auto_keeps_the_meaning_that_it_had(bench):
    if "yices" not in memsight.solvers():
        pytest.skip("the folder was measured with Yices")
    stored_command(bench, "out")
    before = runs(bench)
    resumed = bench("a.kquery", "--config=auto::none")
    assert resumed.returncode == 0 and "auto was yices alone" in resumed.stderr
    assert runs(bench) == [*before, ("auto:auto:none", 0)]
    (machine,) = json.loads((bench.out / "campaign.json").read_text())["invocations"][-1]["machines"]
    assert machine["solver auto"] == "yices"


@pytest.mark.parametrize("option", ["--config=z3::no-deepen", "--shortcuts=ranges"])
def test_a_new_folder_refuses_a_name_that_is_gone(bench, option):
    done = bench(bench.log("a", "s"), option)
    assert done.returncode == 2 and "is none of all, none" in done.stderr and not bench.out.exists()


@pytest.mark.parametrize(
    ("text", "name", "shortcuts", "is_retired"),
    [
        ("z3::no-gone", "z3:auto:no-gone", ("bytes", "split"), False),
        ("z3::no-bytes,no-gone", "z3:auto:split", ("split",), False),
        ("z3::bytes,repair", "z3:auto:bytes,repair", ("bytes", "repair"), False),
        ("z3::gone", "z3:auto:gone", ("gone",), True),
        ("z3", "z3:auto", ("bytes", "split", "gone"), True),
    ],
)
def test_a_name_means_the_shortcuts_of_its_folder(text, name, shortcuts, is_retired):
    found = parse(text, tables=(("bytes", "split", "gone"),))
    assert (found.name, found.shortcuts, found.is_retired) == (name, shortcuts, is_retired)


@pytest.mark.parametrize(("done", "whole"), [(0, 0), (1, 1), (3, 2), (4, 4), (7, 4), (8, 8)])
def test_an_interrupted_campaign_is_reported_as_far_as_it_is_whole(done, whole):
    surveys = {Log(name, name, "00"): Survey("kquery", 1) for name in "ab"}
    tasks = list(interleave(surveys, [parse("z3"), parse("kleaver")], 2, Settings()))
    assert comparable(tasks, tasks[:done].__contains__) == tasks[:whole]
