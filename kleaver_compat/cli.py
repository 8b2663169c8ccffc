"""The `memsight-kleaver` command."""

from __future__ import annotations

import sys
from typing import NoReturn

from kleaver_compat import flags as options
from kleaver_compat.notices import warn
from memsight import UsageError, __version__
from memsight.commands.program import run_program
from memsight.display import printable
from memsight.overwriting import refuse_overwriting

FAILURE = 1

USAGE = """\
USAGE: memsight-kleaver [options] <input query log>

Stands in for KLEE's kleaver. No file, or -, is standard input.

Tool actions:
  --evaluate                       Answer each query (the default)
  --print-ast                      Print the queries as KQuery
  --print-smtlib                   Print the queries as SMT-LIB
  --print-tokens                   Print the tokens

OPTIONS:
  --solver-backend=<name>          auto (the default), stp, z3, yices, bitwuzla or dummy
  --max-solver-time=<time>         For each query, such as 3.5, 10s or 1min30s (default: off)
  --use-query-log=<logs>           Some of all:kquery,all:smt2,solver:kquery,solver:smt2
  --query-log-dir=<folder>         Where the logs go (default: .)
  --min-query-time-to-log=<time>   Leave faster queries out of the logs
  --log-timed-out-queries          But keep those that timed out (default: true)
  --compress-query-log             Write the logs with gzip
  --ignore-stp-failures            Exit with 0 even if the solver crashed on a query
  --debug-crosscheck-core-solver=<name>
                                   Have this solver decide each VALID again, with arrays intact
  --debug-validate-solver          The same, with the back end itself
  --use-fast-cex-solver            With the dummy back end, answer all the same
  --help, --version

These are accepted with a warning, and do nothing:"""


def _help() -> str:
    import textwrap

    idle = " ".join(f"--{name}" for name in sorted(options.IDLE))
    lines = textwrap.wrap(idle, 100, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join([USAGE, *lines])


def main(argv: list[str]) -> int:
    flags = options.parse(argv)
    if flags.action not in options.ACTIONS:
        version = f"memsight-kleaver {__version__}, for KLEE 3.2's kleaver"
        print(_help() if flags.action == "help" else version)
        return 0
    logs = flags.log_paths() if flags.action == "evaluate" else {}
    refuse_overwriting([flags.file, *flags.response_files], logs)
    for name in flags.idle:
        warn(f"--{name} does nothing here")
    try:
        file = open(0 if flags.file == "-" else flags.file, "rb", closefd=flags.file != "-")  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"error: {error.strerror}: {printable(flags.file)}") from None
    with file:
        if flags.action == "print-tokens":
            from kleaver_compat.tokens import token_lines

            sys.stdout.writelines(token_lines(file.read()))
            return 0
        return _act(flags, file.fileno())


def _act(flags: options.Flags, descriptor: int) -> int:
    from kleaver_compat.source import InputFile

    source = InputFile(descriptor, flags.file)
    if flags.action == "evaluate":
        from kleaver_compat.evaluate import evaluate

        return evaluate(source, flags)
    from kleaver_compat.printing import print_all

    return print_all(source, flags.action)


def run() -> NoReturn:
    run_program("memsight-kleaver", main, FAILURE)
