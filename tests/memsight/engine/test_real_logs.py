"""The real logs beside the project, against their recorded answers."""

import resource

import pytest
from harness import SHARED, SOLVERS, needs_shared, records, run, shared_files, units

from memsight.engine.session import Session
from memsight.options import Options
from rewriter.encode import ENCODINGS

DAMAGED = {"killed.kquery": "killed.kquery:349:", "test8.kquery": "declares 23 cells but lists 19"}


def limit_address_space():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


@pytest.mark.parametrize("path", shared_files("corpus/*/*", "cases/logs/*", "cases/scale/*"))
def test_a_log_is_answered_as_it_recorded(path):
    done = run("solve", "--check", "--format", "jsonl", path, preexec_fn=limit_address_space)
    found = records(done)
    assert DAMAGED.get(path.name, "") in done.stderr and done.returncode == 2 * (path.name in DAMAGED)
    compared = [record for record in found if record.get("recorded") == record["result"]]
    assert len(compared) > 0.9 * len(found) or path.stem == "test000001"


@needs_shared
def test_other_peoples_files():
    files = sorted(path for path in SHARED.glob("public/*/*") if not path.name.startswith("LICENSE"))
    done = run("solve", "--check", "--format", "jsonl", *files)
    found = records(done)
    assert {record["file"] for record in found} == set(map(str, files))
    unanswered = [record for record in found if record["result"] not in ("sat", "unsat")]
    assert [DAMAGED["test8.kquery"] in record["reason"] for record in unanswered] == [True]
    assert done.returncode == 2 and sum("recorded" in record for record in found) > 950


@needs_shared
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("solver", SOLVERS)
def test_a_sample_on_every_solver_and_encoding(solver, encoding):
    session = Session(Options(solver=solver, encoding=encoding, shortcuts="none"))
    for name in ("hashtab", "lz4", "od", "stackvm"):
        for unit in units((SHARED / "corpus" / "kquery" / f"{name}.kquery.xz").read_bytes()[:4000])[5:60:9]:
            assert unit.error or session.answer(unit).result == unit.recorded
    session.close()
