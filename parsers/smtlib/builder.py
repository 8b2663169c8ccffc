"""What SMT-LIB's functions mean, as terms. Both readers use it. Bool and (_ BitVec 1) are one sort."""

from __future__ import annotations

import re
from itertools import combinations, pairwise
from typing import Final

from parsers.text.limits import Limits
from parsers.text.names import decimal, shown
from rewriter.errors import InputError
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term

OPERATORS: Final = {
    "bvand": ops.AND, "bvor": ops.OR, "bvxor": ops.XOR, "bvadd": ops.ADD, "bvsub": ops.SUB, "bvmul": ops.MUL,
    "bvudiv": ops.UDIV, "bvurem": ops.UREM, "bvsdiv": ops.SDIV, "bvsrem": ops.SREM, "bvshl": ops.SHL,
    "bvlshr": ops.LSHR, "bvashr": ops.ASHR, "bvult": ops.ULT, "bvule": ops.ULE, "bvslt": ops.SLT,
    "bvsle": ops.SLE,
}  # fmt: skip
_NEGATED: Final = {
    "bvuge": ops.ULT, "bvugt": ops.ULE, "bvsge": ops.SLT, "bvsgt": ops.SLE, "bvnand": ops.AND,
    "bvnor": ops.OR, "bvxnor": ops.XOR,
}  # fmt: skip
_CONNECTIVES: Final = {"and": ops.AND, "or": ops.OR, "xor": ops.XOR}
_OVERFLOWS: Final = {
    "bvuaddo": ops.ADD, "bvsaddo": ops.ADD, "bvusubo": ops.SUB, "bvssubo": ops.SUB, "bvumulo": ops.MUL,
    "bvsmulo": ops.MUL, "bvsdivo": ops.SDIV,
}  # fmt: skip
PREDICATES: Final = (
    "=", "distinct", "not", "=>", "bvult", "bvule", "bvslt", "bvsle", "bvuge", "bvugt", "bvsge",
    "bvsgt", "bvnego", *_CONNECTIVES, *_OVERFLOWS,
)  # fmt: skip
_THEORIES: Final = (
    (
        r"Int|[0-9]+|[-+*<>]|[<>]=|div|mod|abs|to_int|[us]?bv2(?:nat|int)|[us]bv_to_int|(?:int|nat)2bv|int_to_bv",
        "Ints",
    ),
    (r"Real|[0-9]+\.[0-9]+|/|to_real", "Reals"),
    (
        r"FloatingPoint|Float[0-9]+|RoundingMode|fp|fp\..*|to_fp.*|[-+](?:oo|zero)|NaN|R[NT][EAPNZ]",
        "FloatingPoint",
    ),
    (r'String|RegLan|Seq|(?:str|re|seq)\..*|(?s:".*)', "Strings"),
    (r"forall|exists|lambda", "quantifiers"),
    (r"declare-datatypes?|match", "datatypes"),
    (r"declare-sort", "uninterpreted sorts"),
    (r"define-funs?-rec", "recursive functions"),
)


def unsupported(theory: str) -> InputError:
    return InputError(f"the theory of {theory} is not supported, only bit-vectors and arrays (QF_ABV)")


def unknown(word: str, kind: str) -> InputError:
    for pattern, theory in _THEORIES:
        if re.fullmatch(pattern, word):
            return unsupported(theory)
    return InputError(f"the {kind} {shown(word)} is not declared")


def numeral(word: str) -> int:
    if not (word.isascii() and word.isdigit()):
        raise InputError(f"{shown(word)} is not a numeral")
    return decimal(word)


def sort_name(term: Term) -> str:
    vector = f"(_ BitVec {term.width})"
    return f"(Array (_ BitVec {term.index_width}) {vector})" if term.index_width else vector


