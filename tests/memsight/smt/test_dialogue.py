"""`memsight smt`, command by command."""

import os
import signal
import subprocess
from pathlib import Path
from subprocess import PIPE

import pytest
import z3
from harness import MEMSIGHT, run

from memsight.smt.commands import CommandCutter

X = "(declare-const x (_ BitVec 8))"
ERROR = "(error "


def converse(*exchanges, options=()):
    """Each exchange is a command and its response, or the start of that."""
    done = run("smt", *options, stdin="\n".join(command for command, _ in exchanges))
    assert (done.returncode, done.stderr) == (0, "")
    responses = done.stdout.splitlines()
    expected = [response for _, response in exchanges if response]
    cut = [
        got[: len(wanted)] if ERROR in wanted else got
        for got, wanted in zip(responses, expected, strict=False)
    ]
    assert (cut, len(responses)) == (expected, len(expected))


def test_every_command_of_the_standard():
    converse(
        ("(get-option :print-success)", "false"),
        ("(set-option :print-success true)", "success"),
        ("(set-option :produce-proofs true)", "unsupported"),
        ("(set-option :produce-proofs false)", "success"),
        ("(set-option :frobnicate 1)", "unsupported"),
        ("(get-option :frobnicate)", "unsupported"),
        ("(set-logic QF_LIA)", "unsupported"),
        ("(set-logic QF_ABV)", "success"),
        ("(set-info :source |a ) ( b|)", "success"),
        ("(get-info :name)", '(:name "MemSight")'),
        ("(get-info :error-behavior)", "(:error-behavior continued-execution)"),
        ("(get-info :frobnicate)", "unsupported"),
        ('(echo "a ""quoted"" ) ; text")', '"a ""quoted"" ) ; text"'),
        ("(declare-sort Unused 0)", "success"),
        ("(define-sort Byte () (_ BitVec 8))", "success"),
        ("(declare-fun x () Byte)", "success"),
        ("(declare-const |p q| Bool)", "success"),
        ("(define-fun twice ((v Byte)) Byte (bvadd v v))", "success"),
        ("(push 2)", "success"),
        ("(get-info :assertion-stack-levels)", "(:assertion-stack-levels 2)"),
        ("(assert (= |p q| (= x #x15)))", "success"),
        ("(check-sat-assuming (|p q|))", "sat"),
        ("(get-value (|p q| (twice   x) ; why\n ((_ extract 2 0) x)))",
         "((|p q| true) ((twice x) #x2a) (((_ extract 2 0) x) #b101))"),
        ("(get-value ((let ((y x)) (= y x)) (bvcomp x x)))",
         "(((let ((y x)) (= y x)) true) ((bvcomp x x) #b1))"),
        *[(f"({name})", "unsupported") for name in ("get-proof", "get-assignment")],
        ("(define-fun-rec recursive () Bool true)", "success"),
        ("(assert (distinct x x))", "success"),
        ("(check-sat)", "unsat"),
        ("(pop 1)", "success"),
        ("(check-sat)", "sat"),
        ("(assert false)", "success"),
        ("(reset-assertions)", "success"),
        (X, "success"),
        ("(check-sat)", "sat"),
        ("(reset)", "success"),
        ("(set-logic QF_BV)", "success"),
        (X, "success"),
        ("(exit)", "success"),
        ("(check-sat)", ""),
    )  # fmt: skip


def test_a_bad_command_changes_nothing_and_the_dialogue_goes_on():
    converse(
        (X, ""),
        ("(assert (= x y))", "(error \"2:14: the constant 'y' is not declared\")"),
        ("(frob)", "(error \"3:1: 'frob' is not a command\")"),
        ("what now", "(error \"4:1: unexpected 'what'; expected '('\")"),
        ("(get-value (x))", '(error "5:1: there is no model'),
        ("(pop 1)", '(error "6:1: cannot pop 1 with 0 pushed")'),
        ('(check-sat-assuming ("a""b"))', '(error "7:22: the theory of Strings'),
        ("(assert (and (! false :named n) y))", ERROR),
        ("(declare-const n Undeclared)", ERROR),
        ("(declare-const n Bool)", ""),
        *[(bad, ERROR) for bad in (")", "()", "(push x)", "(echo x)", "(set-option)", "(exit now)")],
        ("(set-option :print-success maybe)", ERROR),
        ("(check-sat-assuming (y))", ERROR),
        ("(check-sat 1)", ERROR),
        ("(assert (= x #x07))", ""),
        ("(check-sat)", "sat"),
        ("(get-value (y))", ERROR),
        ("(get-info :reason-unknown)", ERROR),
        ("(get-value (x))", "((x #x07))"),
        ("(assert (= x #x08))", ""),
        ("(get-model)", ERROR),
        ("(check-sat)", "unsat"),
        ("(get-value (x))", ERROR),
        ("(assert (= x", ERROR),
    )  # fmt: skip


def test_global_declarations():
    converse(
        ("(set-option :global-declarations true)", ""),
        (f"(push 1){X}(assert (! (= x #x01) :named one))(pop 1)", ""),
        ("(check-sat-assuming ((not one)))", "sat"),
        ("(reset-assertions)(assert one)(check-sat)", "sat"),
        ("(get-value (x))", "((x #x01))"),
        ("(reset)(get-option :global-declarations)", "false"),
        (f"(push 1){X}(pop 1)(assert (= x x))", ERROR),
    )


