"""`memsight smt`."""

from __future__ import annotations

import io
import sys
from contextlib import closing

from backends import registry
from memsight.commands import arguments as shared
from memsight.overwriting import refuse_overwriting
from memsight.smt.commands import CommandCutter
from memsight.smt.dialogue import Dialogue
from parsers.text import decoding


def main(argv: list[str]) -> int:
    parser = shared.new_parser(
        "smt", "Be an SMT-LIB 2.6 solver for QF_BV and QF_ABV, answering each command."
    )
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="none or - is standard input")
    shared.add_verifying(parser)
    shared.add_solving(parser)
    arguments = parser.parse_args(argv)
    refuse_overwriting([arguments.file])
    options = shared.options_from(arguments)
    registry.resolve(options.solver)  # A missing solver is reported now, and not by each check-sat.
    if options.verify_with is not None:
        registry.resolve(options.verify_with)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A client gets its own symbols back, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    with open(0 if arguments.file == "-" else arguments.file, "rb", buffering=0) as source:
        _converse(source.fileno(), Dialogue(options, arguments.file), CommandCutter(options.max_size))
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
