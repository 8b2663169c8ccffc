"""`python -m memsight`."""

import os
import sys

# Python has put the current folder first, and it may hold a `parsers` of the user's own.
if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(os.path.abspath(__file__))):
    del sys.path[0]

from memsight.cli import run

run()
