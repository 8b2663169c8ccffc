"""The encoding `auto`: a tree, but tables where they are smaller, and arrays where a tree would be huge."""

from __future__ import annotations

from rewriter.encode.tree import Tree
from rewriter.memory.stores import Write
from rewriter.thresholds import THRESHOLDS


class Auto(Tree):
    def __init__(self) -> None:
        super().__init__()
        self.tabulates = True
        self.limits_implicit_writes = True

    def is_too_costly(self, writes: list[Write]) -> bool:
        # A write whose address or value is itself a read expands to another chain of tests.
        nested = [write for write in writes if write.value.has_costly_read or write.address.has_costly_read]
        return len(nested) * len(writes) > THRESHOLDS.nested_load_choices
