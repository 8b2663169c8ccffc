"""The guard that keeps a command from writing over its own input."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

from rewriter.errors import UsageError

Path = str | os.PathLike[str]
Identity = tuple[int, int]  # device and inode, which all paths, links and descriptors of a file share
_STANDARD_INPUT, _STANDARD_OUTPUT, _STANDARD_ERROR = 0, 1, 2


def refuse_overwriting(inputs: Iterable[Path], outputs: Iterable[Path] = ()) -> None:
    """Raises UsageError if an input is also one of `outputs`, standard output or standard error.

    An input may be `-`, or a folder of logs. Call this before anything is printed or opened for writing.
    """
    read = {identity: name for name, file in _files(inputs) if (identity := _identity(file))}
    written: list[tuple[str, Path | int]] = [
        ("standard error", _STANDARD_ERROR),
        ("standard output", _STANDARD_OUTPUT),
        *((os.fspath(path), path) for path in outputs),
    ]
    for name, file in written:
        identity = _identity(file)
        if identity is not None and identity in read:
            if file == _STANDARD_ERROR:  # The refusal itself must not land in the input.
                _divert_errors(to_output=_identity(_STANDARD_OUTPUT) not in read)
            raise UsageError(f"{name} would write to {read[identity]}, which is the input; name another file")


def _files(inputs: Iterable[Path]) -> Iterator[tuple[str, Path | int]]:
    """Each file's name, and its path or descriptor."""
    for path in map(os.fsdecode, inputs):
        if path == "-":
            yield "<stdin>", _STANDARD_INPUT
        elif os.path.isdir(path):
            from parsers.splitting import find_logs  # `memsight klee` starts sooner without it.

            with suppress(OSError):  # Its reader will say what is wrong.
                yield from ((log, log) for log in find_logs(path))
        else:
            yield path, path


def _identity(file: Path | int) -> Identity | None:
    """None unless it is a regular file: a terminal or a socket is rightly both read and written."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _divert_errors(to_output: bool) -> None:
    os.dup2(_STANDARD_OUTPUT if to_output else os.open(os.devnull, os.O_WRONLY), _STANDARD_ERROR)
