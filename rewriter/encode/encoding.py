"""The interface of an encoding: what a read of an array becomes."""

from __future__ import annotations

from rewriter.encode.runs import Runs
from rewriter.memory.stores import Write
from rewriter.terms.range import Range
from rewriter.terms.table import Maker
from rewriter.terms.term import Term


class Encoding:
    def __init__(self, form: str) -> None:
        self.form = form  # the name that `memsight explain` shows for its if-then-else terms
        self.expands_reads = True  # If not, every read that a solver can take stays a SELECT.
        self.tabulates = False  # Whether a costly function of one byte becomes one choice by that byte.
        self.limits_implicit_writes = False  # Whether too many reads of one array are left to the solver.

    def choose(self, maker: Maker, index: Term, index_range: Range, runs: Runs) -> Term:
        """The value of the run that `index` falls in."""
        raise NotImplementedError

    def overlay(self, maker: Maker, index: Term, runs: Runs, older: Term, writes: int) -> Term:
        """As `choose`, for runs made of concrete writes (`writes` of them) with `older` in the gaps."""
        raise NotImplementedError

    def is_too_costly(self, writes: list[Write]) -> bool:
        """Whether a read that may see these writes is better left to the solver's arrays."""
        return False
