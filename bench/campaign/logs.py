"""The logs of a campaign, and the names that tables know them by."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from memsight.commands.display import printable
from memsight.explain.survey import Survey, logs_at, survey
from memsight.options import Options


@dataclass(frozen=True)
class Log:
    name: str
    path: str
    sha256: str


@dataclass(frozen=True)
class Reading:
    """The untimed first pass over a log."""

    log: Log


def find(paths: list[str]) -> list[Log]:
    files = list({os.path.realpath(file): file for path in paths for file in logs_at(path)}.values())
    return [
        Log(printable(name), file, _digest(file)) for name, file in zip(_names(files), files, strict=True)
    ]


def _names(files: list[str]) -> list[str]:
    """As short as tells them apart: `bc`, or else `bc.smt2.xz`, or else the path."""
    bases = [os.path.basename(file) for file in files]
    stems = [re.sub(r"(?<=.)\.(kquery|pc|smt2)(\.gz|\.xz)?$", "", base) for base in bases]
    for names in (stems, bases):
        if max(Counter(names).values()) == 1:
            return names
    return [os.path.normpath(file) for file in files]


def _digest(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def read(reading: Reading, path: str) -> Iterator[tuple[Log, Survey]]:
    yield reading.log, survey(path, reading.log.path, Options().limits())
