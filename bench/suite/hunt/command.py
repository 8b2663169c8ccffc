"""`memsight hunt` beside stock KLEE, `memsight klee` and libFuzzer. See docs/development.md."""

from __future__ import annotations

import argparse
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from bench import processes
from bench.campaign.folder import new_folder, replace_file
from bench.compare import configurations
from bench.hunt import job, ktest
from bench.suite.hunt import native
from bench.suite.real import programs
from bench.tables import Table, markdown
from memsight import UsageError

BUGS, EDGES, FUZZER = "bugs", "edges", "fuzzer"
STOCK, KLEE, HUNT, HUNT_ON_STOCK = "stock", "klee", "hunt", "hunt-on-stock"
ALONE, TOGETHER = "alone", "together"
RIVALS = {BUGS: (HUNT, HUNT_ON_STOCK), EDGES: (STOCK, KLEE, HUNT, HUNT_ON_STOCK), FUZZER: (ALONE, TOGETHER)}
SECONDS = {BUGS: 60, EDGES: 30, FUZZER: 30}
CORES = 2
ON_ONE_CORE = (STOCK, KLEE, ALONE)
Result = dict[str, Any]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench hunt", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("mode", choices=RIVALS, help="time to a bug, edges covered natively, or edges added to a fuzzer's")
    add("bitcode", metavar="FOLDER", help="what the scripts of bench/programs/real built")
    add("programs", nargs="+", metavar="PROGRAM", help="library drivers")
    add("--rival", action="append", help=f"repeatable (default: all of the mode's, {RIVALS})")
    add("--seconds", type=float, help=f"stock gets twice as many (default: {SECONDS})")
    add("--out", type=Path, metavar="DIR", help="naming it again resumes (default: a new hunt-bench-N)")
    add("--no-judging", action="store_true", help="only run; a later call builds natively and judges")
    return parser


class _Bench:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._mode, self._bitcode = arguments.mode, arguments.bitcode
        self._seconds = arguments.seconds or SECONDS[self._mode]
        self._out = (arguments.out or new_folder("hunt-bench")).absolute()
        (self._out / "native").mkdir(parents=True, exist_ok=True)
        self._klee = configurations.locate("klee")
        banner = configurations.ask(processes.memsight_command("klee", "--version"))  # It builds the shim.
        self._llvm = re.findall(r"LLVM version (\d+)", banner)[0]

    def _folder(self, name: str, rival: str) -> Path:
        return self._out / f"{self._mode}-{name}-{rival}"

    def _native(self, name: str, use: str) -> Path:
        bitcode = programs.bitcode(self._bitcode, name)
        return native.build(bitcode, self._out / "native", self._llvm, use)

    def run(self, names: list[str], rivals: list[str]) -> None:
        """Those that need one core run two at a time, so that both cores are always busy."""
        if self._mode == FUZZER:
            for name in names:
                self._native(name, native.FUZZING)
        for rival in rivals:
            left = [name for name in names if not (self._folder(name, rival) / "done").exists()]
            with ThreadPoolExecutor(CORES if rival in ON_ONE_CORE else 1) as pool:
                list(pool.map(self._trial, left, [rival] * len(left)))

    def _trial(self, name: str, rival: str) -> None:
        folder = self._folder(name, rival)
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "corpus").mkdir(parents=True)
        if rival in (STOCK, KLEE):
            self._run_klee(name, rival, folder)
        elif self._mode == FUZZER:
            with ThreadPoolExecutor(1) as pool:
                corpora = folder / "corpus", folder / "out" / "corpus"
                fuzzing = pool.submit(
                    native.fuzz, self._native(name, native.FUZZING), self._seconds, *corpora
                )
                if rival == TOGETHER:
                    self._run_hunt(name, folder, "--jobs=1", "--samples=corpus")
                fuzzing.result()
        else:
            options = [f"--jobs={CORES}", *(["--stock-solver"] if rival == HUNT_ON_STOCK else [])]
            if self._mode == BUGS:
                samples = Path(self._bitcode, "samples", name).absolute()
                options += ["--exit-on-bug", *([f"--samples={samples}"] if samples.exists() else [])]
            self._run_hunt(name, folder, *options)
        (folder / "done").touch()

    def _run_hunt(self, name: str, folder: Path, *options: str) -> None:
        command = processes.memsight_command("hunt", f"--seconds={self._seconds}", "--out=out", *options)
        command += ["--libc=uclibc", str(programs.bitcode(self._bitcode, name))]
        cost = processes.run(command, folder=folder)
        if cost.status not in (0, 1):
            raise UsageError(f"hunt failed on {name} ({cost.complaint()})")

    def _run_klee(self, name: str, rival: str, folder: Path) -> None:
        """Like a job of hunt's, it writes tests for its unfinished paths, and is timed from its start."""
        start = [self._klee] if rival == STOCK else processes.memsight_command("klee")
        command = [*start, "--libc=uclibc", "--only-output-states-covering-new", "--max-memory=4000"]
        command += ["--output-dir=out", str(programs.bitcode(self._bitcode, name))]
        seconds = self._seconds * (2 if rival == STOCK else 1)
        processes.run(command, seconds, grace=job.GRACE, log=folder / "log", folder=folder)
        for test in (folder / "out").glob("*.ktest"):
            (folder / "corpus" / test.stem).write_bytes(ktest.ordinary(ktest.parse(test.read_bytes()), False))

    def result(self, name: str, rival: str) -> Result:
        folder = self._folder(name, rival)
        stored = folder / "result.json"
        if not stored.exists():
            target = self._native(name, native.CRASHING if self._mode == BUGS else native.COUNTING)
            replace_file(stored, json.dumps(self._judge(target, folder)))
        return dict(json.loads(stored.read_text()))

    def _judge(self, target: Path, folder: Path) -> Result:
        if self._mode != BUGS:
            corpora = filter(Path.exists, (folder / "corpus", folder / "out" / "corpus"))
            return {"edges": native.edges(target, *corpora)}
        bugs = json.loads((folder / "out" / "findings.json").read_text())["bugs"]
        if not bugs:
            return {"text": "missed"}
        bug = bugs[0]
        crash = native.crash(target, folder / "out" / bug["input"]) if bug["input"] else ""
        return {"text": f"{bug['seconds']:.1f} s, in {bug['function']}; ASan: {crash or 'no error'}"}


def _table(results: dict[str, dict[str, Result]], rivals: list[str]) -> Table:
    """Edges come with their ratio to the first rival's."""
    if "text" in next(iter(results.values()))[rivals[0]]:
        return [
            ["Program", *rivals],
            *([name, *(row[each]["text"] for each in rivals)] for name, row in results.items()),
        ]
    counts = {name: [row[each]["edges"] for each in rivals] for name, row in results.items()}
    rows = [[name, *(f"{count:,}" for count in row)] for name, row in counts.items()]
    means = [geometric_mean(row[place] / row[0] for row in counts.values()) for place in range(len(rivals))]
    return [["Program", *rivals], *rows, ["Geometric mean", *(f"{mean:.2f}×" for mean in means)]]


def main(argv: list[str]) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    rivals = arguments.rival or list(RIVALS[arguments.mode])
    if not set(rivals) <= set(RIVALS[arguments.mode]):
        parser.error(f"the rivals of {arguments.mode} are {', '.join(RIVALS[arguments.mode])}")
    bench = _Bench(arguments)
    bench.run(arguments.programs, rivals)
    if not arguments.no_judging:
        results = {
            name: {rival: bench.result(name, rival) for rival in rivals} for name in arguments.programs
        }
        print(markdown(_table(results, rivals)))
    return 0
