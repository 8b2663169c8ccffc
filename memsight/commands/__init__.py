"""One module per subcommand, loaded when it is called."""

import sys
from types import TracebackType


def _report_uncaught(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    if kind is not KeyboardInterrupt:
        sys.__excepthook__(kind, error, trace)


# Set here, before a command's other imports, so that Ctrl-C during those prints no traceback either.
sys.excepthook = _report_uncaught
