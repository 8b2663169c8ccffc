"""The input summaries, against the machine's own glibc."""

import ctypes
import platform
import shutil
import subprocess

import pytest

import memsight

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the judge is glibc")

AREA = 0x500000
FORMAT, FILE, OUT = AREA + 256, AREA + 512, AREA + 1024
BYTES = b"\0\n -+0179afxz,"  # What a `?` stands for.


@pytest.fixture
def state(angr):
    state = angr.load_shellcode(b"\xc3", "amd64").factory.blank_state()
    state.memory.store(AREA, bytes(1024) + b"#" * 64)
    return memsight.angr_plugin.use(state)


@pytest.fixture
def libc():
    libc = ctypes.CDLL(None)
    libc.strtol.restype = libc.strtoul.restype = ctypes.c_uint64
    libc.fmemopen.restype = libc.fgets.restype = ctypes.c_void_p
    return libc


@pytest.fixture
def call(angr, state):
    def called(name, *arguments):
        procedure = {**angr.SIM_PROCEDURES["libc"], **angr.SIM_PROCEDURES["posix"]}[name]
        words = [angr.claripy.BVV(value, 64) if isinstance(value, int) else value for value in arguments]
        return procedure(project=state.project).execute(state, arguments=words).ret_expr

    return called


@pytest.fixture
def byte(angr):
    return angr.claripy.BVS("byte", 8)


@pytest.fixture
def spelled(angr, byte):
    return lambda text: angr.claripy.Concat(
        *(byte if c == ord("?") else angr.claripy.BVV(c, 8) for c in text)
    )


@pytest.fixture
def outcomes(state, byte):
    """Each text that a pattern stands for, with the values that `terms` then have."""

    def each(pattern, *terms):
        for value in BYTES:
            given = [byte == value]
            yield (
                pattern.replace(b"?", bytes([value])),
                [state.solver.eval_one(term, extra_constraints=given) for term in terms],
            )

    return each


@pytest.mark.parametrize(
    ("name", "pattern", "base"),
    [
        ("strtol", b" ?12", 10),
        ("strtol", b"-0?1f", 0),
        ("strtol", b"0x?", 16),
        ("strtol", b"?z", 36),
        ("strtol", b"-922337203685477580?", 10),
        ("strtoul", b"1844674407370955161?", 10),
        ("strtoul", b"?17", 8),
    ],
)
def test_strtol_is_glibcs(state, call, libc, spelled, outcomes, name, pattern, base):
    state.memory.store(AREA, spelled(pattern))
    result = call(name, AREA, OUT, base)
    for text, found in outcomes(pattern, result, state.mem[OUT].uint64_t.resolved - AREA):
        buffer, end = ctypes.create_string_buffer(text), ctypes.c_size_t()
        value = getattr(libc, name)(buffer, ctypes.byref(end), base)
        assert found == [value, end.value - ctypes.addressof(buffer)], text


@pytest.mark.parametrize("name", ["sscanf", "fscanf"])
@pytest.mark.parametrize(
    ("pattern", "template"),
    [
        (b"?", b"%d"),
        (b"1?2", b"%hhu,%li"),
        (b"a?c d", b"%2s%n"),
        (b"?b1", b"%[^a-c,]%*c %c"),
        (b"1?34", b"%3x%s"),
        (b"1?", b"%2d"),
        (b"a?", b"%2s"),
        (b"a?", b"%c,"),
        (b"a?", b"%c "),
    ],
)
def test_scanf_is_glibcs(angr, state, call, libc, spelled, outcomes, name, pattern, template):
    state.memory.store(AREA, spelled(pattern))
    state.memory.store(FORMAT, template)
    give_stdin(angr, state, spelled(pattern))
    result = call(name, AREA if name == "sscanf" else FILE, FORMAT, OUT, OUT + 8)
    for text, found in outcomes(pattern, result, state.memory.load(OUT, 16), call("feof", FILE)):
        out = ctypes.create_string_buffer(b"#" * 16, 16)
        source = text if name == "sscanf" else ctypes.c_void_p(libc.fmemopen(text, len(text), b"r"))
        count = getattr(libc, name)(source, template, out, ctypes.byref(out, 8))
        at_end = name == "fscanf" and libc.feof(source)
        assert found == [count % 2**32, int.from_bytes(out.raw, "big"), at_end], text


