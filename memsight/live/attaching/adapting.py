"""What KLEE's own options mean for the shim, and the few that we add to them."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

from memsight.live.attaching.attach import STP, Z3, Attachment
from memsight.live.attaching.command_line import CommandLine
from rewriter.errors import UsageError

# KLEE sets its time limit on just those queries whose failure it can handle, and so tells the shim which
# may fail. If the user gives no limit, KLEE gets this one as a mark, and the shim does not enforce it.
MARK = "1000000s"
_NEEDS_REAL_Z3 = {
    "debug-z3-dump-queries": "--use-query-log=solver:smt2",
    "debug-z3-log-api-interaction": "--use-query-log=solver:smt2",
    "debug-z3-validate-models": "--debug-assignment-validating-solver",
}
# Whoever gives one of these wants to see or to set KLEE's own chain of solvers, which then stays.
_OF_THE_CHAIN = (
    "use-independent-solver", "use-cex-cache", "use-branch-cache", "use-fast-cex-solver", "cex-cache-try-all",
    "cex-cache-superset", "debug-cex-cache-check-binding", "debug-assignment-validating-solver",
    "debug-dump-stp-queries",
)  # fmt: skip


def remarks(line: CommandLine, attachment: Attachment) -> list[str]:
    """What the user should know before KLEE starts. Raises UsageError at an option that cannot work."""
    for name, replacement in _NEEDS_REAL_Z3.items():
        if attachment.front_end == Z3 and line.is_on(name):
            raise UsageError(f"--{name} needs the Z3 whose place MemSight takes; use {replacement}")
    found = []
    if attachment.has_static_stp and line.value("solver-backend") is None:
        found.append("this KLEE's STP is linked statically, so it is attached through Z3")
    if attachment.front_end == STP and line.value("debug-crosscheck-core-solver") == STP:
        found.append(
            "--debug-crosscheck-core-solver=stp compares MemSight with itself, since it takes STP's place; "
            "use z3 there, or --verify"
        )
    return found


def _is_unforked(line: CommandLine, attachment: Attachment) -> bool:
    """KLEE forks in spite of the option if it has a time limit."""
    is_wished = attachment.front_end == STP and line.is_off("use-forked-solver")
    return is_wished and line.seconds("max-solver-time") == 0


def let_queries_fail(line: CommandLine, klee: str, attachment: Attachment) -> Attachment:
    """For a run with a limit on queries. An unforked STP has no way to tell KLEE of a failure.

    Z3 has one with no fork. That is better than forking, where KLEE aborts on a model of 1 MiB.
    """
    if not _is_unforked(line, attachment):
        return attachment
    if Z3 in attachment.linked and line.value("solver-backend") is None:
        with suppress(UsageError):
            attachment = Attachment(klee, Z3)
            line.set("solver-backend", Z3)
            return attachment
    line.set("use-forked-solver", "true")  # As KLEE does for its own limit.
    return attachment


def _keeps_chain(line: CommandLine) -> bool:
    logs_solver = any("solver:" in word for word in line.options) and line.value("use-query-log")
    return bool(logs_solver) or any(line.value(name) is not None for name in _OF_THE_CHAIN)


def adapt(line: CommandLine, attachment: Attachment) -> dict[str, Any]:
    """Changes KLEE's options, and returns the shim's settings that follow from them."""
    if attachment.has_static_stp and line.value("solver-backend") is None:
        line.set("solver-backend", Z3)
    # A limit would make KLEE fork against the user's wish.
    limit_is_mark = line.seconds("max-solver-time") == 0 and not _is_unforked(line, attachment)
    if limit_is_mark:
        line.set("max-solver-time", MARK)
    return {
        "replaces_chain": os.uname().machine == "x86_64" and not _keeps_chain(line),
        "has_seeds": any(line.value(name) is not None for name in ("seed-file", "seed-dir")),
        "rewrites_equalities": not line.is_off("rewrite-equalities"),
        "checks_rewriting": os.environ.get("MEMSIGHT_CHECK") in ("1", "rewriting"),
        "front_end": attachment.front_end,
        "limit_is_mark": limit_is_mark,
        "max_time_ms": round((line.seconds("max-time") or 0) * 1000),
    }
