"""The folder of --samples, which is only read. It may be a running fuzzer's corpus."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from bench.hunt import ktest

LOOK_INTERVAL = 1.0  # seconds, or more if looking would take over a tenth of the time
MOST_BYTES = 1 << 20  # that are read of an ordinary file
MOST_NAMED = 5  # samples, in the notes of one kind
COMPARED_BYTES = 256  # at a sample's start, by which it is judged unusual


class Sample(NamedTuple):
    name: str
    digest: str
    content: bytes
    size: int  # of the whole file


def digest(content: bytes) -> str:
    return hashlib.sha1(content, usedforsecurity=False).hexdigest()


class Samples:
    """`known` has the digests of those that need no following: earlier ones, and our own corpus."""

    def __init__(self, folder: Path | None, known: set[str], say: Callable[[str], None]) -> None:
        self.folder, self._known, self._say = folder, known, say
        self.waiting: list[Sample] = []
        self.counts: Counter[str] = Counter()  # of those that were taken, cut, padded and unreadable
        self._cut: list[Sample] = []
        self._stamps: dict[Path, tuple[int, int]] = {}
        self._seen_bytes: set[tuple[int, int]] = set()  # places and values, in the samples that were taken
        self._next_look = 0.0

    def look(self) -> None:
        """Takes up the files that are new or have changed."""
        if self.folder is None or (start := monotonic()) < self._next_look:
            return
        for path in _files(self.folder):
            with suppress(FileNotFoundError):  # A fuzzer replaces its files.
                self._read(path)
        self._next_look = monotonic() + max(LOOK_INTERVAL, 10 * (monotonic() - start))

    def _read(self, path: Path) -> None:
        facts = path.stat()
        before, self._stamps[path] = self._stamps.get(path), (facts.st_size, facts.st_mtime_ns)
        if before == self._stamps[path]:
            return
        try:
            with path.open("rb") as file:
                content = file.read(-1 if path.suffix == ".ktest" else MOST_BYTES)
            if path.suffix == ".ktest":
                ktest.parse(content)
        except (PermissionError, ValueError) as error:
            self._note("unreadable", f"sample {path} is left out: {error}")
            return
        sample = Sample(str(path), digest(content), content, facts.st_size)
        if sample.digest not in self._known:
            self._known.add(sample.digest)
            self.waiting.append(sample)

    def take(self, most: int, template: ktest.Test, posix: bool) -> dict[str, ktest.Test]:
        """Seeds by their sample's digest. Those with the most bytes that no earlier sample had go first."""
        if len(self.waiting) > most:
            self.waiting.sort(key=lambda sample: -len(_bytes_of(sample) - self._seen_bytes))
        taken, self.waiting = self.waiting[:most], self.waiting[most:]
        for sample in taken:
            self._seen_bytes |= _bytes_of(sample)
        self.counts["taken"] += len(taken)
        return {sample.digest: self._seed(sample, template, posix) for sample in taken}

    def retry_cut(self) -> None:
        """For when the program has shown that it has more inputs."""
        self.waiting += self._cut
        self.counts -= Counter(cut=len(self._cut), taken=len(self._cut))
        self._cut = []

    def _seed(self, sample: Sample, template: ktest.Test, posix: bool) -> ktest.Test:
        if sample.name.endswith(".ktest"):
            seed = ktest.parse(sample.content)
            size, room = len(ktest.ordinary(seed, posix)), len(ktest.ordinary(template, posix))
        else:
            (seed, room), size = ktest.from_ordinary(sample.content, template, posix), sample.size
        if size > room:
            self._cut.append(sample)
            self._note("cut", f"sample {sample.name} is cut from {size:,} to {room:,} bytes")
        elif size < room:
            self._note("padded", f"sample {sample.name} is padded with zeros from {size:,} to {room:,} bytes")
        return seed

    def _note(self, kind: str, text: str) -> None:
        self.counts[kind] += 1
        if self.counts[kind] <= MOST_NAMED:
            self._say(text)

    def summary(self) -> str:
        counts = self.counts + Counter({"not yet taken": len(self.waiting)})
        return ", ".join(f"{count:,} {kind}" for kind, count in counts.items()) or "none new"


def _bytes_of(sample: Sample) -> set[tuple[int, int]]:
    return set(enumerate(sample.content[:COMPARED_BYTES]))


def _files(folder: Path) -> Iterator[Path]:
    """But for hidden ones, in which fuzzers keep their own state."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, paths)
