"""From the bytes of a request to a unit."""

from __future__ import annotations

from struct import Struct, unpack_from
from typing import Any

from parsers.text.units import Unit
from rewriter.errors import InputError, past_limit

LANGUAGE = "wire"
SOLVE, PRINT = 1, 2
ARRAY = 1  # the operator whose name and cells follow the roots
HEADER = Struct("<4I")
NODE = Struct("<4I")


class WireUnit(Unit):
    """Its context is the list of nodes. `roots` numbers the constraints, then the goal."""

    __slots__ = ("kind", "roots", "start")

    def __init__(self, kind: int, nodes: list[Any], roots: tuple[int, ...]) -> None:
        super().__init__(LANGUAGE, [("", 0, 0)], nodes, len(nodes))
        self.kind = kind
        self.roots = roots
        self.start: list[tuple[int, int, int]] | None = None  # a model: each cell's node, index and byte


class Requests:
    """One client's requests. Its nodes may take `most_bytes` in all before it starts a new list."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._nodes: list[Any] = []
        self._bytes = 0

    def decode(self, message: bytes) -> WireUnit:
        if len(message) < HEADER.size:
            raise InputError("the request is shorter than its header")
        kind, known, new, root_count = HEADER.unpack_from(message)
        roots_at = HEADER.size + NODE.size * new
        strings_at = roots_at + 4 * root_count
        if kind not in (SOLVE, PRINT):
            raise InputError(f"there is no request of kind {kind}")
        if strings_at > len(message) or not root_count:
            raise InputError(f"the request does not hold {new} nodes and {root_count or 'any'} roots")
        if not known:
            self._nodes, self._bytes = [], 0
        if known != len(self._nodes):
            raise InputError(f"the request builds on {known} nodes, but {len(self._nodes)} were sent")
        self._bytes += len(message) - HEADER.size - 4 * root_count
        if self._bytes > self._most_bytes:
            raise past_limit("the size of the list of nodes", self._bytes, self._most_bytes, "max-size")
        self._nodes += _nodes(message[HEADER.size : roots_at], message[strings_at:])
        return WireUnit(kind, self._nodes, unpack_from(f"<{root_count}I", message, roots_at))


def _nodes(packed: bytes, strings: bytes) -> list[Any]:
    """Tuples of four words, but an array has its name and its cells in place of their lengths."""
    nodes: list[Any] = list(NODE.iter_unpack(packed))
    if not strings and ARRAY not in packed[:: NODE.size]:  # The operator is a node's first byte.
        return nodes
    end = 0
    for at, (head, name_size, cell_count, _) in enumerate(nodes):
        if (head & 0xFF) == ARRAY:
            start, middle, end = end, end + name_size, end + name_size + cell_count
            nodes[at] = (head, strings[start:middle].decode(errors="replace"), strings[middle:end], 0)
    if end != len(strings):
        raise InputError(f"the request has {len(strings)} bytes of names and cells where {end} are needed")
    return nodes
