"""The string and memory summaries, against the machine's own libc on every input."""

import ctypes
import pickle

import pytest

import memsight

AREA, SIZE = 0x500000, 256
A, B, OUT = 0, 96, 128  # Offsets of two strings and of a buffer.
INPUTS = range(8)
START = (b"abcab,Cd" * 9).ljust(B, b"\0") + b"abcab,cd".ljust(OUT - B, b"\0") + b"xy\0".ljust(128, b"#")


class At:
    def __init__(self, offset):
        self.offset = offset


# Each call follows `a[i] = 'b'` and `b[i] = 0`. Then comes what it returns.
CALLS = {
    "strlen": (lambda i: [At(A)], "size"),
    "strnlen": (lambda i: [At(A), i * 12], "size"),
    "strcmp": (lambda i: [At(A), At(B)], "sign"),
    "strncmp": (lambda i: [At(B), At(A), 7 - i], "sign"),
    "strcasecmp": (lambda i: [At(A + 64), At(B)], "sign"),
    "strncasecmp": (lambda i: [At(A + 8), At(B), i], "sign"),
    "memcmp": (lambda i: [At(A + 8), At(A + 16), i * 9], "sign"),
    "strchr": (lambda i: [At(B), i + 96], "pointer"),
    "strchrnul": (lambda i: [At(B), 99], "pointer"),
    "memchr": (lambda i: [At(A), 0, i * 12], "pointer"),
    "rawmemchr": (lambda i: [At(A), 99], "pointer"),
    "memrchr": (lambda i: [At(A), 97, i], "pointer"),
    "strstr": (lambda i: [At(A + 56), At(B + 1)], "pointer"),
    "memset": (lambda i: [At(OUT), i, i * 17], "pointer"),
    "memmove": (lambda i: [At(A + 1), At(A), i * 9], "pointer"),
    "mempcpy": (lambda i: [At(OUT), At(i), i], "pointer"),
    "memccpy": (lambda i: [At(OUT), At(A), 99, i], "pointer"),
    "strcpy": (lambda i: [At(OUT), At(A)], "pointer"),
    "strcat": (lambda i: [At(OUT), At(B)], "pointer"),
    "strncpy": (lambda i: [At(OUT), At(B), 5], "pointer"),
    "stpncpy": (lambda i: [At(OUT), At(B), 7 - i], "pointer"),
    "strncat": (lambda i: [At(OUT), At(B), 3], "pointer"),
}


@pytest.fixture
def plain(angr):
    state = angr.load_shellcode(b"\xc3", "amd64").factory.blank_state()
    state.memory.map_region(AREA, 4096, 3)
    state.memory.store(AREA, START)
    return state


@pytest.fixture
def state(plain):
    return memsight.angr_plugin.use(plain.copy())


@pytest.fixture
def i(angr):
    return angr.claripy.BVS("i", 3).zero_extend(61)


@pytest.fixture
def call(angr):
    def called(state, name, *arguments):
        procedure = {**angr.SIM_PROCEDURES["libc"], **angr.SIM_PROCEDURES["posix"]}[name]
        words = [angr.claripy.BVV(value, 64) if isinstance(value, int) else value for value in arguments]
        return procedure(project=state.project).execute(state, arguments=words).ret_expr

    return called


def placed(arguments, base):
    return [base + value.offset if isinstance(value, At) else value for value in arguments]


def comparable(result, kind, base):
    if kind == "sign":
        number = ctypes.c_int(result).value
        return (number > 0) - (number < 0)
    return result - base if kind == "pointer" and result else result or None


