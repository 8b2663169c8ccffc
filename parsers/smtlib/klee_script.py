"""Prints a KQuery query as the SMT-LIB script that KLEE would make of it: arrays stay arrays."""

from __future__ import annotations

from parsers.smtlib.printer import Script, literal
from rewriter.terms import ops
from rewriter.terms.query import Query
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder, substitute


def print_script(terms: TermTable, query: Query) -> str:
    """From the options to `(exit)`. As in KLEE's, the value list is left out."""
    assertions = query.assertions(terms)
    requested = [request.term for request in query.requests]
    bases = {term: term.args[0] for term in postorder(assertions + requested) if term.op == ops.TABLE}
    script = Script(substitute(terms, assertions, bases))
    requested = [bases.get(array, array) for array in requested]
    for array in requested:
        if array not in script.names:
            script.declare(array)

    def cell(array: Term, index: int) -> str:
        return f"(select {script.names[array]} {literal(array.index_width, index)})"

    declarations, _, assertion = script.text().partition("\n(assert")
    lines = ["(set-option :produce-models true)"] if requested else []
    lines += ["(set-logic QF_AUFBV )", *declarations.split("\n")[1:]]
    for table, base in bases.items():
        for index, value in enumerate(table.cells):
            lines.append(f"(assert (= {cell(base, index)} {literal(base.width, value)}))")
    lines.append("(assert" + assertion.rstrip("\n"))
    lines += [f"(get-value ({cell(array, index)}))" for array in requested for index in range(array.size)]
    return "\n".join([*lines, "(exit)\n"])
