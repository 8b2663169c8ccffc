"""Each option that works has the effect that it has in the real kleaver."""

import gzip
import re

import pytest

from kleaver_compat.flags import WORKING

# Without its caches, each query reaches kleaver's solver and both kinds of log.
UNCACHED = [f"--use-{name}=false" for name in ("independent-solver", "cex-cache", "branch-cache")]
FACTORS = "(ZExt w128 (ReadLSB w64 0 n)) (ZExt w128 (ReadLSB w64 8 n))"
EASY = """array n[16] : w32 -> w8 = symbolic
array a[1] : w32 -> w8 = symbolic
(query [(Eq 3 (Read w8 0 a))] (Ult (Read w8 0 a) 4))
(query [] (Ult (Read w8 0 a) 4))
(query [(Eq 3 (Read w8 0 a))] false [(Read w8 0 a)])
(query [(Eq 3 (Read w8 0 a))] false [] [a])
"""
HARD = f"{EASY}(query [] (Not (Eq {18446744073709551557 * 13835058055282163729} (Mul w128 {FACTORS}))))\n"
SLOW_ONLY = "--max-solver-time=1s --use-query-log=all:kquery --min-query-time-to-log=1h"
CASES = {
    "--solver-backend=z3": EASY,
    "--solver-backend=dummy": EASY.rpartition("(query")[0],
    "--solver-backend=dummy --use-fast-cex-solver": EASY.partition("(query [] ")[0],
    "--use-query-log=all:kquery,all:smt2,solver:kquery,solver:smt2": EASY,
    "--use-query-log=all:kquery --query-log-dir=logs --compress-query-log": EASY,
    "--query-log-dir=absent": EASY,
    SLOW_ONLY: HARD,
    f"{SLOW_ONLY} --log-timed-out-queries=false": HARD,
    "--debug-crosscheck-core-solver=z3": EASY,
    "--debug-validate-solver": EASY,
    "--ignore-stp-failures": EASY,
}


def take_logs(folder):
    """Each log's comments, without times. The files are removed."""
    logs = {}
    for path in list(folder.rglob("*-queries.*")):
        text = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()
        comments = re.findall(r"(?m)^[#;](?: Query|   ).*", text)
        logs[str(path.relative_to(folder))] = [line.partition(" -- Elapsed")[0] for line in comments]
        path.unlink()
    return logs


@pytest.mark.parametrize("options", CASES)
def test_the_same_answers_status_and_logs(ours, real, tmp_path, options):
    (tmp_path / "logs").mkdir()
    effects = []
    for kleaver in (real, ours):
        done = kleaver(*UNCACHED, *options.split(), stdin=CASES[options])
        effects.append((done.returncode, done.stdout.partition("--\n")[0], take_logs(tmp_path)))
    assert effects[0] == effects[1]


def test_every_working_option_is_compared():
    compared = set(re.findall(r"--([\w-]+)", " ".join(CASES)))
    assert set(WORKING) - compared == {"ignore-solver-failures"}  # KLEE 3.1's name for --ignore-stp-failures
