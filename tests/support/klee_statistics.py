"""KLEE's `run.stats`, made by hand."""

import sqlite3
from contextlib import closing


def write_statistics(folder, rows):
    """A row is seconds, instructions, covered instructions, and seconds in the solver and in its chain."""
    with closing(sqlite3.connect(folder / "run.stats")) as table, table:
        table.execute(
            "CREATE TABLE stats (WallTime, Instructions, CoveredInstructions, QueryTime, SolverTime)"
        )
        for seconds, instructions, covered, solver, chain in rows:
            row = (seconds * 1e6, instructions, covered, solver * 1e6, chain * 1e6)
            table.execute("INSERT INTO stats VALUES (?, ?, ?, ?, ?)", row)
