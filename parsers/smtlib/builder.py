"""What SMT-LIB's functions mean, as terms. Both readers use it. Bool and (_ BitVec 1) are one sort."""

from __future__ import annotations

import re
from itertools import combinations, pairwise
from typing import Final

from parsers.smtlib import derived, nested_arrays
from parsers.text.limits import Limits
from parsers.text.names import shown
from rewriter.errors import InputError, TheoryError
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term

_NEGATED: Final = {
    "bvuge": ops.ULT, "bvugt": ops.ULE, "bvsge": ops.SLT, "bvsgt": ops.SLE, "bvnand": ops.AND,
    "bvnor": ops.OR, "bvxnor": ops.XOR,
}  # fmt: skip
_CONNECTIVES: Final = {"and": ops.AND, "or": ops.OR, "xor": ops.XOR}
# Other names for the standard's functions: cvc5's `bvite`, and the rest from Z3.
SYNONYMS: Final = {
    "bvite": "ite", "if": "ite", "if_then_else": "ite", "iff": "=", "equiv": "=", "equals": "=",
    "implies": "=>", "&&": "and", "bvudiv_i": "bvudiv", "bvsdiv_i": "bvsdiv", "bvurem_i": "bvurem",
    "bvsrem_i": "bvsrem", "bvsmod_i": "bvsmod", "ext_rotate_left": "bvrol", "ext_rotate_right": "bvror",
}  # fmt: skip
_PREDICATES: Final = frozenset((
    "=", "distinct", "not", "=>", "bvult", "bvule", "bvslt", "bvsle", "bvuge", "bvugt", "bvsge", "bvsgt",
    "bit2bool", *_CONNECTIVES, *derived.PREDICATES,
))  # fmt: skip
_INDEXED: Final = (
    "extract", "zero_extend", "sign_extend", "repeat", "rotate_left", "rotate_right", "bit2bool",
)  # fmt: skip
_BITS: Final = {"false": 0, "true": 1, "bit0": 0, "bit1": 1}
_VECTOR_LITERAL: Final = re.compile(r"#x[0-9a-fA-F]+|#b[01]+")
_Z3_LITERAL: Final = re.compile(r"bv(?:hex([0-9a-fA-F]+)|bin([01]+))")
_THEORIES: Final = (
    (
        r"Int|-?[0-9]+|[-+*<>]|[<>]=|div|mod|abs|to_int|[us]?bv2(?:nat|int)|[us]bv_to_int|(?:int|nat)2bv|int_to_bv",
        "Ints",
    ),
    (r"Real|-?[0-9]+\.[0-9]+|/|to_real|is_int", "Reals"),
    (
        r"FloatingPoint|Float[0-9]+|RoundingMode|fp|fp\..*|to_fp.*|[-+](?:oo|zero)|NaN|R[NT][EAPNZ]"
        r"|round(?:Nearest|Toward).*",
        "FloatingPoint",
    ),
    (r'String|RegLan|Seq|(?:str|re|seq)\..*|(?s:".*)', "Strings"),
    (r"Set|Bag|Relation|(?:set|bag|rel)\..*", "sets"),
    (r"FiniteField|ff\..*", "finite fields"),
    (r"forall|exists|lambda|eqrange", "quantifiers"),
    (r"declare-datatypes?|match", "datatypes"),
    (r"bv(?:[us]div|[us]rem|smod)0", "unspecified division by zero"),  # Z3's
    (r"define-funs?-rec", "recursive functions"),
)


def unsupported(theory: str) -> InputError:
    return TheoryError(
        f"the theory of {theory} is not supported, only bit-vectors, arrays and functions (QF_AUFBV)"
    )


def unknown(word: str, kind: str, is_indexed: bool = False) -> InputError:
    """A script cannot declare an indexed name, so an unknown one is from some other theory."""
    for pattern, theory in _THEORIES:
        if re.fullmatch(pattern, word):
            return unsupported(theory)
    return (TheoryError if is_indexed else InputError)(f"the {kind} {shown(word)} is not declared")


def is_predicate(function: str) -> bool:
    """Whether its result is a Bool, whatever its operands are."""
    return SYNONYMS.get(function, function) in _PREDICATES


def sort_name(term: Term) -> str:
    return _sort_name(term.index_width, term.width)


def _sort_name(index_width: int, width: int) -> str:
    if not index_width:
        return f"(_ BitVec {width})"
    return f"(Array (_ BitVec {index_width}) {_sort_name(*nested_arrays.element_sort(width))})"


