"""Values as bytes: splitting a term for a store, and joining the bytes of a load."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from memsight.symbolic_memory.terms import Terms, combined

T = TypeVar("T")


@dataclass(slots=True, eq=False)
class Slice(Generic[T]):
    """Byte `index` of a term of `size` bytes. It is cut out late, so a load can return the term whole."""

    term: T
    identity: int
    size: int
    index: int


Byte: TypeAlias = int | Slice[T]


def key(byte: Byte[T]) -> Hashable:
    """Equal only for bytes that are equal."""
    return byte if isinstance(byte, int) else (byte.identity, byte.index)


def split(terms: Terms[T], term: T) -> list[Byte[T]]:
    """The bytes of `term`, least significant first."""
    size = terms.width(term) // 8
    operator, value, _ = terms.parts(term)
    if operator == "constant":
        return list(value.to_bytes(size, "little"))
    identity = terms.identity(term)
    return [Slice(term, identity, size, index) for index in range(size)]


def _continues(before: Byte[T], byte: Byte[T]) -> bool:
    if isinstance(before, int) or isinstance(byte, int):
        return isinstance(before, int) and isinstance(byte, int)
    return before.identity == byte.identity and before.index + 1 == byte.index


def _piece(terms: Terms[T], data: Sequence[Byte[T]]) -> T:
    first = data[0]
    if isinstance(first, int):
        number = int.from_bytes([byte for byte in data if isinstance(byte, int)], "little")
        return terms.constant(number, 8 * len(data))
    if len(data) == first.size:
        return first.term
    return terms.extract(first.term, 8 * first.index, 8 * len(data))


def join(terms: Terms[T], data: Sequence[Byte[T]]) -> T:
    """The term whose bytes, least significant first, are `data`."""
    pieces = []
    start = 0
    for end in range(1, len(data) + 1):
        if end == len(data) or not _continues(data[end - 1], data[end]):
            pieces.append(_piece(terms, data[start:end]))
            start = end
    return combined(terms, "concat", pieces[::-1])


def choose(terms: Terms[T], condition: T, then: Byte[T], otherwise: Byte[T]) -> Byte[T]:
    """`ite` on bytes. Slices of like terms are chosen as words, so that they still join into one term."""
    if key(then) == key(otherwise):
        return then
    if (
        isinstance(then, Slice)
        and isinstance(otherwise, Slice)
        and (then.size, then.index) == (otherwise.size, otherwise.index)
        and then.size <= 8
    ):
        word = terms.apply("ite", condition, then.term, otherwise.term)
        return Slice(word, terms.identity(word), then.size, then.index)
    term = terms.apply("ite", condition, _piece(terms, (then,)), _piece(terms, (otherwise,)))
    return Slice(term, terms.identity(term), 1, 0)
