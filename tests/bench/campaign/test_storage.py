import csv
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.campaign.folder import Campaign
from bench.campaign.sheet import Sheet
from bench.tasks.logs import Log
from bench.tasks.records import Row, Run, Settings
from memsight import InputError, UsageError

# A folder in format 1. Every later release must resume it.
FORMAT_1 = {
    "campaign.json": """{"format": 1, "invocations": [],
 "settings": {"whole_process": false, "timeout": null, "cutoff": null, "check": false},
 "logs": {"-a": {"sha256": "00", "survey": {"language": "kquery", "queries": 1, "loads": 2, "widest_load": 3,
  "stores": 0, "widest_store": 0, "literal": [], "unreadable": [], "damage": []}}}}""",
    "results.csv": "log,config,repeat,query,result,seconds,parse_seconds,rewrite_seconds,solve_seconds,"
    "check_seconds,terms_before,terms_after,recorded,reason\n'-a,kleaver,0,0,sat,0.5,,,0.5,,,,,\n",
    "runs.csv": "log,config,repeat,status,wall_seconds,reason\n'-a,kleaver,0,finished,0.75,\n",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FORMAT_1.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_format_1_is_read(folder, start, line_end):
    (folder / "results.csv").write_text(start + FORMAT_1["results.csv"], newline=line_end)
    with Campaign(folder, Settings()) as campaign:
        assert [*campaign.rows.records.values()] == [
            Row("-a", "kleaver", 0, 0, "sat", 0.5, solve_seconds=0.5)
        ]
        assert [*campaign.runs.records.values()] == [Run("-a", "kleaver", 0, "finished", 0.75)]
        assert campaign.survey(Log("-a", "a", "00")).widest_load == 3


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("results.csv", ",", ";", "results.csv:1:1: the header is not"),
        ("results.csv", "sat,0.5", 'sat,"0,5"', "results.csv:2:1: seconds is '0,5', not a number"),
        ("runs.csv", "0.75,", "0.75", "runs.csv:2:1: 5 cells where 6"),
        ("campaign.json", '"format": 1', '"format": 2', "has format 2"),
        ("campaign.json", "}}}}", "", "campaign.json: damaged"),
    ],
)
def test_damage_is_named_and_left_as_it_is(folder, name, old, new, cause):
    (folder / name).write_text(FORMAT_1[name].replace(old, new))
    with pytest.raises((InputError, UsageError), match=cause):
        Campaign(folder, Settings())
    assert (folder / name).read_text() == FORMAT_1[name].replace(old, new)


def test_one_writer_at_a_time(folder):
    with Campaign(folder, Settings()), pytest.raises(UsageError, match="is writing to"):
        Campaign(folder, Settings())


def test_a_strangers_results_are_not_appended_to(folder):
    (folder / "campaign.json").unlink()
    with pytest.raises(UsageError, match=r"no campaign\.json"):
        Campaign(folder, Settings())


@settings(max_examples=50)
@given(st.text("=+-@' ,\"a", max_size=5), st.text(max_size=8))
def test_text_is_never_a_formula_and_keys_read_back(log, reason):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "runs.csv")
        for _ in range(2):
            with closing(Sheet(path, Run, 3)) as sheet:
                sheet.add(Run(log, "z3", 0, "failed", 1.0, reason))
                assert list(sheet.records) == [(log, "z3", 0)]
        _, cells = csv.reader(path.read_text().splitlines())
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)


@pytest.mark.parametrize("is_ended", [True, False])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_rows_that_were_saved_again_are_kept(folder, line_end, is_ended):
    saved = line_end.join(FORMAT_1["results.csv"].splitlines())
    (folder / "results.csv").write_bytes((saved + line_end * is_ended).encode())
    with Campaign(folder, Settings()) as campaign:
        campaign.rows.add(Row("b", "z3", 0, 0, "sat"))
        assert len(campaign.rows.records) == 2
    assert (folder / "results.csv").read_bytes().decode() == line_end.join(
        [saved, "b,z3,0,0,sat,,,,,,,,,", ""]
    )


@pytest.mark.parametrize("half", ["b,z3,0,fini", "b,z3,0,finished,1", 'b,z3,0,failed,1.5,"one, t'])
def test_half_a_line_is_dropped(folder, half):
    (folder / "runs.csv").write_text(FORMAT_1["runs.csv"] + half)
    Campaign(folder, Settings()).close()
    assert (folder / "runs.csv").read_text() == FORMAT_1["runs.csv"]


def test_a_users_files_are_left_alone(folder):
    (folder / "campaign.tmp").write_text("mine")
    (folder / "runs.csv").write_text("my one line")
    with pytest.raises(InputError, match="the header is not"):
        Campaign(folder, Settings())
    assert [(folder / name).read_text() for name in ("campaign.tmp", "runs.csv")] == ["mine", "my one line"]
    assert {path.name for path in folder.iterdir()} == {*FORMAT_1, "campaign.tmp"}
