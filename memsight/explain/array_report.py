"""What the rewriter makes of each array of one query."""

from __future__ import annotations

from dataclasses import dataclass

from memsight.engine.workspace import Workspace
from memsight.explain.accesses import Access, accesses
from memsight.options import Options
from parsers.text.units import Unit
from rewriter.terms import ops
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder


@dataclass(frozen=True)
class ArrayUse:
    name: str
    size: int | None  # SMT-LIB's symbolic arrays have none.
    constant: bool
    depth: int  # of the longest chain of writes
    loads: int
    symbolic_loads: int
    low: int  # The range of the symbolic indices or, if there are none, of the constant ones.
    high: int
    encoding: str
    ite_nodes: int


def describe(unit: Unit, options: Options) -> list[ArrayUse]:
    """The costliest first. Raises InputError."""
    workspace = Workspace(options.encoding, options.limits())
    assertions = workspace.assertions(workspace.read(unit))
    found = accesses(workspace, assertions)
    by_array: dict[Term, list[Access]] = {}
    for access in found:
        by_array.setdefault(access.array, []).append(access)
    encoded = _encode(workspace, assertions, [term for access in found for term in _watched(access)])
    made = _made(found, encoded)
    uses = [_use(workspace, array, own, made.get(array)) for array, own in by_array.items()]
    return sorted(uses, key=lambda use: (-use.ite_nodes, -use.symbolic_loads, use.name))


def _operands(access: Access) -> tuple[Term, ...]:
    return access.term.args[1:]


def _watched(access: Access) -> tuple[Term, ...]:
    return (access.term, *_operands(access)) if access.is_load else _operands(access)


def _encode(workspace: Workspace, assertions: list[Term], watched: list[Term]) -> dict[Term, Term]:
    """What each watched term becomes under the query's own bounds.

    Each is tied to a variable of its own, by which it is found again after rewriting.
    """
    terms, rewriter = workspace.terms, workspace.rewriter
    marks = {terms.fresh("mark", term.width): term for term in dict.fromkeys(watched) if term.op != ops.CONST}
    ties = [terms.binary(ops.EQ, mark, term) for mark, term in marks.items()]
    conjuncts = rewriter.prepare(assertions + ties)
    if len(conjuncts) == 1 and conjuncts[0].op == ops.CONST:  # Settled, so no read is ever expanded.
        return {}
    return {
        marks[term]: rewriter.encoder.encode(conjunct)
        for conjunct in conjuncts
        for term in _top(conjunct)
        if term in marks
    }


def _top(conjunct: Term) -> list[Term]:
    """A conjunct and the two levels under it, where the simplifier leaves a tie's variable."""
    return [conjunct, *conjunct.args, *(term for arg in conjunct.args for term in arg.args)]


def _use(workspace: Workspace, array: Term, own: list[Access], made: list[Term] | None) -> ArrayUse:
    loads = [access for access in own if access.is_load]
    symbolic = [access for access in own if access.is_symbolic]
    base = array.args[0] if array.op == ops.TABLE else array
    ite_nodes = sum(term.op == ops.ITE for term in made or [])
    return ArrayUse(
        name=base.name or f"({ops.OPERATORS[base.op].name})",
        size=own[0].size,
        constant=array.op in (ops.TABLE, ops.FILL),
        depth=max(access.depth + (not access.is_load) for access in own),
        loads=len(loads),
        symbolic_loads=sum(access.is_symbolic for access in loads),
        low=min(access.low for access in symbolic or own),
        high=max(access.high for access in symbolic or own),
        encoding="none needed" if made is None else _encoding(workspace, base, made, ite_nodes),
        ite_nodes=ite_nodes,
    )


def _made(found: list[Access], encoded: dict[Term, Term]) -> dict[Term, list[Term]]:
    """By array, the terms that its loads became.

    `found` has inner accesses first. So a term counts for the load that made it, and not again for an outer
    load that has it in its index.
    """
    made: dict[Term, list[Term]] = {}
    seen: set[Term] = set()
    for access in found:
        seen.update(postorder([encoded[term] for term in _operands(access) if term in encoded], seen))
        if access.term in encoded:
            new = postorder([encoded[access.term]], seen)
            made.setdefault(access.array, []).extend(new)
            seen.update(new)
    return made


def _encoding(workspace: Workspace, base: Term, made: list[Term], ite_nodes: int) -> str:
    rewriter = workspace.rewriter
    origins = [rewriter.encoder.origins[term] for term in made if term in rewriter.encoder.origins]
    parts = [rewriter.encoding.form] if ite_nodes else []
    if any(read.args[0] is base and read.args[1].op != ops.CONST for read in origins):
        parts.append("implicit writes")
    if any(term.op == ops.SELECT for term in made):
        parts.append("arrays")
    return " + ".join(parts) or "direct"
