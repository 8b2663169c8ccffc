"""Which of KLEE's errors are only the halt."""

import pytest

from memsight.live.report import CUT_OFF, Report
from memsight.live.running import halting

TIMED_OUT = "Error: Query timed out (fork).\n"
OUT_OF_BOUND = "Error: memory error: out of bound pointer\n"


def report_of(folder, errors_before_cut_off=None):
    report = Report(output_folder=bytes(folder), errors_before_cut_off=errors_before_cut_off or 0)
    report.by_status[CUT_OFF] = errors_before_cut_off is not None
    return report


def test_earlier_timeouts_and_true_errors_stay(tmp_path):
    kept = ["test999998.solver.err", "test999999.user.err", "test1000001.ptr.err"]
    for name in [*kept, "test1000000.solver.err"]:
        (tmp_path / name).write_text(TIMED_OUT)
    assert halting.correct(report_of(tmp_path), 0) == (0, [])
    assert halting.correct(report_of(tmp_path, 2), 0)[0] == 0
    assert {path.name for path in tmp_path.iterdir()} == {*kept, "test1000000.early"}
    assert (tmp_path / "test1000000.early").read_text() == "Execution halting.\n"


@pytest.mark.parametrize(
    ("reason", "errors_before_cut_off", "status"),
    [
        ("Execution halting.\n", None, 0),
        (TIMED_OUT, 0, 0),
        (TIMED_OUT, None, 1),
        (OUT_OF_BOUND, 0, 1),
        (None, 0, 1),
    ],
)
def test_exit_on_error_fails_the_run_only_for_an_error(tmp_path, reason, errors_before_cut_off, status):
    (tmp_path / "warnings.txt").write_text(f"KLEE: ERROR: EXITING ON ERROR:\n{reason}\n" if reason else "")
    assert halting.correct(report_of(tmp_path, errors_before_cut_off), 1)[0] == status
