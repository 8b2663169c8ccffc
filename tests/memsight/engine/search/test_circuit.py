"""A circuit follows changes as a fresh evaluation would, and the inverter's moves lead to models."""

import random

import pytest
from harness import ROUNDS, answers, units
from random_queries import KQueryWorld

from memsight.engine.search.circuit import MOST_NODES, Circuit
from memsight.engine.search.inversion import Inverter
from memsight.engine.workspace import Workspace
from parsers.text.limits import Limits
from rewriter.terms import ops
from rewriter.terms.evaluate import Evaluator


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("encoding", ["auto", "arrays"])
def test_a_circuit_agrees_with_evaluation_through_changes_and_undos(encoding, seed):
    rng, inverter, workspace = random.Random(seed), Inverter(), Workspace(encoding, Limits())
    circuit = Circuit(workspace.rewriter.functions)
    moves = 0
    worlds = [KQueryWorld(rng) for _ in range(3)]
    for unit in units("".join(world.query()[0] for world in worlds for _ in range(8))):
        conjuncts = workspace.rewriter.prepare(workspace.read(unit).assertions(workspace.terms))
        if not conjuncts or conjuncts[0].op == ops.CONST or not circuit.load(conjuncts, {}):
            continue
        for _ in range(10):
            model, broken = circuit.model(), circuit.broken()
            evaluator = Evaluator(dict(model))
            assert [node.term for node in broken] == [term for term in conjuncts if not evaluator.value(term)]
            assert evaluator.model == model  # It has every input that was read.
            noise = {key: rng.choice([0, 1, 2, rng.getrandbits(8)]) for key in model if rng.random() < 0.3}
            circuit.change(inverter.move(broken) if broken and rng.random() < 0.7 else noise)
            moves += 1
            if rng.random() < 0.3:
                circuit.undo()
                assert circuit.model() == model
    assert moves or seed


ARRAYS = """array a[12] : w32 -> w8 = symbolic
array b[600] : w32 -> w8 = symbolic
array t[8] : w32 -> w8 = [3 1 4 1 5 9 2 6]
"""
X, Y, Z = (f"(ReadLSB w32 {offset} a)" for offset in (0, 4, 8))


@pytest.mark.parametrize(
    "constraints",
    [
        f"(Slt {X} {Y}) (Slt {Y} {Z}) (Slt {Z} -100000)",
        f"(Ult 70000 {X}) (Ule {X} {Y}) (Ult {Y} 90000)",
        f"(Eq 123456789 (Add w32 {X} {Y})) (Ult 1000 {Y})",
        f"(Eq 123456789 (Sub w32 {X} (Xor w32 {Y} (Not w32 {Z}))))",
        f"(Eq 123456780 (Mul w32 12 {X}))",
        f"(Eq 123457 (Mul w32 2654435761 {X}))",
        f"(Eq 4321 (UDiv w32 {X} 86400)) (Eq 777 (URem w32 {Y} 1000))",
        f"(Eq 0x12345678 (Or w32 {X} (And w32 {Y} {Z})))",
        f"(Eq 0x1234500 (Shl w32 {X} (Add w32 1 (And w32 3 {Y}))))",
        f"(Eq 0xbeef (Select w32 (Eq 99999 {X}) {Y} 0))",
        f"(Eq 0xbeef (ReadLSB w16 {X} b)) (Ult 300 {X})",
        f"(Eq 9 (Read w8 (URem w32 {X} 8) t))",
        f"(Eq 77 (Read w8 {X} [{Y}=(Read w8 8 a)] @ t))",
    ],
)
def test_repair_inverts_each_kind_of_operator(constraints):
    (answer,) = answers(f"{ARRAYS}(query [{constraints}] false [] [a])", shortcuts="repair")
    assert (answer.result, answer.stages) == ("sat", {"repair": 1})


def test_repair_goes_on_from_the_model_of_the_path_so_far():
    # Only the solver can factor this. Repair keeps those factors, and adds to them.
    low, high = (f"(ZExt w32 (ReadLSB w16 {offset} a))" for offset in (0, 2))
    product = f"(Eq {251 * 4093} (Mul w32 {low} {high})) (Ult 1 {low}) (Ult 1 {high})"
    paths = [product, f"{product} (Eq 7654321 {Y}) (Ult {low} {Y})"]
    log = ARRAYS + "".join(f"(query [{path}] false [] [a])\n" for path in paths)
    found = answers(log, shortcuts="repair")
    assert [answer.stages for answer in found] == [{"solver": 1}, {"repair": 1}]


def test_a_query_too_large_to_repair_is_still_tried_on_an_earlier_model():
    path = f"(Eq 123456 {X})"
    bounds = " ".join(f"(Ult {bound} {X})" for bound in range(MOST_NODES))
    log = f"{ARRAYS}(query [{path}] false [] [a])\n(query [{path} {bounds}] false [] [a])\n"
    found = answers(log, shortcuts="repair")
    assert found[1].stages == {"repair": 1}
    assert found[1].model == found[0].model
