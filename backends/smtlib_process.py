"""Any solver that speaks SMT-LIB 2 on its standard input and output."""

from __future__ import annotations

import os
import re
import select
import shlex
import shutil
import subprocess

from backends.base import Backend
from parsers.smtlib.printer import Script, literal
from rewriter.errors import SolverMissingError, UndecidedError
from rewriter.terms import ops
from rewriter.terms.term import Term

_LITERAL = r"#x[0-9a-fA-F]+|#b[01]+|\(\s*_\s+bv\d+\s+\d+\s*\)"
_VALUE = re.compile(rf"({_LITERAL})\s*\)\s*\)\s*\Z")
# STP gives no value of a `select`. Its model has a line for each cell: the array, two sorts, index and value.
_STP_CELL = re.compile(rf"define-fun \|([^|]*)\|\s+(?:\(_ BitVec \d+\)\s+){{2}}({_LITERAL})\s+({_LITERAL})")


def _number(literal: str) -> int:
    if literal.startswith("#"):
        return int(literal[2:], 16 if literal[1] == "x" else 2)
    return int(literal.partition("bv")[2].split()[0])


def command_words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise SolverMissingError(f"cannot read the solver's command line {command!r}: {error}") from None


class SmtlibProcess(Backend):
    """One process for each query: solvers differ too much in `reset` and `push` to rely on either."""

    @staticmethod
    def locate(solver: str) -> str | None:
        words = command_words(solver)
        return solver if words and shutil.which(words[0]) else None

    def __init__(self, location: str) -> None:
        super().__init__(location)
        self._command = command_words(location)
        self._process: subprocess.Popen[bytes] | None = None
        self._script = Script([])
        self._listed_cells: dict[tuple[str, int], int] | None = None  # from a solver that lists them

    def check(self, conjuncts: list[Term], has_arrays: bool) -> bool:
        if self._process is not None:
            with self._process:
                self._process.kill()
        self._script, self._listed_cells = Script(conjuncts), None
        try:
            self._process = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
            )
        except OSError as error:
            raise UndecidedError(f"cannot run {self._command[0]}: {error.strerror}") from None
        reply = self._ask("(set-option :produce-models true)\n" + self._script.text())
        if reply not in ("sat", "unsat"):
            raise UndecidedError(f"{self._command[0]} answered {reply[:200]!r}")
        return reply == "sat"

    def value(self, term: Term) -> int:
        name = self._script.names.get(term if term.op == ops.VAR else term.args[0])
        if name is None:
            return 0
        if term.op == ops.VAR:
            return self._value_in(self._ask(f"(get-value ({name}))\n"), name)
        index = term.args[1]
        if self._listed_cells is None:
            cell = f"(select {name} {literal(index.width, index.value)})"
            reply = self._ask(f"(get-value ({cell}))\n")
            if reply != "unsupported":
                return self._value_in(reply, cell)
            lines = _STP_CELL.findall(self._ask("(get-model)\n"))
            self._listed_cells = {(array, _number(at)): _number(value) for array, at, value in lines}
        return self._listed_cells.get((name.strip("|"), index.value), 0)

    def _value_in(self, reply: str, asked: str) -> int:
        match = _VALUE.search(reply)
        if match is None:
            raise UndecidedError(f"{self._command[0]} gave no value for {asked}: {reply[:200]!r}")
        return _number(match[1])

    def _ask(self, commands: str) -> str:
        """Send commands, of which only the last has a reply. Reading goes on meanwhile, so no pipe fills."""
        assert self._process and self._process.stdin and self._process.stdout
        sink, source = self._process.stdin.fileno(), self._process.stdout.fileno()
        os.set_blocking(sink, False)
        unsent, reply = memoryview(commands.encode()), ""
        while not (reply.endswith("\n") and reply.strip() and reply.count("(") <= reply.count(")")):
            readable, writable, _ = select.select([source], [sink] if unsent else [], [])
            if readable:
                data = os.read(source, 1 << 16)
                if not data:
                    raise UndecidedError(f"{self._command[0]} ended with no answer {reply[:200]}".strip())
                reply = re.sub(r"\A(?:success\s*\n)+", "", reply + data.decode(errors="replace"))
            elif writable:
                try:
                    unsent = unsent[os.write(sink, unsent) :]
                except BrokenPipeError:
                    unsent = unsent[:0]
        return reply.strip()

    def version(self) -> str:
        return "external"
