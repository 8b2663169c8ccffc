"""What KQuery means, and what is said of KQuery that is wrong."""

import pytest
from harness import answers, events, results, units

from parsers.kquery import declarations
from parsers.kquery.reader import KQueryReader
from parsers.text.limits import Limits
from parsers.text.units import Unit
from rewriter.errors import InputError
from rewriter.terms.table import TermTable

A = "array a[4] : w32 -> w8 = symbolic\n"
T = "array t[4] : w32 -> w8 = [1 2 3 4]\n"
GOOD = "(query [] (Eq 1 (Read w8 0 a)))\n"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("(w8 300)", 44),
        ("(w32 -1)", 2**32 - 1),
        ("(w16 0x1_F)", 31),
        ("(w8 0b101)", 5),
        ("(w8 0o17)", 15),
        ("(w8 017)", 17),
        ("(w128 0x1" + "0" * 20 + ")", 1 << 80),
        ("(AShr w8 128 8)", 0),
        ("(AShr w8 128 7)", 255),
        ("(SDiv w8 249 2)", 253),
        ("(SRem w8 249 2)", 255),
        ("(UDiv w8 7 0)", 255),
        ("(SDiv w8 249 0)", 1),
        ("(Not w8 1)", 254),
        ("(Neg w8 1)", 255),
        ("(NotOptimized w8 (w8 3))", 3),
        ("(Select w8 false 1 2)", 2),
        ("(ReadLSB w16 1 t)", 0x0302),
        ("(ReadMSB w24 1 t)", 0x020304),
        ("(Read w8 0 [0=7, 0=8] @ t)", 7),
        ("(Read w8 0 [0=7] @ [0=8] @ t)", 7),
        ("(Concat w16 1 (Read w8 1 t))", 0x0102),
        ("(Concat w10 true (w8 0) false)", 512),
        ("(Extract 1 (w8 2))", 1),
        ("(SExt w8 true)", 255),
        ("(ZExt w4 (w8 0x1f))", 15),
        ("(Ugt (w8 200) 3)", 1),
        ("(Sgt (w8 200) 3)", 0),
        ("(Ne (w8 3) 3)", 0),
        ("(Uge 3 (w8 3))", 1),
        ("(Sge (w8 3) 4)", 0),
        ("(Add32 1 2)", 3),
        ("(Add 32 1 2)", 3),
        ("(ReadLSB 16 0 t)", 0x0201),
        ("(Add w8 N0:(w8 2) N0)", 4),
        ("( Add # a comment )\n w8 x : (w8 2) x )", 4),
        ("(Read w8 1 [1=(Read w8 3 U1:[3=9] @ t)] @ U1)", 9),
    ],
)
def test_value(expression, value):
    (answer,) = answers(f"{T}(query [] false [{expression}])")
    assert (answer.reason, answer.value) == (None, value)


@pytest.mark.parametrize(
    "name",
    [
        "my var",
        "x[0]",
        "1x",
        "var",
        "query",
        "array",
        "w8",
        "i32",
        "N0",
        "false",
        "7",
        "f(x",
        "a#b",
        "a,b=c@d",
        "naïve",
        "x:y",
        "symbolic",
        "a)",
        "[1]",
        "Add",
    ],
)
def test_a_name_is_whatever_klee_printed(name):
    entry = (
        f"array b[1] : w32 -> w8 = symbolic\narray {name}[2] : w32 -> w8 = symbolic\n"
        f"(query [(Eq 5 N0:(Read w8 (w32 0) {name}))\n"
        f"         (Eq N0 (Read w8 (w32 1) [(w32 0)=(w8 1)] @ {name}))]\n"
        f"        false []\n        [b\n         {name}])\n"
    )
    assert [answer.model for answer in answers(entry * 2)] == [{"b": [0], name: [5, 5]}] * 2


def test_declarations_in_every_spelling():
    text = (
        "array t[] : w32->w8 = [(w8 1) 0x2 # two\n 259] array s [ 0x2 ] :\n w32 -> w8 = []"
        "(query [(Eq 9 (Read w8 1 s))] false [] [t s]) (query [] true)"
    )
    assert [answer.model for answer in answers(text)] == [{"t": [1, 2, 3], "s": [0, 9]}, None]


