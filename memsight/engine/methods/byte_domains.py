"""The shortcut `bytes`: a part that is about one input byte keeps the set of values that it leaves."""

from __future__ import annotations

from memsight.engine.methods.base import Finding
from memsight.engine.paths.parts import Part
from rewriter.analysis.byte_functions import ByteFunctions
from rewriter.terms.evaluate import input_key
from rewriter.terms.term import Term


def solve(functions: ByteFunctions, part: Part, leaf: Term) -> Finding:
    unknown: list[Part] = []
    oldest = part
    while oldest.domain < 0:
        unknown.append(oldest)
        if not oldest.parents:
            break
        oldest = oldest.parents[0]
    domain = oldest.domain
    for younger in reversed(unknown):
        domain = younger.domain = domain & functions.domain(younger.conjunct)
    if not domain:
        return Finding(None)
    lowest_bit = domain & -domain
    return Finding({input_key(leaf): lowest_bit.bit_length() // 8})  # A domain has a byte for each value.
