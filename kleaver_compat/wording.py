"""Answers in kleaver's words."""

from __future__ import annotations

from kleaver_compat.forms import Form
from memsight.answer import Answer
from memsight.display import printable


def timed_out(answer: Answer) -> bool:
    return answer.result == "unknown" and (answer.reason or "").startswith("timeout")


def failure(answer: Answer) -> str:
    return "SOLVER TIMEOUT" if timed_out(answer) else "OPERATION FAILED"


def value(number: int, width: int) -> str:
    return str(number) if width > 1 else "true" if number else "false"


def cells(answer: Answer, name: str, separator: str) -> str:
    return f"[{separator.join(map(str, (answer.model or {})[name]))}]"


def verdict(answer: Answer, form: Form) -> str:
    """What follows `Query N:` and its tab."""
    if answer.result == "unknown":
        return f"{' ' if form.arrays and not form.widths else ''}FAIL (reason: {failure(answer)})"
    if answer.result == "unsat":
        return "VALID (counterexample request ignored)" if form.arrays or form.widths else "VALID"
    lines = ["INVALID"]
    for place, width in enumerate(form.widths):
        lines.append(f"\tExpr {place}:\t{value(answer.values[place], width)}")
    for place, name in enumerate(form.arrays):
        lines.append(f"\tArray {place}:\t{printable(name)}{cells(answer, name, ', ')}")
    return "\n".join(lines)


class Statistics:
    """MemSight as a whole stands where KLEE's core solver does, so each query is one call."""

    def __init__(self) -> None:
        self._results = {"sat": 0, "unsat": 0, "unknown": 0}
        self._constructs = 0

    def add(self, answer: Answer, text: str) -> None:
        self._results[answer.result] += 1
        self._constructs += text.count("(") - 1

    def block(self) -> str:
        total = sum(self._results.values())
        lines = (
            f"--\ntotal queries = {total}\ntotal query constructs = {self._constructs}\n"
            f"valid queries = {self._results['unsat']}\ninvalid queries = {self._results['sat']}\n"
            f"query cex = {total}\n"
        )
        return lines if total else ""
