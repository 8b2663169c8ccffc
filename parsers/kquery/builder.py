"""What KQuery's forms mean: the terms that KLEE's solver back ends make of them. Both readers use it."""

from __future__ import annotations

import re
from typing import Final

from parsers.text.limits import Limits
from parsers.text.names import shown, unmask
from rewriter.errors import InputError, past_limit
from rewriter.terms import ops
from rewriter.terms.query import Query, Request
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term

Operand = Term | str  # A string is a number, `true` or `false`, and its place gives it its width.
# An array's masked name, its size, its cells (none if it is symbolic) and, if its declaration was damaged,
# the cause, line and column. These go to a worker by `marshal`, which would not take a NamedTuple.
Declaration = tuple[str, int, bytes, tuple[str, int, int] | None]
WITHDRAWN: Final = -1  # the size of a declaration that takes its name out of scope

ARITHMETIC: Final = {
    "Add": ops.ADD, "Sub": ops.SUB, "Mul": ops.MUL, "UDiv": ops.UDIV, "SDiv": ops.SDIV, "URem": ops.UREM,
    "SRem": ops.SREM, "And": ops.AND, "Or": ops.OR, "Xor": ops.XOR, "Shl": ops.SHL, "LShr": ops.LSHR,
    "AShr": ops.ASHR,
}  # fmt: skip
COMPARISONS: Final = {"Eq": ops.EQ, "Ult": ops.ULT, "Ule": ops.ULE, "Slt": ops.SLT, "Sle": ops.SLE}
_NEGATED: Final = {"Ne": ops.EQ, "Uge": ops.ULT, "Ugt": ops.ULE, "Sge": ops.SLT, "Sgt": ops.SLE}
READS: Final = ("Read", "ReadLSB", "ReadMSB")
_ANY: Final = -1
_ARITY: Final = {
    **dict.fromkeys([*ARITHMETIC, *COMPARISONS, *_NEGATED, *READS, "Extract"], 2),
    **dict.fromkeys(["Not", "NotOptimized", "Neg", "ZExt", "SExt"], 1),
    "Select": 3,
    "Concat": _ANY,
}
_OPERAND_ROLES: Final = {name: f"an operand of {name}" for name in _ARITY}
_NUMBER: Final = re.compile(r"([+-]?)(?:0x([0-9a-fA-F_]+)|0o([0-7_]+)|0b([01_]+)|([0-9][0-9_]*))")
_RADIX_OF_GROUP: Final = {2: 16, 3: 8, 4: 2, 5: 10}
_NO_LABEL: Final = re.compile(r"w[0-9]+|true|false")


def check_label(label: str) -> None:
    if _NO_LABEL.fullmatch(label):
        raise InputError(f"{shown(label)} cannot be a label")


def _has_width(operand: Operand) -> bool:
    return isinstance(operand, Term) or operand in ("true", "false")


def _is_decimal(operand: Operand) -> bool:
    return isinstance(operand, str) and operand.isascii() and operand.isdigit()


