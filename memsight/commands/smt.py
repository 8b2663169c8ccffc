"""`memsight smt`, and `memsight-smt` for tools that take a solver's path."""

from __future__ import annotations

import argparse
import io
import os
import sys
from contextlib import closing
from typing import NoReturn

from backends import registry
from memsight.commands import arguments as shared
from memsight.commands.program import run_program
from memsight.overwriting import refuse_overwriting
from memsight.smt import flags
from memsight.smt.commands import CommandCutter
from memsight.smt.dialogue import Dialogue
from memsight.smt.settings import Settings
from memsight.version import VERSION
from parsers.text import decoding


def main(argv: list[str]) -> int:
    return _solve(_parser().parse_args(argv), [])


def run() -> NoReturn:
    run_program("memsight-smt", _stand_in)


def _stand_in(argv: list[str]) -> int:
    """For a client that believes it has started another solver."""
    parser = _parser()
    parser.prog, parser.epilog = "memsight-smt", flags.HELP
    parser.add_argument("--version", "-version", "-V", action="version", version=f"memsight-smt {VERSION}")
    own, switched_on = flags.translate(argv, started_as=os.path.basename(sys.argv[0]))
    return _solve(parser.parse_args(own), switched_on)


def _parser() -> argparse.ArgumentParser:
    parser = shared.new_parser("smt", "Be an SMT-LIB 2.6 solver for QF_AUFBV, answering each command.")
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="none or - is standard input")
    shared.add_verifying(parser)
    shared.add_solving(parser)
    return parser


def _solve(arguments: argparse.Namespace, switched_on: list[str]) -> int:
    refuse_overwriting([arguments.file])
    options = shared.options_from(arguments)
    registry.resolve(options.solver)  # A missing solver is reported now, and not by each check-sat.
    if options.verify_with is not None:
        registry.resolve(options.verify_with)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A client gets its own symbols back, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    with open(0 if arguments.file == "-" else arguments.file, "rb", buffering=0) as source:
        dialogue = Dialogue(options, Settings(arguments.file, switched_on))
        _converse(source.fileno(), dialogue, CommandCutter(options.max_size))
    return 0


def _converse(descriptor: int, dialogue: Dialogue, cutter: CommandCutter) -> None:
    with closing(dialogue):
        for text in decoding.decode(decoding.read_chunks(descriptor)):
            if not isinstance(text, str):
                continue
            for command in cutter.feed(text):
                dialogue.respond(command)
                if dialogue.has_ended:
                    return
            dialogue.flush()
        if unfinished := cutter.finish():
            dialogue.respond(unfinished)
