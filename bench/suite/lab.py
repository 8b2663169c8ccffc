"""Compiles the programs of `programs/klee/` and runs KLEE on them, with MemSight or without."""

from __future__ import annotations

import re
import shutil
import sys
from pathlib import Path
from typing import Final

from bench import processes
from bench.processes import Cost
from memsight import UsageError
from memsight.live.attaching import attach

PROGRAMS: Final = Path(__file__).parents[1] / "programs" / "klee"
MEMSIGHT: Final = str(Path(sys.executable).with_name("memsight"))
# A debug runtime's memset alone takes histogram past its 2,000 instructions, before any query.
COMMON: Final = ("--search=dfs", "--runtime-build=Release")
UNFORKED_MINISAT: Final = ("--use-forked-solver=false", "--stp-sat-solver=minisat")


class Lab:
    """A folder to work in, and the commands `stock` and `ours`. Raises UsageError if a tool is missing."""

    def __init__(self, folder: Path, memsight: str, klee: str = "klee", backend: str | None = None) -> None:
        klee = attach.find_klee(klee)
        self.backend = attach.Attachment(klee, backend).front_end
        chosen = [f"--solver-backend={backend}"] if backend else []
        banner = processes.run([klee, "--version"]).output
        llvm = re.search(r"LLVM version (\d+)", banner)
        self.folder = folder
        self.memsight = memsight
        self.stock, self.ours = [klee, *chosen], [memsight, "klee", f"--klee={klee}", *chosen]
        self.quick_stock = [*self.stock, *(UNFORKED_MINISAT if self.backend == attach.STP else ())]
        self.version = banner.partition(" (")[0]
        self._include = Path(klee).resolve().parents[1] / "include"
        self.clang = _clang(llvm[1] if llvm else "")

    def compile(self, source: str | Path) -> Path:
        """`source` is a path, or the name of one of the programs."""
        path = PROGRAMS / f"{source}.c" if isinstance(source, str) else source
        bitcode = self.folder / f"{path.stem}.bc"
        flags = ["-emit-llvm", "-c", "-g", "-O0", "-Xclang", "-disable-O0-optnone", f"-I{self._include}"]
        processes.output_of([self.clang, *flags, str(path), "-o", str(bitcode)])
        return bitcode

    @property
    def output(self) -> Path:
        """KLEE's output folder, until the next run."""
        return self.folder / "out"

    def command(self, start: list[str], bitcode: Path, instructions: int = 0) -> list[str]:
        shutil.rmtree(self.output, ignore_errors=True)
        return [
            *start,
            *COMMON,
            f"--max-instructions={instructions}",
            f"--output-dir={self.output}",
            str(bitcode),
        ]

    def run(
        self, start: list[str], bitcode: Path, instructions: int = 0, cutoff: float | None = None
    ) -> Cost:
        end = processes.run(self.command(start, bitcode, instructions), cutoff)
        if end.status and not end.cut_off:
            raise UsageError(f"{' '.join(start)} failed on {bitcode.name} ({end.complaint()})")
        return end


def _clang(major: str) -> str:
    for name in (f"clang-{major}", "clang"):
        path = shutil.which(name)
        if path and f"version {major}." in processes.run([path, "--version"]).output:
            return path
    raise UsageError(f"clang {major}, which this KLEE needs, is not on the PATH")
