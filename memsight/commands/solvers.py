"""`memsight solvers`."""

from __future__ import annotations

import re
import subprocess
from contextlib import suppress

from backends import registry, stp_location
from memsight.child import Child, Parent
from memsight.commands import arguments as shared
from memsight.display import printable
from memsight.installation import slowness
from memsight.live.attaching import attach
from rewriter.errors import SolverMissingError, UsageError


def main(argv: list[str]) -> int:
    parser = shared.new_parser("solvers", "List the solvers and KLEE, and say how to get what is missing.")
    parser.add_argument("--klee", default="klee", metavar="PATH", help="default: klee on the PATH")
    arguments = parser.parse_args(argv)
    stp_location.prefer_klee(arguments.klee)
    default = None
    with suppress(SolverMissingError):
        default = registry.resolve("auto")[0]
    for name in registry.SOLVERS:
        try:
            version = _version(name)
        except SolverMissingError as error:
            print(f"{name:<9} missing: {error}")
        else:
            print(
                f"{name:<9} {version:<10} {registry.locate(name)}{'  (default)' if name == default else ''}"
            )
    print("--solver also takes the command line of any SMT-LIB solver, such as 'cvc5 --lang smt2'.")
    print(printable(_klee_line(arguments.klee)))
    if warning := slowness():
        print(warning)
    return 0


def _version(solver: str) -> str:
    """From a child, since a broken library may crash whoever loads it."""
    location = registry.resolve(solver)[1]

    def report(parent: Parent) -> None:
        try:
            parent.send((True, registry.version(solver)))
        except SolverMissingError as error:
            parent.send((False, str(error)))

    child = Child(report)
    is_usable, text = child.call(None) or (False, f"{location} crashes when it is loaded")
    child.stop()
    if not is_usable:
        raise SolverMissingError(text)
    return str(text)


def _klee_line(name: str) -> str:
    try:
        path = attach.find_klee(name)
    except UsageError as error:
        return f"{'klee':<9} missing: {error}"
    try:
        attachment = attach.Attachment(path)
    except UsageError as error:
        return f"{'klee':<9} {error}"
    ways = " or ".join(way.upper() for way in attachment.linked)
    return f"{'klee':<9} {_version_of_klee(path):<10} {path}  (`memsight klee` attaches through {ways})"


def _version_of_klee(path: str) -> str:
    with suppress(OSError, subprocess.TimeoutExpired):
        said = subprocess.run([path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
        if found := re.search(rb"KLEE (\S+)", said.stdout):
            return found[1].decode(errors="replace")
    return "?"
