"""The bytes are spelled out, as docs/server.md has them, since a change needs a new version."""

import random
import struct
from contextlib import contextmanager

import pytest
import z3
from harness import needs_kernel, results
from serving import serving
from stp_formulas import Encoder, Generator, apply, array, const, hard_constraints, meaning, word

A = array("a")
IS_0X0700 = apply("eq", word(A, 2), const(16, 0x0700))
BOTH_ROOTS = struct.pack("<II", 0, 1)


@pytest.fixture(scope="module")
def server():
    with serving("--max-size", "100000", "--timeout", "0.5") as running:
        yield running


@contextmanager
def greeted(server, version=2, milliseconds=500):
    with server.connect() as connection, connection.makefile("rwb") as stream:
        stream.write(b"\x7fMSW" + struct.pack("<I", version))
        stream.flush()
        assert stream.read(12) == b"\x7fMSW" + struct.pack("<II", 2, milliseconds)
        yield stream


def exchange(stream, request, size=None):
    stream.write(struct.pack("<I", size or len(request)) + request)
    stream.flush()
    reply = stream.read(int.from_bytes(stream.read(4), "little"))
    return (int.from_bytes(reply[:4], "little"), reply[4:]) if reply else None


def test_a_conversation(server):
    encoder = Encoder()
    with greeted(server) as stream:
        assert exchange(stream, encoder.request([IS_0X0700])) == (
            0,
            struct.pack("<IIB", encoder.numbers[A], 1, 7),
        )
        again = encoder.request([IS_0X0700], IS_0X0700)
        assert len(again) == 24 and exchange(stream, again) == (1, BOTH_ROOTS)
        status, text = exchange(stream, encoder.request([IS_0X0700], IS_0X0700, kind=2))
        assert status == 4 and results(text) == ["unsat"]


def test_the_roots_of_an_unsat_are_a_conflict_in_z3():
    """Along paths, as KLEE asks. The shim takes the goal to be among them, whether it is listed or not."""
    encoder, generator, shortened = Encoder(), Generator(random.Random(1)), 0
    with serving() as server, greeted(server, milliseconds=0) as stream:
        for _ in range(12):
            path, choices = [], [generator.formula(1) for _ in range(8)]
            for choice in generator.random.choices(choices, k=14):
                goal = generator.random.choice([choice, apply("not", choice)])
                status, body = exchange(stream, encoder.request(path, goal))
                if status == 0:
                    path.append(apply("not", goal))
                    continue
                places = {place for (place,) in struct.iter_unpack("<I", body)}
                assert status == 1 and places <= set(range(len(path) + 1))
                kept = [meaning(path[place]) == 1 for place in places - {len(path)}]
                assert z3.Solver().check(*kept, meaning(goal) == 0) == z3.unsat
                shortened += len(kept) < len(path)
    assert shortened > 10


def test_another_version_learns_ours_and_gets_no_more(server):
    with greeted(server, version=1) as stream:
        assert stream.read() == b""


@pytest.mark.parametrize(
    ("request_", "size", "cause"),
    [
        (b"", 1 << 31, b"max-size"),
        (b"rubbish" * 9, None, b"no request"),
        (Encoder().request([A]), None, b"formula"),
    ],
    ids=["oversized", "rubbish", "ill-typed"],
)
def test_a_bad_request_is_refused_and_harms_nobody(server, request_, size, cause):
    with greeted(server) as bystander, greeted(server) as stream:
        status, reason = exchange(stream, request_, size)
        assert status == 3 and cause in reason and stream.read() == b""
        assert exchange(bystander, Encoder().request([IS_0X0700]))[0] == 0


def test_the_server_enforces_its_own_time_limit(server):
    with greeted(server) as stream:
        assert exchange(stream, Encoder().request(hard_constraints())) is None


@pytest.mark.parametrize("kind", [4, 5])
def test_a_needed_query_has_no_time_limit(kind):
    encoder = Encoder()
    with serving("--timeout=0.000001") as server, greeted(server, milliseconds=1) as stream:
        reply = exchange(stream, encoder.request([IS_0X0700], kind=kind))
        assert reply == (0, struct.pack("<IIB", encoder.numbers[A], 1, 7))
        assert exchange(stream, encoder.request([IS_0X0700], IS_0X0700, kind=kind)) == (1, BOTH_ROOTS)


@needs_kernel
def test_a_search_starts_from_the_model_that_it_is_given(server):
    encoder = Encoder()
    request = encoder.request([apply("ult", const(16, 5), word(A, 2))])
    cell = struct.pack("<IIB", encoder.numbers[A], 1, 77)
    with greeted(server) as stream:
        stream.write(struct.pack("<II", 4 + len(cell), 6) + cell)
        assert exchange(stream, request) == (0, cell)
        assert exchange(stream, struct.pack("<I", 6) + cell[:-1])[0] == 3