def test_two_declarations_on_a_line_are_not_one_with_an_odd_name():
    line = "array t[1] : w32 -> w8 = [9] array u[1] : w32 -> w8 = [8]\n"
    assert answers(f"{T}{line}(query [] false [] [t u])")[0].model == {"t": [9], "u": [8]}


@pytest.mark.parametrize("name", ["U0", "1 a"])
def test_an_ambiguous_name_does_not_outlive_its_entry(name):
    header = "# Query 0 -- Type: Truth\n"
    query = "(query [] (Eq (Read w8 0 U0:[0=(Read w8 1 a)] @ a) (Read w8 1 U0)))\n"
    log = f"{header}array {name}[1] : w32 -> w8 = symbolic\n(query [] true)\n{header}{A}{query}"
    assert results(log * 2) == ["unsat"] * 4


def test_a_name_that_was_a_label_may_become_an_array_and_a_label_again():
    goal = "\n       false [(Read w8 0 U0)])\n"
    label = f"array t[1] : w32 -> w8 = [1]\n(query [(Eq 2 (Read w8 0 U0:[0=2] @ t))]{goal}"
    array = f"array U0[1] : w32 -> w8 = [3]\n(query [(Eq 3 (Read w8 0 U0))]{goal}"
    log = "".join(f"# Query 0 -- Type: Value\n{entry}" for entry in (label, array, label))
    assert [answer.value for answer in answers(log)] == [2, 3, 2]


def test_the_same_text_is_read_anew_when_its_labels_or_tables_change():
    def entry(cells, index):
        return (
            f"array t[2] : w32 -> w8 = [{cells}]\n"
            f"(query [(Ule N0:(Read w8 {index} t) 255)\n         (Eq 1 N0)]\n        false)\n"
        )

    assert results(entry("1 2", 0) + entry("1 2", 1) + entry("2 1", 0)) == ["sat", "unsat", "unsat"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("(query [] (Foo 1))", "q:2:12: unexpected 'Foo'"),
        ("(query [] (Eq 1 (Read w8 0 b)))", "q:2:28: the array 'b' is not declared"),
        ("(query [] (Eq 1 N7))", "q:2:17: 'N7' is not a label"),
        ("(query [] (Eq 1 2))", "q:2:12: an operand of Eq needs a width"),
        ("(query []\n  (Eq (w8 1) (w16 1)))", "q:3:4: an operand of Eq has 16 bits where 8 are needed"),
        ("(query [] (Eq 0 (Add w8 1)))", "q:2:18: Add takes 2 operands, not 1"),
        ("(query [] (Extract 8 (w8 1)))", "q:2:12: Extract reaches past the 8 bits"),
        ("(query [] (Eq N0:(w8 1) N0:(w8 1)))", "q:2:25: the label 'N0' is defined twice"),
        ("(query [] (Eq N0 N0:(w8 1)))", "q:2:15: 'N0' is not a label"),
        ("(query [] (Eq 0x (w8 1)))", "q:2:15: '0x' is not a number"),
        ("(query [] (Eq 0 (w0 1)))", "a width of 0 bits"),
        ("(query [] (Eq 0 (ReadLSB w12 0 a)))", "multiple of 8"),
        ("(query [] (Eq 1 (Read w8 0 a))", "q:2:31: the statement that starts at line 2 is cut short"),
        ("(query [] (Eq 1 (Read w8 0 a))) [] [a])", "q:2:33: unexpected '['"),
        ("(qeury [] true)", "q:2:2: unexpected 'qeury'"),
    ],
)
def test_a_bad_query_is_placed_and_costs_only_itself(query, message):
    bad, good = answers(f"{A}{query}\n{GOOD}")
    assert (bad.result, good.result) == ("error", "sat")
    assert message in bad.reason


def test_a_damaged_declaration_spoils_only_its_users_and_hides_the_older_one():
    text = f"{A}{T}array t[4] : w32 -> w8 = [1 2]\n{GOOD}(query [] (Eq 1 (Read w8 0 t)))\n"
    assert results(text) == ["sat", "error"]
    (problem,) = [event for event in events(text) if isinstance(event, InputError)]
    assert str(problem) == "q:3:7: the array 't' declares 4 cells but lists 2"


