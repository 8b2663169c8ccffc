"""Cuts files of either language into units, as their text arrives."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from parsers.text import decoding
from parsers.text.limits import Limits
from parsers.text.scanner import Scanner
from parsers.text.units import Event, Pause, Unit
from rewriter.errors import InputError

STDIN = "<stdin>"
NO_LOG = "no query log here; run KLEE with --use-query-log=solver:kquery"
# What only KQuery has, as group 1, or only SMT-LIB. A comment sign counts, so a comment's words never do.
_EVIDENCE = re.compile(
    r"(#|\(\s*query\b|\barray\s)|;|\(\s*(?:set-|declare-|define-|check-sat|assert\b|push\b|reset\b)"
)
_LOGS = ("solver-queries", "all-queries", "memsight-queries")
_SUFFIXES = (".kquery", ".pc", ".smt2")
# Those that cannot be unpacked are here too: such a log must get an error, and not be passed over.
_PACKED_SUFFIX = re.compile(r"\.(gz|xz|zstd?|bz2|lz4|lzma|zip|7z)$")

Text = str | bytes | bytearray | memoryview


def _scanner(text: str, final: bool, limits: Limits, recorded: bool) -> Scanner | None:
    evidence = _EVIDENCE.search(text)
    if evidence is None and not final and len(text) < decoding.CHUNK:
        return None
    if evidence is None or evidence.group(1):
        from parsers.kquery.splitter import KQuerySplitter

        return KQuerySplitter(limits, recorded)
    from parsers.smtlib.splitter import SmtlibSplitter

    return SmtlibSplitter(limits, recorded)


def _events(texts: Iterator[str | int], limits: Limits, recorded: bool) -> Iterator[Event]:
    scanner: Scanner | None = None
    pending: list[str] = []
    size = 0
    failure: InputError | None = None
    final = False
    while not final:
        try:
            text = next(texts, None)
        except InputError as error:
            text, failure = None, error
        except OSError as error:
            text, failure = None, InputError(error.strerror or str(error))
        final = text is None
        if isinstance(text, str):
            pending.append(text)
            size += len(text)
            # An unfinished statement is scanned again only once it has doubled.
            if scanner is not None and size < scanner.unread():
                continue
        scanner = scanner or _scanner("".join(pending), final, limits, recorded)
        if scanner is not None:
            yield from scanner.feed("".join(pending), final)
            pending, size = [], 0
            if text == decoding.IDLE:
                yield from scanner.idle()
        if isinstance(text, int):
            yield Pause()
    if failure is not None:
        if scanner is not None and scanner.lines_read() > 2:
            failure.line, failure.column = scanner.lines_read() - 1, 1
        yield failure


def _placed(events: Iterator[Event], name: str) -> Iterator[Event]:
    index = 0
    for event in events:
        if isinstance(event, Unit):
            event.file, event.index = name, index
            index += 1
        elif isinstance(event, InputError):
            event.file = name
        yield event


def _refusing_emptiness(events: Iterator[Event]) -> Iterator[Event]:
    is_empty = True
    for event in events:
        is_empty = is_empty and isinstance(event, Pause)
        yield event
    if is_empty:
        yield InputError("it holds no query, so nothing was checked")


def split_chunks(
    chunks: Iterator[bytes | int], name: str, limits: Limits, recorded: bool = False
) -> Iterator[Event]:
    """The events of one file, given as `decoding.read_chunks` gives it. An empty one passes no check."""
    events = _events(decoding.decode(chunks), limits, recorded)
    return _placed(_refusing_emptiness(events) if recorded else events, name)


def split_text(text: Text, name: str, limits: Limits, recorded: bool = False) -> Iterator[Event]:
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else memoryview(text).tobytes()
    chunks = (data[start : start + decoding.CHUNK] for start in range(0, len(data), decoding.CHUNK))
    return _placed(_events(decoding.decode(chunks), limits, recorded), name)


def find_logs(folder: str) -> list[str]:
    """The query logs of a `klee-out-N` folder or, if it has none, its other query files.

    Of a log that was written in both languages, only the KQuery one is taken.
    """
    found: dict[str, str] = {}
    names = sorted(os.listdir(folder))
    for suffix in _SUFFIXES:
        for name in names:
            plain = _PACKED_SUFFIX.sub("", name.lower())
            if plain.endswith(suffix):
                stem = plain.removesuffix(suffix)
                same_run = stem in _LOGS or re.fullmatch(r"test\d{6}", stem)
                found.setdefault(stem if same_run else name, os.path.join(folder, name))
    return [found[stem] for stem in _LOGS if stem in found] or sorted(found.values())


class Position:
    """How far the reading of some files has got."""

    def __init__(self) -> None:
        self.fraction: float | None = None  # None on a pipe

    def follow(self, descriptor: int, start: float, share: float) -> Iterator[bytes | int]:
        size, done = os.fstat(descriptor).st_size, 0
        for chunk in decoding.read_chunks(descriptor):
            self.fraction = start + share * min(done / size, 1) if size else None
            done += len(chunk) if isinstance(chunk, bytes) else 0
            yield chunk


def split_files(
    paths: list[str], limits: Limits, recorded: bool = False, position: Position | None = None
) -> Iterator[Event]:
    """The events of files, of folders' logs and, for `-`, of standard input."""
    position = position or Position()
    for number, path in enumerate(paths):
        share = number / len(paths), 1 / len(paths)
        try:
            if path == "-":
                yield from split_chunks(position.follow(0, *share), STDIN, limits, recorded)
            elif not os.path.isdir(path):
                with open(path, "rb", buffering=0) as file:
                    yield from split_chunks(position.follow(file.fileno(), *share), path, limits, recorded)
            elif logs := find_logs(path):
                yield from split_files(logs, limits, recorded, position if len(paths) == 1 else None)
            else:
                yield InputError(NO_LOG, file=path)
        except OSError as error:
            yield InputError(error.strerror or str(error), file=path)
