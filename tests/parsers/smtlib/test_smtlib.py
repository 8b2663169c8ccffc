"""What SMT-LIB means, and what is said of SMT-LIB that is wrong."""

import re
import subprocess

import pytest
from harness import DATA, answers, events, program, results, units

from parsers.smtlib.reader import SmtlibReader
from parsers.text.limits import Limits
from rewriter.errors import InputError
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.walks import postorder

BYTES = "(Array (_ BitVec 32) (_ BitVec 8) )"
X = "(declare-const x (_ BitVec 8))\n"


def test_scopes_assumptions_and_definitions():
    script = f"""{X}(define-sort Word () (_ BitVec 8)) (declare-fun p () Bool)
    (define-fun twice ((x Word)) Word (bvadd x x)) (define-fun odd () Bool (= ((_ extract 0 0) x) #b1))
    (assert (=> p odd)) (check-sat)
    (push 2) (declare-const y Word) (assert (= x (twice y))) (check-sat) (check-sat-assuming (p)) (check-sat)
    (pop 1) (check-sat-assuming (p (not (not odd)))) (assert false) (check-sat) (pop 1)
    (declare-const y Bool) (assert (let ((x y) (y x)) (and x (= y #x01)))) (check-sat)
    (reset) (declare-const x Bool) (assert (! x :named it)) (check-sat) (assert (not it)) (check-sat)
    (reset-assertions) (echo "a ) ; "" (check-sat)") (check-sat)"""
    assert results(script) == ["sat", "sat", "unsat", "sat", "sat", "unsat", "sat", "sat", "unsat", "sat"]


def test_a_symbol_in_bars_is_the_same_symbol():
    bare = f"""(declare-const a {BYTES}){X}(declare-const p Bool)(define-sort S () Bool)
    (define-fun f ((q S)) S (xor q true)) (assert (= a ((as const {BYTES}) (bvadd x (_ bv1 8)))))
    (assert (and (f p) (not false) (= ((_ extract 7 0) x) (ite p x #x29)))) (check-sat)
    (get-value (p x (select a #x00000007)))"""
    reserved = "declare-const|define-sort|define-fun|assert|check-sat|get-value|as|_"
    barred = re.sub(rf"(?<=[ (])(?!(?:{reserved})[ )])[A-Za-z=][\w-]*", r"|\g<0>|", bare)
    assert "(_ |extract| 7 0)" in barred and "|true|" in barred and "(|Array| (_ |BitVec| 32)" in barred
    for script in (bare, barred, barred.replace("(assert", "( assert")):  # The last goes to the grammar.
        assert answers(script)[0].model == {"p": False, "x": 41, "a": {7: 42}}


def test_a_reserved_word_in_bars_is_a_name():
    script = """(declare-const |let| Bool)(declare-const |#b1| Bool)
    (define-fun |!| ((|_| Bool)) Bool (not |_|))
    (assert (|!| |let|))(assert (distinct |#b1| |let|))(check-sat)(get-model)"""
    assert answers(script)[0].model == {"let": False, "#b1": True}


def test_any_identifier_may_state_its_sort():
    script = f"""(declare-sort Unused 2){X}(assert (as true Bool))
    (assert (= (as x (_ BitVec 8)) ((as bvadd (_ BitVec 8)) (as (_ bv40 8) (_ BitVec 8)) #x02)))
    (assert (= #xa ((as (_ extract 3 0) (_ BitVec 4)) x)))(check-sat)(get-model)"""
    assert answers(script)[0].model == {"x": 42}


@pytest.mark.parametrize("leave", ["(pop 1)", "(reset-assertions)", "(push 2)(pop 2)(pop 1)"])
@pytest.mark.parametrize("use", ["y", "(f true)", "n", "(as true S)"])
def test_global_declarations_outlast_their_level(use, leave):
    script = f"""(push 1)(define-sort S () Bool)(declare-const y S)(define-fun f ((p S)) S p)
(assert (! y :named n))(assert false)
(check-sat){leave}(assert {use})(check-sat)"""
    on, off = "(set-option :global-declarations true)", "(set-option :global-declarations false)"
    assert results(on + script) == ["unsat", "sat"]
    for start in ("", off, on + off, on + "(reset)"):
        assert results(start + script) == ["unsat", "error"]


