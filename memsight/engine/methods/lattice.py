"""Finds the points of an integer lattice that lie in a ball.

The basis is reduced by the integral LLL algorithm (Cohen, "A Course in Computational Algebraic Number
Theory", 2.6.7), and the ball is searched from its centre outwards (Schnorr and Euchner, 1994). All arithmetic
is exact, so a search that ends has missed no point.
"""

from __future__ import annotations

from collections.abc import Iterator

Vector = list[int]


class Lattice:
    def __init__(self, basis: list[Vector]) -> None:
        """The vectors must be independent, and as many as each is long."""
        self.is_exhausted = False  # Whether the last search has seen every point.
        self._basis: list[Vector] = []
        # Gram-Schmidt, kept integral. `_volumes[i]` is the squared volume of the first i vectors, and
        # `_shadows[i][j]`, over `_volumes[j + 1]`, is vector i's coordinate along the j-th orthogonal one.
        self._volumes = [1]
        self._shadows: list[Vector] = []
        for vector in basis:
            self._insert(vector)

    def points_near(self, centre: Vector, squared_radius: int, most_steps: int) -> Iterator[Vector]:
        """Those in the ball, and perhaps some just outside. Near ones tend to come first."""
        self.is_exhausted = False
        volumes, size = self._volumes, len(self._basis)
        # Each has the multiples chosen of the last vectors, what is left of the centre's shadows and of the
        # radius, and how many multiples of the next vector have been tried.
        stack = [([0] * 0, self._shadows_of(centre), squared_radius, 0)]
        for _ in range(most_steps):
            if not stack:
                self.is_exhausted = True
                return
            chosen, shadows, room, tried = stack.pop()
            level = size - 1 - len(chosen)
            volume = volumes[level + 1]
            nearest = _rounded(shadows[level], volume)
            side = 1 if shadows[level] >= nearest * volume else -1
            multiple = nearest + (side * (tried + 1) // 2 if tried % 2 else -side * tried // 2)
            left = room - (shadows[level] - multiple * volume) ** 2 // (volume * volumes[level])
            if left < 0:
                continue
            stack.append((chosen, shadows, room, tried + 1))
            if level:
                stack.append(([multiple, *chosen], _minus(shadows, multiple, self._shadows[level]), left, 0))
            else:
                point = [0] * size
                for factor, vector in zip([multiple, *chosen], self._basis, strict=True):
                    point = _minus(point, -factor, vector)
                yield point

    def _shadows_of(self, vector: Vector) -> Vector:
        shadows: Vector = []
        for at, other in enumerate(self._basis):
            shadows.append(self._projected(_dot(vector, other), shadows, self._shadows[at]))
        return shadows

    def _projected(self, dot: int, first: Vector, second: Vector) -> int:
        """The product of two vectors with these shadows, less its part in the space of those shadows."""
        for at in range(len(first)):
            dot = (self._volumes[at + 1] * dot - first[at] * second[at]) // self._volumes[at]
        return dot

    def _insert(self, vector: Vector) -> None:
        """Adds a vector to a reduced basis, and reduces that again."""
        shadows, volumes = self._shadows_of(vector), self._volumes
        volumes.append(self._projected(_dot(vector, vector), shadows, shadows))
        self._basis.append(vector)
        self._shadows.append(shadows)
        at = len(shadows)
        while 0 < at < len(self._basis):
            self._shorten(at, at - 1)
            shadow = self._shadows[at][at - 1]
            swapped_volume = (volumes[at + 1] * volumes[at - 1] + shadow * shadow) // volumes[at]
            if 4 * swapped_volume < 3 * volumes[at]:
                self._swap(at, swapped_volume)
                at = max(at - 1, 1)
            else:
                for earlier in range(at - 2, -1, -1):
                    self._shorten(at, earlier)
                at += 1

    def _shorten(self, at: int, earlier: int) -> None:
        shadows, volume = self._shadows[at], self._volumes[earlier + 1]
        multiple = _rounded(shadows[earlier], volume)
        if multiple:
            self._basis[at] = _minus(self._basis[at], multiple, self._basis[earlier])
            shadows[:earlier] = _minus(shadows, multiple, self._shadows[earlier])
            shadows[earlier] -= multiple * volume

    def _swap(self, at: int, volume: int) -> None:
        """Exchanges a vector with the one before it."""
        basis, shadows, volumes = self._basis, self._shadows, self._volumes
        shadow = shadows[at][at - 1]
        basis[at - 1], basis[at] = basis[at], basis[at - 1]
        shadows[at - 1], shadows[at] = shadows[at][:-1], [*shadows[at - 1], shadow]
        for later in shadows[at + 1 :]:
            old = later[at]
            later[at] = (volumes[at + 1] * later[at - 1] - shadow * old) // volumes[at]
            later[at - 1] = (volume * old + shadow * later[at]) // volumes[at + 1]
        volumes[at] = volume


def _dot(a: Vector, b: Vector) -> int:
    return sum([a[at] * b[at] for at in range(len(a))])


def _minus(a: Vector, factor: int, b: Vector) -> Vector:
    """As long as `b`."""
    return [a[at] - factor * b[at] for at in range(len(b))]


def _rounded(numerator: int, denominator: int) -> int:
    return (2 * numerator + denominator) // (2 * denominator)
