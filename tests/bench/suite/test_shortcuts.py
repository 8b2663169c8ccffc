import json
from pathlib import Path

import memsight
from bench import processes
from bench.suite import shortcuts


def took(*seconds):
    """A run of `memsight solve` whose queries took so long."""
    answers = [{"result": "sat", "seconds": {"rewrite": 0, "solve": each}} for each in seconds]
    return processes.Cost(sum(seconds), output="\n".join(map(json.dumps, answers)))


def test_the_promise_is_judged_by_each_querys_own_best(capsys, monkeypatch):
    default, sweep, solver = took(1.0, 0.41, 0.01), took(0.1, 2.0, 0.001), took(3.0, 0.1, 0.002)
    runs = iter([default, sweep, solver])
    monkeypatch.setattr(shortcuts, "SHORTCUTS", ("sweep",))
    monkeypatch.setattr(processes, "run", lambda _: next(runs))
    assert shortcuts.main(["log", "--all"]) == 0
    printed = capsys.readouterr().out
    assert "0.20 s in all" in printed and "median 10.0" in printed and "1 of 3 exceed" in printed
    assert printed.endswith("- query 0: 1.000 s; 0.100 s by sweep\n\n")


def test_a_peer_is_one_more_method(bench, capsys, monkeypatch):
    monkeypatch.setattr(shortcuts, "SHORTCUTS", ("bytes", "repair"))
    bench.program("peer", """echo '{"result": "sat", "seconds": {"rewrite": 3, "solve": 4}}'""")
    log = str(bench.folder / bench.log("a", "s"))
    assert shortcuts.main([log, "--all", f"--peer={bench.folder}/peer -j1"]) == 0
    rows = [line.split("|")[1:3] for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert [name.strip() for name, _ in rows[2:5]] == ["default", "repair", "solver"]
    assert rows[5][1].strip() == "7.00"


def test_methods_run_only_on_a_slow_query_and_its_lead_in(bench, capsys, monkeypatch):
    seen = []

    def run(command):
        if "--shortcuts" not in command:
            return took(0.001, 0.001, 0.001, 1.0, 0.001)
        seen.extend(answer.result for file in command[-2:] for answer in memsight.solve(Path(file)))
        return took(0.001, 0.1)

    monkeypatch.setattr(shortcuts, "SHORTCUTS", ())
    monkeypatch.setattr(shortcuts, "LEAD_IN", 1)
    monkeypatch.setattr(processes, "run", run)
    assert shortcuts.main([str(bench.folder / bench.log("a", "uusuu"))]) == 0
    printed = capsys.readouterr().out
    assert seen == ["sat", "unsat"] and "1 of 5 queries take over 20 ms" in printed
    assert "- query 3: 1.000 s; 0.100 s by solver" in printed
