"""Where `--record` writes. An existing log is not emptied until KLEE has started the program."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from rewriter.errors import UsageError

IN_OUTPUT_FOLDER = "memsight-queries.kquery"


class LogFile:
    """Made before KLEE starts, so that a path that cannot be written is refused at once."""

    def __init__(self, path: str, in_output_folder: bool = False) -> None:
        self._path = path
        self._in_output_folder = in_output_folder
        self._is_new = not in_output_folder and not os.path.lexists(path)
        self.descriptor = None if in_output_folder else os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)

    def path(self, output_folder: str) -> str:
        return os.path.join(output_folder, self._path) if self._in_output_folder else self._path

    @contextmanager
    def begin(self, output_folder: str) -> Iterator[Any]:
        """Opens the file and empties it. What is written is compressed if the name ends in .gz or .xz."""
        with open(self.path(output_folder) if self.descriptor is None else self.descriptor, "wb") as file:
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                file.truncate(0)
            # The lowest levels keep up with KLEE, and logs repeat themselves enough for them.
            if self._path.endswith(".gz"):
                import gzip

                with gzip.open(file, "wb", compresslevel=1) as packed:
                    yield packed
            elif self._path.endswith(".xz"):
                import lzma

                with lzma.open(file, "wb", preset=1) as packed_more:
                    yield packed_more
            else:
                yield file

    def abandon(self) -> None:
        """Removes the file if we made it. For a KLEE that never ran the program."""
        if self._is_new:
            with suppress(OSError):
                os.unlink(self._path)


def choose_log(path: str | None, in_output_folder: bool, output_folder: str | None) -> LogFile | None:
    """From `--record`, `--record-in-output` and KLEE's `--output-dir`."""
    if path is None:
        return LogFile(IN_OUTPUT_FOLDER, in_output_folder=True) if in_output_folder else None
    if in_output_folder:
        raise UsageError("--record and --record-in-output both name the log; give one of them")
    if path.endswith((".bc", ".ll")):  # Most likely the option's value was forgotten.
        raise UsageError(f"--record would overwrite {path}; it takes the name of the log to write")
    folder, name = os.path.split(os.path.abspath(path))
    if output_folder and os.path.realpath(folder) == os.path.realpath(output_folder):
        return LogFile(name, in_output_folder=True)  # KLEE has yet to make that folder.
    return LogFile(path)
