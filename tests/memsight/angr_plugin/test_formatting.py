"""The output summaries, against the machine's own libc on every input."""

import ctypes
import platform
import random
import shutil
import struct
import subprocess

import pytest

import memsight

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the judge is glibc")

FORMAT, WORDS, OUT = 0x500000, 0x500100, 0x500200
INTEGERS = [0, 1, -1, 9, 10, 255, -128, 99999, 2**31, 2**31 - 1, 2**63, 10**19]
REALS = [0.0, -0.0, 0.5, 1.5, 2.5, 0.125, -9.9996, 1e-320, 123456.789, 2.0**64 - 2048]


@pytest.fixture
def state(angr):
    state = angr.load_shellcode(b"\xc3", "amd64").factory.blank_state()
    state.memory.map_region(FORMAT, 4096, 3)
    state.memory.store(WORDS, b"some words\0")
    state.memory.store(OUT, b"#" * 64)
    return memsight.angr_plugin.use(state)


def call(angr, state, name, *arguments):
    words = [angr.claripy.BVV(value, 64) if isinstance(value, int) else value for value in arguments]
    return angr.SIM_PROCEDURES["libc"][name](project=state.project).execute(state, arguments=words).ret_expr


def native(template, *arguments):
    buffer = ctypes.create_string_buffer(1024)
    kinds = {int: ctypes.c_long, float: ctypes.c_double, bytes: ctypes.c_char_p}
    length = ctypes.CDLL(None).snprintf(buffer, 1024, template, *(kinds[type(a)](a) for a in arguments))
    return buffer.raw[:length]


def bits(value):
    return struct.unpack("Q", struct.pack("d", value))[0] if isinstance(value, float) else value % 2**64


def printed(angr, state, template, arguments, variable=None):
    """Prints once. The answer gives the output for a value of `variable`."""
    state = state.copy()
    state.memory.store(FORMAT, template + b"\0")
    result = call(angr, state, "printf", FORMAT, *arguments)
    ((data, size),) = state.posix.stdout.content

    def output(value=0):
        terms = [data, size, result]
        if variable is not None:
            terms = [angr.claripy.replace(t, variable, angr.claripy.BVV(bits(value), 64)) for t in terms]
        given = {"extra_constraints": () if variable is None else (variable == bits(value),)}
        length = state.solver.eval(terms[1], **given)
        assert state.solver.eval(terms[2], **given) == length
        return state.solver.eval(terms[0], cast_to=bytes, **given)[:length]

    return output


def templates(kinds, sizes, count):
    choose = random.Random(1)
    for _ in range(count):
        flags = "".join(flag for flag in "-+ #0" if choose.random() < 0.3)
        width, precision = choose.choice(["", "3", "12"]), choose.choice(["", "", ".", ".1", ".5"])
        kind = choose.choice(kinds)
        yield f"<%{flags}{width}{precision}{'' if kind in 'cp' else choose.choice(sizes)}{kind}>".encode()


def test_a_symbolic_integer_prints_as_in_glibc(angr, state):
    x, values = angr.claripy.BVS("x", 64), INTEGERS
    for template in templates("diuoxXcp", ["", "hh", "h", "l", "z"], 40):
        output = printed(angr, state, template, [x], x)
        assert [output(v) for v in values] == [native(template, v) for v in values], template


def test_a_concrete_number_prints_as_in_glibc(angr, state):
    choose, reals = random.Random(2), [*REALS, 1e300, float("inf"), -float("nan")]
    for kinds, values in (("diuoxXcp", INTEGERS), ("eEfFgG", reals)):
        for template in templates(kinds, ["", "l"], 60):
            value = choose.choice(values)
            assert printed(angr, state, template, [bits(value)])() == native(template, value), template


@pytest.mark.parametrize("template", [b"%*d|", b"%0*d|", b"%#.*o|", b"%08.*x|", b"%*s|", b"%7.*s|"])
def test_a_width_or_precision_may_be_symbolic(angr, state, template):
    x, text = angr.claripy.BVS("x", 64), b"s" in template
    output = printed(angr, state, template, [x[3:0].sign_extend(60), WORDS if text else 42], x)
    for value in range(-8, 8):
        assert output(value) == native(template, value, b"some words" if text else 42)


def test_printing_a_symbolic_integer_adds_no_constraint(angr, state):
    state.memory.store(FORMAT, b"%d %lu\0")
    x, y = angr.claripy.BVS("x", 64), angr.claripy.BVS("y", 64)
    call(angr, state, "printf", FORMAT, x, y)
    assert not state.solver.constraints
    state.add_constraints(x[31:0] == -5, y.UGT(2**64 - 2))
    assert state.posix.dumps(1) == b"-5 18446744073709551615"


