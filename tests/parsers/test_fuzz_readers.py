"""Mutated logs: no crash, and the fast readers never differ from the grammars. `make fuzz` runs it long."""

import lzma
import random
import re

import pytest
from harness import DATA, ROUNDS, events, shared_files, units
from hypothesis import given, settings
from hypothesis import strategies as st
from small_thresholds import replaced

from memsight import rewrite_text
from parsers.kquery.declarations import read_plain_declaration
from parsers.kquery.reader import KQueryReader
from parsers.kquery.reference import read_declaration
from parsers.smtlib.reader import SmtlibReader
from parsers.text import grammars
from parsers.text.limits import Limits
from parsers.text.units import Unit
from rewriter.errors import InputError
from rewriter.terms.table import TermTable

KQUERY = """# Query 0 -- Type: InitialValues, Instructions: 0
array a[4] : w32 -> w8 = symbolic
array my var[1] : w32 -> w8 = symbolic
array t[3] : w32 -> w8 = [1 2 3]
(query [(Eq false
             (Ult N0:(ZExt w32 (Read w8 0 my var)) (w32 3)))
         (Eq N1:(Read w8 N0 U0:[N0=1, 2=(Read w8 1 a)] @ t) (Extract w8 0 N0))
         (Sle 0 (Concat w16 1 (Read w8 1 [0=N1] @ U0)))]
        (Eq 7 (ReadLSB w16 N0 a)) [N1]
        [a
         my var])
#   OK -- Elapsed: 1.0e-03s
#   Solvable: true
#     a = [1,2,3,4]

"""
SMTLIB = """; Query 0 -- Type: InitialValues, Instructions: 0
(set-logic QF_AUFBV )
(declare-fun a () (Array (_ BitVec 32) (_ BitVec 8) ) )
(declare-fun t () (Array (_ BitVec 32) (_ BitVec 8) ) )
(declare-const |x y| (_ BitVec 8))
(assert (=  (select t (_ bv0 32) ) (_ bv10 8) ) )
(assert (=  (select t (_ bv1 32) ) #x0b ) )
(define-fun p () Bool (! (bvult |x y| #b00000011) :named ?B9))
(assert (let ( (?B1 (select  a (_ bv0 32) ) ) (p ?B9) ) (and  (=  false p ) (bvult  ?B1 (select  (store  t \
((_ zero_extend 24)  ?B1 ) |x y| ) (_ bv1 32) ) ) ) ) )
(check-sat)
(get-value ( (select a (_ bv0 32) ) ) )
(get-value (p))
(exit)
;   Solvable: true

"""
EXTRA = [
    *'()[]:,=@#;|"!_- \n\t0',
    "w0",
    "w1",
    "N0:",
    "U0:",
    "a:",
    "w8:",
    "let",
    "query",
    "true",
    "é",
    "\0",
    "9" * 30,
]


def mutate(rng, text):
    tokens = re.findall(r"\s+|\w+|.", text)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at = rng.randrange(len(tokens))
        new = rng.choice([rng.choice(EXTRA), rng.choice(tokens)])
        tokens[at : at + rng.choice([0, 1, 1, 1, 3])] = rng.choice([[], [new], [new], [f" {new} "]])
    return "".join(tokens)


class Readers:
    """Both readers over one table, so that equal queries are the same terms."""

    def __init__(self):
        terms = TermTable()
        kinds = {"kquery": KQueryReader, "smtlib": SmtlibReader}
        self.pairs = {
            name: [kind(terms, Limits(), fast) for fast in (True, False)] for name, kind in kinds.items()
        }

    def compare(self, unit):
        fast, reference = [self._outline(reader, unit) for reader in self.pairs[unit.language]]
        assert fast == reference, unit.statements
        return fast

    @staticmethod
    def _outline(reader, unit):
        try:
            query = reader.read(unit)
        except InputError as error:
            assert error.line > 0
            return str(error)
        requests = [(r.name, r.term, index) for r in query.requests for index in r.indices or [None]]
        return query.constraints, query.goal, query.values, sorted(requests, key=lambda request: request[0])


