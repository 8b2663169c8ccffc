import itertools
import os
import signal
import subprocess

import pytest
from harness import MEMSIGHT
from serving import until

from backends import registry

distributed = pytest.importorskip("distributed")


def test_a_killed_worker_loses_and_doubles_no_row(bench):
    # The logs' names are relative to a folder that is not the workers' own, so they must be shipped.
    logs = [bench.log("a", "suh"), bench.log("b", "hsu")]
    solver = registry.resolve("auto")[0]
    configs = [f"{solver}:arrays", f"{solver}:tree"]
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        pids = client.run(os.getpid)
        command = [*MEMSIGHT, "bench", *logs, *(f"--config={config}" for config in configs), "--repeat=2"]
        command += ["--timeout=0.4", "--out=out", "--scheduler", cluster.scheduler_address]
        with subprocess.Popen(
            command, cwd=bench.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as run:
            until(bench.rows)
            until(lambda: any(client.processing().values()))
            victim = max(client.processing().items(), key=lambda item: len(item[1]))[0]
            os.kill(pids[victim], signal.SIGKILL)
            done_before = len(bench.rows())
            errors = run.communicate(timeout=100)[1].decode()
    assert run.returncode == 0 and "Traceback" not in errors
    assert 0 < done_before < 24
    assert bench.keys() == list(itertools.product(logs, configs, range(2), range(3)))
    assert sorted(row["result"] for row in bench.rows()) == ["sat"] * 8 + ["timeout"] * 8 + ["unsat"] * 8


def test_a_bad_address(bench):
    done = bench(bench.log("a", "s"), "--scheduler=nosuch://address")
    assert done.returncode == 2 and "cannot reach the Dask scheduler" in done.stderr