def test_what_is_not_supported_is_an_error(angr, state):
    with pytest.raises(angr.errors.SimProcedureError, match="'%Lf' of a format"):
        printed(angr, state, b"%Lf", [0])


PROGRAM = r"""
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <error.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int __sprintf_chk(char *, int, size_t, const char *, ...);
int __snprintf_chk(char *, size_t, int, size_t, const char *, ...);
char *__strcpy_chk(char *, const char *, size_t);
void *__memcpy_chk(void *, const void *, size_t, size_t);
int say(const char *format, ...) {
    va_list list;
    va_start(list, format);
    return vprintf(format, list);
}
int main(void) {
    unsigned char i;
    char text[] = "abcdef", out[16] = "###############", *block;
    volatile size_t room = 3;
    read(0, &i, 1);
    i &= 3;
    text[2 * i] = 0;
    int result = (%s);
    fwrite(out, 1, 16, stdout);
    exit(result);
}
"""
CALLS = {
    "sprintf": 'sprintf(out, "%d:%s", i * 50 - 60, text) + strlen(out)',
    "snprintf": 'snprintf(out, i * 2, "%s%x", text, i * 9)',
    "asprintf": 'asprintf(&block, "%s%u", text, i * 5) + puts(block)',
    "list": 'say("%d %s %.1f %d %d %d %ld %s%n", i, text, 2.5, 3, 4, 5, -6L, NULL, out)',
    "float": 'printf("%5.2f %g", 0.375, 1e10)',
    "streams": "fputs(text, stdout) + fwrite(text, 2, i, stdout) + write(2, text, i)",
    "errors": 'errno = 2, perror(text), error(0, 1, "%d", i), errno = 3, err(i, "%s", text), 0',
    "checked": '__sprintf_chk(out, 1, room, "%d", i * 40) + __snprintf_chk(out, 4 - i, 1, room, "%s", text)',
    "copies": "__strcpy_chk(out, text, room + 2), __memcpy_chk(out, text, 4 - i, room), 0",
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.skipif(shutil.which("cc") is None, reason="no C compiler (cc) is installed")
def test_a_program_has_its_native_output_and_end_for_every_input(angr, tmp_path, name):
    binary, byte = tmp_path / name, angr.claripy.BVS("byte", 8)
    command = ["cc", "-w", "-fno-builtin", "-xc", "-", "-o", binary]
    subprocess.run(command, input=PROGRAM % CALLS[name], text=True, check=True)
    project = angr.Project(binary, auto_load_libs=False)
    start = project.factory.entry_state(args=[str(binary)], stdin=angr.SimFileStream("in", byte))
    manager = project.factory.simulation_manager(memsight.angr_plugin.use(start)).run()
    for value in range(4):
        run = subprocess.run([binary], input=bytes([value]), capture_output=True, check=False)
        given = {"extra_constraints": (byte == value,)}
        ended = [state for state in manager.deadended if state.satisfiable(**given)]
        errors = [str(record.error) for record in manager.errored if record.state.satisfiable(**given)]
        if run.returncode < 0:
            assert (ended, errors) == ([], ["glibc aborts: buffer overflow detected"])
            continue
        assert not errors
        (state,) = ended
        (exit_,) = [event for event in state.history.events if event.type == "terminate"]
        code = state.solver.eval(exit_.objects["exit_code"], **given) % 256
        outputs = [state.posix.dumps(descriptor, **given) for descriptor in (1, 2)]
        assert [code, *outputs] == [run.returncode, run.stdout, run.stderr]


def test_a_file_takes_the_inputs_of_one_length(angr, state):
    x = angr.claripy.BVS("x", 8)
    state.posix.fd[1] = state.posix.get_fd(state.posix.open(b"log", angr.storage.file.Flags.O_WRONLY))
    state.memory.store(FORMAT, b"%u,\0")
    for _ in range(2):
        call(angr, state, "printf", FORMAT, x.zero_extend(56))
    value = state.solver.max(x)
    assert value in (9, 99, 255)
    state.add_constraints(x == value)
    assert state.posix.get_fd(1).concretize() == b"%d," % value * 2


def test_a_symbolic_float_goes_on_with_the_value_that_it_printed(angr, state):
    x = angr.claripy.BVS("x", 64)
    state.add_constraints((x == bits(0.5)) | (x == bits(2.25)))
    state.memory.store(FORMAT, b"%g\0")
    call(angr, state, "printf", FORMAT, x)
    assert bits(float(state.posix.dumps(1))) == state.solver.eval_one(x)


def test_an_input_that_puts_a_percent_into_a_format_is_set_apart(angr, state):
    x = angr.claripy.BVS("x", 8)
    state.memory.store(FORMAT, angr.claripy.Concat(x, angr.claripy.BVV(b"d\0")))
    call(angr, state, "printf", FORMAT)
    assert set(state.solver.eval_upto(x, 256)) == set(range(256)) - {ord("%")}
