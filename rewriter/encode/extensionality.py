"""Equality of whole arrays, reduced to equalities of cells so that every solver can take it.

Two arrays can differ only at an index that the query names, at a witness that we add for them, or
at all the unnamed indices alike; one more index, unlike the others, stands for those.
"""

from __future__ import annotations

from rewriter.terms import ops
from rewriter.terms.evaluate import DEFAULT, Evaluator, Model
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.terms.walks import NEGATIVE, POSITIVE, polarities, postorder, split_conjunction, substitute


class Extensionality:
    """`assertions` is satisfiable if and only if the given ones are, and compares no arrays."""

    def __init__(self, terms: TermTable, assertions: list[Term]) -> None:
        self._terms = terms
        self._arrays: dict[Term, None] = {}  # the base arrays beneath those that may have to be equal
        self._indices: dict[int, dict[Term, None]] = {}  # by their width
        self._unnamed: dict[int, Term] = {}
        self.has_changed = terms.compares_arrays and any(map(_compares_arrays, postorder(assertions)))
        self.assertions = self._eliminate(assertions) if self.has_changed else assertions

    def _eliminate(self, assertions: list[Term]) -> list[Term]:
        terms = self._terms
        # Each comparison becomes a flag variable, but an asserted difference needs none: flags slow searches.
        assertions = [
            self._differ(c.args[0]) if c.op == ops.NOT and _compares_arrays(c.args[0]) else c
            for c in split_conjunction(terms, assertions)
        ]
        # An equality that occurs only negated needs only a witness index at which the arrays differ.
        wanted = {t: polarity for t, polarity in polarities(assertions).items() if _compares_arrays(t)}
        flags = {atom: terms.fresh("equal", 1) for atom in wanted}
        assertions += [
            terms.binary(ops.OR, flag, self._differ(atom))
            for atom, flag in flags.items()
            if wanted[atom] & NEGATIVE
        ]
        held = [atom for atom in flags if wanted[atom] & POSITIVE]
        if not held:
            return substitute(terms, assertions, flags)
        self._collect(assertions)
        self._arrays = _bases([side for atom in held for side in atom.args])
        for width in dict.fromkeys([atom.args[0].index_width for atom in held]):
            assertions += self._cover(width)
        for atom in held:
            assertions += [
                terms.implies(flags[atom], self._agree(atom, i))
                for i in self._indices[atom.args[0].index_width]
            ]
        self._indices = {
            w: dict.fromkeys(substitute(terms, list(i), flags)) for w, i in self._indices.items()
        }
        return substitute(terms, assertions, flags)

    def _agree(self, atom: Term, index: Term) -> Term:
        left, right = [self._terms.select(array, index) for array in atom.args]
        return self._terms.binary(ops.EQ, left, right)

    def _differ(self, atom: Term) -> Term:
        return self._terms.invert(self._agree(atom, self._terms.fresh("witness", atom.args[0].index_width)))

    def _collect(self, assertions: list[Term]) -> None:
        for term in postorder(assertions):
            if term.op in (ops.SELECT, ops.STORE):
                self._name(term.args[1])
            elif ops.is_tabular(term.op):
                for index in range(len(term.cells)):
                    self._name(self._terms.const(term.index_width, index))

    def _name(self, index: Term) -> None:
        self._indices.setdefault(index.width, {})[index] = None

    def _cover(self, width: int) -> list[Term]:
        terms, named = self._terms, self._indices.setdefault(width, {})
        if len(named) >> width:  # There may be no index left over, so name them all.
            self._indices[width] = {terms.const(width, index): None for index in range(1 << width)}
            return []
        unnamed = self._unnamed[width] = terms.fresh("unnamed", width)
        unlike = [terms.invert(terms.binary(ops.EQ, unnamed, index)) for index in named]
        named[unnamed] = None
        return unlike

    def complete(self, model: Model) -> Model:
        """Turns a model of `self.assertions` into one of the original assertions."""
        if not self._unnamed:
            return model
        evaluator = Evaluator(model)
        # Any other array is left alone, as another part of the query may hold more of its cells.
        arrays = {array: None for array in self._arrays if array.index_width in self._unnamed}
        whole = {key: value for key, value in model.items() if key[0] not in arrays}
        for array in arrays:
            for index in self._indices[array.index_width]:
                whole[array, evaluator.value(index)] = evaluator.input(array, evaluator.value(index))
            whole[array, DEFAULT] = evaluator.input(array, evaluator.value(self._unnamed[array.index_width]))
        return whole


def _bases(arrays: list[Term]) -> dict[Term, None]:
    versions: dict[Term, None] = {}
    while arrays:
        if (version := arrays.pop()) not in versions:
            versions[version] = None
            arrays += [arg for arg in version.args if arg.index_width]
    return {version: None for version in versions if version.op == ops.ARRAY}


def compared_cells(assertions: list[Term]) -> int:
    """Estimates the cell equalities that `Extensionality` would make; an asserted difference needs one."""
    terms = postorder(assertions)
    differences = [term for term in assertions if term.op == ops.NOT and _compares_arrays(term.args[0])]
    indices = {term.args[1] for term in terms if term.op in (ops.SELECT, ops.STORE)}
    return (sum(map(_compares_arrays, terms)) - len(differences)) * len(indices)


def _compares_arrays(term: Term) -> bool:
    return term.op == ops.EQ and term.args[0].index_width != 0