def test_rubbish_in_an_entry_spoils_it_since_it_may_have_been_a_declaration():
    header = "# Query 0 -- Type: Truth, Instructions: 0\n"
    text = f"{header}{A}{GOOD}{header}arr?y{A[5:]}{GOOD}{header}{header}{A}{GOOD}"
    assert results(text) == ["sat", "error", "error", "sat"]


def test_recorded_answers_of_every_type_and_release():
    trailers = {
        "Is Valid: true": "unsat", "Is Valid: false": "sat", "Validity: 1": "unsat", "Validity: -1": "sat",
        "Validity: 0": "sat", "Result: 42": "sat", "Solvable: true": "sat", "Solvable: false": "unsat",
        "Failure reason: SOLVER TIMEOUT": None,
    }  # fmt: skip
    log = "".join(
        f"# Query 0 -- Type: X\n{A}{GOOD}#   OK -- Elapsed: 1e-03\n#   {line}\n\n" for line in trailers
    )
    assert [unit.recorded for unit in units(log)] == list(trailers.values())


def test_a_log_forgets_old_tables_but_a_plain_file_does_not():
    count = 2 * declarations.SCOPE_BUDGET // 4096
    entries = [f"array t{n}[4096] : w32 -> w8 = [{'7 ' * 4096}]\n(query [] true)\n" for n in range(count)]
    log = [
        event
        for event in events("# Query 0 -- Type: Truth\n".join(["", *entries]))
        if isinstance(event, Unit)
    ]
    assert max(unit.count for unit in log) < 0.7 * count
    assert results("".join(entries) + "(query [] (Eq 7 (Read w8 9 t0)))")[-1] == "unsat"


def test_depth_needs_no_recursion_in_either_reader():
    depth = 5000
    deep = "(Add w8 (Read w8 1 a) " * depth + "(Read w8 0 a)" + ")" * depth
    assert results(f"{A}(query [] (Eq 1 {deep}))\n( query [] (Eq 1 {deep}))") == ["sat", "sat"]


def test_a_comment_may_stand_wherever_a_space_may():
    text = """array a [ 2 ] : w32 -> w8 = symbolic array t [ 2 ] : w32 -> w8 = [ 7 ( w8 9 ) ]
    ( query [ ( Eq N0 : ( Read w8 0 a ) ( Read w8 1 U0 : [ 0 = N0 , 5 = 1 ] @ t ) ) ]
    ( Eq 0 ( Read w8 0 U0 ) ) [ N0 ] [ t ] )"""
    for space in (" ", " # a ) ] : = (query\n", "#\n"):
        (answer,) = answers(text.replace(" ", space))
        assert (answer.values, answer.model) == ([9], {"t": [7, 9]})


@pytest.mark.parametrize("indent", [8, 9], ids=["recorded by us", "recorded by KLEE"])
def test_constraints_that_queries_share_are_read_once_and_keep_their_labels(indent):
    first, gap = "(Ult N0:(Read w8 0 a) (w8 9))", "\n" + " " * indent
    paths = [
        [first, "(Ult (w8 2) N1:(Add w8 N0 N0))", "(Eq (w8 4) N1)"],
        [first, "(Ult (w8 2) N1:(Add w8 N0 N0))", "(Eq (w8 8) N1)"],
        [first, "(Ult (w8 2) N1:(Mul w8 N0 N0))", "(Eq (w8 9) N1)"],
        [first, "(Eq (w8 8) N1)"],
        [first, "(Eq (w8 8) N0)"],
    ]
    text = "array a[1] : w32 -> w8 = symbolic\n"
    text += "".join(f"(query [{gap.join(path)}]\n       false [N0])\n" for path in paths)
    assert [answer.value for answer in answers(text)] == [2, 4, 3, None, 8]
    terms = TermTable()
    reader, (one, two, *_) = KQueryReader(terms, Limits()), units(text)
    reader.read(one)
    remembered = terms.cell_count
    reader.read(two)
    assert terms.cell_count - remembered < remembered / 3
