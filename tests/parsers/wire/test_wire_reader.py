import struct
from decimal import Decimal
from random import Random

import pytest
import z3
from harness import ROUNDS
from oracle import to_z3, verdict
from stp_formulas import (
    FALSE,
    Encoder,
    Generator,
    Node,
    apply,
    array,
    const,
    extract,
    meaning,
    shift,
    times,
    variable_shift,
    word,
    z3_array,
    zext,
)

from memsight.engine.session import Session
from memsight.options import Options
from parsers.text.limits import Limits
from parsers.wire.reader import WireReader
from parsers.wire.requests import Requests
from rewriter.errors import InputError
from rewriter.terms import ops
from rewriter.terms.table import TermTable
from rewriter.terms.walks import postorder

A = array("a")
X, Y = word(A, 1), word(A, 1, 1)
P, Q = apply("ult", X, Y), apply("slt", X, Y)
LIFTS = {
    "zero extension": (zext(X, 32), ops.ZEXT),
    "formula extended": (apply("ite", P, const(8, 1), const(8, 0)), ops.ZEXT),
    "formula as a sign": (apply("ite", P, const(8, -1), const(8, 0)), ops.SEXT),
    "bit test": (apply("eq", extract(X, 1, 3), const(1, 1)), ops.EXTRACT),
    "exclusive or": (apply("ite", P, apply("not", Q), Q), ops.XOR),
    "constant ashr": (shift("ashr", X, 3), ops.SEXT),
    "constant ashr to the sign": (shift("ashr", X, 7), ops.SEXT),
    "31x": (times(X, [5], [0]), ops.MUL),
    "-13x": (times(X, [1, 0], [4]), ops.MUL),
    "5(3x)": (times(times(X, [1, 0], []), [2, 0], []), ops.MUL),
    "shl": (variable_shift("shl", X, Y), ops.SHL),
    "lshr": (variable_shift("lshr", X, Y), ops.LSHR),
    "shl for Z3": (variable_shift("shl", X, Y, for_z3=True), ops.SHL),
    "ashr for Z3": (variable_shift("ashr", X, Y, for_z3=True), ops.ITE),
    "1 << y": (variable_shift("shl", const(8, 1), Y), ops.SHL),
    "ashr": (variable_shift("ashr", X, Y), ops.ITE),
}


def read(message, **limits):
    return WireReader(TermTable(), Limits(**limits)).read(Requests(1 << 20).decode(message))


def lifted(node):
    return read(Encoder().request([], apply("ule", node, node))).goal.args[0]


def differs(term, node):
    arrays = [(to_z3(found), z3_array(found.name)) for found in postorder([term]) if found.op == ops.ARRAY]
    return verdict(z3.substitute(to_z3(term), *arrays) != meaning(node))


@pytest.mark.parametrize(("node", "op"), LIFTS.values(), ids=LIFTS)
def test_what_klee_lowered_is_lifted(node, op):
    term = lifted(node)
    assert term.op == op
    assert sum(found.op == ops.ITE for found in postorder([term])) <= (op == ops.ITE)
    assert differs(term, node) == "unsat"


def lowerings(width):
    """Each pattern at that width. A ladder has an arm for each bit, so those stop at 65."""
    words = [word(A, 8), word(A, 8, 8)]
    x, y = [extract(source, width) if width <= 64 else Node("sext", width, (source,)) for source in words]
    ones = const(width, -1) if width <= 64 else Node("sext", width, (const(64, -1),))
    yield from [zext(x, width + 1), apply("eq", x, const(width, 1)), apply("ite", P, apply("not", x), x)]
    yield from [apply("ite", P, value, const(width, 0)) for value in (const(width, 1), ones)]
    yield from [apply("add", x, x), apply("sub", x, x), times(x, [], [0])]
    farthest = min(width - 1, 64)
    yield from [times(x, [farthest], [0]), times(x, [0], [farthest]), times(x, [farthest, farthest], [])]
    for kind in ("shl", "lshr", "ashr"):
        yield from [shift(kind, x, by) for by in {min(1, farthest), farthest}]
        if width <= 65:
            yield from [variable_shift(kind, x, y, for_z3) for for_z3 in (False, True)]


@pytest.mark.parametrize("width", [1, 2, 3])
def test_each_pattern_keeps_its_meaning_at_the_least_widths(width):
    for node in lowerings(width):
        assert differs(lifted(node), node) == "unsat"


@pytest.mark.parametrize("width", [64, 65, 65_535])
def test_each_pattern_keeps_its_meaning_at_great_widths(width, monkeypatch):
    """Z3 cannot prove products this wide, so it evaluates both sides, with amounts around the width."""
    monkeypatch.setattr(z3.z3, "_to_int_str", lambda number: f"{Decimal(number):f}")  # `str` has a limit.
    random = Random(width)
    amounts = [0, 1, 63, 64, 65, 1 << 63] if width <= 65 else [1]
    inputs = [random.randbytes(8) + amount.to_bytes(8, "little") for amount in amounts]
    for node in lowerings(width):
        term = lifted(node)
        (source,) = [to_z3(found) for found in postorder([term]) if found.op == ops.ARRAY]
        same = to_z3(term) == meaning(node)
        for cells in [meaning(array("values", values)) for values in inputs]:
            assert z3.is_true(z3.simplify(z3.substitute(same, (source, cells), (z3_array("a"), cells))))