def test_a_global_name_asserts_nothing_once_it_is_popped():
    script = """(set-option :global-declarations true)(declare-const p Bool)(push 2)(assert (! p :named n))
    (check-sat-assuming ((not p)))(pop 1)(check-sat-assuming ((not n)))
    (pop 1)(check-sat-assuming (n (not p)))"""
    assert results(script) == ["unsat", "sat", "unsat"]


def test_a_comment_may_stand_wherever_a_space_may():
    script = f"""( set-option :global-declarations true ) ( set-info :status unsat ) ( push 2 )
    ( declare-fun a ( ) {BYTES} ) ( define-fun p ( ) Bool ( = ( select a #x00000000 ) ( _ bv7 8 ) ) )
    ( assert ( ! p :named n ) ) ( check-sat-assuming ( ( not p ) ) ) ( pop 2 )
    ( assert ( let ( ( q n ) ) q ) ) ( check-sat ) ( get-value ( ( not p ) ) ) ( get-model )
    ( reset ) ( exit )"""
    for space in (" ", ' ; a ) | " (pop 1)\n', ";\n"):
        first, second = answers(script.replace(" ", space))
        assert (first.result, first.recorded) == ("unsat", "unsat")
        assert second.model == {"(not p)": False, "a": [7]}


def test_a_value_has_the_sort_that_its_term_was_written_in():
    truths = ["(let ((q p)) q)", "(ite p p false)", "(f b)", "(! p :named m)", "n", "(as p Bool)", "(= b b)"]
    bits = ["(let ((p b) (q p)) p)", "(ite p b #b0)", "(bvcomp b b)", "c", "(bvredor b)"]
    script = f"""(declare-const p Bool)(declare-const b (_ BitVec 1))
    (define-fun f ((v (_ BitVec 1))) Bool (= v #b1))
    (assert (! (let ((q p)) (and q p)) :named n))(assert (= (! (bvand b b) :named c) #b1))
    (check-sat)(get-value ({" ".join(truths + bits)}))"""
    shown = {term: repr(value) for term, value in answers(script)[0].model.items()}
    assert shown == dict.fromkeys(truths, "True") | dict.fromkeys(bits, "1")


def test_macros_may_swap_ignore_or_return_their_parameters():
    script = f"""{X}(define-sort B () (_ BitVec 8))(define-fun sub ((a B) (b B)) B (bvsub a (bvadd b x)))
    (define-fun swap ((a B) (b B)) B (sub b a))(define-fun same ((a B) (b B)) B (sub a b))
    (define-fun last ((a B) (b B)) B b)(define-fun none ((a B)) B x)(assert (= x #x01))(check-sat)
    (get-value ((swap #x02 #x09) (same #x09 #x03) (last x #x04) (none #x07)))"""
    assert list(answers(script)[0].model.values()) == [6, 5, 4, 1]


def test_a_macro_is_not_remembered_past_its_scope():
    script = "(define-fun f ((p Bool)) Bool {})(assert (f true))(check-sat)(reset)"
    assert results(script.format("true") + script.format("false")) == ["sat", "unsat"]


def test_models_are_lists_objects_numbers_and_booleans():
    script = f"""(declare-fun a () {BYTES})(declare-fun |b c| () {BYTES}){X}(declare-const p Bool)
    (assert (and p (= x #x07 (select a #x00000001) (select |b c| #x00000009)) (= (select a #x00000000) #x02)))
    (check-sat)(get-model)
    (check-sat)(get-value ((select a #x00000001) (select a #x00000000)))(get-value (p (bvadd x x)))"""
    whole, asked = [answer.model for answer in answers(script)]
    assert whole == {"a": [2, 7], "b c": {9: 7}, "x": 7, "p": True}
    assert asked == {"a": [2, 7], "p": True, "(bvadd x x)": 14}
    assert whole["p"] is asked["p"] is True