@pytest.mark.parametrize("name", CALLS)
def test_a_summary_does_what_libc_does_for_every_input(state, call, i, name):
    native = getattr(ctypes.CDLL(None), name, None)
    if native is None:
        pytest.skip(f"this libc has no {name}")
    native.restype = ctypes.c_size_t
    arguments, kind = CALLS[name]
    state.memory.store(AREA + A + i, b"b")
    state.memory.store(AREA + B + i, b"\0")
    result = call(state, name, *placed(arguments(i), AREA))
    outcome = result.concat(state.memory.load(AREA, SIZE))
    for value in INPUTS:
        area = ctypes.create_string_buffer(START, SIZE)
        area[A + value], area[B + value] = b"b", b"\0"
        base = ctypes.addressof(area)
        expected = native(*map(ctypes.c_size_t, placed(arguments(value), base)))
        found, contents = divmod(state.solver.eval(outcome, extra_constraints=[i == value]), 1 << 8 * SIZE)
        assert comparable(found, kind, AREA) == comparable(expected, kind, base)
        assert contents.to_bytes(SIZE, "big") == area.raw


def test_strtok_finds_the_real_tokens(state, call, i, always):
    state.memory.store(AREA, b",ab,,c\0\0\0,\0")
    state.add_constraints(i < 2)
    tokens = [call(state, "strtok", text, AREA + 9) for text in (AREA + 3 * i, 0, 0)]
    assert always(state, (tokens[0] == AREA + 1 + 4 * i) & (tokens[1] == (1 - i) * (AREA + 5)))
    assert always(state, (tokens[2] == 0) & (call(state, "strlen", tokens[0]) == 2 - i))


def test_strndup_ends_its_copy(state, call, i, always):
    assert always(state, call(state, "strlen", call(state, "strndup", AREA, i)) == i)


def test_an_allocation_has_room_for_its_largest_size(state, call, i, always):
    first, second = call(state, "malloc", i * 100), call(state, "calloc", i, 100)
    third = call(state, "realloc", second, i * 100)
    assert second - first >= 700
    assert third - second >= 700
    assert always(state, state.memory.load(third + 699, 1) == 0)
    assert len(state.solver.eval_upto(i, 9)) == 8


def test_a_size_beyond_every_limit_is_an_error_that_names_the_option(angr, state, call, i):
    with pytest.raises(angr.errors.SimMemoryLimitError, match="max_memcpy_size"):
        call(state, "memcpy", AREA, AREA, (i + 1) << 32)


def test_only_converted_states_change_and_a_pickled_one_stays_converted(plain, state, call, i):
    for each, stored in ((plain, 1), (pickle.loads(pickle.dumps(state)), 2)):
        call(each, "bzero", AREA, i * 10)
        assert len(each.solver.eval_upto(each.memory.load(AREA + 60, 1), 3)) == stored


def test_memset_takes_any_size(angr, state, call, always):
    size = angr.claripy.BVS("size", 14).zero_extend(40)
    state.memory.store(AREA + 10_000, b"a")
    call(state, "memset", AREA, ord("z"), size)
    assert always(state, (state.memory.load(AREA + 10_000, 1) == ord("z")) == (size > 10_000))


def test_a_mapping_has_room_for_its_largest_size(state, call, i):
    start = call(state, "mmap", 0, (i + 1) * 4096, 3, 0x22, 2**64 - 1, 0)
    assert state.solver.eval(state.memory.permissions(start + 7 * 4096)) == 3


def test_a_length_stays_true_when_preconstraints_go(angr, state, call, always):
    index = angr.claripy.BVS("index", 8)
    state.add_constraints(index < 8)
    state.preconstrainer.preconstrain(3, index)
    state.memory.store(AREA + index.zero_extend(56), b"\0")
    length = call(state, "strlen", AREA)
    state.preconstrainer.remove_preconstraints()
    assert always(state, length == index.zero_extend(56))
    assert len(state.solver.eval_upto(length, 9)) == 8


def test_only_the_inputs_beyond_a_limit_end_in_an_error(angr, state, i, always):
    state.project.hook(0x1000, angr.SIM_PROCEDURES["libc"]["malloc"]())
    state.stack_push(angr.claripy.BVV(0x2000, 64))
    state.project.hook(0x2000, angr.SIM_PROCEDURES["stubs"]["PathTerminator"]())
    state.ip, state.regs.rdi = 0x1000, i << 32
    manager = state.project.factory.simulation_manager(state).run()
    (finished,), (failed,) = manager.deadended, manager.errored
    assert always(finished, i == 0)
    assert always(failed.state, i != 0)
    assert "max_variable_size" in str(failed.error)