def near_misses(node):
    """The node with one small change somewhere in it."""
    if node.op == "const":
        yield const(node.width, node.value ^ 1)
    if node.op == "extract" and node.args[0].width > node.width:
        yield node._replace(value=(node.value + 1) % (node.args[0].width - node.width + 1))
    if node.op in ("add", "sub", "ult"):
        yield node._replace(op={"add": "sub", "sub": "add", "ult": "ule"}[node.op])
    if node in (X, Y):
        yield word(A, 1, 2)
        return
    for at, arg in enumerate(node.args):
        for changed in near_misses(arg):
            yield node._replace(args=(*node.args[:at], changed, *node.args[at + 1 :]))


@pytest.mark.parametrize("name", LIFTS)
def test_a_shape_that_only_resembles_a_lowering_keeps_its_meaning(name):
    misses = list(near_misses(LIFTS[name][0]))
    for node in Random(name).sample(misses, min(len(misses), 16 * ROUNDS)):
        assert differs(lifted(node), node) == "unsat"


def test_answers_equal_z3s_while_sessions_are_dropped_and_lists_start_anew(monkeypatch):
    monkeypatch.setattr("rewriter.thresholds.THRESHOLDS.session_terms", 1500)
    session, requests = Session(Options()), Requests(1 << 20)
    seen, workspaces = [], set()
    for seed in range(6 * ROUNDS):
        generator, encoder = Generator(Random(seed)), Encoder()
        for _ in range(10):
            constraints, goal = generator.query()
            session.tidy()
            workspaces.add(session.workspace)
            seen.append(session.answer(requests.decode(encoder.request(constraints, goal))).result)
            assert verdict(*[meaning(c) == 1 for c in constraints], meaning(goal) == 0) in (
                seen[-1],
                "unknown",
            )
    assert set(seen) == {"sat", "unsat"} and len(workspaces) > 1


def test_only_the_symbolic_arrays_of_this_query_are_requested():
    encoder, requests, reader = Encoder(), Requests(1 << 20), WireReader(TermTable(), Limits())
    reader.read(requests.decode(encoder.request([P])))
    other = array("b")
    lookup = apply("read", array("t", [1, 2]), zext(word(other, 1), 32))
    query = reader.read(requests.decode(encoder.request([apply("eq", lookup, const(8, 2))])))
    assert [request.name for request in query.requests] == [str(encoder.numbers[other])]


def test_two_arrays_of_one_name_stay_two():
    message = Encoder().request([apply("ult", X, word(array("b"), 1))])
    assert Session(Options()).answer(Requests(1 << 20).decode(message[:-2] + b"aa")).result == "sat"


def test_depth_costs_no_recursion():
    count = 30_000
    nodes = struct.pack("<4I", 1 << 8, 0, 0, 0)
    nodes += b"".join(struct.pack("<4I", (1 << 8) | 2, at, 0, 0) for at in range(count))
    message = struct.pack("<4I", 1, 0, count + 1, 1) + nodes + struct.pack("<I", count)
    assert read(message).goal.depth == count
    with pytest.raises(InputError, match="max-depth"):
        read(message, max_depth=100)


def one_node(head, *words, root=0):
    return struct.pack("<9I", 1, 0, 1, 1, head, *[*words, 0, 0, 0][:3], root)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"\1\0\0\0", "shorter than its header"),
        (Encoder().request([], kind=9), "no request of kind 9"),
        (struct.pack("<4I", 1, 0, 1 << 30, 1), "does not hold"),
        (struct.pack("<5I", 1, 7, 0, 1, 0), "builds on 7 nodes"),
        (Encoder().request([P]) + b"x", "names and cells"),
        (one_node(1 << 8, root=1), "node 1 was never sent"),
        (one_node((1 << 8) | 99), "unknown operator 99"),
        (one_node((1 << 8) | 2, 0), "does not come before it"),
        (one_node(0), "wrong width"),
        (one_node(1 << 31), "max-width"),
        (Encoder().request([X]), "no formula"),
        (Encoder().request([apply("eq", X, const(16, 1))]), "wrong width"),
        (Encoder().request([apply("eq", A, A)]), "wrong width or operands"),
        (Encoder().request([extract(X, 1, 8)]), "wrong width"),
        (Encoder().request([Node("ite", 0, (X, FALSE, FALSE))]), "wrong width"),
        (Encoder().request([apply("eq", X, apply("read", A, X))]), "wrong width"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_request_is_refused_with_its_cause(message, cause):
    with pytest.raises(InputError, match=cause):
        read(message)


def test_no_damage_gets_past_the_reader():
    random, results = Random(0), set()
    message = Encoder().request(*Generator(Random(3)).query())
    session = Session(Options())
    for _ in range(300 * ROUNDS):
        damaged = bytearray(message)
        damaged[random.randrange(len(damaged))] = random.choice([0, 1, 8, 22, 255])
        try:
            results.add(session.answer(Requests(1 << 20).decode(bytes(damaged))).result)
        except InputError:
            results.add("error")
    assert "error" in results and "unknown" not in results


def test_the_list_of_nodes_has_a_limit():
    encoder, requests = Encoder(), Requests(1000)
    with pytest.raises(InputError, match="max-size"):
        for value in range(100):
            requests.decode(encoder.request([apply("eq", X, const(8, value))]))