def test_the_cells_of_a_boolean_array_are_booleans():
    sort = "(Array (_ BitVec 8) Bool)"
    script = f"""(declare-const f {sort})(assert (= f (store ((as const {sort}) true) #x05 false)))
    (check-sat)(get-model)"""
    cells = answers(script)[0].model["f"]
    assert cells[5] is False and cells["default"] is True


def test_a_model_of_an_array_equality_has_its_default():
    (answer,) = answers(
        f"(declare-fun a () {BYTES})(assert (= a ((as const {BYTES}) #x05)))(check-sat)(get-model)"
    )
    assert set(answer.model["a"].values()) == {5} and "default" in answer.model["a"]


def klee_cells(values, name="t"):
    return "".join(
        f"(assert (=  (select {name} (_ bv{i} 32) ) (_ bv{v} 8) ) )\n" for i, v in enumerate(values)
    )


def other_cells(values):
    return "".join(
        f"(assert (= #x{v:02x} (select t #x{i:08x})))" for i, v in reversed(list(enumerate(values)))
    )


@pytest.mark.parametrize("cells", [klee_cells, other_cells])
def test_tables_are_recovered_within_their_scope(cells):
    find = "(assert (= #xff (select t ((_ zero_extend 24) (bvand x #x0f)))))(check-sat)"
    head = f"(declare-fun t () {BYTES})\n{X}(push 1)\n{cells(range(20))}"
    script = f"{head}{find}(pop 1){find}(reset){head}(assert (= (select t #x00000003) #x04))(check-sat)"
    assert results(script) == ["unsat", "sat", "unsat"]
    query = SmtlibReader(TermTable(), Limits()).read(units(script)[0])
    assert [list(t.cells) for t in postorder(query.constraints) if t.op == ops.TABLE] == [list(range(20))]


def test_a_stated_cell_wraps_around_as_any_literal_does():
    find = "(assert (= (select t #x00000001) #x00))(check-sat)"
    assert results(f"(declare-fun t () {BYTES} )\n{klee_cells([1, 256])}{find}") == ["sat"]


def test_a_request_for_a_recovered_table_asks_of_that_table():
    script = (
        f"(declare-fun t () {BYTES}){other_cells(range(20))}(check-sat)(get-value (t (select t #x00000003)))"
    )
    whole, cell = SmtlibReader(TermTable(), Limits()).read(units(script)[0]).requests
    assert (whole.term.op, whole.indices) == (ops.TABLE, None)
    assert (cell.term, [index.value for index in cell.indices]) == (whole.term, [3])


def test_a_table_that_comes_back_longer_is_read_whole():
    last = "(assert (= (select t #x00000002) #x09))\n(check-sat)\n(exit)\n"
    log = "".join(f"(declare-fun t () {BYTES} )\n{klee_cells(v)}{last}" for v in ([1, 2], [1, 2, 3], [1, 2]))
    assert results(log) == ["sat", "unsat", "sat"]


@pytest.mark.parametrize(
    "name", ["my var", "x[0]", "select", "1x", "f(x", "a;b", "a|b", 'a"b', "a:b", "let", "#1"]
)
def test_a_name_is_whatever_klee_printed(name):
    cell = f"(select  {name} (_ bv0 32) )"
    script = f"(declare-fun {name} () {BYTES} )\n(assert (=  (_ bv5 8) {cell} ) )\n(check-sat)\n"
    script += f"(get-value ( (select {name} (_ bv0 32) ) ) )\n(exit)\n"
    assert [answer.model for answer in answers(script * 2)] == [{name: [5]}] * 2