def samples():
    yield KQUERY
    yield SMTLIB
    for path in sorted(DATA.glob("semantics/*.kquery"))[::3]:
        entry = "# Query" + path.read_text().split("# Query")[2]
        yield entry
        yield rewrite_text(entry, encoding="arrays")[0].replace("(reset)", "(exit)")


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_mutated_logs(seed):
    rng, readers, read = random.Random(seed), Readers(), 0
    originals = list(samples())
    for _ in range(1200):
        original = rng.choice([*originals[:2] * 6, *originals])
        for event in events(mutate(rng, original)):
            if isinstance(event, Unit) and event.error is None:
                read += not isinstance(readers.compare(event), str)
    assert read > 100


AROUND = [
    "(Not w8 {})", "(Add w8 (w8 1) {})", "(Sub w8 {} (w8 2))", "(Extract w8 1 (ZExt w16 {}))",
    "(Xor w8 {} (Add w8 N0 (w8 1)))", "(And w8 (Not w8 N0) {})", "(Select w8 (Eq (w8 0) N0) {} (w8 3))",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_goals_around_one_value(seed):
    rng, readers, read = random.Random(seed), Readers(), 0
    for _ in range(600):
        value = rng.choice(["N0", "N1:(Read w8 (ZExt w32 N0) a)", "(Or w8 N1:(Read w8 (w32 1) a) N1)"])
        for around in rng.choices(AROUND, k=rng.randrange(4)):
            value = around.format(value)
        goal = rng.choice(["(Not (Eq (w8 5) {}))", "(Ult {} (w8 9))", "(Sle {} N0)"]).format(value)
        constraint = f"(Ult N0:(Read w8 (w32 {rng.randrange(2)}) a) (w8 7))"
        query = (
            f"(query [{constraint}]\n       {rng.choice([goal, mutate(rng, goal)])}\n       []\n       [a])"
        )
        for event in events(f"array a[4] : w32 -> w8 = symbolic\n{query}"):
            if isinstance(event, Unit) and event.error is None:
                with replaced(long_goal=0):
                    read += not isinstance(readers.compare(event), str)
    assert read > 300


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("entry", [KQUERY, SMTLIB], ids=["kquery", "smtlib"])
def test_damage_in_one_entry_leaves_its_neighbours_whole(entry, seed):
    rng, readers = random.Random(seed), Readers()
    whole = readers.compare(units(entry)[0])
    for _ in range(150):
        damaged = rng.choice([mutate(rng, entry), entry[: rng.randrange(len(entry))]])
        first, *_, last = units(entry + damaged + entry)
        assert last.error is None and readers.compare(first) == readers.compare(last) == whole, damaged


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(["0", "7", "255", "256", "007", "(w8 1)", "(w8", ")", "", "\n", "-1"]), max_size=4
    )
)
def test_a_plain_declaration_is_what_the_grammar_makes_of_it(cells):
    text = f"array t[2] : w32 -> w8 = [{' '.join(cells)}]"
    plain = read_plain_declaration(text)
    assert plain is None or plain == read_declaration((text, 1, 1))


@pytest.mark.parametrize(
    "path", shared_files("corpus/kquery/*", "corpus/deep/*", "corpus/all/*", "corpus/smt2/[hst][aer][sq.]*")
)
def test_real_logs_need_no_grammar_and_agree_with_it(path, monkeypatch):
    readers = Readers()
    found = units(lzma.decompress(path.read_bytes())[:400_000])[:-1]
    for unit in found[:: len(found) // 6]:
        with monkeypatch.context() as patch:
            patch.setattr(grammars, "parse", lambda *_: pytest.fail("the fast reader has declined"))
            readers.pairs[unit.language][0].read(unit)
        assert not isinstance(readers.compare(unit), str)
