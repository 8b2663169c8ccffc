"""The output folder: what has been measured so far, and under which conditions."""

from __future__ import annotations

import dataclasses
import fcntl
import itertools
import json
import os
import uuid
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from backends.registry import SOLVERS
from bench.campaign.machine import AUTO
from bench.campaign.sheet import Sheet
from bench.tasks.configuration import Shortcuts
from bench.tasks.logs import Log, Origin
from bench.tasks.records import Row, Run, Settings
from bench.tasks.task import Task
from memsight import InputError, UsageError
from memsight.explain.survey import Survey
from memsight.options import SHORTCUTS

FORMAT = 1  # of campaign.json and of the two CSV files
FILES = ("campaign.json", "results.csv", "runs.csv", "report.html")
# A folder that lists no shortcuts was begun by a release with the first of these, and may have been
# resumed by one with the second.
_UNLISTED = (
    "bytes split cache ranges enumerate repair",
    "bytes split cache propagate branch sweep deepen ranges enumerate repair linear free",
)


def new_folder(stem: str = "bench-out") -> Path:
    for number in itertools.count():
        with suppress(FileExistsError):
            os.mkdir(f"{stem}-{number}")
            break
    return Path(f"{stem}-{number}")


def replace_file(path: Path, content: str | bytes) -> None:
    """An interruption leaves the old file or the new one, and no other file is touched."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


class Campaign(ExitStack):
    """Opening a folder again resumes it. Logs, configurations and repeats may be added."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        super().__init__()
        self.folder = folder
        self._path = folder / "campaign.json"
        with ExitStack() as opened:
            folder.mkdir(parents=True, exist_ok=True)
            opened.callback(os.close, lock(folder, "bench"))
            self._stored = self._load(settings)
            self._save()
            self.rows = opened.enter_context(closing(Sheet(folder / "results.csv", Row, key_length=4)))
            self.runs = opened.enter_context(closing(Sheet(folder / "runs.csv", Run, key_length=3)))
            self.push(opened.pop_all())

    def _load(self, settings: Settings) -> dict[str, Any]:
        if not self._path.exists():
            for name in FILES:
                if (self.folder / name).exists():
                    raise UsageError(f"{self.folder} has a {name} but no campaign.json; choose another --out")
            return {
                "format": FORMAT,
                "settings": settings._asdict(),
                "shortcuts": list(SHORTCUTS),
                "logs": {},
                "invocations": [],
            }
        try:
            stored: dict[str, Any] = json.loads(self._path.read_bytes())
            if stored["format"] != FORMAT:
                raise UsageError(f"{self._path} has format {stored['format']}; this release reads {FORMAT}")
            before = Settings(**stored["settings"])
            for log in stored["logs"].values():
                Survey(**log["survey"])
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"damaged ({error}); choose another --out", file=str(self._path)) from None
        for name, old, new in zip(Settings._fields, before, settings, strict=True):
            if old != new:
                raise UsageError(
                    f"{self.folder} was measured with --{name.replace('_', '-')} {old}, not {new}; "
                    "give the same, or choose another --out"
                )
        return stored

    def _save(self) -> None:
        replace_file(self._path, json.dumps(self._stored, indent=1) + "\n")

    @property
    def origins(self) -> dict[str, Origin]:
        return {name: Origin(log.get("path"), log["sha256"]) for name, log in self._stored["logs"].items()}

    def survey(self, log: Log) -> Survey | None:
        known = self._stored["logs"].get(log.name)
        if known is not None and known["sha256"] != log.sha256:
            raise UsageError(
                f"{self.folder} has measured another log as {log.name}: {log.path} has changed since; "
                "choose another --out"
            )
        return None if known is None else Survey(**known["survey"])

    def add_survey(self, log: Log, survey: Survey) -> None:
        self._stored["logs"][log.name] = {
            "path": os.path.realpath(log.path),
            "sha256": log.sha256,
            "survey": dataclasses.asdict(survey),
        }
        self._save()

    @property
    def invocations(self) -> list[dict[str, Any]]:
        """The command, date and machines of each call that measured something."""
        return list(self._stored["invocations"])

    @property
    def shortcut_tables(self) -> tuple[Shortcuts, ...]:
        """The shortcuts that existed when it began. They fix what its configurations' names mean."""
        listed = self._stored.get("shortcuts")
        return (tuple(listed),) if listed else tuple(tuple(table.split()) for table in _UNLISTED)

    def solver_of_auto(self) -> str | None:
        """The one solver that `auto` meant when it was first measured here, if it meant only one.

        Rows are found by their configuration's name, so later ones must mean the same.
        """
        machines = [facts for invocation in self.invocations for facts in invocation["machines"]]
        first = next((facts[AUTO] for facts in machines if AUTO in facts), None)
        return first if first in SOLVERS else None

    def add_invocation(self, invocation: dict[str, Any]) -> None:
        self._stored["invocations"].append(invocation)
        self._save()

    def has_done(self, task: Task) -> bool:
        rows = self.rows.records
        whole = all((*task.key, query) in rows for query in range(task.survey.queries))
        return whole and task.key in self.runs.records


def lock(folder: Path, command: str) -> int:
    """It lasts until the returned descriptor is closed."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise UsageError(f"another `memsight {command}` is writing to {folder}") from None
    except OSError:  # Some network file systems have no locks.
        pass
    return descriptor
