"""Prints a query as KQuery, in forms that kleaver reads and solves as we do."""

from __future__ import annotations

from parsers.kquery.builder import ARITHMETIC, COMPARISONS
from parsers.kquery.legalizer import Legalizer
from parsers.text.names import Renamer
from rewriter.terms import ops
from rewriter.terms.query import Query
from rewriter.terms.table import TermTable
from rewriter.terms.term import Term
from rewriter.terms.walks import postorder

_OPERATORS = {op: name for name, op in (ARITHMETIC | COMPARISONS).items()}
_OPERATORS |= {ops.NOT: "Not", ops.ZEXT: "ZExt", ops.SEXT: "SExt", ops.CONCAT: "Concat", ops.ITE: "Select"}
_RESERVED = r"array|query|symbolic|true|false|def|var|define|declare|[iwNU][0-9]+|fp[0-9]+(\..*)?|[0-9.\-].*"


def print_query(terms: TermTable, query: Query) -> str:
    return QueryPrinter(terms).text(query)


class _Form:
    """A term's text, with holes for those of its operands that are no constants.

    The rest is scratch space for the query being printed, which is quicker than a dictionary.
    """

    def __init__(self, term: Term, texts: list[str], holes: list[_Form]) -> None:
        self.term = term
        self.texts = texts  # before, between and after the holes
        self.holes = holes
        self.is_store = term.op == ops.STORE
        self.is_array = term.op == ops.ARRAY or term.op == ops.TABLE
        self.cells_needed = 0  # of a read at a small constant index: that index plus one
        self.printed_in = 0  # the newest query that holds it
        self.start = 0  # the piece at which it starts
        self.next_hole = 0
        self.name = ""  # an array's, or the label of a term that is used twice


