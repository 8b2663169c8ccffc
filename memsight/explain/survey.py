"""What a log holds, found without solving. Its workspace is its own, so no timed run gains from it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from memsight.engine.workspace import Workspace
from memsight.explain.accesses import accesses
from parsers.splitting import NO_LOG, find_logs, split_files
from parsers.text import decoding
from parsers.text.limits import Limits
from parsers.text.units import Unit
from rewriter.errors import InputError
from rewriter.terms import ops
from rewriter.terms.query import Query


@dataclass
class Survey:
    """Loads and stores are those at a symbolic index, counted once in each query that has them."""

    language: str = ""
    queries: int = 0
    loads: int = 0
    widest_load: int = 0
    stores: int = 0
    widest_store: int = 0
    literal: list[int] = field(default_factory=list)
    unreadable: list[int] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)


def logs_at(path: str) -> list[str]:
    """The file itself, or the logs of a `klee-out-N` folder."""
    if os.path.isfile(path):
        return [path]
    if not os.path.isdir(path):
        raise InputError("not a regular file" if os.path.exists(path) else "no such file", file=path)
    logs = find_logs(path)
    if not logs:
        raise InputError(NO_LOG, file=path)
    return logs


def plain_text(path: str) -> Iterator[str]:
    """The file's text, unpacked and decoded. It ends quietly at damage, which `survey` reports."""
    with open(path, "rb", buffering=0) as file:
        try:
            for text in decoding.decode(decoding.read_chunks(file.fileno())):
                if isinstance(text, str):
                    yield text
        except InputError:
            return


def survey(path: str, name: str, limits: Limits) -> Survey:
    """`name` is what messages call the file."""
    found = Survey()
    workspace = Workspace("auto", limits)
    for event in split_files([path], limits):
        try:
            if isinstance(event, InputError):
                raise event
            if isinstance(event, Unit):
                found.language, found.queries = event.language, event.index + 1
                if workspace.is_full():
                    workspace = Workspace("auto", limits)
                _add(found, workspace, workspace.read(event), event.index)
        except InputError as error:
            if isinstance(event, Unit):
                found.unreadable.append(event.index)
                error = event.locate(error)
            found.damage.append(str(InputError(error.cause, error.line, error.column, name)))
    found.damage = list(dict.fromkeys(found.damage))
    return found


def is_literal(query: Query) -> bool:
    """Whether it asks about a constant, which KLEE answers before its solver chain and never logs."""
    if query.values:
        return query.values[0].op == ops.CONST
    return not query.requests and query.goal is not None and query.goal.op == ops.CONST


def _add(found: Survey, workspace: Workspace, query: Query, index: int) -> None:
    if is_literal(query):
        found.literal.append(index)
    for access in accesses(workspace, workspace.assertions(query)):
        if not access.is_symbolic:
            continue
        # KLEE's checks keep an index inside its array, though not always in a way that ranges can follow.
        width = min(access.high - access.low + 1, access.size or access.high + 1)
        if access.is_load:
            found.loads, found.widest_load = found.loads + 1, max(found.widest_load, width)
        else:
            found.stores, found.widest_store = found.stores + 1, max(found.widest_store, width)
