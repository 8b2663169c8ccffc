"""Every solver behind the one interface."""

import os
import subprocess
from itertools import product

import pytest
from harness import DATA, SOLVERS, answers, program, run
from oracle import VECTOR_OPERATORS

from backends import registry, stp_location
from memsight.engine.portfolio.portfolio import Portfolio
from memsight.engine.portfolio.question import Question
from rewriter.encode import ENCODINGS
from rewriter.encode.problem import verbatim_problem
from rewriter.terms import evaluate, ops
from rewriter.terms.table import TermTable

SEMANTICS = "".join(path.read_text() for path in sorted(DATA.glob("semantics/*")))


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("solver", SOLVERS)
def test_the_semantics_cases(solver, encoding):
    for shortcuts in ("none", "all"):
        found = answers(SEMANTICS, solver=solver, encoding=encoding, shortcuts=shortcuts)
        assert [answer.result for answer in found] == [answer.recorded for answer in found] != []


@pytest.mark.parametrize("width", [1, 3, 65])
@pytest.mark.parametrize("solver", SOLVERS)
def test_every_operator_means_what_the_evaluator_says(solver, width):
    terms, portfolio = TermTable(), Portfolio([solver])
    x, y = terms.variable("x", width), terms.variable("y", width)
    made = [terms.binary(op, x, y) for op in VECTOR_OPERATORS]
    made += [
        terms.invert(x),
        terms.resize(x, 70),
        terms.resize(x, 70, ops.SEXT),
        terms.extract(y, 1, width - 1),
    ]
    made.append(terms.ite(made[-1], x, y))
    outputs = [terms.fresh("out", term.width) for term in made]
    ties = [terms.binary(ops.EQ, output, term) for output, term in zip(outputs, made, strict=True)]
    half, ones = 1 << (width - 1), (1 << width) - 1
    try:
        for a, b in [(0, 0), (0, 1), (1, 0), (half, ones), (ones, 0), (ones, 1), (ones, half)]:
            inputs = [terms.binary(ops.EQ, v, terms.const(width, value)) for v, value in ((x, a), (y, b))]
            model = portfolio.decide(Question(verbatim_problem(inputs + ties)), 0).model
            expected = evaluate.Evaluator({(x, 0): a, (y, 0): b})
            assert [model[output, 0] for output in outputs] == [expected.value(term) for term in made]
    finally:
        portfolio.stop()


@pytest.mark.skipif(not registry.locate("stp"), reason="stp is not installed")
@pytest.mark.parametrize(("width", "factors"), [(5, range(32)), (64, [31, 65599, 2**63, 2**64 - 1, 3 << 62])])
def test_stp_multiplies_rightly_by_a_constant_that_is_spelt_as_klee_spells_it(width, factors):
    terms, backend = TermTable(), registry.create(*registry.resolve("stp"))
    backend.as_read = True
    x = terms.variable("x", width)
    for factor in factors:
        product = terms.binary(ops.MUL, terms.const(width, factor), x)
        facts = [(x, terms.const(width, 11)), (product, terms.const(width, 11 * factor))]
        assert backend.check([terms.binary(ops.EQ, *pair) for pair in facts], False)


def sums_of_shifts():
    """`(t << b) + t` is what it is at some values, with t = c << a. Bitwuzla 0.9 denied many of these."""
    a, b = "(Read w8 0 x)", "(Read w8 1 x)"
    yield "array x[2] : w32 -> w8 = symbolic"
    for c, first, second in product([3, 7], [0, 1, 2], [0, 1, 2]):
        t, total = f"(Shl w8 {c} {a})", ((c << first << second) + (c << first)) % 256
        bounds = f"(Ule {a} {first}) (Ule {b} {second})"
        yield f"(query [{bounds} (Eq {total} (Add w8 (Shl w8 {t} {b}) {t}))] false)"


@pytest.mark.parametrize("solver", SOLVERS)
def test_sums_of_shifts_are_satisfiable(solver):
    found = answers("\n".join(sums_of_shifts()), solver=solver, shortcuts="none")
    assert [answer.result for answer in found] == ["sat"] * 18


@pytest.mark.parametrize("version", ["0.9.0", "0.9.1", "0.8.2-dev"])
def test_an_unsound_bitwuzla_is_not_used(version, tmp_path, monkeypatch):
    (tmp_path / "bitwuzla.py").write_text(f"def version(): return {version!r}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    log, cause = "\n".join(sums_of_shifts()), f"Bitwuzla {version} is not used"
    done = run("solve", "--solver", "bitwuzla", "--shortcuts", "none", stdin=log)
    assert cause in done.stdout and "18 unknown" in done.stderr
    assert f"bitwuzla  missing: {cause}" in run("solvers").stdout


@pytest.mark.parametrize(
    ("name", "flags"), [("cvc5", "--lang smt2"), ("z3", "-in"), ("yices-smt2", ""), ("stp", "--SMTLIB2")]
)
@pytest.mark.parametrize("encoding", ["auto", "arrays"])
def test_any_smtlib_solver_by_its_command_line(name, flags, encoding):
    text = "".join(
        (DATA / "semantics" / f"{stem}.kquery").read_text() for stem in ("nested-reads", "wide-values")
    )
    found = answers(text, solver=f"{program(name)} {flags}", encoding=encoding, shortcuts="none")
    assert [answer.result for answer in found] == [answer.recorded for answer in found] != []


def test_a_missing_solver_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("MEMSIGHT_LIBSTP", "/nowhere/libstp.so")
    done = run("solve", "--solver", "stp")
    assert done.returncode == 2 and "github.com/stp/stp" in done.stderr and "MEMSIGHT_LIBSTP" in done.stderr
    assert "nor a command on the PATH" in run("solve", "--solver", "no-such-solver").stderr
    listing = run("solvers").stdout
    assert "stp       missing" in listing and f"z3        {registry.version('z3')}" in listing


def test_auto_falls_back_on_z3(monkeypatch):
    monkeypatch.setenv("MEMSIGHT_LIBYICES", "/nowhere/libyices.so")
    assert registry.resolve("auto")[0] == "z3"


@pytest.mark.parametrize(
    ("listing", "expected"),
    [
        ("", None),
        ("\tlibstp.so.2.3 (libc6,x86-64) => /a b/libstp.so.2.3\n\tlibz.so => /z\n", "/a b/libstp.so.2.3"),
    ],
)
def test_stp_is_looked_for_in_the_loaders_cache_and_with_no_compiler(listing, expected, monkeypatch):
    started = []
    monkeypatch.setenv("PATH", "")  # So no program shows where it is.

    class Program(subprocess.Popen):
        def __init__(self, command, **keywords):
            started.append(os.path.basename(command[0]))
            super().__init__(["/bin/sh", "-c", 'printf %s "$0"', listing], **keywords)

    monkeypatch.setattr(subprocess, "Popen", Program)
    monkeypatch.setattr(stp_location, "first_match", lambda folders, library: None)
    assert (stp_location.find_libstp(), started) == (expected, ["ldconfig"])
