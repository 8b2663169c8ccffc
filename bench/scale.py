"""Time and peak memory on large inputs: `python -m bench.scale [--arrays] LOG... [--copies N...]`."""

from __future__ import annotations

import argparse
import os
import re
import resource
import subprocess
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from bench.contenders.process import memsight_command
from parsers.text import decoding

ADDRESS_SPACE = 4 << 30


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # resident, in the larger of the parent and its worker
    finished: bool


def measure(path: str, cutoff: float, *options: str) -> Cost:
    command = memsight_command("solve", "--check", "--quiet", path, *options)
    start = perf_counter()
    child = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    alarm = threading.Timer(cutoff, child.kill)
    alarm.start()
    _, status, usage = os.wait4(child.pid, 0)
    seconds = perf_counter() - start
    alarm.cancel()
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode and seconds < cutoff:
        raise SystemExit(f"{path}: memsight solve --check exits with {child.returncode}")
    return Cost(min(seconds, cutoff), usage.ru_maxrss / 1024, not child.returncode)


def repeat_renamed(path: str, copies: int, target: Path) -> None:
    """Each copy of a KQuery log gets inputs of its own, so that it cannot be answered from the caches."""
    with open(path, "rb") as file:
        chunks = decoding.decode(decoding.read_chunks(file.fileno()))
        text = "".join(chunk for chunk in chunks if isinstance(chunk, str))
    names = set(re.findall(r"^array (\w+)\[.* = symbolic$", text, re.MULTILINE))
    with target.open("w") as out:
        for copy in range(copies):
            out.write(re.sub(rf"\b({'|'.join(names)})\b", rf"\g<1>_{copy}", text))


def _beside_arrays(path: str) -> str:
    auto = measure(path, 60)
    arrays = measure(path, 2 * auto.seconds + 0.5, "--encoding", "arrays")
    ratio = f"{'' if arrays.finished else 'over '}{arrays.seconds / auto.seconds:.1f}"
    return f"{auto.seconds:.2f} | {auto.megabytes:.0f} | {ratio}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", metavar="LOG")
    parser.add_argument(
        "--arrays", action="store_true", help="also give the time of arrays over that of auto"
    )
    parser.add_argument("--copies", type=int, nargs="+", help="instead, run each log repeated so many times")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    print("| Log | Seconds | MB |" + " `arrays` ÷ `auto` |" * arguments.arrays)
    print("|---|--:|--:|" + "--:|" * arguments.arrays)
    for path in arguments.logs:
        name = os.path.basename(path).partition(".")[0]
        for copies in arguments.copies or [0]:
            with tempfile.TemporaryDirectory() as folder:
                log = Path(folder, "log") if copies else Path(path)
                if copies:
                    _in_another_process(path, copies, log)
                if arguments.arrays:
                    cells = _beside_arrays(str(log))
                else:
                    cells = "{:.2f} | {:.0f}".format(*measure(str(log), 600))
            print(f"| {name}{f' × {copies}' if copies else ''} | {cells} |", flush=True)


def _in_another_process(path: str, copies: int, target: Path) -> None:
    # A child's peak counts what its parent held, so this process must stay small.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(repeat_renamed, path, copies, target).result()


if __name__ == "__main__":
    main()
