"""Rewritten queries as text, for other tools to solve."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from memsight.engine.workspace import Workspace
from memsight.options import Options
from parsers.kquery.printer import print_query
from parsers.smtlib.printer import Script
from parsers.text.units import Event, Pause, Unit
from rewriter.encode.tables import TableEncoder, tables_in
from rewriter.errors import InputError, UsageError
from rewriter.terms import ops
from rewriter.terms.query import Query
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder, substitute

FORMATS = ("smt2", "kquery")


def rewrite_all(events: Iterable[Event], options: Options, to: str) -> Iterator[str | InputError | Pause]:
    """Yields the rewritten text of each query or, if it cannot be read or printed, the error."""
    if to not in FORMATS:
        raise UsageError(f"the format {to!r} is none of {', '.join(FORMATS)}")
    workspace = None
    for event in events:
        if not isinstance(event, Unit):
            yield event
            continue
        if workspace is None or workspace.is_full():
            workspace = Workspace(options.encoding, options.limits())
        try:
            query = workspace.read(event)
            if to == "kquery":
                yield f"# Query {event.index}\n{as_kquery(workspace, query)}\n"
            else:
                yield f"; Query {event.index}\n{Script(encode(workspace, query)).text()}(reset)\n"
        except InputError as error:
            yield event.locate(error)


def encode(workspace: Workspace, query: Query) -> list[Term]:
    """Conjuncts with no TABLE that are satisfiable if and only if the query is."""
    conjuncts = _with_tables(workspace, query)
    return TableEncoder(workspace.terms).encode(conjuncts, tables_in(conjuncts))


def _with_tables(workspace: Workspace, query: Query) -> list[Term]:
    return workspace.rewriter.encode(workspace.rewriter.prepare(workspace.assertions(query))).conjuncts


def as_kquery(workspace: Workspace, query: Query) -> str:
    terms = workspace.terms
    values = [terms.fresh("value", term.width) for term in query.values]
    ties = [terms.binary(ops.EQ, value, term) for value, term in zip(values, query.values, strict=True)]
    conjuncts = _with_tables(workspace, Query(query.constraints + ties, query.goal))
    conjuncts = substitute(terms, conjuncts, _cells(workspace, conjuncts))
    arrays = [request for request in query.requests if _has_size(request.term)]
    if values:  # kleaver takes a value only of satisfiable constraints, as KLEE's always are.
        return print_query(terms, Query(conjuncts, None, values, arrays))
    # All goes into the query expression: kleaver drops constraints that it takes for irrelevant, and
    # answers a constant expression unseen.
    order = postorder(conjuncts)
    tables = {term.args[0] for term in order if term.op == ops.TABLE}
    if not any(term.op in (ops.VAR, ops.ARRAY) and term not in tables for term in order):
        spare = terms.cell(terms.array("spare", size=1), 0)
        conjuncts = [*conjuncts, terms.binary(ops.ULT, spare, terms.const(8, 128))]
    while len(conjuncts) > 1:  # A balanced tree, since kleaver's parser recurses.
        pairs = zip(conjuncts[::2], conjuncts[1::2], strict=False)
        conjuncts = [terms.binary(ops.AND, *pair) for pair in pairs] + conjuncts[len(conjuncts) & ~1 :]
    return print_query(terms, Query([], terms.binary(ops.EQ, terms.const(1, 0), conjuncts[0]), None, arrays))


def _has_size(array: Term) -> bool:
    return array.op == ops.ARRAY and array.size >= 0


def _cells(workspace: Workspace, conjuncts: list[Term]) -> dict[Term, Term]:
    """Maps placeholders back to their cells where KQuery has those, so that models name the user's arrays."""
    origins = workspace.rewriter.encoder.origins
    cells: dict[Term, Term] = {}
    for term in postorder(conjuncts):
        if term in origins:
            array, index = origins[term].args
            size = array.size if array.size >= 0 else 1 << 16
            if index.op == ops.CONST and index.value < size and (array.index_width, array.width) == (32, 8):
                cells[term] = origins[term]
    return cells
