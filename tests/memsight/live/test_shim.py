"""The shim under ASan and UBSan, against a real server and with no KLEE."""

import platform
import subprocess
from random import Random

import pytest
from harness import ROUNDS, program
from oracle import verdict
from serving import serving
from shim_driver import MODES, SAT, UNSAT, Driver
from stp_formulas import Generator, apply, array, const, meaning, word, z3_array, zext

from memsight.live.attaching import build

A = array("a_0")
EMULATES = platform.machine() == "x86_64" and platform.libc_ver()[0] == "glibc"


@pytest.fixture(scope="module")
def server():
    with serving() as running:
        yield running


def formulas(constraints, goal):
    return [*(meaning(constraint) == 1 for constraint in constraints), meaning(goal) == 0]


@pytest.mark.parametrize("mode", MODES)
def test_answers_and_models_hold_in_z3_and_are_counted(sanitized, server, mode):
    results = []
    with Driver(sanitized, server.path, mode) as driver:
        for seed in range(4 * ROUNDS):
            generator = Generator(Random(f"{mode} {seed}"), seed)
            for _ in range(10):
                query = generator.query()
                status, really_forked, model = driver.ask(*query, wanted=generator.arrays)
                assert really_forked == (mode == "plain" or (mode == "emulated" and not EMULATES))
                results.append({SAT: "sat", UNSAT: "unsat"}[status])
                pinned = [
                    z3_array(node.value[0])[index] == cell
                    for node, cells in zip(generator.inputs, model, strict=False)
                    for index, cell in enumerate(cells)
                ]
                assert verdict(*formulas(*query), *pinned) == results[-1]
                assert status == UNSAT or bytes(model[2]) == generator.arrays[2].value[1]
    record = driver.record()
    assert record["results"] == {"sat": results.count("sat"), "unsat": results.count("unsat"), "unknown": 0}
    assert record["resends"] == 0 and record["solver"] and record["solver_peak_mb"] > 5


def test_stp_reads_the_cvc_text_and_agrees(sanitized, server, tmp_path):
    stp, seen = program("stp"), set()
    generator = Generator(Random(1))
    with Driver(sanitized, server.path) as driver:
        for _ in range(30 * ROUNDS):
            query = generator.query()
            (tmp_path / "q.cvc").write_text(driver.line(*driver.words(*query), "cvc"))
            said = subprocess.run([stp, tmp_path / "q.cvc"], capture_output=True, text=True)
            assert said.stdout == {SAT: "Invalid.\n", UNSAT: "Valid.\n"}[driver.ask(*query).status], (
                said.stderr
            )
            seen.add(said.stdout)
    assert len(seen) == 2


def test_cvc_text_shares_terms_and_keeps_names_as_text(sanitized, server):
    x = word(array("1 x);_0", [5]), 1)
    with Driver(sanitized, server.path) as driver:
        text = driver.line(*driver.words([apply("ult", x, x)]), "cvc")
    assert " ".join(text.split()) == (
        "a1_x___0 : ARRAY BITVECTOR(32) OF BITVECTOR(8); ASSERT(a1_x___0[0hex00000000] = 0hex05); "
        "ASSERT( LET t2x = (a1_x___0[0hex00000000]) IN LET t3x = (BVLT(t2x, t2x)) IN t3x); QUERY( FALSE);"
    )


def test_a_table_is_kept_as_bytes_and_is_free_past_its_end(sanitized, server):
    cells = bytes(index % 200 for index in range(20_000))
    index = word(A, 2)
    lookup = apply("read", array("t_1", cells), zext(index, 32))
    with Driver(sanitized, server.path) as driver:
        before = int(driver.line("heap"))
        is_250 = apply("eq", lookup, const(8, 250))
        assert driver.ask([is_250, apply("ult", index, const(16, len(cells)))]).status == UNSAT
        assert int(driver.line("heap")) - before < 10 * len(cells)
        low, high = driver.ask([is_250], wanted=[A]).model[0][:2]
        assert ((high << 8) | low) >= len(cells)


def test_writes_from_index_0_do_not_make_a_symbolic_array_a_table(sanitized, server):
    written = apply("write", A, const(32, 0), const(8, 1))
    both = [apply("eq", word(written, 1), const(8, 1)), apply("eq", word(A, 1), const(8, 2))]
    with Driver(sanitized, server.path) as driver:
        assert driver.ask(both, wanted=[A, array("unread_1")]).model == [[2] + [0] * 7, [0] * 8]


def test_a_deep_term_is_sent_and_freed_without_recursion(sanitized, server):
    with Driver(["sh", "-c", 'ulimit -s 256; exec "$0"', *sanitized], server.path) as driver:
        assert driver.line("push const 0 1", *["not0"] * 20_000, "forked 0 0").startswith(f"{UNSAT} ")


def test_memory_stays_flat_as_nodes_come_and_go(sanitized, server):
    """Each query brings 1,000 new nodes, so the list is started anew twice."""
    heaps = []
    with Driver(sanitized, server.path) as driver:
        for number in range(280):
            sum_ = [f"const 32 {500 * number + at} add" for at in range(500)]
            total = sum(range(500 * number, 500 * number + 500))
            answer = driver.line("push const 32 0", *sum_, f"const 32 {total + number % 2} eq forked 0 0")
            assert int(answer.split()[0]) == (SAT if number % 2 else UNSAT)
            heaps.append(int(driver.line("heap")))
    assert max(heaps[140:]) < 1.1 * max(heaps[:140])


def test_other_forks_are_left_alone(sanitized, server):
    with Driver(sanitized, server.path) as driver:
        assert driver.line("fork") == "7"
        assert driver.ask([]).status == SAT
        assert driver.line("fork") == "7"


def test_an_untested_platform_really_forks(compile_driver, server):
    path = compile_driver("-O0", "-DUNTESTED_PLATFORM", *build.source_files(".c"))
    with Driver([path], server.path) as driver:
        assert driver.ask([apply("eq", word(A, 1), const(8, 9))], wanted=[A]) == (SAT, True, [[9] + [0] * 7])
