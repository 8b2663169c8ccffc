"""real.json: each run as it ends, so that the same command goes on after an interruption."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

from bench.compare.runner import Run, save
from rewriter.errors import InputError, UsageError

FORMAT = 1


class Trial(NamedTuple):
    """What the configurations are compared on."""

    program: str
    limited: bool  # whether each query has a time limit


class Results:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        """Raises UsageError if the folder was measured with other settings."""
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / "real.json"
        self._settings = settings
        self._runs: dict[Trial, list[Run]] = {}
        self.instructions: dict[Trial, int] = {}  # that each configuration is to execute
        if self._path.exists():
            try:
                self._load(json.loads(self._path.read_bytes()))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise InputError(f"damaged ({error!r}); choose another --out", file=str(self._path)) from None

    def _load(self, stored: dict[str, Any]) -> None:
        if stored["format"] != FORMAT:
            raise UsageError(f"{self._path} has format {stored['format']}; this release reads {FORMAT}")
        for name, old in stored["settings"].items():
            if (new := self._settings.setdefault(name, old)) != old:
                raise UsageError(f"{self._path} has {name} {old}, not {new}; choose another --out")
        for entry in stored["trials"]:
            trial = Trial(entry["program"], entry["limited"])
            self._runs[trial] = [Run.from_json(run) for run in entry["runs"]]
            if entry["instructions"]:
                self.instructions[trial] = entry["instructions"]

    def runs(self, trial: Trial, config: str) -> list[Run]:
        return [run for run in self._runs.get(trial, []) if run.config == config]

    def add(self, trial: Trial, run: Run) -> None:
        self._runs.setdefault(trial, []).append(run)
        trials = [
            {**each._asdict(), "instructions": self.instructions.get(each), "runs": runs}
            for each, runs in self._runs.items()
        ]
        save(self._path, {"format": FORMAT, "settings": self._settings, "trials": trials})
