"""Unsat cores: which assertions are in one, and the names that they go by."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from memsight.engine.paths.links import Link, Links
from parsers.smtlib.sexpressions import elements
from rewriter.terms.term import Term


def narrow(core: list[Term], refutes: Callable[[list[Term]], bool]) -> list[Term]:
    """The smallest group of linked assertions that has no model, or else the whole `core`.

    A solver that was given the whole query blames all of it.
    """
    groups = _groups(core)
    return core if len(groups) == 1 else next(filter(refutes, sorted(groups, key=len)), core)


def _groups(assertions: list[Term]) -> list[list[Term]]:
    """The connected components of the graph of assertions and their links."""
    links = Links()
    neighbours: dict[Term | Link, list[Term | Link]] = defaultdict(list)
    nodes: list[Term | Link] = list(dict.fromkeys(assertions))
    for node in nodes:  # It grows meanwhile.
        for link in links.of(node) if isinstance(node, Term) else node.members:
            if link not in neighbours:
                nodes.append(link)
            neighbours[link].append(node)
            neighbours[node].append(link)
    groups: list[list[Term]] = []
    for assertion in assertions:
        reached: list[Term | Link] = [assertion]
        for node in reached:  # It grows meanwhile.
            reached += neighbours.pop(node, [])
        if len(reached) > 1 or not links.of(assertion):
            groups.append([node for node in dict.fromkeys(reached) if isinstance(node, Term)])
    return groups


def assertion_name(command: str) -> str | None:
    """Of the whole assertion, as written. The name of a part of it does not count."""
    term = (elements(command) or [""])[-1] if ":named" in command else ""
    while (annotation := elements(term)) and annotation[0] == "!":
        _, term, *attributes = annotation
        if ":named" in attributes[:-1]:
            return attributes[attributes.index(":named") + 1]
    return None
