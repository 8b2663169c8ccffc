"""What links conjuncts to each other: the inputs that they share."""

from __future__ import annotations

from typing import Final

from rewriter.terms import ops
from rewriter.terms.term import Term, is_cell
from rewriter.thresholds import THRESHOLDS


class Link:
    """A variable, a cell, an array that is read at a symbolic index, or a group of many links."""

    __slots__ = ("array", "is_array", "members", "owner", "stamp")

    def __init__(self, members: list[Link], array: Link | None = None, is_array: bool = False) -> None:
        self.members = members  # a group's links, or an array's cells
        self.array = array  # of a cell
        self.is_array = is_array
        self.owner = -1  # the number of the prefix that last brought it onto the path
        self.stamp = 0


NO_LINKS: Final[list[Link]] = []


class Links:
    """Finds the links of each term. Terms with the same links share one list, so never change one."""

    def __init__(self) -> None:
        self._of: dict[Term, list[Link]] = {}
        self._stamp = 0

    def of(self, root: Term) -> list[Link]:
        known = self._of
        stack = [root.leaf or root]
        while stack:
            term = stack[-1]
            links: list[Link] | None = NO_LINKS
            for arg in term.args:
                theirs = NO_LINKS if arg.op == ops.CONST else known.get(arg.leaf or arg)
                if theirs is None:
                    stack.append(arg.leaf or arg)
                links = None if links is None or theirs is None else self._union(links, theirs)
            if links is not None:
                stack.pop()
                if term not in known:
                    known[term] = self._own(term, links)
        return known[root.leaf or root]

    def _own(self, term: Term, links: list[Link]) -> list[Link]:
        """The links of `term`, given the `links` of its arguments."""
        if term.op == ops.VAR:
            return [Link(NO_LINKS)]
        if term.op == ops.ARRAY:
            return [Link([], is_array=True)]
        if is_cell(term):
            cell = Link(NO_LINKS, links[0])
            links[0].members.append(cell)
            return [cell]
        return links if len(links) <= THRESHOLDS.links_per_term else [Link(links)]

    def _union(self, first: list[Link], second: list[Link]) -> list[Link]:
        larger, smaller = (first, second) if len(first) >= len(second) else (second, first)
        if larger is smaller or not smaller:
            return larger
        self._stamp += 1
        for link in larger:
            link.stamp = self._stamp
        others = [link for link in smaller if link.stamp != self._stamp]
        return larger + others if others else larger
