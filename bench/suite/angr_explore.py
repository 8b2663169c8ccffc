"""One C program explored by angr under one memory setting, for `python -m bench angr`."""

from __future__ import annotations

import json
import logging
import signal
import sys
import time
from pathlib import Path
from typing import Any, Final

from bench import processes
from memsight.angr_plugin import use

PROGRAMS: Final = Path(__file__).parents[1] / "programs" / "angr"
DEPTH: Final = 2000  # In basic blocks; every program ends sooner.


def compiled(source: Path, folder: Path) -> Path:
    """A binary of a source that defines `int run(unsigned, unsigned)`."""
    binary = folder / source.stem
    flags = ["-O0", "-fno-builtin", "-fno-stack-protector", "-fno-stack-clash-protection", "-no-pie"]
    processes.output_of(["cc", *flags, "-nostartfiles", "-Wl,-e,run", "-o", str(binary), str(source)])
    return binary


def start(binary: Path, setting: str) -> Any:
    """The state at the call of `run` with two symbolic arguments, which are in `state.globals`."""
    import angr
    from angr import concretization_strategies as strategies

    project = angr.Project(binary, auto_load_libs=False)
    arguments = [angr.claripy.BVS(name, 32) for name in "ij"]
    state = project.factory.call_state(
        project.loader.find_symbol("run").rebased_addr,
        *arguments,
        prototype="int run(unsigned, unsigned)",
        add_options={
            angr.options.SYMBOL_FILL_UNCONSTRAINED_MEMORY,
            angr.options.SYMBOL_FILL_UNCONSTRAINED_REGISTERS,
        },
    )
    state.globals["arguments"] = arguments
    if setting == "concrete":
        state.memory.read_strategies = [strategies.SimConcretizationStrategyAny()]
        state.memory.write_strategies = [strategies.SimConcretizationStrategyMax()]
    elif setting == "full":
        state.memory.read_strategies = [strategies.SimConcretizationStrategyRange(1 << 24)]
        state.memory.write_strategies = [strategies.SimConcretizationStrategyRange(1 << 24)]
    return use(state) if setting == "memsight" else state


def returned(state: Any) -> Any:
    """The `int` that a finished state returns."""
    integer = state.project.factory.cc().RETURN_VAL
    return state.registers.load(integer.reg_name)[31:0]


def explore(state: Any, **options: Any) -> list[Any]:
    """The states that return within `DEPTH` blocks. An error in any other is raised."""
    manager = state.project.factory.simulation_manager(state, **options)
    manager.run(n=DEPTH)
    for record in manager.errored:
        record.reraise()
    return list(manager.deadended)


def main(binary: str, setting: str, limit: str) -> None:
    logging.disable(logging.ERROR)
    state = start(Path(binary), setting)
    signal.setitimer(signal.ITIMER_REAL, float(limit))  # It ends the process, even inside the solver.
    began = time.perf_counter()
    finished = explore(state)
    seconds = time.perf_counter() - began
    signal.setitimer(signal.ITIMER_REAL, 0)
    paths = sorted(list(end.history.bbl_addrs) for end in finished)
    print(json.dumps({"paths": paths, "seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
