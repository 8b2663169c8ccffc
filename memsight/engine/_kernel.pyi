"""The C code in `kernel/`. It works on values of up to 64 bits."""

from rewriter.thresholds import Thresholds

OPERATORS: str  # their names in capitals, in the order of their numbers

class Kernel:
    def __init__(self, thresholds: Thresholds, /) -> None: ...
    def add(
        self, op: int, width: int, a: int, b: int, c: int, payload: int,
        low: int, high: int, zeros: int, ones: int, cells: bytes, /,
    ) -> int:  # fmt: skip
        """A node's number. Its arguments are earlier nodes, or -1. The caller keeps `cells` alive."""

    def hint(self, node: int, index: int, value: int, /) -> None:
        """Searches try this value first, for a variable or a base array's cell."""

    def forget_hints(self) -> None: ...
    def load(self, conjuncts: list[int], /) -> int:
        """Makes these nodes the problem that `search` works on, and returns how many gates it has."""

    def search(self, method: str, budget: int, /, *rivals: int) -> int:
        """0 if the budget ran out, 1 if there is a model, 2 if there is none, 3 if the method is stuck.

        The budget also ends when one of `rivals`, at most two descriptors, can be read.
        """

    def model(self) -> list[int]:
        """In threes: the node of a variable or base array, the index, and the value. They become hints."""

    def is_partial(self) -> bool:
        """Whether a conjunct was left out, which the model may then fail."""

    def reason(self) -> bytes:
        """For each conjunct, whether the proof that there is no model rests on it."""

    def work(self) -> int:
        """All that has been done so far."""

    def bytes_held(self) -> int: ...
