"""kleaver's options, read by LLVM's rules, which argparse cannot be made to follow."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from memsight import UsageError
from parsers.text import response_files, timespan

ACTIONS = ("evaluate", "print-ast", "print-tokens", "print-smtlib")
QUERY_LOGS = ("all:kquery", "all:smt2", "solver:kquery", "solver:smt2")
_BACKENDS = ("stp", "z3", "metasmt", "dummy", "yices", "bitwuzla", "auto")  # KLEE's four, and then ours
_HELP = ("h", "help", "help-hidden", "help-list", "help-list-hidden")
_TRUTH = dict.fromkeys(("", "true", "True", "TRUE", "1"), True) | dict.fromkeys(
    ("false", "False", "FALSE", "0"), False
)

Reader = Callable[[str], Any]


def _boolean(text: str) -> bool:
    if text not in _TRUTH:
        raise ValueError(f"{text!r} is invalid value for boolean argument! Try 0 or 1")
    return _TRUTH[text]


def _one_of(*choices: str) -> Reader:
    def read(text: str) -> str:
        if text not in choices:
            raise ValueError(f"Cannot find option named {text!r}! It takes {', '.join(choices)}")
        return text

    return read


def _unsigned(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"{text!r} value invalid for uint argument!")
    return int(text)


def _query_logs(text: str) -> list[str]:
    return list(map(_one_of(*QUERY_LOGS), text.split(",")))


class Setting(NamedTuple):
    attribute: str  # of `Flags`
    read: Reader


WORKING = {
    "solver-backend": Setting("backend", _one_of(*_BACKENDS)),
    "max-solver-time": Setting("timeout", timespan.seconds),
    "use-query-log": Setting("logs", _query_logs),
    "query-log-dir": Setting("log_folder", str),
    "min-query-time-to-log": Setting("least_logged", timespan.seconds),
    "log-timed-out-queries": Setting("logs_timeouts", _boolean),
    "compress-query-log": Setting("compresses", _boolean),
    "ignore-stp-failures": Setting("ignores_failures", _boolean),
    "ignore-solver-failures": Setting("ignores_failures", _boolean),
    "use-fast-cex-solver": Setting("fast_cex", _boolean),
    "debug-crosscheck-core-solver": Setting("crosscheck", _one_of(*_BACKENDS, "none")),
    "debug-validate-solver": Setting("validates", _boolean),
}
_IDLE_SWITCHES = (
    "use-forked-solver", "use-independent-solver", "use-branch-cache", "use-cache", "use-cex-cache",
    "cex-cache-try-all", "cex-cache-superset", "cex-cache-exp", "solver-optimize-divides",
    "rewrite-equalities", "const-array-opt", "use-construct-hash", "use-construct-hash-stp",
    "use-construct-hash-z3", "use-construct-hash-metasmt", "use-visitor-hash",
    "clear-array-decls-after-query", "log-partial-queries-early", "pc-all-const-widths", "pc-all-widths",
    "pc-multibyte-reads", "pc-prefix-width", "pc-width-as-arg", "smtlib-human-readable",
    "debug-assignment-validating-solver", "debug-cex-cache-check-binding",
    "debug-dump-stp-queries", "debug-z3-validate-models", "color",
)  # fmt: skip
# These are checked as kleaver checks them, and then do nothing but cause a warning.
IDLE: dict[str, Reader] = dict.fromkeys(_IDLE_SWITCHES, _boolean) | {
    "builder": _one_of("default", "constant-folding", "simplify"),
    "stp-sat-solver": _one_of("minisat", "simpleminisat", "cryptominisat", "riss"),
    "metasmt-backend": _one_of("stp", "z3", "btor", "cvc4", "yices2"),
    "smtlib-abbreviation-mode": _one_of("none", "let", "named"),
    "smtlib-display-constants": _one_of("bin", "hex", "dec"),
    "debug-z3-dump-queries": str,
    "debug-z3-log-api-interaction": str,
    "debug-z3-verbosity": _unsigned,
}


class Flags:
    def __init__(self) -> None:
        self.action = "evaluate"  # or another of ACTIONS, "help" or "version"
        self.file = "-"
        self.response_files: list[str] = []
        self.backend = "auto"
        self.timeout = 0.0
        self.logs: list[str] = []
        self.log_folder = "."
        self.least_logged = 0.0
        self.logs_timeouts = True
        self.compresses = False
        self.ignores_failures = False
        self.fast_cex = False
        self.crosscheck = "none"
        self.validates = False
        self.idle: list[str] = []  # the options given that do nothing

    def log_paths(self) -> dict[str, str]:
        """The path of each query log to write, and its language."""
        suffix = ".gz" if self.compresses else ""
        return {
            os.path.join(self.log_folder, f"{stage}-queries.{language}{suffix}"): language
            for stage, _, language in (name.partition(":") for name in self.logs)
        }


def parse(argv: list[str]) -> Flags:
    """An option's last occurrence counts, but query logs add up. Raises UsageError."""
    flags = Flags()
    files: list[str] = []
    expanded, flags.response_files = response_files.expand(argv)
    words = iter(expanded)
    for word in words:
        if word == "--":
            files += words
        elif word == "-" or not word.startswith("-"):
            files.append(word)
        else:
            _option(flags, word, words)
            if flags.action not in ACTIONS:
                return flags
    if len(files) > 1:
        raise UsageError("Too many positional arguments specified! It takes one file")
    flags.file = files[0] if files else "-"
    if flags.fast_cex and flags.backend != "dummy":
        flags.idle.append("use-fast-cex-solver")
    return flags


def _option(flags: Flags, word: str, rest: Iterator[str]) -> None:
    name, equals, value = word.removeprefix("-").removeprefix("-").partition("=")
    try:
        if name in (*ACTIONS, *_HELP, "version"):
            if equals:
                raise ValueError(f"does not allow a value! {value!r} specified.")
            flags.action = "help" if name in _HELP else name
            return
        attribute, read = WORKING.get(name) or ("", IDLE.get(name))
        if read is None:
            raise UsageError(f"Unknown command line argument {word!r}.  Try: 'memsight-kleaver --help'")
        given = value if equals or read is _boolean else next(rest, None)
        if given is None:
            raise ValueError("requires a value!")
        setting = read(given)
    except ValueError as error:
        raise UsageError(f"for the --{name} option: {error}") from None
    if attribute == "logs":
        flags.logs += setting
    elif attribute:
        setattr(flags, attribute, setting)
    elif name not in flags.idle:
        flags.idle.append(name)
