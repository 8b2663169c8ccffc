"""`memsight rewrite`."""

from __future__ import annotations

import sys

from memsight.commands import arguments as shared
from memsight.display import printable
from memsight.engine.printing import FORMATS, rewrite_all
from memsight.overwriting import refuse_overwriting
from parsers.splitting import split_files
from parsers.text.units import Pause


def main(argv: list[str]) -> int:
    parser = shared.new_parser("rewrite", "Print the queries with their array reads rewritten.")
    parser.add_argument("files", nargs="*", metavar="FILE", help="none or - is standard input")
    parser.add_argument("--to", choices=FORMATS, default="smt2", help="the language to print (default: smt2)")
    shared.add_rewriting(parser)
    arguments = parser.parse_intermixed_args(argv)
    files = arguments.files or ["-"]
    refuse_overwriting(files)
    options = shared.options_from(arguments)
    status = 0
    for outcome in rewrite_all(split_files(files, options.limits()), options, arguments.to):
        if isinstance(outcome, str):
            sys.stdout.write(outcome)
        elif isinstance(outcome, Pause):
            sys.stdout.flush()
        else:
            print(printable(str(outcome)), file=sys.stderr)
            status = 2
    return status