def test_a_model_is_one_that_z3_reads_and_accepts():
    array = "(Array (_ BitVec 3) Bool)"
    declarations = f"""{X}(declare-const |let| Bool)(declare-const |a b| {array})(declare-const c {array})
    (declare-const t (Array Bool (_ BitVec 5)))(declare-const || (_ BitVec 70))"""
    assertions = f"""(assert (= c (store ((as const {array}) true) ((_ extract 2 0) x) false)))
    (assert (distinct |a b| c))(assert (and |let| (select |a b| #b101) (bvugt x #x82)))
    (assert (= (select t |let|) #b10011))(assert (= (bvnot ||) (_ bv1 70)))"""
    result, model = run("smt", stdin=f"{declarations}{assertions}(check-sat)(get-model)").stdout.split(
        "\n", 1
    )
    assert result == "sat" and model.count("define-fun") == 6
    for formula in z3.parse_smt2_string(model.strip()[1:-1] + assertions):
        solver = z3.Solver()
        solver.add(z3.Not(formula))
        assert solver.check() == z3.unsat


def test_a_query_past_its_time_or_a_limit_costs_only_itself():
    factors = "".join(f"(declare-const {name} (_ BitVec 64))" for name in "pq")
    product = "(bvmul ((_ zero_extend 64) p) ((_ zero_extend 64) q))"
    converse(
        (f"{factors}(push 1)", ""),
        (f"(assert (= {product} (_ bv{(2**61 - 1) * (2**63 - 25)} 128)))", ""),
        ("(check-sat)", "unknown"),
        ("(get-info :reason-unknown)", '(:reason-unknown "timeout after 0.5 s")'),
        (f"(assert {' ' * 500}true)", '(error "5:1: the size of this command is 513, past the limit of 400'),
        ("(pop 1)(assert (= p #x0000000000000009))(check-sat)", "sat"),
        ("(get-value (p))", "((p #x0000000000000009))"),
        options=("--timeout", 0.5, "--max-size", 400),
    )


def test_responses_go_to_the_chosen_channel(tmp_path):
    script, channel = tmp_path / "script.smt2", tmp_path / "out"
    script.write_text(f'(set-option :regular-output-channel "{channel}")(check-sat)(reset)(echo "back")')
    assert run("smt", script).stdout == '"back"\n'
    assert channel.read_text() == "sat\n"


def test_a_symbol_comes_back_as_it_was_sent_in_any_locale():
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    script = "(declare-const |é| Bool)(assert |é|)(check-sat)(get-value (|é|))"
    assert run("smt", stdin=script, env=ascii_only).stdout == "sat\n((|é| true))\n"


@pytest.mark.parametrize("size", [1, 2, 7, 1000])
def test_commands_are_the_same_however_the_text_arrives(size):
    commands = ['(echo "a"")\n;")', "(assert ; )\n (|(| x))", "(exit)"]
    text = f" ; (\n{commands[0]} {commands[1]}{commands[2]}\n"
    cutter = CommandCutter(1000)
    found = [command for at in range(0, len(text), size) for command in cutter.feed(text[at : at + size])]
    assert found == [(commands[0], 2, 1), (commands[1], 3, 5), (commands[2], 4, 10)]
    assert cutter.finish() is None


def hash_rounds(count):
    """Commands that define `count` rounds of a hash of six bytes, and assert its value."""
    commands = [f"(declare-const b{at} (_ BitVec 8))" for at in range(6)]
    commands.append("(define-fun h0 () (_ BitVec 32) #x811c9dc5)")
    for at in range(count):
        mixed = f"(bvmul (bvxor h{at} ((_ zero_extend 24) b{at % 6})) #x01000193)"
        commands.append(f"(define-fun h{at + 1} () (_ BitVec 32) (bvxor {mixed} (bvlshr h{at} #x0000000d)))")
    return "\n".join([*commands, f"(assert (= h{count} #x12345678))"])


@pytest.mark.parametrize("megabytes", [30, 40, 55])
def test_lack_of_memory_costs_one_check(megabytes):
    script = f"(push 1){hash_rounds(1500)}(check-sat)(pop 1){X}(assert (distinct x x))(check-sat)"
    done = run("smt", "--max-memory", megabytes, "--timeout", 1, stdin=script + '(echo "alive")')
    first, second, echo = done.stdout.splitlines()
    assert (done.returncode, echo) == (0, '"alive"')
    assert first in ("sat", "unknown") and second in ("unsat", "unknown")


def test_a_worker_that_dies_costs_its_model_and_no_assertion():
    with subprocess.Popen([*MEMSIGHT, "smt"], stdin=PIPE, stdout=PIPE, text=True, bufsize=1) as smt:

        def ask(commands):
            smt.stdin.write(commands + "\n")
            return smt.stdout.readline().strip()

        def kill_worker():
            (worker,) = Path(f"/proc/{smt.pid}/task/{smt.pid}/children").read_text().split()
            os.kill(int(worker), signal.SIGKILL)

        assert ask(f"{X}(assert (= x #x07))(check-sat)") == "sat"
        kill_worker()
        assert ask("(check-sat)") == "unknown"
        assert "killed" in ask("(get-info :reason-unknown)")
        assert ask("(check-sat)") == "sat"
        kill_worker()
        assert "no model" in ask("(declare-const y Bool)(declare-const z Bool)(get-value (x))")
        assert ask("(assert (and y z))(check-sat)") == "sat"
        assert ask("(get-value (x y))") == "((x #x07) (y true))"


def test_responses_never_go_into_the_script(tmp_path):
    script = tmp_path / "script.smt2"
    text = f'(set-option :regular-output-channel "{script}")(check-sat)'
    script.write_text(text)
    error, answer = run("smt", script).stdout.splitlines()
    assert "which is the input" in error and answer == "sat" and script.read_text() == text
