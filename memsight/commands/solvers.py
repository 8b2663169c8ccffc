"""`memsight solvers`."""

from __future__ import annotations

from contextlib import suppress

from backends import registry
from memsight.commands import arguments as shared
from rewriter.errors import SolverMissingError


def main(argv: list[str]) -> int:
    shared.new_parser(
        "solvers", "List the solvers, their versions, and how to get the missing ones."
    ).parse_args(argv)
    default = None
    with suppress(SolverMissingError):
        default = registry.resolve("auto")[0]
    for name in registry.SOLVERS:
        try:
            version = registry.version(name)
        except SolverMissingError as error:
            print(f"{name:<9} missing: {error}")
        else:
            print(
                f"{name:<9} {version:<10} {registry.locate(name)}{'  (default)' if name == default else ''}"
            )
    print("--solver also takes the command line of any SMT-LIB solver, such as 'cvc5 --lang smt2'.")
    return 0
