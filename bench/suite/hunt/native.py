"""A driver's bitcode as a native libFuzzer target, which judges each tool's tests without KLEE."""

from __future__ import annotations

import re
from pathlib import Path

from bench import processes
from bench.hunt.sizes import tool
from bench.suite.real.programs import SCRIPTS

CRASHING, COUNTING, FUZZING = "crashing", "counting", "fuzzing"
_FLAGS = {
    CRASHING: ("-O0", "-fsanitize=fuzzer,address"),
    COUNTING: ("-O0", "-fsanitize=fuzzer", "-fsanitize-coverage=no-prune"),  # each edge of the source
    FUZZING: ("-O2", "-fsanitize=fuzzer"),
}
# A driver is written to run once. One that counts the bytes that it has `used` must start again from 0.
_ZEROED = re.compile(r"(?m)^(@used) = internal global (i\d+) 0\b")


def build(bitcode: Path, folder: Path, llvm: str, use: str) -> Path:
    target = folder / f"{bitcode.stem}-{use}"
    if target.exists():
        return target
    text = processes.output_of([tool("llvm-dis", llvm), str(bitcode), "-o", "-"])
    resets = "".join(f"  store {kind} 0, {kind}* {name}\n" for name, kind in _ZEROED.findall(text))
    text = re.sub(
        r"(?m)^(define .*)@main(\(.*\n)", lambda main: f"{main[1]}@driver_main{main[2]}{resets}", text
    )
    if use == CRASHING:  # Clang marks the functions to check when it reads C.
        text = re.sub(r"(?m)^(attributes #\d+ = \{)", r"\1 sanitize_address", text)
    source = target.with_name(f"{target.name}.ll")
    source.write_text(text)
    # Like KLEE, it needs no function that is never called.
    sources = [str(source), str(SCRIPTS / "native.c"), "-no-pie", "-Wl,--unresolved-symbols=ignore-all"]
    processes.output_of([tool("clang", llvm), "-g", "-w", *_FLAGS[use], *sources, "-o", str(target)])
    return target


def edges(target: Path, *corpora: Path) -> int:
    """That the files cover together. One that crashes is left out."""
    merged = target.with_name("merged")
    merged.mkdir(exist_ok=True)
    for file in merged.iterdir():
        file.unlink()
    command = [str(target), "-merge=1", "-timeout=5", f"-artifact_prefix={target}-", str(merged)]
    said = processes.run([*command, *map(str, corpora)]).errors
    return int(re.findall(r"(\d+) new coverage edges", said)[-1])


def crash(target: Path, file: Path) -> str:
    """What ASan calls the error, or nothing if there is none."""
    said = processes.run([str(target), "-detect_leaks=0", str(file)], cutoff=30).errors
    return "".join(re.findall(r"ERROR: AddressSanitizer: ([\w-]+)", said)[:1])


def fuzz(target: Path, seconds: float, own: Path, *others: Path) -> None:
    """libFuzzer looks for new files only in its own folder, so it is started again every few seconds."""
    rounds = max(1, round(seconds / 5))
    for number in range(1, rounds + 1):
        options = [
            f"-max_total_time={seconds / rounds:.0f}",
            f"-seed={number}",
            f"-artifact_prefix={target}-",
        ]
        folders = [str(folder) for folder in (own, *others) if folder.exists()]
        processes.run([str(target), *options, "-len_control=0", "-max_len=512", *folders])
