"""A progress bar on the terminal's last line."""

from __future__ import annotations

import os
import sys
from time import monotonic

INTERVAL = 0.1  # seconds between redraws, and before the first
WIDTH = 24


class Progress:
    """Draws nothing unless standard error is a terminal."""

    def __init__(self) -> None:
        self.enabled = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._next = monotonic() + INTERVAL
        self._drawn = False
        self._ticks = 0

    def due(self) -> bool:
        return self.enabled and monotonic() >= self._next

    def show(self, fraction: float | None, text: str) -> None:
        """With no fraction, a marker moves to show that work goes on."""
        self._next = monotonic() + INTERVAL
        self._ticks += 1
        if fraction is None:
            bar = f"[{(' ' * (self._ticks % (WIDTH - 2)) + '###').ljust(WIDTH)}]"
        else:
            bar = f"[{('#' * round(WIDTH * fraction)).ljust(WIDTH, '.')}] {fraction:4.0%}"
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        sys.stdout.flush()
        sys.stderr.write(f"\r\x1b[K{f'{bar} {text}'[: columns - 1]}")
        sys.stderr.flush()
        self._drawn = True

    def clear(self) -> None:
        if self._drawn:
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()
            self._drawn = False
