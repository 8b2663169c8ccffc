import pytest
import z3

from memsight.symbolic_memory.terms_z3 import Z3Terms


@pytest.fixture
def proves():
    """Whether a claim holds wherever a memory's constraints do, which must be somewhere."""

    def check(memory, claim):
        solver = z3.Solver()
        solver.add(memory.constraints)
        return solver.check() == z3.sat and solver.check(z3.Not(claim)) == z3.unsat

    return check


@pytest.fixture
def nodes():
    """The distinct subterms of a term."""

    def walk(term):
        found, pending = {}, [term]
        while pending:
            node = pending.pop()
            if node.get_id() not in found:
                found[node.get_id()] = node
                pending.extend(node.children())
        return list(found.values())

    return walk


@pytest.fixture
def questions(monkeypatch):
    """The conditions that any memory has put to the solver."""
    asked, witness = [], Z3Terms.witness

    def counted(self, term, constraints, condition):
        asked.append(condition)
        return witness(self, term, constraints, condition)

    monkeypatch.setattr(Z3Terms, "witness", counted)
    return asked
