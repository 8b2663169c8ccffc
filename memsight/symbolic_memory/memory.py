"""The MemSight memory on any term type."""

from __future__ import annotations

from typing import TYPE_CHECKING, Generic, Literal, TypeVar

from memsight.symbolic_memory.arguments import Arguments, is_big, positive
from memsight.symbolic_memory.contents import Contents
from memsight.symbolic_memory.path import PathCondition
from memsight.symbolic_memory.reader import Background
from memsight.symbolic_memory.terms import Terms

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")


class GenericMemory(Generic[T]):
    """A byte-addressed memory whose addresses, values and sizes may be symbolic. Addresses wrap around.

    A loaded term is right wherever the memory's `constraints` hold.
    """

    def __init__(
        self, terms: Terms[T], address_bits: int = 32, uninitialized: Literal["symbolic", "zero"] = "symbolic"
    ) -> None:
        if uninitialized not in ("symbolic", "zero"):
            raise ValueError(f"uninitialized must be 'symbolic' or 'zero', not {uninitialized!r}")
        self._terms = terms
        self._arguments = Arguments(terms, positive("address_bits", address_bits))
        self._background: Background[T] = Background(
            None if uninitialized == "zero" else lambda _, size: terms.fresh(8 * size)
        )
        self._path = PathCondition.empty(terms)
        self._contents: Contents[T] = Contents()

    @property
    def constraints(self) -> list[T]:
        """The path constraints, from `assume` and `merge`, oldest first."""
        return self._path.constraints()

    def store(
        self,
        address: T | int,
        value: T | int | bytes,
        byteorder: Literal["little", "big"] = "little",
        *,
        size: int | None = None,
    ) -> None:
        """Write a whole number of bytes. An integer takes `size` bytes, or else the fewest that hold it."""
        data = self._arguments.data(value, size, is_big(byteorder))
        self._contents.store(self._path, self._arguments.address(self._path, "address", address), data)

    def load(self, address: T | int, size: int, byteorder: Literal["little", "big"] = "little") -> T:
        """A bit-vector term for the `size` bytes at `address`."""
        size, big = self._arguments.count(size), is_big(byteorder)
        start = self._arguments.address(self._path, "address", address)
        return self._contents.load(self._terms, self._background, start, size, big)

    def fill(self, address: T | int, byte: T | int, size: T | int) -> None:
        """`memset`, as one record."""
        start = self._arguments.address(self._path, "address", address)
        self._contents.block(start, self._arguments.byte(byte), self._arguments.size(self._path, size))

    def copy(self, target: T | int, source: T | int, size: T | int) -> None:
        """`memmove`, as one record."""
        start = self._arguments.address(self._path, "target", target)
        origin = self._arguments.address(self._path, "source", source)
        length = self._arguments.size(self._path, size)
        self._contents.block(start, self._contents.writes.source(origin, length), length)

    def assume(self, condition: T | bool) -> None:
        """Add a path constraint, which narrows later ranges."""
        self._path = self._path.assuming(self._arguments.condition("condition", condition))

    def fork(self) -> Self:
        """An independent memory with the same contents and constraints, made in constant time."""
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__)
        other._contents = self._contents.fork()
        return other

    __copy__ = fork

    def merge(self, other: Self, guard: T | bool, other_guard: T | bool) -> None:
        """Become this memory where `guard` holds and `other` where `other_guard` does; never both hold."""
        self._require_like(other)
        mine = self._arguments.condition("guard", guard)
        theirs = self._arguments.condition("other_guard", other_guard)
        path = self._path.merged(other._path, mine, theirs)
        if path.admits_both(mine, theirs):
            raise ValueError("guard and other_guard must exclude each other, but both can hold at once")
        self._contents.merge(self._terms, other._contents, mine, theirs)
        self._path = path

    def _require_like(self, other: object) -> None:
        if not isinstance(other, GenericMemory) or type(other._terms) is not type(self._terms):
            raise TypeError(f"can only merge with a memory of the same term type, not {type(other).__name__}")
        if other._arguments.bits != self._arguments.bits:
            widths = f"{self._arguments.bits} and {other._arguments.bits}"
            raise ValueError(f"cannot merge memories whose address_bits differ: {widths}")
        if (other._background.fresh is None) != (self._background.fresh is None):
            raise ValueError("cannot merge a memory whose uninitialized is 'zero' with a 'symbolic' one")
