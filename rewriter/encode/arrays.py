"""The encoding `arrays`: a read is left to the solver, as KLEE leaves it."""

from __future__ import annotations

from rewriter.encode.tree import Tree


def create() -> Tree:
    # The tree is for the kinds of array that not every solver has.
    encoding = Tree()
    encoding.expands_reads = False
    return encoding
