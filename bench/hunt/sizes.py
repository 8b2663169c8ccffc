"""Makes a copy of a program in which each allocation first calls sizes.c, to fork on its size.

KLEE ignores any definition of `malloc`, so linking a wrapper is not enough: the calls have to be changed.
"""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path

from bench.processes import output_of
from memsight import UsageError

PREFIX = "__hunt_"  # of the functions in sizes.c
_SOURCE = Path(__file__).with_name("sizes.c")
_CALL = r"\b(?:call|invoke) [^@\n]*@(?:malloc|calloc|realloc|memalign|_Znwm|_Znam)\("
_ALLOCATION = re.compile(rf"(?m)^  [^\n]*?(?:{_CALL}|= alloca )([^\n]*)")
_SIZE = re.compile(r"\bi64(?: \w+)* (%[\w.]+)")
_DECLARATION = re.compile(
    r"(?m)^declare (?:!dbg !\d+ )?([^@\n]*)@(malloc|calloc|realloc)(\(i(?:64|8\*).*|\(ptr.*)"
)


def split(text: str) -> str:
    """From and to LLVM's assembly language."""

    def with_calls(allocation: re.Match[str]) -> str:
        calls = [f"  call void @{PREFIX}split(i64 {size})\n" for size in _SIZE.findall(allocation[1])]
        return "".join(calls) + allocation[0]

    changed = _ALLOCATION.sub(with_calls, text)
    if changed != text:
        changed += f"declare void @{PREFIX}split(i64)\n"
    for result, name, parameters in _DECLARATION.findall(text):
        address = rf'(?m)^([^"\n]*[ (])@{name}(?![\w.(])'  # outside a string, and not called
        total, count = 0, 1
        while count:  # One line may hold it twice.
            changed, count = re.subn(address, rf"\1@{PREFIX}{name}", changed)
            total += count
        if total:
            changed += f"declare {result}@{PREFIX}{name}{parameters}\n"
    return changed


def rewrite(bitcode: bytes, llvm: str) -> tuple[bytes, bytes] | None:
    """The changed program, and sizes.c for it. None if it allocates nothing of a variable size.

    `llvm` is the major version that KLEE reads. Raises UsageError if a tool is missing or fails.
    """
    with tempfile.TemporaryDirectory(prefix="memsight-hunt-") as folder:
        binary, assembly, library = (Path(folder, name) for name in ("program.bc", "program.ll", "sizes.bc"))
        if bitcode.startswith(b"BC"):
            binary.write_bytes(bitcode)
            output_of([tool("llvm-dis", llvm), str(binary), "-o", str(assembly)])
            bitcode = assembly.read_bytes()
        text = bitcode.decode("latin-1")
        if (changed := split(text)) == text:
            return None
        assembly.write_text(changed, "latin-1")
        output_of([tool("llvm-as", llvm), str(assembly), "-o", str(binary)])
        target = [f"--target={triple}" for triple in re.findall(r'(?m)^target triple = "(.*)"', text)]
        flags = ["-c", "-emit-llvm", "-O0", "-fno-builtin", "-w", *target]
        output_of([tool("clang", llvm), *flags, str(_SOURCE), "-o", str(library)])
        return binary.read_bytes(), library.read_bytes()


def tool(name: str, llvm: str) -> str:
    path = shutil.which(f"{name}-{llvm}") or shutil.which(name)
    if path is None:
        raise UsageError(f"{name} of LLVM {llvm} is not on the PATH")
    return path
