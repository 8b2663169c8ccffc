"""A progress bar on the terminal's last line."""

from __future__ import annotations

import os
import sys
from time import monotonic
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm

DELAY = 0.3  # seconds before the first drawing, so that a short run never loads tqdm
INTERVAL = 0.1  # seconds between drawings


class Progress:
    """Draws nothing unless standard error is a terminal."""

    def __init__(self) -> None:
        self.enabled = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._next = monotonic() + DELAY
        self._bar: tqdm[NoReturn] | None = None

    def due(self) -> bool:
        return self.enabled and monotonic() >= self._next

    def show(self, fraction: float | None, text: str) -> None:
        """With no fraction, a clock shows that work goes on."""
        sys.stdout.flush()
        if self._bar is None:
            self._bar = _new_bar()
        gauge = "[{elapsed}]" if fraction is None else "[{bar:24}] {percentage:3.0f}%"
        self._bar.bar_format = gauge + " {desc}"
        self._bar.n = fraction or 0
        self._bar.set_description_str(text)
        self._next = monotonic() + INTERVAL

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def _new_bar() -> tqdm[NoReturn]:
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # No thread, since this process forks its workers.
    columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80  # tqdm hides on a terminal of no size.
    return tqdm(total=1, bar_format="{desc}", ascii=".#", leave=False, ncols=columns - 1, nrows=2)