class Builder:
    def __init__(self, terms: TermTable, limits: Limits) -> None:
        self.terms = terms
        self.limits = limits

    def width(self, word: str) -> int:
        bits = self.limits.width(numeral(word))
        if not bits:
            raise InputError("a width of 0 bits is not allowed")
        return bits

    def literal(self, word: str) -> Term | None:
        if word in ("true", "false"):
            return self.terms.const(1, int(word == "true"))
        if re.fullmatch(r"#x[0-9a-fA-F]+|#b[01]+", word) is None:
            return None
        bits = 4 if word[1] == "x" else 1
        return self.terms.const(self.limits.width(bits * (len(word) - 2)), int(word[2:], 1 << bits))

    def indexed_constant(self, name: str, indices: list[str]) -> Term:
        if not name.startswith("bv") or len(indices) != 1:
            raise unknown(name, "constant")
        return self.terms.const(self.width(indices[0]), numeral(name[2:]))

    def apply(self, name: str, indices: list[str], args: list[Term]) -> Term:
        if not args:
            raise InputError(f"{shown(name)} has no operands")
        if indices:
            term = self._indexed(name, [numeral(index) for index in indices], args)
        else:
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
            _need(name, args[2:], first.width)
            return terms.make(ops.SELECT if name == "select" else ops.STORE, first.width, tuple(args))
        if name in ("=", "distinct"):
            _count(name, args, max(2, len(args)))
            _need(name, args, first.width, first.index_width)
            if name == "=":
                return self._fold(ops.AND, [terms.binary(ops.EQ, a, b) for a, b in pairwise(args)])
            return self._fold(
                ops.AND, [terms.invert(terms.binary(ops.EQ, a, b)) for a, b in combinations(args, 2)]
            )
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
        return result

    def _vector(self, name: str, args: list[Term]) -> Term:
        terms, a = self.terms, args[0]
        if name == "concat":
            for arg in args:
                _need(name, [arg], arg.width)
            return self._fold(ops.CONCAT, args)
        if name in ("bvnot", "bvneg", "bvnego", "bvredor", "bvredand"):
            _count(name, args, 1)
            _need(name, args, a.width)
            if name in ("bvnot", "bvneg"):
                return terms.invert(a) if name == "bvnot" else self._negate(a)
            pattern = {"bvnego": 1 << (a.width - 1), "bvredor": 0, "bvredand": -1}[name]
            matches = terms.binary(ops.EQ, a, terms.const(a.width, pattern))
            return terms.invert(matches) if name == "bvredor" else matches
        op = OPERATORS.get(name, -1)
        if op < 0 and name not in _NEGATED and name not in _OVERFLOWS and name not in ("bvcomp", "bvsmod"):
            raise unknown(name, "function")
        _count(name, args, max(2, len(args)) if ops.is_modular(op) else 2)
        _need(name, args, a.width)
        if op >= 0:
            return self._fold(op, args)
        if name in _NEGATED:
            return terms.invert(self._fold(_NEGATED[name], args))
        if name in _OVERFLOWS:
            return self._overflows(_OVERFLOWS[name], ops.SEXT if name[2] == "s" else ops.ZEXT, args)
        return self._fold(ops.EQ, args) if name == "bvcomp" else self._modulus(a, args[1])

    def _negate(self, a: Term) -> Term:
        return self.terms.binary(ops.SUB, self.terms.const(a.width, 0), a)

    def _overflows(self, op: int, extension: int, args: list[Term]) -> Term:
        terms, width = self.terms, args[0].width
        exact = self._fold(op, [terms.resize(arg, 2 * width + 1, extension) for arg in args])
        wrapped = terms.resize(terms.extract(exact, width), exact.width, extension)
        differs = terms.invert(terms.binary(ops.EQ, exact, wrapped))
        if op != ops.SDIV:
            return differs
        return terms.binary(
            ops.AND, differs, terms.invert(terms.binary(ops.EQ, args[1], terms.const(width, 0)))
        )

    def _modulus(self, a: Term, b: Term) -> Term:
        """The remainder with the divisor's sign."""
        terms, zero = self.terms, self.terms.const(a.width, 0)
        remainder = terms.binary(ops.SREM, a, b)
        unlike = terms.binary(ops.SLT, terms.binary(ops.XOR, a, b), zero)
        moves = terms.binary(ops.AND, unlike, terms.invert(terms.binary(ops.EQ, remainder, zero)))
        return terms.ite(moves, terms.binary(ops.ADD, remainder, b), remainder)

    def _indexed(self, name: str, indices: list[int], args: list[Term]) -> Term:
        if name not in ("extract", "zero_extend", "sign_extend", "repeat", "rotate_left", "rotate_right"):
            raise unknown(name, "function")
        terms, a, n = self.terms, args[0], indices[0]
        _count(name, args, 1)
        _need(name, args, a.width)
        if len(indices) != (2 if name == "extract" else 1):
            raise InputError(f"{name} has the wrong number of indices")
        if name == "extract":
            if not indices[1] <= n < a.width:
                raise InputError(f"extract does not lie within the {a.width} bits of its operand")
            return terms.extract(a, n - indices[1] + 1, indices[1])
        if name == "repeat":
            if not self.limits.width(n * a.width):
                raise InputError("repeat needs a count of at least 1")
            return self._fold(ops.CONCAT, [a] * n)
        if name.endswith("extend"):
            return terms.resize(
                a, self.limits.width(a.width + n), ops.ZEXT if name == "zero_extend" else ops.SEXT
            )
        left = (n if name == "rotate_left" else -n) % a.width
        if not left:
            return a
        return terms.binary(
            ops.CONCAT, terms.extract(a, a.width - left), terms.extract(a, left, a.width - left)
        )


def _count(name: str, args: list[Term], wanted: int) -> None:
    if len(args) != wanted:
        raise InputError(f"{name} takes {wanted} operands, not {len(args)}")


def _need(name: str, args: list[Term], width: int, index_width: int = 0) -> None:
    for arg in args:
        if arg.width != width or arg.index_width != index_width:
            wanted = (
                "an array of another sort"
                if index_width
                else "a Bool"
                if width == 1
                else f"(_ BitVec {width})"
            )
            raise InputError(f"an operand of {name} is {sort_name(arg)} where {wanted} is needed")
