"""The answer to one query."""

from __future__ import annotations

from typing import Any

PHASES = ("parse", "rewrite", "solve", "check")
CONFIRMED, DISPUTED, UNFINISHED = "confirmed", "disputed", "unfinished"  # what verification can find
_BESIDE_METHODS = (("parse", "reading"), ("rewrite", "rewriting"), ("check", "checking"))
_NO_TIME = dict.fromkeys(PHASES, 0.0)


class Answer:
    """`result` is "sat", "unsat", "unknown" or "error", and speaks of C ∧ ¬Q for every kind of query."""

    __slots__ = (
        "by_clock",
        "encoding",
        "file",
        "index",
        "line",
        "method_seconds",
        "model",
        "reason",
        "recorded",
        "result",
        "seconds",
        "solver",
        "solver_seconds",
        "stages",
        "statistics",
        "values",
        "verification",
    )  # fmt: skip

    def __init__(self, result: str, reason: str | None = None) -> None:
        self.file = ""
        self.index = 0
        self.line = 0
        self.result = result
        self.reason = reason
        self.model: dict[str, Any] | None = None
        self.values: list[int] = []
        self.solver = ""  # the one that answered or, if none was needed, the one that would have been asked
        self.solver_seconds: dict[str, float] = {}  # for each solver that answered a part
        self.by_clock = False  # Whether timing chose the solver, so that another run may give another model.
        self.verification = ""
        self.encoding = ""
        self.seconds: dict[str, float] = _NO_TIME.copy()
        self.stages: dict[str, int] = {}  # how many parts of the query each shortcut, or the solver, settled
        self.method_seconds: dict[str, float] = {}  # how "solve" was spent, failed tries included
        self.statistics: dict[str, Any] | None = None
        self.recorded: str | None = None  # the log's own result, if checking was asked for and it has one

    def fields(self) -> list[Any]:
        """What a worker finds out, as plain values that can go down a pipe."""
        return [
            self.result, self.reason, self.model, self.values, self.seconds, self.stages, self.statistics,
            self.solver, self.solver_seconds, self.by_clock, self.verification, self.method_seconds,
        ]  # fmt: skip

    @classmethod
    def from_fields(cls, fields: list[Any]) -> Answer:
        answer = cls(fields[0], fields[1])
        answer.model, answer.values, answer.seconds, answer.stages, answer.statistics = fields[2:7]
        answer.solver, answer.solver_seconds, answer.by_clock, answer.verification = fields[7:11]
        answer.method_seconds = fields[11]
        return answer

    def add_seconds(self, totals: dict[str, float]) -> None:
        """Adds to the time of reading, of rewriting, of each method and of checking."""
        for phase, name in _BESIDE_METHODS:
            totals[name] = totals.get(name, 0.0) + self.seconds[phase]
        for name, seconds in self.method_seconds.items():
            totals[name] = totals.get(name, 0.0) + seconds

    @property
    def verified(self) -> bool | None:
        """Whether a second solver agreed with `unsat`. None if it was not asked, or did not finish."""
        return {CONFIRMED: True, DISPUTED: False}.get(self.verification)

    @property
    def value(self) -> int | None:
        """The answer to a value query."""
        return self.values[0] if self.values else None

    @property
    def differs(self) -> bool:
        """Whether the log recorded the opposite result."""
        return self.recorded is not None and self.result in ("sat", "unsat") and self.result != self.recorded

    def as_dict(self) -> dict[str, Any]:
        """The record that `--format jsonl` prints."""
        record = {
            name: getattr(self, name)
            for name in ("file", "index", "line", "result", "model", "value", "solver", "encoding", "seconds")
        }
        if len(self.values) > 1:
            record["values"] = self.values
        if self.verification:
            record["verified"] = self.verified
        for name in ("reason", "recorded", "statistics"):
            if getattr(self, name) is not None:
                record[name] = getattr(self, name)
        return record

    def __repr__(self) -> str:
        detail = self.reason or self.values or self.model or ""
        return f"<Answer {self.file} #{self.index}: {self.result} {str(detail)[:200]}".rstrip() + ">"
