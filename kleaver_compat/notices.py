"""What is said on standard error beside the answers."""

from __future__ import annotations

import sys


def say(message: str) -> None:
    sys.stdout.flush()  # Where both streams go to one file, they stay in order.
    print(f"memsight-kleaver: {message}", file=sys.stderr)


def warn(message: str) -> None:
    say(f"warning: {message}")
