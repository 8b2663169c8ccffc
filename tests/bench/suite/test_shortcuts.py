from bench.suite import shortcuts


def test_the_promise_is_judged_by_each_querys_own_best(capsys):
    shortcuts._print_promise([1.0, 0.41, 0.01], {"sweep": [0.1, 2.0, 0.001], "solver": [3.0, 0.1, 0.002]})
    printed = capsys.readouterr().out
    assert "0.20 s in all" in printed and "median 10.0" in printed and "1 of 3 exceed" in printed
    assert printed.endswith("- query 0: 1.000 s; 0.100 s by sweep\n")


def test_a_peer_is_one_more_method(bench, capsys, monkeypatch):
    monkeypatch.setattr(shortcuts, "SHORTCUTS", ("bytes", "repair"))
    bench.program("peer", """echo '{"result": "sat", "seconds": {"rewrite": 3, "solve": 4}}'""")
    assert shortcuts.main([str(bench.folder / bench.log("a", "s")), f"--peer={bench.folder}/peer -j1"]) == 0
    rows = [line.split("|")[1:3] for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert [name.strip() for name, _ in rows[2:5]] == ["default", "repair", "solver"]
    assert rows[5][1].strip() == "7.00"