def give_stdin(angr, state, content):
    file = angr.SimFileStream("stdin", content=content, has_end=True)
    state.register_plugin("posix", angr.state_plugins.SimSystemPosix(stdin=file))


def test_fgets_is_glibcs(angr, state, call, libc, spelled, outcomes):
    give_stdin(angr, state, spelled(b"a?cd?"))
    results = [call("fgets", OUT + 5 * line, 4, FILE) != 0 for line in range(3)]
    for text, found in outcomes(b"a?cd?", *results, state.memory.load(OUT, 16)):
        out = ctypes.create_string_buffer(b"#" * 16, 16)
        file = ctypes.c_void_p(libc.fmemopen(text, len(text), b"r"))
        read = [bool(libc.fgets(ctypes.byref(out, 5 * line), 4, file)) for line in range(3)]
        assert found == [*read, int.from_bytes(out.raw, "big")], text


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("fgetc", ()), ("fread", (OUT, 1, 3)), ("fread", (OUT, 1, 2)), ("fgets", (OUT, 4)), ("fgets", (OUT, 8))],
)
def test_feof_is_glibcs(angr, state, call, libc, spelled, outcomes, name, arguments):
    give_stdin(angr, state, spelled(b"ab?"))
    flags = [(call(name, *arguments, FILE), call("feof", FILE))[1] for _ in range(4)]
    for text, found in outcomes(b"ab?", *flags):
        out, file = ctypes.create_string_buffer(16), ctypes.c_void_p(libc.fmemopen(text, len(text), b"r"))
        native = [out if argument == OUT else argument for argument in arguments]
        assert found == [(getattr(libc, name)(*native, file), libc.feof(file))[1] for _ in range(4)], text


def test_the_end_of_a_file_is_copied_merged_and_cleared(angr, state, byte, always):
    def call(state, name, *arguments):
        words = [angr.claripy.BVV(value, 64) for value in arguments]
        return (
            angr.SIM_PROCEDURES["libc"][name](project=state.project).execute(state, arguments=words).ret_expr
        )

    state.fs.insert("file", angr.SimFile("file", content=b"a", has_end=True))
    state.memory.store(AREA, b"file\0r\0")
    file = state.solver.eval(call(state, "fopen", AREA, AREA + 5))
    call(state, "fgetc", file)
    ended = state.copy()
    call(ended, "fgetc", file)
    merged = state.merge(ended, merge_conditions=[[byte == 0], [byte != 0]])[0].copy()
    assert always(merged, (call(merged, "feof", file) != 0) == (byte != 0))
    call(merged, "fseek", file, 0, 2)
    assert always(merged, call(merged, "feof", file) == 0)


def test_the_end_of_the_default_stdin_is_an_error(state, call, always):
    assert always(state, call("feof", FILE) == 0) and not errors(state)  # Nothing has been read yet.
    call("fgetc", FILE)
    assert always(state, call("feof", FILE) == 0)
    assert ["has_end=True" in error for error in errors(state)] == [True]


def test_getline_keeps_the_delimiter_and_gets_drops_it(angr, state, call, always):
    give_stdin(angr, state, b"ab\ncd\n")
    assert always(state, call("getline", AREA, AREA + 8, FILE) == 3)
    assert always(state, state.memory.load(state.mem[AREA].uint64_t.resolved, 4) == b"ab\n\0")
    assert always(state, (call("gets", OUT) == OUT) & (state.memory.load(OUT, 4) == b"cd\0#"))
    assert always(state, (call("gets", OUT) == 0) & (call("getline", AREA, AREA + 8, FILE) == -1))


