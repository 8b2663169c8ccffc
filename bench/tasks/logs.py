"""The logs of a campaign, and the names that tables know them by."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from bench.tasks.machine_faults import MachineError
from memsight.display import printable
from memsight.explain.survey import Survey, logs_at, survey
from memsight.options import Options


@dataclass(frozen=True)
class Log:
    name: str
    path: str
    sha256: str
    snapshot: str = ""  # the copy that is measured, since the file at `path` may still grow


class Origin(NamedTuple):
    """Of a log that a campaign has measured."""

    real_path: str | None  # The first release did not store it.
    sha256: str


@dataclass(frozen=True)
class Reading:
    """The untimed first pass over a log."""

    log: Log


@contextmanager
def snapshots(paths: list[str]) -> Iterator[list[Log]]:
    """The logs at `paths`, as they are now."""
    files = list({os.path.realpath(file): file for path in paths for file in logs_at(path)}.values())
    with tempfile.TemporaryDirectory(prefix="memsight-bench-") as folder:
        logs = []
        for number, (name, file) in enumerate(zip(_names(files), files, strict=True)):
            snapshot = os.path.join(folder, f"{number}.log")
            logs.append(Log(name, file, _copy(file, snapshot), snapshot))
        yield logs


def _copy(path: str, target: str) -> str:
    """Returns the copy's SHA-256."""
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        try:
            with open(target, "wb") as copy:
                while block := file.read(1 << 20):
                    digest.update(block)
                    copy.write(block)
        except OSError as error:
            raise MachineError(str(error.strerror), f"copying {path} to {target}") from None
    return digest.hexdigest()


def _spellings(file: str) -> list[str]:
    """The names that it may have, shortest first: `bc`, `bc.smt2.xz`, and its paths."""
    base = os.path.basename(file)
    stem = re.sub(r"(?<=.)\.(kquery|pc|smt2)(\.(gz|xz|zst|bz2))?$", "", base)
    return [printable(name) for name in (stem, base, os.path.normpath(file), os.path.realpath(file))]


def _names(files: list[str]) -> tuple[str, ...]:
    """As short as tells them apart."""
    return next(names for names in zip(*map(_spellings, files), strict=True) if len({*names}) == len(names))


def named_as_in(measured: Mapping[str, Origin], logs: list[Log]) -> list[Log]:
    """Stored rows are found by name. So a measured log keeps its name, and a new one gets an unused one."""
    by_path = {origin.real_path: name for name, origin in measured.items()}
    names = {log: by_path[path] for log in logs if (path := os.path.realpath(log.path)) in by_path}
    for log in logs:
        if log not in names:
            names[log] = _free_name(log, measured, taken={*names.values()})
    return [replace(log, name=names[log]) for log in logs]


def _free_name(log: Log, measured: Mapping[str, Origin], taken: set[str]) -> str:
    spellings = _spellings(log.path)
    # It may have been moved since it was measured.
    own = [name for name in spellings if name in measured and measured[name].sha256 == log.sha256]
    unused = [name for name in (log.name, *spellings[2:]) if name not in measured]
    return next((name for name in own + unused if name not in taken), spellings[-1])


def read(reading: Reading, path: str) -> Iterator[tuple[Log, Survey]]:
    yield reading.log, survey(path, reading.log.path, Options().limits())
