"""Prints a query as KQuery, in forms that kleaver reads and solves as we do."""

from __future__ import annotations

from collections import Counter

from parsers.kquery.builder import ARITHMETIC, COMPARISONS
from parsers.text.names import Renamer, shown
from rewriter.errors import InputError
from rewriter.terms import ops
from rewriter.terms.query import Query
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder

_OPERATORS = {op: name for name, op in (ARITHMETIC | COMPARISONS).items()}
_OPERATORS |= {ops.NOT: "Not", ops.ZEXT: "ZExt", ops.SEXT: "SExt", ops.CONCAT: "Concat", ops.ITE: "Select"}
_RESERVED = r"array|query|symbolic|true|false|def|var|define|declare|[iwNU][0-9]+|fp[0-9]+(\..*)?|[0-9.\-].*"


def print_query(terms: TermTable, query: Query) -> str:
    """The declarations that `query` needs, then the query. It must not compare or choose between arrays."""
    goal = query.goal or terms.const(1, 0)
    arrays = [request.term for request in query.requests]
    roots = _Legal(terms).of([*query.constraints, goal, *query.values])
    printer = _Printer([*arrays, *roots], roots)
    texts = [printer.expression(root) for root in roots]
    count = len(query.constraints)
    parts = ["[" + "\n        ".join(texts[:count]) + "]", texts[count]]
    if query.values or arrays:
        parts.append("[" + " ".join(texts[count + 1 :]) + "]")
    if arrays:
        parts.append("[" + " ".join(printer.names[array] for array in arrays) + "]")
    return "".join(printer.declarations) + "(query " + "\n       ".join(parts) + ")\n"


class _Legal:
    """Rewrites what KLEE lacks, aborts on, or evaluates unlike its own solvers."""

    def __init__(self, terms: TermTable) -> None:
        self._terms = terms

    def of(self, roots: list[Term]) -> list[Term]:
        done: dict[Term, Term] = {}
        for term in postorder(roots):
            done[term] = self._term(term, [done[arg] for arg in term.args])
        return [done[root] for root in roots]

    def _term(self, term: Term, args: list[Term]) -> Term:
        terms, op = self._terms, term.op
        if op == ops.VAR:
            return self._variable(term)
        if term.index_width and ((term.index_width, term.width) != (32, 8) or op in (ops.FILL, ops.ITE)):
            what = f"the array {shown(term.name)}" if term.name else "this kind of array"
            raise InputError(f"KQuery cannot express {what}; use --encoding tree")
        if op == ops.CONCAT and 1 in (args[0].width, args[1].width):
            high, low = [terms.resize(arg, term.width) for arg in args]
            return terms.binary(
                ops.OR, terms.binary(ops.SHL, high, terms.const(term.width, args[1].width)), low
            )
        if op == ops.EXTRACT and args[0].width == term.width:
            return args[0]
        if (ops.is_arithmetic(op) or ops.is_ordering(op)) and args[0].width == 1:
            a, b = [terms.resize(arg, 8, ops.SEXT if ops.is_signed(op) else ops.ZEXT) for arg in args]
            return terms.extract(self._binary(op, a, b), 1)
        if ops.is_arithmetic(op):
            return self._binary(op, *args)
        return terms.make(op, term.width, tuple(args), term.payload) if args else term

    def _binary(self, op: int, a: Term, b: Term) -> Term:
        terms, width = self._terms, a.width
        zero, one = terms.const(width, 0), terms.const(width, 1)
        if ops.is_shift(op) and not (b.op == ops.CONST and b.value < width):
            fits = terms.binary(ops.ULT, b, terms.const(width, width))
            shifted = terms.binary(op, a, terms.ite(fits, b, terms.const(width, width - 1)))
            return shifted if op == ops.ASHR else terms.ite(fits, shifted, zero)
        if ops.is_division(op) and not (b.op == ops.CONST and b.value):
            by_zero = a if op in (ops.UREM, ops.SREM) else terms.const(width, -1)
            if op == ops.SDIV:
                by_zero = terms.ite(terms.binary(ops.SLT, a, zero), one, by_zero)
            is_zero = terms.binary(ops.EQ, zero, b)
            return terms.ite(is_zero, by_zero, terms.binary(op, a, terms.ite(is_zero, one, b)))
        return terms.binary(op, a, b)

    def _variable(self, term: Term) -> Term:
        terms, size = self._terms, (term.width + 7) // 8
        array = terms.array(f"{term.name}_{term.id}", 32, 8, size)
        whole = terms.cell(array, 0)
        for index in range(1, size):
            whole = terms.binary(ops.CONCAT, terms.cell(array, index), whole)
        return terms.extract(whole, term.width)


class _Printer:
    def __init__(self, everything: list[Term], expressions: list[Term]) -> None:
        order = postorder(everything)
        self._uses = Counter([*expressions, *(arg for term in order for arg in term.args)])
        self._labels: dict[Term, str] = {}
        self.names: dict[Term, str] = {}
        self.declarations: list[str] = []
        tables = {term.args[0]: term for term in order if term.op == ops.TABLE}
        sizes: dict[Term, int] = {}
        for term in order:
            if term.op == ops.SELECT and term.args[1].op == ops.CONST and term.args[1].value < (1 << 16):
                sizes[term.args[0]] = max(sizes.get(term.args[0], 1), term.args[1].value + 1)
        renamer = Renamer(r"[^A-Za-z0-9_.\-]", _RESERVED)
        arrays = [term for term in order if term.op == ops.ARRAY]
        for array in sorted(arrays, key=lambda array: not array.name.isidentifier()):
            name = self.names[array] = renamer.fresh(array.name)
            size, contents = array.size if array.size >= 0 else sizes.get(array, 1), "symbolic"
            if array in tables:
                self.names[tables[array]] = name
                size, contents = len(tables[array].cells), f"[{' '.join(map(str, tables[array].cells))}]"
            self.declarations.append(f"array {name}[{size}] : w32 -> w8 = {contents}\n")

    def expression(self, root: Term) -> str:
        pieces: list[str] = []
        stack: list[Term | str] = [root]
        while stack:
            item = stack.pop()
            if isinstance(item, str):
                pieces.append(item)
            elif item in self.names or item in self._labels:
                pieces.append(self.names.get(item) or self._labels[item])
            elif item.op == ops.CONST:
                pieces.append(_constant(item))
            else:
                if self._uses[item] > 1:
                    self._labels[item] = f"{'U' if item.index_width else 'N'}{len(self._labels)}"
                    pieces.append(self._labels[item] + ":")
                stack.extend(reversed(self._form(item)))
        return "".join(pieces)

    def _form(self, term: Term) -> list[Term | str]:
        if term.op == ops.STORE:
            items: list[Term | str] = ["[", term.args[1], "=", term.args[2]]
            while (term := term.args[0]).op == ops.STORE and self._uses[term] == 1:
                items += [", ", term.args[1], "=", term.args[2]]
            return [*items, "] @ ", term]
        if term.op == ops.SELECT:
            return ["(Read w8 ", term.args[1], " ", term.args[0], ")"]
        if term.op == ops.EXTRACT:
            return [f"(Extract w{term.width} {term.offset} ", term.args[0], ")"]
        head = f"({_OPERATORS[term.op]}" + (f" w{term.width}" if term.width > 1 else "")
        return [head, *(item for arg in term.args for item in (" ", arg)), ")"]


def _constant(term: Term) -> str:
    if term.width == 1:
        return "true" if term.value else "false"
    return f"(w{term.width} {term.value if term.width <= 64 else hex(term.value)})"