class Builder:
    def __init__(self, terms: TermTable, limits: Limits) -> None:
        self.terms = terms
        self.limits = limits
        self.declared: dict[str, Declaration] = {}
        self._arrays: dict[Declaration, Term] = {}
        self._widths: dict[str, int] = {}

    def array(self, name: str) -> Term:
        declaration = self.declared.get(name)
        if declaration is None:
            raise InputError(f"the array {shown(name)} is not declared")
        array = self._arrays.get(declaration)
        if array is None:
            _, size, cells, error = declaration
            if error is not None:
                raise InputError(*error)
            base = self.terms.array(unmask(name), 32, 8, size)
            array = self._arrays[declaration] = self.terms.table(base, cells)
        return array

    def number(self, word: str) -> int:
        if _is_decimal(word):
            return self.limits.number(word, 10)
        match = _NUMBER.fullmatch(word)
        digits = match.group(match.lastindex or 0).replace("_", "") if match else ""
        if match is None or not digits:
            if word[0] in "+-0123456789":
                raise InputError(f"{shown(word)} is not a number")
            raise InputError(f"{shown(word)} is not a label that has been defined")
        value = self.limits.number(digits, _RADIX_OF_GROUP[match.lastindex or 0])
        return -value if match.group(1) == "-" else value

    def width(self, digits: str) -> int:
        bits = self._widths.get(digits)
        if bits is None:
            bits = self._widths[digits] = self.limits.width(self.limits.number(digits, 10))
        if not bits:
            raise InputError("a width of 0 bits is not allowed")
        return bits

    def constant(self, width: str, word: str) -> Term:
        return self.terms.const(self.width(width[1:]), self.number(word))

    def typed(self, operand: Operand, width: int, role: str) -> Term:
        """`operand` as a bit-vector of `width` bits or, if that is 0, of its own width."""
        if isinstance(operand, Term):
            term = operand
        elif operand in ("true", "false"):
            term = self.terms.const(1, int(operand == "true"))
        else:
            value = self.number(operand)
            if not width:
                raise InputError(f"{role} needs a width: write (wN {operand[:40]})")
            return self.terms.const(width, value)
        if term.index_width:
            raise InputError(f"{role} is an array, not an expression")
        if width and term.width != width:
            raise InputError(f"{role} has {term.width} bits where {width} are needed")
        return term

    def update(self, base: Term, writes: list[tuple[Operand, Operand]]) -> Term:
        for index, value in reversed(writes):
            place = self.typed(index, 32, "a write's index")
            base = self.terms.store(base, place, self.typed(value, 8, "a write's value"))
        self.limits.depth(base.depth)
        return base

    def apply(self, operator: str, width: str, operands: list[Operand]) -> Term:
        """`width` is as it was written, such as "w8", or empty. A read's last operand is its array."""
        # KLEE's --pc-* options can also print `Add w32` as `Add32` or `Add 32`.
        name = operator.rstrip("0123456789")
        digits = operator[len(name) :]
        if name not in _ARITY:
            raise InputError(f"{shown(operator)} is not an operator")
        if width and digits:
            raise InputError(f"{operator} is given two widths")
        digits = digits or width[1:]
        arity = _ARITY[name]
        has_one_more = len(operands) > 1 if arity == _ANY else len(operands) == arity + 1
        if not digits and has_one_more and _is_decimal(operands[0]):
            digits, operands = str(operands[0]), operands[1:]
        if not operands or (arity != _ANY and len(operands) != arity):
            raise InputError(f"{name} takes {max(arity, 1)} operands, not {len(operands)}")
        term = self._apply(name, self.width(digits) if digits else 0, operands)
        self.limits.depth(term.depth)
        return term

    def _apply(self, name: str, stated_width: int, operands: list[Operand]) -> Term:
        """`stated_width` is 0 if none was written."""
        terms, role, width = self.terms, _OPERAND_ROLES[name], stated_width or 1
        if name in COMPARISONS:
            return self._compare(COMPARISONS[name], operands[0], operands[1], role)
        if name in _NEGATED:
            return terms.invert(self._compare(_NEGATED[name], operands[0], operands[1], role))
        if name in ARITHMETIC:
            a, b = self.typed(operands[0], width, role), self.typed(operands[1], width, role)
            result = terms.binary(ARITHMETIC[name], a, b)
            if name != "AShr":
                return result
            # KLEE's back ends give 0 for a shift by the width or more, whatever the sign.
            is_short = terms.binary(ops.ULT, b, terms.const(width, width))
            return terms.ite(is_short, result, terms.const(width, 0))
        if name in READS:
            return self._read(name, width, self.typed(operands[0], 32, "an index"), operands[1])
        if name == "Concat":
            return self._concat(width, operands)
        if name == "Extract":
            return self._extract(width, operands[0], self.typed(operands[1], 0, role))
        if name == "Select":
            then, otherwise = self.typed(operands[1], width, role), self.typed(operands[2], width, role)
            return terms.ite(self.typed(operands[0], 1, "a condition"), then, otherwise)
        if name in ("ZExt", "SExt"):
            extension = ops.ZEXT if name == "ZExt" else ops.SEXT
            return terms.resize(self.typed(operands[0], 0, role), width, extension)
        if name == "NotOptimized":
            return self.typed(operands[0], stated_width, role)
        a = self.typed(operands[0], width, role)
        return terms.invert(a) if name == "Not" else terms.binary(ops.SUB, terms.const(width, 0), a)

    def _compare(self, op: int, left: Operand, right: Operand, role: str) -> Term:
        """A bare number takes the width of the other side."""
        width = self.typed(left if _has_width(left) or not _has_width(right) else right, 0, role).width
        return self.terms.binary(op, self.typed(left, width, role), self.typed(right, width, role))

    def _read(self, name: str, width: int, index: Term, array: Operand) -> Term:
        terms = self.terms
        if not isinstance(array, Term) or not array.index_width:
            raise InputError(f"the last operand of {name} must be an array")
        result = terms.select(array, index)
        if name == "Read":
            return result
        if width % 8:
            raise InputError(f"the width of {name} must be a multiple of 8, not {width}")
        for offset in range(1, width // 8):
            if index.op == ops.CONST:
                byte = terms.cell(array, index.value + offset)
            else:
                byte = terms.select(array, terms.binary(ops.ADD, terms.const(32, offset), index))
            high, low = (byte, result) if name == "ReadLSB" else (result, byte)
            result = terms.binary(ops.CONCAT, high, low)
        return result

    def _concat(self, width: int, operands: list[Operand]) -> Term:
        # KLEE prints a constant operand with no width: it has the bits that the others leave.
        role = _OPERAND_ROLES["Concat"]
        widths = [self.typed(operand, 0, role).width for operand in operands if _has_width(operand)]
        spare_bits, bare_count = width - sum(widths), len(operands) - len(widths)
        if spare_bits < bare_count or (spare_bits and not bare_count):
            raise InputError(f"the operands of Concat do not add up to its {width} bits")
        bare_width = spare_bits if bare_count == 1 else 0  # With two, the split is unknown: `typed` says so.
        parts = [self.typed(operand, 0 if _has_width(operand) else bare_width, role) for operand in operands]
        result = parts.pop()
        while parts:
            result = self.terms.binary(ops.CONCAT, parts.pop(), result)
        return result

    def _extract(self, width: int, offset: Operand, source: Term) -> Term:
        if isinstance(offset, Term):
            raise InputError("the offset of Extract must be a bare number")
        low = self.number(offset)
        if low < 0 or low + width > source.width:
            raise InputError(f"Extract reaches past the {source.width} bits of its operand")
        return self.terms.extract(source, width, low)

    def request(self, name: str) -> Request:
        array = self.array(name)
        _, size, _, _ = self.declared[name]
        if size > self.limits.max_size:
            raise past_limit(f"the size of the array {shown(name)}", size, self.limits.max_size, "max-size")
        return Request(unmask(name), array)

    def query(
        self, constraints: list[Operand], goal: Operand, values: list[Operand], arrays: list[Request]
    ) -> Query:
        return Query(
            [self.typed(constraint, 1, "a constraint") for constraint in constraints],
            self.typed(goal, 1, "the query expression"),
            [self.typed(value, 0, "an entry of the value list") for value in values],
            arrays,
        )
