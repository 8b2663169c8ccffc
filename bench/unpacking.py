"""A log as plain text, for programs that cannot read it packed and for clocks that should not count that."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memsight.explain.survey import plain_text


@contextmanager
def unpacked(path: str, name: str) -> Iterator[Path]:
    """A copy called `name`, alone in a scratch folder."""
    with tempfile.TemporaryDirectory(prefix="memsight-bench-") as folder:
        copy = Path(folder, name)
        with copy.open("w", encoding="utf-8", errors="surrogateescape") as file:
            file.writelines(plain_text(path))
        yield copy
