"""The output folder: all that a hunt has found, kept so that it can go on after a kill."""

from __future__ import annotations

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from bench.campaign.folder import lock, replace_file
from bench.hunt import ktest
from bench.hunt.samples import digest
from memsight import InputError, UsageError
from memsight.explain import findings
from memsight.explain.findings import Bug, Loss

FORMAT = 1  # of hunt.json and findings.json
STATE = "hunt.json"
Key = tuple[str, str, str]


class JobRecord(TypedDict):
    search: str
    seeds: int
    start: float
    end: float
    gained: int  # instructions that it was the first to cover
    progress: list[tuple[float, int]]  # the hunt's seconds, and the instructions that this job had covered
    ending: str


@dataclass
class State:
    """What hunt.json holds. The tests themselves are files."""

    program: str = ""  # its identity
    seconds: float = 0.0
    bugs: list[Bug] = field(default_factory=list)
    fixed: list[Bug] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)  # the tests of bugs that an earlier build had
    losses: list[Loss] = field(default_factory=list)
    covered: set[int] = field(default_factory=set)
    lines: set[str] = field(default_factory=set)  # that the tests cover
    spare: set[str] = field(default_factory=set)  # the tests that covered no new line
    followed: set[str] = field(default_factory=set)  # the digests of samples
    functions: list[Any] = field(default_factory=list)  # each a `Function`, or its fields
    jobs: list[JobRecord] = field(default_factory=list)
    progress: list[tuple[float, int]] = field(default_factory=list)  # of all jobs together


def key(bug: Bug) -> Key:
    """The same after an edit above the bug."""
    return bug["kind"], bug["function"], bug["file"]


def read_baseline(path: str) -> set[Key]:
    try:
        stored = json.loads(Path(path).read_bytes())
        if stored["format"] != FORMAT:
            raise UsageError(f"{path} has format {stored['format']}; this release reads {FORMAT}")
        return set(map(key, stored["bugs"]))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"it is not a hunt's findings.json ({error!r})", file=path) from None


class Folder:
    """It is locked until it is closed. Raises UsageError if it is not ours, or is in use."""

    def __init__(self, path: Path, program: str, posix: bool) -> None:
        self.path, self._posix = path, posix
        path.mkdir(parents=True, exist_ok=True)
        self._lock = lock(path, "hunt")
        self.state = self._load()
        self.is_rebuilt = self.state.program not in ("", program)
        if self.is_rebuilt:
            old = self.state
            unchecked = [bug["test"] for bug in old.bugs if bug["test"]]
            self.state = State(seconds=old.seconds, bugs=old.bugs, fixed=old.fixed, unchecked=unchecked)
        self.state.program = program
        self.save()
        self.scratch = path / "running"
        self.clear_scratch()
        for name in ("corpus", "tests", "bugs", self.scratch.name):
            (path / name).mkdir(exist_ok=True)
        self.tests: dict[str, ktest.Test] = {}  # by name, the oldest first
        self.inputs: set[str] = set()  # the digests of the corpus, and of the samples that have been seen
        for test in sorted((path / "tests").glob("*.ktest"), key=os.path.getmtime):
            self.add_test(test.read_bytes())

    def _load(self) -> State:
        path = self.path / STATE
        if not path.exists():
            if any(not name.startswith(f".{STATE}.") for name in os.listdir(self.path)):
                raise UsageError(f"{self.path} is not empty and is not a hunt's folder; choose another --out")
            return State()
        try:
            stored = json.loads(path.read_bytes())
            if (found := stored.pop("format")) != FORMAT:
                raise UsageError(f"{path} has format {found}; this release reads {FORMAT}")
            return State(**{name: type(empty)(stored[name]) for name, empty in vars(State()).items()})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"damaged ({error!r}); choose another --out", file=str(path)) from None

    def close(self) -> None:
        os.close(self._lock)

    def clear_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)

    def save(self) -> None:
        state = self.state
        replace_file(self.path / STATE, json.dumps({"format": FORMAT, **vars(state)}, default=list))
        found = {"format": FORMAT, "bugs": state.bugs, "losses": state.losses, "fixed": state.fixed}
        replace_file(self.path / "findings.json", json.dumps(found, indent=1) + "\n")

    def add_test(self, content: bytes) -> str | None:
        """Returns its name, or None if it is known already or is cut short."""
        try:
            test = ktest.parse(content)
        except ValueError:
            return None
        data = ktest.ordinary(test, self._posix)
        if (name := digest(data)) in self.tests:
            return None
        for path, stored in ((f"tests/{name}.ktest", content), (f"corpus/{name}", data)):
            if not (self.path / path).exists():
                replace_file(self.path / path, stored)
        self.tests[name] = test
        self.inputs.add(name)
        return name

    def add_bug(self, bug: Bug, content: bytes | None, seconds: float) -> bool:
        """Returns whether this build was not yet known to have it."""
        state = self.state
        earlier = [old for old in state.bugs if old["test"] in state.unchecked]
        if any(findings.site(old) == findings.site(bug) for old in state.bugs if old not in earlier):
            return False
        bug.update({"seconds": round(seconds, 2), "test": None, "input": None})
        if alike := [old for old in earlier if key(old) == key(bug)]:  # Its line may have moved.
            old = min(alike, key=lambda old: abs(old["line"] - bug["line"]))
            state.bugs.remove(old)
            state.unchecked.remove(str(old["test"]))
            bug["seconds"] = old["seconds"]
        with suppress(ValueError):
            data = ktest.ordinary(ktest.parse(content or b""), self._posix)
            name = f"bugs/{digest(content or b'')[:12]}"
            replace_file(self.path / f"{name}.ktest", content or b"")
            replace_file(self.path / f"{name}.input", data)
            bug.update({"test": f"{name}.ktest", "input": f"{name}.input"})
        state.bugs.append(bug)
        state.fixed = [old for old in state.fixed if findings.site(old) != findings.site(bug)]
        self.save()
        return True

    def unchecked_tests(self) -> list[ktest.Test]:
        """A bug whose test is gone or damaged cannot be shown to be fixed, and stays."""
        tests = {}
        for name in self.state.unchecked:
            with suppress(FileNotFoundError, ValueError):
                tests[name] = ktest.parse((self.path / name).read_bytes())
        self.state.unchecked = list(tests)
        return list(tests.values())

    def mark_fixed(self) -> list[Bug]:
        """For when the unchecked tests have been replayed. Returns the bugs that did not show again."""
        state = self.state
        gone = [bug for bug in state.bugs if bug["test"] in state.unchecked]
        state.bugs = [bug for bug in state.bugs if bug not in gone]
        state.fixed += gone
        state.unchecked = []
        return gone


def merged(losses: Iterable[Loss]) -> list[Loss]:
    """Jobs repeat each other's paths, so a place counts with the most that one job lost there."""
    most: Counter[tuple[str, str, int]] = Counter()
    for loss in losses:
        place = loss["kind"], loss["file"], loss["line"]
        most[place] = max(most[place], loss["paths"])
    return [findings.loss(*place, paths) for place, paths in most.most_common()]
