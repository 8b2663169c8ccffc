"""The memory's arguments: checked, and turned from integers or terms into addresses and bytes."""

from __future__ import annotations

from typing import Generic, TypeVar

from memsight.symbolic_memory.address import Address, concrete
from memsight.symbolic_memory.path import PathCondition
from memsight.symbolic_memory.terms import Terms
from memsight.symbolic_memory.values import Byte, split

T = TypeVar("T")


def positive(name: str, number: object) -> int:
    if not isinstance(number, int) or isinstance(number, bool):
        raise TypeError(f"{name} must be an integer, not {type(number).__name__}")
    if number < 1:
        raise ValueError(f"{name} must be at least 1, not {number}")
    return number


def is_big(byteorder: str) -> bool:
    if byteorder not in ("little", "big"):
        raise ValueError(f"byteorder must be 'little' or 'big', not {byteorder!r}")
    return byteorder == "big"


def _integer_bytes(name: str, value: int, size: int | None) -> bytes:
    bits = (~value).bit_length() + 1 if value < 0 else value.bit_length()
    size = max(1, (bits + 7) // 8) if size is None else size
    if bits > 8 * size:
        raise ValueError(f"{name} {value:#x} does not fit in {8 * size} bits")
    return value.to_bytes(size, "little", signed=value < 0)


class Arguments(Generic[T]):
    def __init__(self, terms: Terms[T], bits: int) -> None:
        self._terms = terms
        self.bits = bits

    def address(self, path: PathCondition[T], name: str, address: T | int) -> Address[T]:
        if isinstance(address, int):
            return concrete(self.bits, address % (1 << self.bits))
        if (width := self._vector(name, address)) != self.bits:
            raise ValueError(f"{name} has {width} bits, but this memory's addresses have {self.bits}")
        return path.locate(address)

    def size(self, path: PathCondition[T], size: T | int) -> Address[T]:
        """The unsigned size of a `fill` or `copy`."""
        if isinstance(size, int):
            return concrete(self.bits, self._within_memory(size))
        spare = self.bits - self._vector("size", size)
        if spare < 0:
            raise ValueError(
                f"size has {self.bits - spare} bits, more than this memory's addresses ({self.bits})"
            )
        if spare:
            size = self._terms.apply("concat", self._terms.constant(0, spare), size)
        return path.locate(size)

    def count(self, size: int) -> int:
        """The size of a `load` or `store`, which fixes the width of a term and so cannot be one."""
        return self._within_memory(positive("size", size))

    def data(self, value: T | int | bytes, size: int | None, big: bool) -> list[Byte[T]]:
        """The bytes of a value in the order of their addresses."""
        size = None if size is None else self.count(size)
        data: list[Byte[T]]
        if isinstance(value, bytes | bytearray):
            data, big = list(value), False
        elif isinstance(value, int):
            data = list(_integer_bytes("value", value, size))
        elif (width := self._vector("value", value)) % 8:
            raise ValueError(f"value has {width} bits, which is not a whole number of bytes")
        else:
            data = split(self._terms, value)
        if size not in (None, self._within_memory(len(data))):
            raise ValueError(f"value has {len(data)} bytes, but size is {size}")
        return data[::-1] if big else data

    def byte(self, byte: T | int) -> Byte[T]:
        if isinstance(byte, int):
            return _integer_bytes("byte", byte, 1)[0]
        if (width := self._vector("byte", byte)) != 8:
            raise ValueError(f"byte must have 8 bits, not {width}")
        return split(self._terms, byte)[0]

    def condition(self, name: str, condition: T | bool) -> T:
        if isinstance(condition, bool):
            return self._terms.apply("=", self._terms.constant(int(condition), 1), self._terms.constant(1, 1))
        if self._width(name, condition):
            raise TypeError(f"{name} must be a Boolean, not a bit-vector")
        return condition

    def _within_memory(self, size: int) -> int:
        if not 0 <= size <= (1 << self.bits):
            raise ValueError(
                f"size must be between 0 and the whole memory, {1 << self.bits} bytes, not {size}"
            )
        return size

    def _vector(self, name: str, term: T) -> int:
        if not (width := self._width(name, term)):
            raise TypeError(f"{name} must be a bit-vector or an integer, not a Boolean")
        return width

    def _width(self, name: str, term: T) -> int:
        try:
            return self._terms.width(term)
        except TypeError as error:
            raise TypeError(f"{name}: {error}") from None
