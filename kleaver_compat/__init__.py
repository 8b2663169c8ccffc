"""The flags and output of kleaver."""

import memsight.commands  # noqa: F401 - first, so that an early Ctrl-C prints no traceback
