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
_ALLOCATION = re.compile(r"@(?:malloc|calloc|realloc|memalign|_Znwm|_Znam)\(|= alloca ")
_SIZE = re.compile(r"\bi64(?: \w+)* (%[\w.]+)")
_ADDRESS = re.compile(r"@(malloc|calloc|realloc)(?![\w.(])")  # not called
_DECLARATION = re.compile(r"\ndeclare (?:!dbg !\d+ )?([^@\n]*)@(malloc|calloc|realloc)(\(.*)")


def split(text: str) -> str:
    """From and to LLVM's assembly language."""
    declarations = {"split": f"declare void @{PREFIX}split(i64)"}
    for result, name, rest in _DECLARATION.findall(text):
        declarations[name] = f"declare {result}@{PREFIX}{name}{rest}"

    def wrapper(address: re.Match[str]) -> str:
        return f"@{PREFIX}{address[1]}" if address[1] in declarations else address[0]

    lines = []
    for line in text.split("\n"):
        if line.startswith("  ") and (found := _ALLOCATION.search(line)):
            lines += [f"  call void @{PREFIX}split(i64 {size})" for size in _SIZE.findall(line, found.end())]
        lines.append(line if '"' in line else _ADDRESS.sub(wrapper, line))  # Strings stay.
    changed = "\n".join(lines)
    return changed + "".join(
        f"{each}\n" for name, each in declarations.items() if f"@{PREFIX}{name}" in changed
    )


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
