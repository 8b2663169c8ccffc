"""What a run of KLEE found, from its output folder. The run may be stock KLEE's, killed, or still going.

KLEE calls two things an error. A *bug* is an error of the program. A *loss* is a place where KLEE gave paths
up at a limit of its own. KLEE's messages for those are few and listed here, so every other one is a bug.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypedDict

from memsight.explain import error_reports, klee_output
from memsight.explain.error_reports import UNKNOWN, ErrorReport

REMEDIES = {
    "timeout": "give the solver longer, with --max-solver-time or --timeout",
    "pinned": "a branch off a seed was too hard, so its inputs kept the seed's values; add other samples",
    "size": "KLEE tries one value of this size, and `memsight hunt` a few; branch on those that matter first",
    "float": "KLEE fixes a symbolic float to one value; keep it concrete, or link a software float library",
    "memory": "raise --max-memory, or try a search that holds fewer states, such as --search=dfs",
    "stack": "raise --max-stack-frames, unless the program recurses without end",
    "assembly": "build the program without inline assembly",
    "external": "link the function as bitcode, as --libc=uclibc and --posix-runtime do, or write a stub",
    "seed": "give seeds the sizes of the symbolic objects, and the solver longer if a query timed out",
    "driver": "correct the call of KLEE's own function, or the --sym option",
    "unsupported": "KLEE cannot execute this; build the program without it, or write a stub",
}
# The kind of loss, the kinds of KLEE's error files that may have it, and their messages. The first row that
# fits counts.
_LOSSES = (
    ("timeout", "solver", r"^Query timed out"),
    ("size", "model", r"^concretized symbolic size"),
    ("assembly", "exec external", r"in particular inline asm|external call.*: __asm__"),
    ("external", "exec external user", r"^(failed )?external call"),
    ("seed", "user", r"^ran out of inputs during seeding|^repla(y|ce) (count|size) mismatch"),
    ("driver", "user", r"klee_|--sym-|--max-fail|^invalid range$|^cannot make readonly object symbolic"),
    ("driver", "user", r"^check_memory_access requires|to memalign|symbolic alignment|address for errno"),
    ("unsupported", "exec", r"^(Internal|Unsupported|unimplemented intrinsic|resume-)|landing ?pad"),
    ("unsupported", "exec", r"^[Uu]nexpected (VAArg|ShuffleVector|Atomic)"),
    ("unsupported", "exec", r"not supported|not implemented|4 GiB are not allowed|^illegal instruction"),
    ("unsupported", "exec", r"^invalid ICmp|^out of memory \(varargs|void special function|^__cxa_atexit"),
    ("unsupported", "unsupported unexpected xxx", r"^_Unwind_|^longjmp unsupported"),
)
# These losses leave no error, only a warning. An expression in one may take many lines.
_FIXED_VALUE = re.compile(
    r"(?s)silently concretizing \(reason: (.*?)\) .*? to value \S+ \(([^\n]*):(\d+)\)\n"
)
_REASONS = {"floating point": "float", "external call": "external", "resolveOne failure": "timeout"}
_KILLED = re.compile(r"WARNING: killing (\d+) states \(over memory cap")
_UNFORKED = "skipping fork (memory cap exceeded)"
_TOO_DEEP = "WARNING: Maximum stack size reached."


class Bug(TypedDict):
    """docs/live-klee.md explains the fields of this and of a loss, which are stored as they are."""

    kind: str
    message: str
    file: str
    line: int
    function: str
    stack: list[dict[str, str | int]]
    seconds: float | None
    test: str | None
    input: str | None


class Loss(TypedDict):
    kind: str
    file: str
    line: int
    paths: int
    remedy: str


class Findings(NamedTuple):
    bugs: list[Bug]  # the first at each site, in the order of their finding
    losses: list[Loss]  # that with the most paths first


def read(folder: Path) -> Findings:
    bugs: dict[str, Bug] = {}
    lost: Counter[tuple[str, str, int]] = Counter()
    while_seeding = klee_output.messages_while_seeding(folder)
    for report in error_reports.read(folder):
        kind, place = _kind_of_loss(report), report.blamed()
        if kind is None:
            bug = _bug(report)
            bugs.setdefault(site(bug), bug)
            continue
        if kind == "timeout" and f":{report.stack[0].line}: {report.message}" in while_seeding:
            kind = "seed"
        lost[kind, place.file, place.line] += 1
    for kind, file, line, paths in _warned_losses(klee_output.text_of(folder / "warnings.txt")):
        lost[kind, file, line] += paths
    losses = [loss(*place, paths) for place, paths in lost.most_common() if paths]
    return Findings(list(bugs.values()), losses)


def loss(kind: str, file: str, line: int, paths: int) -> Loss:
    return Loss(kind=kind, file=file, line=line, paths=paths, remedy=REMEDIES[kind])


def is_bug_test(folder: Path, stem: str) -> bool:
    return any(_kind_of_loss(report) is None for report in error_reports.of_test(folder, stem))


def site(bug: Bug) -> str:
    """The same for one bug in every run. Which message a bad pointer gets depends on the model."""
    place = f"{bug['file']}:{bug['line']}" if bug["file"] else bug["function"]
    return f"{place}: {'memory error' if bug['kind'] == 'ptr' else bug['message']}"


def describe_bug(bug: Bug) -> str:
    place = f"{bug['file']}:{bug['line']}: " if bug["file"] else ""
    return f"{place}{bug['message']}, in {bug['function']}"


def describe_loss(loss: Loss) -> str:
    place = f" at {loss['file']}:{loss['line']}" if loss["file"] else ""
    return f"{loss['kind']}{place} ({loss['paths']} or more paths)"


def _kind_of_loss(report: ErrorReport) -> str | None:
    for kind, error_kinds, message in _LOSSES:
        if report.kind in (UNKNOWN, *error_kinds.split()) and re.search(message, report.message):
            return kind
    return None


def _bug(report: ErrorReport) -> Bug:
    place = report.blamed()
    return Bug(
        kind=report.kind,
        message=report.message,
        file=place.file,
        line=place.line,
        function=place.function,
        stack=[frame._asdict() for frame in report.stack],
        seconds=report.seconds,
        test=report.test,
        input=None,
    )


def _warned_losses(warnings: str) -> Iterator[tuple[str, str, int, int]]:
    """Each one's kind, file, line and paths."""
    for reason, file, line in _FIXED_VALUE.findall(warnings):
        if reason in _REASONS:
            yield _REASONS[reason], file, int(line), 1
    yield "memory", "", 0, sum(map(int, _KILLED.findall(warnings))) + warnings.count(_UNFORKED)
    yield "stack", "", 0, warnings.count(_TOO_DEEP)