def test_arrays_that_klee_forgets_to_declare():
    script = f"(set-logic QF_AUFBV )\n(declare-fun a () {BYTES} )\n(assert (=  (_ bv1 8) (select  (store  a "
    script += "(_ bv0 32) (select  NAME (_ bv0 32) ) ) (_ bv0 32) ) ) )\n(check-sat)\n(exit)\n"
    symbolic, constant = answers(script.replace("NAME", "b") + script.replace("NAME", "const_arr1"))
    assert symbolic.result == "sat"
    assert "KLEE left out the contents of 'const_arr1'" in constant.reason


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("(assert (= x y))", "q:3:14: the constant 'y' is not declared"),
        ("(assert (= x #x0001))", "q:3:10: an operand of = is (_ BitVec 16) where (_ BitVec 8) is needed"),
        ("(assert x)", "q:3:2: an assertion must be a Bool"),
        ("(assert (frob x))", "q:3:10: the function 'frob' is not declared"),
        ("(assert (= x x)", "q:3:16: the statement that starts at line 3 is cut short"),
        ("(declare-const y (_ BitVec 8)", "cut short"),
        ("(asert true)", "q:3:2: unexpected 'asert'"),
        ("(declare-const x Bool)", "q:3:16: 'x' is already declared"),
        ("(declare-const n Int)(assert (= n n))", "q:3:33: 'n' cannot be used: the theory of Ints is not"),
        ("(declare-const f (_ FloatingPoint 8 24))(assert (= f f))", "FloatingPoint"),
        ("(declare-const s String)(assert (= s s))", "Strings"),
        ("(assert (> 1.5 x))", "Reals"),
        ("(assert (forall ((y Bool)) y))", "quantifiers"),
        ("(declare-fun f ((Array Bool Bool)) Bool)(assert (f x))", "uninterpreted functions of arrays"),
        ("(declare-sort U 0)(declare-const u U)(assert (= u u))", "the theory of uninterpreted sorts"),
        ("(assert (= x (bvudiv0 x)))", "unspecified division by zero"),
        ("(assert (as x Bool))", "q:3:13: 'x' gives (_ BitVec 8), not the Bool that `as` states"),
        ("(assert (= x |#x01|))", "the constant '|#x01|' is not declared"),
        ("(declare-const m (Array (Array Bool Bool) Bool))(assert (= m m))", "arrays indexed by arrays"),
    ],
)
def test_a_bad_command_is_placed_and_spoils_only_its_scope(command, message):
    bad, good = answers(f"{X}(push 1)\n{command}\n(check-sat)\n(pop 1)\n(check-sat)\n")
    assert (bad.result, good.result) == ("error", "sat")
    assert message in bad.reason


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (f"{X}(assert true)", "q:2:1: no check-sat follows this command"),
        (f"{X}(check-sat)\n(assert (= x", "q:3:1: this is not a whole command"),
        (f"{X}(pop 1)", "q:2:1: pop has no push to match it"),
        (f"{X}(get-model)", "q:2:1: get-model does not directly follow a check-sat"),
    ],
)
def test_damage_outside_any_query_is_reported(script, message):
    assert message in [str(event) for event in events(script) if isinstance(event, InputError)]


def test_status_and_log_comments_are_the_recorded_answers():
    script = (
        "(set-info :status unsat)(check-sat)(check-sat)\n(exit)\n;   OK -- Elapsed: 1s\n;   Solvable: true\n"
    )
    assert [unit.recorded for unit in units(script)] == ["unsat", "sat"]


def test_depth_needs_no_recursion_in_either_reader():
    deep = "(let ((x (bvadd x #x01))) " * 5000 + "(= x #x00)" + ")" * 5000
    script = f"{X}(assert {deep})(check-sat)(get-model)(reset){X}( assert {deep})(check-sat)(get-model)"
    assert [answer.model for answer in answers(script)] == [{"x": -5000 % 256}] * 2


@pytest.mark.parametrize("readable", ["false", "true"])
@pytest.mark.parametrize("constants", ["dec", "hex", "bin"])
@pytest.mark.parametrize("abbreviation", ["let", "named", "none"])
def test_every_printing_mode_of_klee(abbreviation, constants, readable):
    stems = ("update-order", "nested-reads", "table-runs", "shifts", "out-of-range-constant")
    log = "".join((DATA / "semantics" / f"{stem}.kquery").read_text() for stem in stems)
    modes = f"abbreviation-mode={abbreviation} display-constants={constants} human-readable={readable}"
    command = [program("kleaver"), "--print-smtlib", *(f"--smtlib-{mode}" for mode in modes.split())]
    scripts = subprocess.run(
        command, input=log, capture_output=True, text=True, check=True, timeout=10
    ).stdout
    assert results(scripts) == results(log)
