"""What KLEE's own options mean for the shim, and the few that we add to them."""

from __future__ import annotations

from typing import Any

from memsight.live.attach import STP, Z3, Attachment
from memsight.live.command_line import CommandLine
from rewriter.errors import UsageError

# KLEE sets its time limit on just those queries whose failure it can handle, and so tells the shim which
# may be cut off. Given this one, the shim enforces none.
MARK = "1000000s"
_NEEDS_REAL_Z3 = {
    "debug-z3-dump-queries": "--use-query-log=solver:smt2",
    "debug-z3-log-api-interaction": "--use-query-log=solver:smt2",
    "debug-z3-validate-models": "--debug-assignment-validating-solver",
}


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


def adapt(line: CommandLine, attachment: Attachment, must_fail_softly: bool) -> dict[str, Any]:
    """Changes KLEE's options, and returns the shim's settings that follow from them.

    `must_fail_softly` says that queries are expected to fail, which must then end only their paths.
    """
    if attachment.has_static_stp and line.value("solver-backend") is None:
        line.set("solver-backend", Z3)
    is_unforked = attachment.front_end == STP and line.is_off("use-forked-solver")
    if is_unforked and must_fail_softly:
        line.set("use-forked-solver", "true")  # As KLEE does for its own limit: only a child can fail.
        is_unforked = False
    # A limit would make KLEE fork against the user's wish.
    limit_is_mark = bool(line.program) and not is_unforked and line.value("max-solver-time") is None
    if limit_is_mark:
        line.set("max-solver-time", MARK)
    return {
        "front_end": attachment.front_end,
        "limit_is_mark": limit_is_mark,
        "max_time_ms": round(line.seconds("max-time") * 1000),
    }