def test_getenv_finds_each_name(angr, state, call, spelled, byte, always):
    state.memory.store(AREA, spelled(b"A?\0.A=1\0AB=2\0"))
    state.mem[FILE].uint64_t, state.mem[FILE + 8].uint64_t = AREA + 4, AREA + 8
    state.posix.environ = FILE
    cases = [(byte == 0, angr.claripy.BVV(AREA + 6, 64)), (byte == ord("B"), angr.claripy.BVV(AREA + 11, 64))]
    assert always(state, call("getenv", AREA) == angr.claripy.ite_cases(cases, 0))


def errors(state):
    return [str(key.error) for key in state.globals.keys() if hasattr(key, "error")]  # noqa: SIM118


def test_one_value_of_a_path_goes_on(state, call, spelled, byte):
    state.memory.store(AREA, spelled(b"/a?"))
    call("open", AREA, 0, 0)
    assert state.fs.get(b"/a" + bytes([state.solver.eval_one(byte)])) is not None
    assert ["open's argument 1 is symbolic" in error for error in errors(state)] == [True]


@pytest.mark.parametrize(("name", "descriptor", "step"), [("read", 0, 2), ("write", 1, 1024)])
def test_a_size_over_the_limit_is_an_error(state, call, byte, name, descriptor, step):
    size = byte.zero_extend(56) * step + 256 * descriptor
    call(name, descriptor, AREA, size)
    packets = state.posix.stdout if descriptor else state.posix.stdin
    assert state.solver.max(size) == len(packets.content[0][0]) // 8 == 256
    assert ["max_packet_size" in error for error in errors(state)] == [True]


@pytest.mark.parametrize("is_file", [True, False])
def test_only_the_character_that_was_read_is_pushed_back(angr, state, call, byte, always, is_file):
    if is_file:
        give_stdin(angr, state, b"ab")
    state.add_constraints(call("fgetc", FILE)[7:0] == ord("a"))
    call("ungetc", byte.zero_extend(56), FILE)
    assert always(state, (byte == ord("a")) & (call("fgetc", FILE)[7:0] == ord("a")))
    assert ["ungetc can push back only" in error for error in errors(state)] == [True]


@pytest.mark.parametrize(("name", "spread", "lost"), [("read", 4, 0), ("read", 8, 1), ("write", 1, 1)])
def test_a_position_that_angr_would_pin_is_an_error(angr, state, byte, name, spread, lost):
    file = angr.SimFile("file", content=bytes(4096))
    file.set_state(state)
    getattr(file, name)(byte.zero_extend(56) * spread, 1 if name == "read" else b"x")
    assert len(state.solver.eval_upto(byte, 256)) == (1 if lost else 256)
    assert ["a position in a file" in error for error in errors(state)] == [True] * lost


def test_a_number_out_of_range_sets_errno(state, call, spelled, byte, always):
    state.libc.errno_location = FILE
    state.memory.store(AREA, spelled(b"922337203685477580?"))
    call("strtol", AREA, 0, 10)
    assert always(
        state, (state.libc.errno == state.posix.ERANGE) == ((byte == ord("8")) | (byte == ord("9")))
    )


CRACKME = r"""
#include <stdio.h>
#include <string.h>
int main(void) {
    int a, b;
    char line[8];
    scanf("%d", &a);
    scanf("%d", &b);
    fgets(line, sizeof line, stdin);
    if (a == 12 && b == -7 && !strcmp(line, "go\n")) return 7;
    return 0;
}
"""


def test_an_input_found_on_the_default_stdin_replays(angr, tmp_path):
    if shutil.which("cc") is None:
        pytest.skip("no C compiler (cc) is installed")
    binary = tmp_path / "fields"
    subprocess.run(["cc", "-w", "-xc", "-", "-o", binary], input=CRACKME, text=True, check=True)
    project = angr.Project(binary, auto_load_libs=False)
    manager = project.factory.simulation_manager(memsight.angr_plugin.use(project.factory.entry_state()))
    manager.run()
    codes = [subprocess.run([binary], input=end.posix.dumps(0)).returncode for end in manager.deadended]
    assert sorted(codes) == [0, 0, 0, 7]
    assert all(
        "state.libc." in str(record.error) or "SimFile" in str(record.error) for record in manager.errored
    )
