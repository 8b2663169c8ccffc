"""The flags with which clients start Z3, cvc5, Yices and Bitwuzla in SMT-LIB mode."""

from __future__ import annotations

import re
from typing import Final

from rewriter.errors import UsageError

# These flags ask for what we always do, or tune another solver's search.
_IGNORED: Final = (
    "-in", "-smt2", "--smt2", "-st", "-nw", "-i", "--incremental", "--interactive", "--no-interactive",
    "--no-interactive-prompt", "-q", "--quiet", "-m", "--produce-models", "--arrays-exp", "--abstraction",
    "--smt2-model-format", "--bvconst-in-decimal",
)  # fmt: skip
_IGNORED_WITH_VALUE: Final = (
    "--bv-output-format", "--bv-solver", "--sat-solver", "--solve-bv-as-int", "--iand-mode", "--seed",
    "model", "smt.threads", "smt.random_seed", "sat.random_seed",
)  # fmt: skip
_LANGUAGE: Final = ("--lang", "-L", "--input-language", "--output-lang")
_SMTLIB: Final = re.compile(r"smt(lib)?(2(\.6)?)?")
_SWITCHES: Final = {
    "--print-success": ":print-success",
    "--produce-unsat-cores": ":produce-unsat-cores",
    "--produce-unsat-assumptions": ":produce-unsat-assumptions",
    "smtlib2_compliant=true": ":print-success",
    "unsat_core=true": ":produce-unsat-cores",
}
_MILLISECONDS: Final = ("-t:", "timeout", "--tlimit", "--tlimit-per", "--time-limit", "--time-limit-per")
_SECONDS: Final = ("-T:", "--timeout")
_FLAG_AND_VALUE: Final = re.compile(r"(-[tT]:|[^=]*)=?(.*)", re.DOTALL)

HELP: Final = (
    "The flags of Z3, cvc5, Yices and Bitwuzla are taken too. "
    f"Limits for each check, in milliseconds: {' '.join(_MILLISECONDS)}; in seconds: {' '.join(_SECONDS)} -t "
    "(-t is in milliseconds if this program is started as bitwuzla). "
    f"Options of the script: {' '.join(_SWITCHES)}. The language, SMT-LIB only: {' '.join(_LANGUAGE)}. "
    f"With no effect: {' '.join(_IGNORED + _IGNORED_WITH_VALUE)}."
)


def translate(argv: list[str], started_as: str) -> tuple[list[str], list[str]]:
    """The arguments for `memsight smt`, and the script's options that are on from the start."""
    per_second = dict.fromkeys(_MILLISECONDS, 1000) | dict.fromkeys(_SECONDS, 1)
    per_second["-t"] = 1000 if started_as == "bitwuzla" else 1  # Yices has it too.
    own: list[str] = []
    switched_on: list[str] = []
    limits: list[float] = []
    arguments = iter(argv)
    for argument in arguments:
        flag, value = _FLAG_AND_VALUE.findall(argument)[0]
        is_file = argument == flag and not flag.startswith("-")
        if argument in _SWITCHES:
            switched_on.append(_SWITCHES[argument])
        elif not is_file and flag in (*per_second, *_LANGUAGE, *_IGNORED_WITH_VALUE):
            if argument == flag and not flag.endswith(":"):
                value = next(arguments, "")
            if not value:
                raise UsageError(f"{flag} needs a value")
            if flag in _LANGUAGE and not _SMTLIB.fullmatch(value):
                raise UsageError(f"{flag} {value}: the only language is SMT-LIB 2")
            if flag in per_second:
                limits.append(_time(flag, value) / per_second[flag])
        elif argument not in _IGNORED:
            own.append(argument)
    limits = [seconds for seconds in limits if seconds]  # 0 is no limit.
    return ([f"--timeout={min(limits)}"] if limits else []) + own, switched_on


def _time(flag: str, value: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", value):
        raise UsageError(f"{flag} takes a number that is 0 or more, not {value!r}")
    return float(value)
