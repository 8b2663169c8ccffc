"""The encoding `arrays`: a read is left to the solver, as KLEE leaves it."""

from __future__ import annotations

from rewriter.encode.tree import Tree


class Arrays(Tree):
    """The tree is still used for the kinds of array that not every solver has."""

    def __init__(self) -> None:
        super().__init__()
        self.expands_reads = False
