"""Unsat cores: which assertions are in one, and the names that they go by."""

from __future__ import annotations

from collections.abc import Callable

from parsers.smtlib.sexpressions import elements
from parsers.smtlib.stack import follow
from parsers.text.units import Statement, text_of
from rewriter.terms import ops
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder


def narrow(core: list[Term], refutes: Callable[[list[Term]], bool]) -> list[Term]:
    """To one group of assertions that share inputs. A solver that was given the whole query blames it all."""
    groups = _groups(core)
    return core if len(groups) == 1 else next(filter(refutes, sorted(groups, key=len)), core)


def _groups(assertions: list[Term]) -> list[list[Term]]:
    leaders: dict[Term, Term] = {}  # a union-find over the terms that hold an input

    def leader(term: Term) -> Term:
        while leaders.get(term, term) is not term:
            leaders[term] = leaders[leaders[term]]
            term = leaders[term]
        return term

    for term in postorder(assertions):
        linked = [arg for arg in term.args if arg in leaders]
        if linked or term.op in (ops.VAR, ops.ARRAY):
            leaders[term] = term
        for arg in linked:
            leaders[leader(arg)] = term
    groups: dict[Term, list[Term]] = {}
    for assertion in assertions:
        groups.setdefault(leader(assertion), []).append(assertion)
    return list(groups.values())


def assertion_names(context: list[Statement]) -> list[str]:
    """Of the assertions in scope, as written. The name of a part of an assertion does not count."""
    in_scope: list[Statement] = []
    follow(in_scope, context)
    commands = [elements(text) or [] for text in map(text_of, in_scope) if ":named" in text]
    names = [_name(command[1]) for command in commands if command[:1] == ["assert"]]
    return [name for name in names if name is not None]


def _name(term: str) -> str | None:
    while (annotation := elements(term)) and annotation[0] == "!":
        _, term, *attributes = annotation
        if ":named" in attributes[:-1]:
            return attributes[attributes.index(":named") + 1]
    return None
