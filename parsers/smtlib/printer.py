"""Prints conjuncts as an SMT-LIB script, in the part of the language that every solver reads."""

from __future__ import annotations

import re
from typing import Any

from parsers.smtlib.builder import sort_name
from parsers.smtlib.scope import Sort
from parsers.text.names import Renamer
from rewriter.encode.target import Target
from rewriter.encode.translate import Translator
from rewriter.terms import ops
from rewriter.terms.term import Term

LONGEST_INLINE = 200  # characters

_LOGIC = {ops.NOT: "not", ops.AND: "and", ops.OR: "or", ops.XOR: "xor", ops.EQ: "=", ops.ITE: "ite"}
_OPERATORS = _LOGIC | {op: name for name, op in ops.SMTLIB.items()}
_OPERATORS |= {ops.NOT: "bvnot", ops.CONCAT: "concat", ops.SELECT: "select", ops.STORE: "store"}
# Bars do not help these: |select| is still select. Names that start with ? are ours, for `let`.
_RESERVED = (
    r"[?.@].*|bv.*|true|false|not|and|or|xor|=|=>|ite|distinct|select|store|concat|extract|repeat|const|"
    r"(zero|sign)_extend|rotate_(left|right)|let|as|par|forall|exists|match|lambda|!|_|[-+*/<>]=?|div|mod|abs"
)
_KEYWORDS = r"assert|push|pop|reset|exit|echo|[A-Z]+|Array|BitVec|Bool|sat|unsat|unknown|implies|iff"


class _Form:
    __slots__ = ("args", "level", "text", "uses")

    def __init__(self, text: str, args: list[_Form]) -> None:
        self.text = text
        self.args = args
        self.uses = 0
        self.level = 0  # how many nested `let`s its text needs
        for arg in args:
            arg.uses += 1


class _Printer(Target):
    def __init__(self) -> None:
        self._forms: list[_Form] = []

    def spell(self, root: _Form, separator: str) -> str:
        """With a `let` for each form that is shared or long. Call it once."""
        levels: list[list[str]] = []
        for number, form in enumerate(self._forms):
            form.text = f"({form.text} {' '.join([arg.text for arg in form.args])})"
            form.level = max(arg.level for arg in form.args)
            if form is not root and (form.uses > 1 or len(form.text) > LONGEST_INLINE):
                if form.level == len(levels):
                    levels.append([])
                levels[form.level].append(f"(?t{number} {form.text})")
                form.text, form.level = f"?t{number}", form.level + 1
        lets = "".join(f"{separator}(let ({(separator + ' ' * 6).join(level)})" for level in levels)
        return f"{lets}{separator}{root.text}{')' * len(levels)}"

    def _form(self, head: str, args: list[Any]) -> _Form:
        self._forms.append(_Form(head, args))
        return self._forms[-1]

    def constant(self, width: int, value: int) -> Any:
        return _Form(literal(width, value), [])

    def truth(self, value: bool) -> Any:
        return _Form("true" if value else "false", [])

    def logic(self, op: int, args: list[Any]) -> Any:
        return self._form(_LOGIC[op], args)

    def operate(self, op: int, width: int, inner: int, offset: int, args: list[Any]) -> Any:
        if op == ops.EXTRACT:
            return self._form(f"(_ extract {offset + width - 1} {offset})", args)
        if op in (ops.ZEXT, ops.SEXT):
            return self._form(f"(_ {'zero' if op == ops.ZEXT else 'sign'}_extend {width - inner})", args)
        if op == ops.FILL:
            return self._form(f"(as const (Array (_ BitVec {offset}) (_ BitVec {width})))", args)
        return self._form(_OPERATORS[op], args)


class Script(_Printer):
    """`conjuncts` are encoded terms, or parsed ones with no table and no constant array in them."""

    def __init__(self, conjuncts: list[Term]) -> None:
        super().__init__()
        self.names: dict[Term, str] = {}
        self._renamer = Renamer(r"[|\\]|[^ -~]", _RESERVED)
        translator = Translator(self)
        formulas = [translator.formula(conjunct) for conjunct in conjuncts] or [self.truth(True)]
        self._root = self.logic(ops.AND, formulas) if len(formulas) > 1 else formulas[0]

    def text(self) -> str:
        """From `set-logic` to `check-sat`. Call it once."""
        lines = [f"(set-logic {'QF_ABV' if any(term.index_width for term in self.names) else 'QF_BV'})"]
        lines += [f"(declare-fun {name} () {sort_name(term)})" for term, name in self.names.items()]
        formula = self.spell(self._root, "\n ")
        return "\n".join([*lines, f"(assert{formula})", "(check-sat)\n"])

    def declare(self, term: Term) -> Any:
        name = self._renamer.fresh(term.name)
        simple = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.]*", name) and not re.fullmatch(_KEYWORDS, name)
        self.names[term] = name if simple else f"|{name}|"
        return _Form(self.names[term], [])


def lambda_text(variable: Term, body: Term, index: Sort, element: Sort) -> str:
    """`variable` is the only input of `body`."""
    printer = _Printer()
    translator = Translator(printer)
    translator.done[variable] = _Form("(ite x!0 #b1 #b0)" if index.is_bool else "x!0", [])
    root = translator.formula(body) if element.is_bool else translator.vector(body)
    return f"(lambda ((x!0 {index})){printer.spell(root, ' ')})"


def literal(width: int, value: int) -> str:
    if width <= 64:
        return f"(_ bv{value} {width})"
    return f"#b{value:0{width}b}" if width % 4 else f"#x{value:0{width // 4}x}"
