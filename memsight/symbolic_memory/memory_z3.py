"""The MemSight memory on Z3 terms."""

from __future__ import annotations

from typing import Literal

from memsight.symbolic_memory.memory import GenericMemory
from memsight.symbolic_memory.terms_z3 import Term, Z3Terms


class Memory(GenericMemory[Term]):
    """A symbolic memory for Z3 bit-vectors and plain integers. Loads use no theory of arrays.

    >>> memory = Memory(address_bits=32, uninitialized="zero")
    >>> memory.store(0x1000, 0xBEEF)
    >>> memory.load(0x1001, 1)
    190
    """

    def __init__(
        self, address_bits: int = 32, uninitialized: Literal["symbolic", "zero"] = "symbolic"
    ) -> None:
        super().__init__(Z3Terms(), address_bits, uninitialized)