class QueryPrinter:
    """A run's queries share most of their terms, and each term's text is made once."""

    def __init__(self, terms: TermTable) -> None:
        self._terms = terms
        self._legalizer = Legalizer(terms)
        self._forms: dict[Term, _Form] = {}
        self._contents: dict[Term, str] = {}  # of tables
        self._queries = 0
        self._pieces: list[str] = []
        self._mentions: list[tuple[int, _Form]] = []  # the pieces that are to hold a name
        self._arrays: list[_Form] = []
        self._sizes: dict[Term, int] = {}

    def text(self, query: Query) -> str:
        """Its declarations, then the query. It must not compare or choose between arrays."""
        self._queries += 1
        self._pieces, self._mentions, self._arrays, self._sizes = [], [], [], {}
        requested = [request.term for request in query.requests]
        for array in requested:  # These are declared first.
            self._note_array(self._form(array))
        self._add_list("(query [", self._legalizer.of(query.constraints), "\n        ", "]")
        self._add_list("\n       ", self._legalizer.of([query.goal or self._terms.const(1, 0)]), "", "")
        if query.values or requested:
            self._add_list("\n       [", self._legalizer.of(query.values), " ", "]")
        if requested:
            self._add_list("\n       [", requested, " ", "]")
        declarations = self._declare_arrays()
        self._fill_in_names()
        return declarations + "".join(self._pieces) + ")\n"

    def _add_list(self, opening: str, roots: list[Term], separator: str, closing: str) -> None:
        self._pieces.append(opening)
        for at, root in enumerate(roots):
            if at:
                self._pieces.append(separator)
            if root.op == ops.CONST:
                self._pieces.append(_constant(root))
            else:
                self._add(self._form(root))
        self._pieces.append(closing)

    def _add(self, root: _Form) -> None:
        pieces = self._pieces
        path = [root] if self._open(root, False) else []
        while path:
            form = path[-1]
            at = form.next_hole
            pieces.append(form.texts[at])
            if at == len(form.holes):
                path.pop()
                continue
            form.next_hole = at + 1
            hole = form.holes[at]
            if self._open(hole, form.is_store and at + 1 == len(form.holes)):
                path.append(hole)

    def _open(self, form: _Form, follows_store: bool) -> bool:
        """Starts a term's text, or mentions it by name. True if its text is to follow."""
        pieces = self._pieces
        if form.is_array or form.printed_in == self._queries:
            if form.is_array:
                self._note_array(form)
            if follows_store:
                pieces.append("] @ ")
            self._mentions.append((len(pieces), form))
            pieces.append("")
            return False
        form.printed_in, form.start, form.next_hole, form.name = self._queries, len(pieces), 0, ""
        # Stores are one list for as long as none of them needs a label.
        pieces.append(", " if follows_store else "[" if form.is_store else "")
        if form.cells_needed:
            array = form.term.args[0]
            self._sizes[array] = max(self._sizes.get(array, 1), form.cells_needed)
        return True

    def _note_array(self, form: _Form) -> None:
        if form.printed_in != self._queries:
            form.printed_in = self._queries
            self._arrays.append(form)

    def _declare_arrays(self) -> str:
        """Also names them. A table and the array beneath it are one array here."""
        tables = {form.term.args[0]: form.term for form in self._arrays if form.term.op == ops.TABLE}
        bases = [form.term.args[0] if form.term.op == ops.TABLE else form.term for form in self._arrays]
        renamer = Renamer(r"[^A-Za-z0-9_.\-]", _RESERVED)
        names: dict[Term, str] = {}
        lines: list[str] = []
        for array in sorted(dict.fromkeys(bases), key=_needs_renaming):
            name = names[array] = renamer.fresh(array.name)
            size, contents = array.size if array.size >= 0 else self._sizes.get(array, 1), "symbolic"
            if array in tables:
                size, contents = len(tables[array].cells), self._table_contents(tables[array])
            lines.append(f"array {name}[{size}] : w32 -> w8 = {contents}\n")
        for at, form in enumerate(self._arrays):
            form.name = names[bases[at]]
        return "".join(lines)

    def _table_contents(self, table: Term) -> str:
        if table not in self._contents:
            self._contents[table] = f"[{' '.join(map(str, table.cells))}]"
        return self._contents[table]

    def _fill_in_names(self) -> None:
        pieces = self._pieces
        shared = {form.start: form for _, form in self._mentions if not form.is_array}
        for number, start in enumerate(sorted(shared)):
            form = shared[start]
            form.name = ("U" if form.is_store else "N") + str(number)
            pieces[start] = f"] @ {form.name}:[" if pieces[start] == ", " else f"{form.name}:{pieces[start]}"
        for at, form in self._mentions:
            pieces[at] = form.name

    def _form(self, root: Term) -> _Form:
        forms = self._forms
        if root not in forms:
            for term in postorder([root], forms):
                if term.op != ops.CONST:
                    forms[term] = self._new_form(term)
        return forms[root]

    def _new_form(self, term: Term) -> _Form:
        form = _Form(term, [""], [])
        for item in _layout(term):
            if isinstance(item, str):
                form.texts[-1] += item
            elif item.op == ops.CONST:
                form.texts[-1] += _constant(item)
            else:
                form.holes.append(self._forms[item])
                form.texts.append("")
        if term.op == ops.SELECT and term.args[1].op == ops.CONST and term.args[1].value < (1 << 16):
            form.cells_needed = term.args[1].value + 1
        return form


def _needs_renaming(array: Term) -> bool:
    return not array.name.isidentifier()


def _layout(term: Term) -> list[Term | str]:
    if term.op == ops.ARRAY or term.op == ops.TABLE:
        return []
    if term.op == ops.STORE:  # Its brackets depend on its neighbours.
        return [term.args[1], "=", term.args[2], term.args[0]]
    if term.op == ops.SELECT:
        return ["(Read w8 ", term.args[1], " ", term.args[0], ")"]
    if term.op == ops.EXTRACT:
        return [f"(Extract w{term.width} {term.offset} ", term.args[0], ")"]
    items: list[Term | str] = [f"({_OPERATORS[term.op]}" + (f" w{term.width}" if term.width > 1 else "")]
    for arg in term.args:
        items += [" ", arg]
    return [*items, ")"]


def _constant(term: Term) -> str:
    if term.width == 1:
        return "true" if term.value else "false"
    return f"(w{term.width} {term.value if term.width <= 64 else hex(term.value)})"
