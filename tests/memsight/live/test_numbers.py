"""Every number that goes over the socket, spelled out once, since a change needs a new version. Also the
layouts that the shim and the launcher share."""

import ctypes
import subprocess

from shim_driver import compile_c

from memsight.live import report, spool
from memsight.live.attaching import build
from memsight.server import protocol
from parsers.wire import builder, requests
from rewriter.terms import ops

OPERATORS = {
    "CONST": 0, "ARRAY": 1, "NOT": 2, "EXTRACT": 3, "SEXT": 4, "AND": 5, "OR": 6, "XOR": 7, "ADD": 8,
    "SUB": 9, "MUL": 10, "UDIV": 11, "UREM": 12, "SDIV": 13, "SREM": 14, "CONCAT": 15, "EQ": 16, "ULT": 17,
    "ULE": 18, "SLT": 19, "SLE": 20, "ITE": 21, "READ": 22, "WRITE": 23, "ZEXT": 24, "SHL": 25, "LSHR": 26,
    "ASHR": 27,
}  # fmt: skip
STATUSES = {
    "SAT": 0, "UNSAT": 1, "UNKNOWN": 2, "REFUSED": 3, "TEXT": 4, "DISPUTED": 5, "COUNTS": 6, "VERIFYING": 7,
    "WARNING": 8,
}  # fmt: skip


def check_in_c(tmp_path, expected):
    includes = "".join(f'#include "{name}.h"\n' for name in ("node", "report", "spool"))
    prints = "".join(f'__builtin_printf("%ld\\n", (long)({expression}));' for expression in expected)
    program = compile_c(
        tmp_path / "numbers", f"{includes}int main() {{ {prints} }}", f"-iquote{build.SOURCES}"
    )
    assert dict(zip(expected, map(int, subprocess.check_output(program).split()), strict=True)) == expected


def test_the_servers_numbers():
    renamed = {"READ": "SELECT", "WRITE": "STORE"}
    operators = {number: getattr(ops, renamed.get(name, name)) for name, number in OPERATORS.items()}
    assert dict(enumerate(builder.OPERATORS)) == operators and requests.ARRAY == 1
    assert {name: getattr(protocol, name) for name in STATUSES} == STATUSES
    assert (requests.SOLVE, requests.PRINT, protocol.DETAILS, protocol.NEEDED, protocol.VERBATIM) == (
        1,
        2,
        3,
        4,
        5,
    )
    assert protocol.START == 6
    assert (protocol.MAGIC, protocol.SHIM_VERSION) == (b"\x7fMSW", 2)
    assert (protocol.HEADER, protocol.VERSION) == (b"memsight/", 1)
    layouts = [protocol.CLIENT_HELLO, protocol.SERVER_HELLO, protocol.REPLY, protocol.CELL, protocol.COUNT]
    assert [layout.format for layout in layouts] == ["<4sI", "<4sII", "<II", "<IIB", "<48sQQ"]
    assert requests.HEADER.format == requests.NODE.format == "<4I"
    names = [protocol.SOLVER_QUERIES, protocol.SOLVER_TIME, protocol.VERIFICATION, protocol.BY_CLOCK]
    assert [*names, protocol.PEAK_MEGABYTES] == ["queries", "time", "verification", "clock", "megabytes"]


def test_the_shims_numbers(tmp_path):
    expected = {f"OP_{name}": number for name, number in OPERATORS.items()} | STATUSES
    expected |= {"REQUEST_SOLVE": 1, "REQUEST_KQUERY": 2, "REQUEST_DETAILS": 3, "VERSION": 2}
    expected |= {"REQUEST_NEEDED": 4, "REQUEST_VERBATIM": 5, "REQUEST_START": protocol.START}
    expected |= {"MAGIC": int.from_bytes(b"\x7fMSW", "little"), "CELL_SIZE": 9}
    check_in_c(tmp_path, expected | {"COUNT_NAME_SIZE": 48, "COUNT_SIZE": 64})


def test_the_launcher_reads_what_the_shim_writes(tmp_path):
    fields = [name for name, _ in report.Report._fields_]
    expected = {f"offsetof(Report, {name})": getattr(report.Report, name).offset for name in fields}
    expected |= {name: getattr(report, name) for name in ("TIMEOUT", "CUT_OFF", "CRASHED", "STATUSES")}
    sizes = {"sizeof(Report)": ctypes.sizeof(report.Report), "sizeof(SpoolEntry)": spool.ENTRY.size}
    check_in_c(tmp_path, expected | sizes)
