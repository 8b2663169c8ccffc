"""KLEE's time spans: `3.5`, `10s`, `1min30s`."""

from __future__ import annotations

import re

_UNITS = {"h": 3600.0, "min": 60.0, "s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_PART = r"([0-9]+)(h|min|s|ms|us|ns)"


def seconds(span: str) -> float:
    """An empty span is 0. Raises ValueError."""
    if re.fullmatch(r"[0-9]*\.?[0-9]+", span):
        return float(span)
    if not re.fullmatch(f"(?:{_PART})*", span):
        raise ValueError(f"Illegal number format: {span!r}; write seconds (3.5) or whole units (1min30s)")
    return sum(float(count) * _UNITS[unit] for count, unit in re.findall(_PART, span))
