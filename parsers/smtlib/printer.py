"""Prints conjuncts as an SMT-LIB script, in the part of the language that every solver reads."""

from __future__ import annotations

import re
from typing import Any

from parsers.smtlib.builder import sort_name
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


class Script(Target):
    """`conjuncts` are encoded terms, or parsed ones with no table and no constant array in them."""

    def __init__(self, conjuncts: list[Term]) -> None:
        self.names: dict[Term, str] = {}
        self._renamer = Renamer(r"[|\\]|[^ -~]", _RESERVED)
        self._forms: list[_Form] = []
        translator = Translator(self)
        formulas = [translator.formula(conjunct) for conjunct in conjuncts] or [self.truth(True)]
        self._root = self.logic(ops.AND, formulas) if len(formulas) > 1 else formulas[0]

    def text(self) -> str:
        """From `set-logic` to `check-sat`. Call it once."""
        lines = [f"(set-logic {'QF_ABV' if any(term.index_width for term in self.names) else 'QF_BV'})"]
        lines += [f"(declare-fun {name} () {sort_name(term)})" for term, name in self.names.items()]
        levels: list[list[str]] = []
        for number, form in enumerate(self._forms):
            form.text = f"({form.text} {' '.join([arg.text for arg in form.args])})"
            form.level = max(arg.level for arg in form.args)
            if form is not self._root and (form.uses > 1 or len(form.text) > LONGEST_INLINE):
                if form.level == len(levels):
                    levels.append([])
                levels[form.level].append(f"(?t{number} {form.text})")
                form.text, form.level = f"?t{number}", form.level + 1
        lets = "".join("\n (let (" + "\n       ".join(level) + ")" for level in levels)
        lines.append(f"(assert{lets}\n {self._root.text}{')' * len(levels)})")
        return "\n".join([*lines, "(check-sat)\n"])

    def _form(self, head: str, args: list[Any]) -> _Form:
        self._forms.append(_Form(head, args))
        return self._forms[-1]

    def constant(self, width: int, value: int) -> Any:
        return _Form(literal(width, value), [])

    def truth(self, value: bool) -> Any:
        return _Form("true" if value else "false", [])

    def declare(self, term: Term) -> Any:
        name = self._renamer.fresh(term.name)
        simple = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.]*", name) and not re.fullmatch(_KEYWORDS, name)
        self.names[term] = name if simple else f"|{name}|"
        return _Form(self.names[term], [])

    def logic(self, op: int, args: list[Any]) -> Any:
        return self._form(_LOGIC[op], args)

    def operate(self, op: int, width: int, inner: int, offset: int, args: list[Any]) -> Any:
        if op == ops.EXTRACT:
            return self._form(f"(_ extract {offset + width - 1} {offset})", args)
        if op in (ops.ZEXT, ops.SEXT):
            return self._form(f"(_ {'zero' if op == ops.ZEXT else 'sign'}_extend {width - inner})", args)
        return self._form(_OPERATORS[op], args)


def literal(width: int, value: int) -> str:
    if width <= 64:
        return f"(_ bv{value} {width})"
    return f"#b{value:0{width}b}" if width % 4 else f"#x{value:0{width // 4}x}"
