"""What `--config` names: one of our solvers and encodings, kleaver, or an SMT-LIB solver's own process."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from memsight import UsageError
from memsight.commands.display import printable
from memsight.engine.stages import SHORTCUTS
from memsight.options import Options

MEMSIGHT, KLEAVER, SMTLIB = "memsight", "kleaver", "smtlib"


@dataclass(frozen=True)
class Configuration:
    kind: str
    solver: str = ""  # for SMTLIB, a command line
    encoding: str = ""
    shortcuts: str = "all"
    pinned: str = ""  # the one solver that `auto` stands for, in a campaign that began so

    @property
    def solver_to_run(self) -> str:
        return self.pinned or self.solver

    def with_auto_as(self, solver: str) -> Configuration:
        return replace(self, pinned=solver) if (self.kind, self.solver) == (MEMSIGHT, "auto") else self

    @property
    def name(self) -> str:
        """One spelling for each configuration, since stored rows are found by it."""
        if self.kind != MEMSIGHT:
            return printable(f"{self.kind}:{self.solver}" if self.solver else self.kind)
        suffix = "" if self.shortcuts == "all" else f":{self.shortcuts}"
        return printable(f"{self.solver}:{self.encoding}{suffix}")

    def reads(self, language: str) -> bool:
        return self.kind == MEMSIGHT or language == ("kquery" if self.kind == KLEAVER else "smtlib")


def parse(text: str, shortcuts: str = "all", known: Collection[str] = SHORTCUTS) -> Configuration:
    """`shortcuts` applies unless `text` has its own. `known` are those that its name may be spelled with."""
    solver, _, rest = text.partition(":")
    if text == KLEAVER:
        return Configuration(KLEAVER)
    if solver == SMTLIB and rest.strip():
        return Configuration(SMTLIB, rest)
    if solver.strip() in ("", KLEAVER, SMTLIB):
        raise UsageError(f"--config {text!r} is none of SOLVER:ENCODING[:SHORTCUTS], kleaver, smtlib:COMMAND")
    encoding, _, own = rest.partition(":")
    try:
        options = Options(encoding=encoding or "auto", shortcuts=own or shortcuts)
    except UsageError as error:
        raise UsageError(f"--config {text!r}: {error}") from None
    named = {word.strip().removeprefix("no-") for word in (own or shortcuts).split(",")}
    if any(name in SHORTCUTS and name not in known for name in named):
        known = SHORTCUTS
    return Configuration(MEMSIGHT, solver, options.encoding, _spelling(options.shortcuts, known))


def _spelling(chosen: Collection[str], known: Collection[str]) -> str:
    """The shorter of two lists: the shortcuts that are kept, or those that are dropped."""
    kept = [name for name in known if name in chosen]
    dropped = [f"no-{name}" for name in known if name not in chosen]
    if not dropped:
        return "all"
    return ",".join(dropped if len(dropped) < len(kept) else kept) or "none"


def parse_all(texts: list[str], shortcuts: str, known: Collection[str] = SHORTCUTS) -> list[Configuration]:
    configurations = [parse(text, shortcuts, known) for text in texts]
    for place, configuration in enumerate(configurations):
        if configuration in configurations[:place]:
            raise UsageError(f"--config {configuration.name} is given twice; --repeat measures it again")
    return configurations
