"""`--print-ast` and `--print-smtlib`."""

from __future__ import annotations

import sys

from kleaver_compat.source import InputFile
from memsight import InputError
from parsers.kquery.printer import print_query
from parsers.smtlib.klee_script import print_script
from parsers.text.units import Pause, Unit


def print_all(source: InputFile, action: str) -> int:
    for event in source.events():
        try:
            if isinstance(event, InputError):
                raise event
            if isinstance(event, Pause):
                sys.stdout.flush()
            else:
                sys.stdout.write(_ast(source, event) if action == "print-ast" else _smtlib(source, event))
        except InputError as error:
            source.complain(error)
    return source.status()


def _ast(source: InputFile, unit: Unit) -> str:
    workspace, query = source.read(unit)
    return print_query(workspace.terms, query).replace("(query ", f"# Query {unit.index + 1}\n(query ", 1)


def _smtlib(source: InputFile, unit: Unit) -> str:
    workspace, query = source.read(unit)
    gap = "\n" if unit.index else ""
    return f"{gap};SMTLIBv2 Query {unit.index}\n{print_script(workspace.terms, query)}"
