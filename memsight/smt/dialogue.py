"""SMT-LIB's commands and their responses."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final

from memsight.answer import Answer
from memsight.options import Options
from memsight.smt.commands import OversizeError
from memsight.smt.omissions import Omissions
from memsight.smt.settings import Settings
from memsight.smt.solver import StackSolver
from memsight.smt.values import symbol_text
from memsight.version import VERSION
from parsers.smtlib import sexpressions
from parsers.smtlib.sexpressions import string_literal
from parsers.smtlib.splitter import level_count
from parsers.smtlib.stack import AssertionStack
from parsers.text.names import shown
from parsers.text.units import Statement, text_of
from rewriter.errors import InputError, MemSightError

SUCCESS: Final = "success"
UNSUPPORTED: Final = "unsupported"
# Tools name the wider logics by habit, so those are taken too; what is outside QF_ABV is refused when used.
LOGICS: Final = ("QF_BV", "QF_ABV", "QF_UFBV", "QF_AUFBV", "QF_UF", "ALL")

_NAME: Final = re.compile(r'\((?:\s|;[^\n]*\n)*([^\s()|";]*)')
_ADDITIONS: Final = (
    "assert", "declare-const", "declare-fun", "declare-sort", "define-const", "define-fun", "define-sort",
    "declare-datatype", "declare-datatypes", "define-fun-rec", "define-funs-rec",
)  # fmt: skip
_LACKING: Final = ("get-assertions", "get-assignment", "get-proof")
_INFO: Final = {
    ":name": '"MemSight"',
    ":version": f'"{VERSION}"',
    ":authors": '"The MemSight for KLEE project"',
    ":error-behavior": "continued-execution",
}


class Dialogue:
    def __init__(self, options: Options, settings: Settings) -> None:
        self.settings = settings
        self.has_ended = False
        self._solver = StackSolver(options)
        self._omissions = Omissions()
        self._has_logic = False
        self._answer: Answer | None = None  # to the last check, until the assertions change
        self._checks = 0
        self._additions: list[Statement] = []  # They go to the worker together, which saves a wait for each.
        self._handlers: dict[str, Callable[[Statement], str]] = {
            **dict.fromkeys(_LACKING, lambda _: UNSUPPORTED),
            "check-sat": self._check,
            "check-sat-assuming": self._check,
            "declare-sort-parameter": self._declare_sort_parameter,
            "echo": self._echo,
            "exit": self._exit,
            "get-info": self._get_info,
            "get-model": self._get_model,
            "get-option": self._get_option,
            "get-unsat-assumptions": self._get_unsat_assumptions,
            "get-unsat-core": self._get_unsat_core,
            "get-value": self._get_value,
            "pop": self._pop,
            "push": self._push,
            "reset": self._reset,
            "reset-assertions": self._reset_assertions,
            "set-info": self._set_info,
            "set-logic": self._set_logic,
            "set-option": self._set_option,
        }

    def close(self) -> None:
        self._solver.close()
        self.settings.output.flush()

    def respond(self, command: Statement | InputError) -> None:
        """Writes the response, by the next `flush` at the latest. A failed command leaves the stack alone."""
        if not isinstance(command, InputError) and _name_of(command) in _ADDITIONS:
            self._additions.append(command)
            return
        self._add_waiting()
        if isinstance(command, OversizeError) and _name_of(command.start) not in self._handlers:
            self._omit(command.start, command)
        self._write(_error(str(command)) if isinstance(command, InputError) else self._execute(command))

    def flush(self) -> None:
        self._add_waiting()
        self.settings.output.flush()

    def _write(self, response: str) -> None:
        if response != SUCCESS or self.settings.is_on(":print-success"):
            self.settings.output.write(response + "\n")

    def _add_waiting(self) -> None:
        commands, self._additions = self._additions, []
        for command, error in zip(commands, self._solver.add(commands), strict=True):
            # A declaration keeps the model, as in Z3: clients define the terms that they ask for.
            if error is not None:
                self._omit(command, error)
            elif _name_of(command) == "assert":
                self._answer = None
            self._write(SUCCESS if error is None else _failure(command, error))

    def _omit(self, command: Statement, error: InputError) -> None:
        self._omissions.note(_name_of(command), _placed(command, error), self._solver.stack)
        if self._omissions.assertion is not None and self._answer and self._answer.result == "sat":
            self._answer = None

    def _declare_sort_parameter(self, command: Statement) -> str:
        self._omit(command, InputError(UNSUPPORTED))
        return UNSUPPORTED

    def _execute(self, command: Statement) -> str:
        name = _name_of(command)
        try:
            if name not in self._handlers:
                unknown = InputError(f"{shown(name)} is not a command")
                if name.startswith(("declare", "define")):  # Another solver's way to introduce a name.
                    self._omit(command, unknown)
                raise unknown
            return self._handlers[name](command)
        except MemSightError as error:
            return _failure(command, error)

    def _push(self, command: Statement) -> str:
        self._solver.stack.push(_levels(command))
        self._answer = None
        return SUCCESS

    def _pop(self, command: Statement) -> str:
        levels, stack = _levels(command), self._solver.stack
        if levels > stack.depth:
            raise InputError(f"cannot pop {levels} with {stack.depth} pushed")
        stack.pop(levels)
        self._omissions.retract(stack.depth + 1)
        self._answer = None
        return SUCCESS

    def _reset_assertions(self, command: Statement) -> str:
        _operands(command, "")
        self._solver.stack.reset_assertions()
        self._omissions.retract(0)
        self._answer = None
        return SUCCESS

    def _reset(self, command: Statement) -> str:
        _operands(command, "")
        self._solver.stack, self._omissions = AssertionStack(), Omissions()
        self.settings.reset()
        self._answer, self._has_logic = None, False
        return SUCCESS

    def _exit(self, command: Statement) -> str:
        _operands(command, "")
        self.has_ended = True
        return SUCCESS

    def _check(self, command: Statement) -> str:
        self.settings.output.flush()  # It may take long.
        answer = self._solver.check(command, self.settings.timeout())
        if answer.result == "error":
            self._answer = None
            return _error(answer.reason or "")
        if answer.result == "sat" and self._omissions.assertion is not None:
            answer = Answer("unknown", f"an assertion was refused at {self._omissions.assertion}")
        self._answer = answer
        self._checks += 1
        return answer.result

    def _require(self, what: str, option: str, result: str) -> None:
        """Raises InputError unless the option is on, and the last check had this result and still stands."""
        if not self.settings.is_on(option):
            cause = f"{option} is false"
        elif self._answer is None:
            cause = "no check-sat has followed the last assert, push or pop"
        elif self._answer.result != result:
            cause = f"the answer was {self._answer.result}"
        elif not self._solver.has_answer:
            cause = "the solver has failed since the last check-sat"
        else:
            return
        raise InputError(f"there is no {what}, as {cause}")

    def _require_model(self) -> None:
        self._require("model", ":produce-models", "sat")

    def _get_unsat_core(self, command: Statement) -> str:
        _operands(command, "")
        self._require("core", ":produce-unsat-cores", "unsat")
        names, _ = self._solver.core()
        return f"({' '.join(names)})"

    def _get_unsat_assumptions(self, command: Statement) -> str:
        _operands(command, "")
        self._require("core", ":produce-unsat-assumptions", "unsat")
        _, assumptions = self._solver.core()
        return f"({' '.join(assumptions)})"

    def _get_value(self, command: Statement) -> str:
        self._require_model()
        values = self._solver.values(command)
        terms = sexpressions.elements(_operands(command, "(TERM...)")[0]) or []
        return "(" + " ".join(f"({term} {value})" for term, value in zip(terms, values, strict=True)) + ")"

    def _get_model(self, command: Statement) -> str:
        _operands(command, "")
        self._require_model()
        lines = [
            f"  (define-fun {symbol_text(name)} {definition})" for name, definition in self._solver.model()
        ]
        return "\n".join(["(", *lines, ")"])

    def _echo(self, command: Statement) -> str:
        (text,) = _operands(command, "STRING")
        if not text.startswith('"'):
            raise InputError("expected (echo STRING)")
        return text

    def _set_logic(self, command: Statement) -> str:
        (logic,) = _operands(command, "LOGIC")
        if self._has_logic:
            raise InputError("the logic is already set")
        self._has_logic = logic.strip("|") in LOGICS
        return SUCCESS if self._has_logic else UNSUPPORTED

    def _set_info(self, command: Statement) -> str:
        words = sexpressions.elements(text_of(command)) or []
        _operands(command, ":KEYWORD" if len(words) == 2 else ":KEYWORD VALUE")
        return SUCCESS

    def _get_info(self, command: Statement) -> str:
        (flag,) = _operands(command, ":KEYWORD")
        if flag == ":all-statistics":
            return f"(:checks {self._checks})"
        if flag == ":assertion-stack-levels":
            return f"({flag} {self._solver.stack.depth})"
        if flag == ":reason-unknown":
            if self._answer is None or self._answer.result != "unknown":
                raise InputError("the last answer was not unknown")
            reason = self._answer.reason or ""
            return f"({flag} {'memout' if 'out of memory' in reason else string_literal(reason)})"
        return f"({flag} {_INFO[flag]})" if flag in _INFO else UNSUPPORTED

    def _set_option(self, command: Statement) -> str:
        is_supported = self.settings.set(*_operands(command, ":KEYWORD VALUE"))
        self._solver.stack.global_declarations = self.settings.is_on(":global-declarations")
        return SUCCESS if is_supported else UNSUPPORTED

    def _get_option(self, command: Statement) -> str:
        return self.settings.get(*_operands(command, ":KEYWORD")) or UNSUPPORTED


def _name_of(command: Statement) -> str:
    head = _NAME.match(text_of(command))
    return head.group(1) if head else ""


def _placed(command: Statement, error: MemSightError) -> InputError:
    placed = error if isinstance(error, InputError) else InputError(str(error))
    if not placed.line:
        _, placed.line, placed.column = command
    return placed


def _failure(command: Statement, error: MemSightError) -> str:
    return _error(str(_placed(command, error)))


def _operands(command: Statement, form: str) -> list[str]:
    """The text of each. `form` has a word for each operand, with a colon if it must be a keyword."""
    name, *operands = sexpressions.elements(text_of(command)) or [""]
    wanted = form.split()
    if [word.startswith(":") for word in operands] != [word.startswith(":") for word in wanted]:
        raise InputError(f"expected ({' '.join([name, *wanted])})")
    return operands


def _levels(command: Statement) -> int:
    levels = level_count(text_of(command))
    if levels is None:
        raise InputError("expected a numeral of at most 18 digits")
    return levels


def _error(message: str) -> str:
    text = message.removeprefix(":")  # A place is FILE:LINE:COLUMN, and here the file has no name.
    return f"(error {string_literal(text)})"
