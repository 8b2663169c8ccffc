"""The C code in `kernel/`. It works on values of up to 64 bits. A search returns 0 if it gives up, 1 if it
has found a model, and 2 if there is none. Work is counted, in units of about a nanosecond."""

OPERATORS: str  # their names in capitals, in the order of their numbers

class Kernel:
    def add(
        self, op: int, width: int, a: int, b: int, c: int, leaf: int, payload: int,
        low: int, high: int, zeros: int, ones: int, cells: bytes, /,
    ) -> int:  # fmt: skip
        """A node's number. Its arguments and its leaf are earlier nodes, or -1."""

    def propagate(self, conjuncts: list[int], /) -> int:
        """Makes these nodes the problem that the other methods work on, and searches with no branching."""

    def hint(self, node: int, value: int, /) -> None: ...
    def branch(self, budget: int, /) -> int: ...
    def sweep(self, budget: int, /) -> int: ...
    def weight(self) -> int:
        """About how many Boolean gates a solver would make of the problem."""

    def work(self) -> int:
        """All that has been done so far."""

    def model(self) -> list[tuple[int, int, int]]:
        """The node of a variable or base array, the index, and the value."""
