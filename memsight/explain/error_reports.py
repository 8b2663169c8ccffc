"""The errors that KLEE reported in a run, each with the line of the user's that is to blame."""

from __future__ import annotations

import ctypes
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memsight.explain import klee_output

UNKNOWN = "unknown"  # as a kind
_TEST = re.compile(r"test\d+\.")
# What KLEE writes for a test besides a report, whose own suffix is free for `klee_report_error` to choose.
_NO_REPORTS = (".ktest", ".early", ".kquery", ".cvc", ".smt2", ".path", ".cov", ".info", ".xml")
_REPORT = r"(?s)Error: (.*?)\n(?:File: [^\n]*\nLine: .*?)?Stack: \n(.*)"
_FRAME = r"(?m)^\t#\d+ in ([^(\n]*)\(.*?\)(?: at (.*):(\d+))?$"
_MESSAGE = r"(?:(.*?):(\d+): |\(location information missing\) )?(.*)"
# The sources of KLEE's runtime, of uClibc and of the C++ library.
_LIBRARY = (
    r"(^|/)runtime/(Fortify|Freestanding|Intrinsic|POSIX|Sanitizer|klee-)|(^|/)(klee-uclibc|libcxx|libcxxabi)/"
    r"|^(\./)?(libc|libm|libcrypt)/|^\./include/|/include/c\+\+/|^/usr/include/"
)
_RENAMED_MAIN = ("__user_main", "__klee_posix_wrapped_main")


class Frame(NamedTuple):
    """Without debug information `file` is empty and `line` is 0."""

    file: str
    line: int
    function: str = ""


class ErrorReport(NamedTuple):
    kind: str  # as in the file's name: `ptr` for test000001.ptr.err
    message: str
    stack: list[Frame]  # the innermost first; never empty
    test: str | None = None  # the name of its .ktest
    seconds: float | None = None  # since KLEE had loaded the program

    def blamed(self) -> Frame:
        """The innermost frame outside the libraries: the call of `memcpy`, and not a line of memcpy.c."""
        own = [frame for frame in self.stack if not is_library(frame.file)]
        with_line = [frame for frame in own if frame.file]
        return (with_line or own or self.stack)[0]


def is_library(file: str) -> bool:
    return bool(re.search(_LIBRARY, file))


def read(folder: Path) -> list[ErrorReport]:
    """The oldest first. KLEE reports an error once for each instruction, unless it has --emit-all-errors."""
    messages = klee_output.error_messages(folder)
    if not messages:
        return []
    tests = list(filter(_TEST.match, os.listdir(folder)))
    if not tests:  # KLEE had --write-no-tests.
        return [_from_message(message) for message in messages]
    names = klee_output.in_order(name for name in tests if not name.endswith(_NO_REPORTS))
    return [report for name in names if (report := _from_file(folder / name))]


def of_test(folder: Path, stem: str) -> list[ErrorReport]:
    """The report of one test, such as `test000001`, if it has one."""
    paths = [path for path in folder.glob(f"{stem}.*") if not path.name.endswith(_NO_REPORTS)]
    return [report for path in paths if (report := _from_file(path))]


def _from_message(text: str) -> ErrorReport:
    file, line, message = re.findall(_MESSAGE, text)[0]
    return ErrorReport(UNKNOWN, message, [Frame(file, int(line or 0))])


def _from_file(path: Path) -> ErrorReport | None:
    """None if it is no report, or KLEE has yet to write it."""
    found = re.match(_REPORT, klee_output.text_of(path))
    if not found or not (frames := re.findall(_FRAME, found[2])):
        return None
    stack = [Frame(file, int(line or 0), readable(function)) for function, file, line in frames]
    stem, _, suffix = path.name.partition(".")
    test = path.with_name(f"{stem}.ktest")
    kind = suffix.removesuffix(".err")
    return ErrorReport(kind, found[1], stack, test.name if test.exists() else None, _seconds_to(path))


def _seconds_to(path: Path) -> float | None:
    with suppress(OSError):  # KLEE writes assembly.ll once it has loaded the program.
        return round(max(path.stat().st_mtime - path.with_name("assembly.ll").stat().st_mtime, 0), 3)
    return None


@cache
def readable(function: str) -> str:
    """The function's name as it is in the source."""
    if function.startswith("_Z"):
        with suppress(OSError):  # The library is there wherever KLEE runs.
            demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
            demangle.restype = ctypes.c_char_p
            return os.fsdecode(demangle(function.encode(), None, None, None) or function)
    return "main" if function in _RENAMED_MAIN else function