class Builder:
    def __init__(self, terms: TermTable, limits: Limits) -> None:
        self.terms = terms
        self.limits = limits

    def numeral(self, word: str) -> int:
        if not (word.isascii() and word.isdigit()):
            raise InputError(f"{shown(word)} is not a numeral")
        return self.limits.number(word, 10)

    def width(self, word: str) -> int:
        bits = self.limits.width(self.numeral(word))
        if not bits:
            raise InputError("a width of 0 bits is not allowed")
        return bits

    def literal(self, word: str) -> Term | None:
        if word in _BITS:
            return self.terms.const(1, _BITS[word])
        if _VECTOR_LITERAL.fullmatch(word) is None:
            return None
        digit_width = 4 if word[1] == "x" else 1
        width = self.limits.width(digit_width * (len(word) - 2))
        return self.terms.const(width, int(word[2:], 1 << digit_width))

    def indexed_constant(self, name: str, indices: list[str]) -> Term:
        if not name.startswith("bv") or len(indices) != 1:
            raise unknown(name, "constant", is_indexed=True)
        width = self.width(indices[0])
        spelled = None if name[2:3].isdigit() else _Z3_LITERAL.fullmatch(name)
        if spelled is None:
            return self.terms.const(width, self.numeral(name[2:]))
        return self.terms.const(width, self.limits.number(name[5:], 16 if spelled.group(1) else 2))

    def apply(self, name: str, indices: list[str], args: list[Term]) -> Term:
        if not args:
            raise InputError(f"{shown(name)} has no operands")
        if indices:
            term = self._indexed(name, [self.numeral(index) for index in indices], args)
        else:
            name = SYNONYMS.get(name, name)
            term = self._core(name, args) or self._vector(name, args)
        self.limits.width(term.width)
        self.limits.depth(term.depth)
        return term

    def _core(self, name: str, args: list[Term]) -> Term | None:
        terms, first = self.terms, args[0]
        if name in ("select", "store"):
            _count(name, args, 2 if name == "select" else 3)
            if not first.index_width:
                raise InputError(f"the first operand of {name} must be an array, not {sort_name(first)}")
            _need(name, args[1:2], first.index_width)
            if name == "select":
                return nested_arrays.select(terms, first, args[1])
            index_width, width = nested_arrays.element_sort(first.width)
            _need(name, args[2:], width, index_width)
            return terms.store(first, args[1], args[2])
        if name in ("=", "distinct"):
            _count(name, args, max(2, len(args)))
            _need(name, args, first.width, first.index_width)
            if name == "=":
                return self._fold(ops.AND, [terms.binary(ops.EQ, a, b) for a, b in pairwise(args)])
            differences = [terms.invert(terms.binary(ops.EQ, a, b)) for a, b in combinations(args, 2)]
            return self._fold(ops.AND, differences)
        if name == "ite":
            _count(name, args, 3)
            _need(name, args[:1], 1)
            _need(name, args[2:], args[1].width, args[1].index_width)
            return terms.ite(first, args[1], args[2])
        if name not in _CONNECTIVES and name not in ("not", "=>"):
            return None
        _need(name, args, 1)
        if name == "not":
            _count(name, args, 1)
            return terms.invert(first)
        if name == "=>":
            _count(name, args, max(2, len(args)))
            return self._fold(ops.OR, [*[terms.invert(premise) for premise in args[:-1]], args[-1]])
        return self._fold(_CONNECTIVES[name], args)

    def _fold(self, op: int, args: list[Term]) -> Term:
        result = args[0]
        for arg in args[1:]:
            result = self.terms.binary(op, result, arg)
            self.limits.depth(result.depth)
        return result

    def _vector(self, name: str, args: list[Term]) -> Term:
        terms, width = self.terms, args[0].width
        if name == "concat":
            for arg in args:
                _need(name, [arg], arg.width)
            return self._fold(ops.CONCAT, args)
        if name == "mkbv":  # Z3's: a vector of Booleans, the lowest bit first
            _need(name, args, 1)
            return self._fold(ops.CONCAT, args[::-1])
        if name in derived.UNARY:
            _count(name, args, 1)
            _need(name, args, width)
            return derived.UNARY[name](terms, args[0])
        op = ops.SMTLIB.get(name, _NEGATED.get(name, -1))
        if op < 0 and name not in derived.BINARY:
            raise unknown(name, "function")
        associates = name in ops.SMTLIB and ops.is_modular(op)
        _count(name, args, max(2, len(args)) if associates else 2)
        _need(name, args, width)
        if op < 0:
            return derived.BINARY[name](terms, args[0], args[1])
        result = self._fold(op, args)
        return terms.invert(result) if name in _NEGATED else result

    def _indexed(self, name: str, indices: list[int], args: list[Term]) -> Term:
        if name not in _INDEXED:
            raise unknown(name, "function", is_indexed=True)
        terms, a = self.terms, args[0]
        _count(name, args, 1)
        _need(name, args, a.width)
        if len(indices) != (2 if name == "extract" else 1):
            raise InputError(f"{name} has the wrong number of indices")
        if name in ("extract", "bit2bool"):
            high, low = indices[0], indices[-1]
            if not low <= high < a.width:
                raise InputError(f"{name} does not lie within the {a.width} bits of its operand")
            return terms.extract(a, high - low + 1, low)
        count = indices[0]
        if name == "repeat":
            if not self.limits.width(count * a.width):
                raise InputError("repeat needs a count of at least 1")
            return self._fold(ops.CONCAT, [a] * count)
        if name in ("zero_extend", "sign_extend"):
            extension = ops.ZEXT if name == "zero_extend" else ops.SEXT
            return terms.resize(a, self.limits.width(a.width + count), extension)
        return derived.rotate_left_by(terms, a, count if name == "rotate_left" else -count)


def _count(name: str, args: list[Term], wanted: int) -> None:
    if len(args) != wanted:
        raise InputError(f"{name} takes {wanted} operands, not {len(args)}")


def _need(name: str, args: list[Term], width: int, index_width: int = 0) -> None:
    for arg in args:
        if arg.width != width or arg.index_width != index_width:
            wanted = "a Bool" if width == 1 else f"(_ BitVec {width})" if width > 0 else "a bit-vector"
            if index_width:
                wanted = "an array of another sort"
            raise InputError(f"an operand of {name} is {sort_name(arg)} where {wanted} is needed")
