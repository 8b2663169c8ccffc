"""`--use-query-log`: logs in KLEE's format, with each answer in the comments."""

from __future__ import annotations

import gzip
import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TextIO

from kleaver_compat import wording
from kleaver_compat.flags import Flags
from kleaver_compat.forms import Form
from kleaver_compat.source import InputFile
from memsight.answer import Answer
from memsight.display import printable
from parsers.kquery.printer import print_query
from parsers.smtlib.klee_script import print_script
from parsers.text.units import Unit
from rewriter.terms.query import Query
from rewriter.terms.table import TermTable


class _Log(NamedTuple):
    file: TextIO
    comment_sign: str
    printer: Callable[[TermTable, Query], str]


class QueryLogs:
    def __init__(self, flags: Flags, source: InputFile) -> None:
        self._flags = flags
        self._source = source
        self._count = 0
        self._logs: list[_Log] = []
        for path, language in flags.log_paths().items():
            file = _create(path)
            self._logs.append(
                _Log(file, "#", print_query) if language == "kquery" else _Log(file, ";", print_script)
            )

    def add(self, unit: Unit, form: Form, answer: Answer) -> None:
        number, self._count = self._count, self._count + 1
        seconds = sum(answer.seconds.values())
        kept = self._flags.logs_timeouts and wording.timed_out(answer)
        if seconds < self._flags.least_logged and not kept:
            return
        workspace, query = self._source.read(unit)
        kind = "Value" if form.widths else "InitialValues" if form.arrays else "Truth"
        status = "FAIL" if answer.result == "unknown" else "OK"
        comments = [f"{status} -- Elapsed: {seconds:e}s", *_result(form, answer)]
        for file, sign, printer in self._logs:
            file.write(f"{sign} Query {number} -- Type: {kind}, Instructions: 0\n")
            file.write(printer(workspace.terms, query))
            file.write("".join(f"{sign}   {comment}\n" for comment in comments) + "\n")
            file.flush()

    def close(self) -> None:
        for log in self._logs:
            log.file.close()


def _create(path: str) -> TextIO:
    with suppress(FileNotFoundError):
        os.unlink(path)  # Another program may still be reading it, or it may be a link.
    return (
        gzip.open(path, "wt", encoding="utf-8") if path.endswith(".gz") else open(path, "w", encoding="utf-8")
    )


def _result(form: Form, answer: Answer) -> list[str]:
    if answer.result == "unknown":
        return [f"Failure reason: {wording.failure(answer)}"]
    if not form.widths and not form.arrays:
        return [f"Is Valid: {'true' if answer.result == 'unsat' else 'false'}"]
    if answer.result == "unsat":
        return ["Solvable: false"]
    if form.widths:
        return [f"Result: {wording.value(answer.values[0], form.widths[0])}"]
    return [
        "Solvable: true",
        *(f"  {printable(name)} = {wording.cells(answer, name, ',')}" for name in form.arrays),
    ]
