"""Evaluation under many assignments of bytes at once: a term's value is a list with a lane for each."""

from __future__ import annotations

from rewriter.analysis.byte_functions import ByteFunctions, apply
from rewriter.terms.term import Term


class Lanes:
    def __init__(self, functions: ByteFunctions, inputs: dict[Term, list[int]]) -> None:
        self.count = len(next(iter(inputs.values())))
        self._functions = functions
        self._known = dict(inputs)

    def of(self, root: Term) -> list[int]:
        """For a term that reads nothing but the inputs."""
        known = self._known
        stack = [root]
        while stack:
            term = stack[-1]
            if term not in known:
                if term.leaf is not None:
                    table = self._functions.values(term)
                    known[term] = [table[value] for value in known[term.leaf]]
                else:
                    args = [known[arg] for arg in term.args if arg in known]
                    if len(args) < len(term.args):
                        stack.extend(term.args)
                        continue
                    known[term] = apply(term, args) if args else [term.value] * self.count
            stack.pop()
        return known[root]
