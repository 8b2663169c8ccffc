"""What `--config` names: one of our solvers and encodings, kleaver, or an SMT-LIB solver's own process."""

from __future__ import annotations

from dataclasses import dataclass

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

    @property
    def name(self) -> str:
        """One spelling for each configuration, since stored rows are found by it."""
        if self.kind != MEMSIGHT:
            return printable(f"{self.kind}:{self.solver}" if self.solver else self.kind)
        suffix = "" if self.shortcuts == "all" else f":{self.shortcuts}"
        return printable(f"{self.solver}:{self.encoding}{suffix}")

    def reads(self, language: str) -> bool:
        return self.kind == MEMSIGHT or language == ("kquery" if self.kind == KLEAVER else "smtlib")


def parse(text: str, shortcuts: str = "all") -> Configuration:
    """`shortcuts` applies unless `text` has its own."""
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
    return Configuration(MEMSIGHT, solver, options.encoding, _spelling(options.shortcuts))


def _spelling(shortcuts: tuple[str, ...]) -> str:
    dropped = [f"no-{name}" for name in SHORTCUTS if name not in shortcuts]
    if not dropped:
        return "all"
    return ",".join(dropped if len(dropped) < len(shortcuts) else shortcuts) or "none"


def parse_all(texts: list[str], shortcuts: str) -> list[Configuration]:
    configurations = [parse(text, shortcuts) for text in texts]
    for place, configuration in enumerate(configurations):
        if configuration in configurations[:place]:
            raise UsageError(f"--config {configuration.name} is given twice; --repeat measures it again")
    return configurations
