"""libc's input functions."""

from __future__ import annotations

from typing import Any, Final

SUMMARIES: Final[dict[str, list[Any]]] = {}
