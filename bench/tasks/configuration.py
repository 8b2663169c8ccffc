"""What `--config` names: one of our solvers and encodings, kleaver, or an SMT-LIB solver's own process."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memsight import UsageError
from memsight.display import printable
from memsight.options import SHORTCUTS, Options, chosen_shortcuts

MEMSIGHT, KLEAVER, SMTLIB = "memsight", "kleaver", "smtlib"

Shortcuts = tuple[str, ...]


@dataclass(frozen=True)
class Configuration:
    kind: str
    solver: str = ""  # for SMTLIB, a command line
    encoding: str = ""
    spelling: str = "all"  # of its shortcuts, in its name
    shortcuts: Shortcuts = ()
    pinned: str = ""  # the one solver that `auto` stands for, in a campaign that began so

    @property
    def solver_to_run(self) -> str:
        return self.pinned or self.solver

    def with_auto_as(self, solver: str) -> Configuration:
        return replace(self, pinned=solver) if (self.kind, self.solver) == (MEMSIGHT, "auto") else self

    @property
    def is_retired(self) -> bool:
        """Whether an earlier release measured it with a shortcut that is gone."""
        return not set(self.shortcuts) <= set(SHORTCUTS)

    @property
    def name(self) -> str:
        """One spelling for each configuration, since stored rows are found by it."""
        if self.kind != MEMSIGHT:
            return printable(f"{self.kind}:{self.solver}" if self.solver else self.kind)
        suffix = "" if self.spelling == "all" else f":{self.spelling}"
        return printable(f"{self.solver}:{self.encoding}{suffix}")

    def reads(self, language: str) -> bool:
        return self.kind == MEMSIGHT or language == ("kquery" if self.kind == KLEAVER else "smtlib")


def parse(text: str, shortcuts: str = "all", tables: tuple[Shortcuts, ...] = (SHORTCUTS,)) -> Configuration:
    """`shortcuts` applies unless `text` has its own. `tables` are a folder's `shortcut_tables`."""
    solver, _, rest = text.partition(":")
    if text == KLEAVER:
        return Configuration(KLEAVER)
    if solver == SMTLIB and rest.strip():
        return Configuration(SMTLIB, rest)
    if solver.strip() in ("", KLEAVER, SMTLIB):
        raise UsageError(f"--config {text!r} is none of SOLVER:ENCODING[:SHORTCUTS], kleaver, smtlib:COMMAND")
    encoding, _, own = rest.partition(":")
    words = [word.strip() for word in (own or shortcuts).split(",")]
    table = _table_with(words, tables)
    try:
        encoding = Options(encoding=encoding or "auto", shortcuts=() if table else words).encoding
    except UsageError as error:
        raise UsageError(f"--config {text!r}: {error}") from None
    meant = chosen_shortcuts(words, table or SHORTCUTS)
    return Configuration(MEMSIGHT, solver, encoding, _spelling(meant, table), meant)


def _table_with(words: Sequence[str], tables: tuple[Shortcuts, ...]) -> Shortcuts:
    """The first that has every shortcut which `words` name, or an empty one."""
    named = {word.removeprefix("no-") for word in words} - {"all", "none"}
    return next((table for table in tables if named <= set(table)), ())


def _spelling(chosen: Shortcuts, table: Shortcuts) -> str:
    """The shorter of two lists: the shortcuts that are kept, or those that are dropped."""
    if not table:
        return ",".join(chosen) or "none"
    kept = [name for name in table if name in chosen]
    dropped = [f"no-{name}" for name in table if name not in chosen]
    return ",".join(dropped if len(dropped) < len(kept) else kept) or ("none" if dropped else "all")


def parse_all(
    texts: list[str], shortcuts: str, tables: tuple[Shortcuts, ...] = (SHORTCUTS,)
) -> list[Configuration]:
    if not _table_with([word.strip() for word in shortcuts.split(",")], tables):
        Options(shortcuts=shortcuts)  # It refuses unknown names.
    configurations = [parse(text, shortcuts, tables) for text in texts]
    names = [configuration.name for configuration in configurations]
    for name in names:
        if names.count(name) > 1:
            raise UsageError(f"--config {name} is given twice; --repeat measures it again")
    return configurations
