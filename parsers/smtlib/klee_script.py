"""Prints a KQuery query as the SMT-LIB script that KLEE would make of it: arrays stay arrays."""

from __future__ import annotations

from parsers.smtlib.printer import Script, literal
from rewriter.encode.tables import TableEncoder, tables_in
from rewriter.terms import ops
from rewriter.terms.query import Query
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term


def print_script(terms: TermTable, query: Query) -> str:
    """From the options to `(exit)`. As in KLEE's, the value list is left out."""
    assertions = query.assertions(terms)
    requested = [request.term for request in query.requests]
    script = Script(TableEncoder(terms).encode(assertions, tables_in(assertions + requested)))
    requested = [array.args[0] if array.op == ops.TABLE else array for array in requested]
    for array in requested:
        if array not in script.names:
            script.declare(array)

    def cell(array: Term, index: int) -> str:
        return f"(select {script.names[array]} {literal(array.index_width, index)})"

    lines = ["(set-option :produce-models true)"] if requested else []
    lines += ["(set-logic QF_AUFBV )", *script.text().splitlines()[1:]]
    lines += [f"(get-value ({cell(array, index)}))" for array in requested for index in range(array.size)]
    return "\n".join([*lines, "(exit)\n"])
