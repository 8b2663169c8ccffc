"""Linear equations modulo a power of two, solved by elimination."""

from __future__ import annotations

# The coefficients of the unknowns and, last, a constant. The equation says that their sum is 0.
Row = list[int]


class LinearSystem:
    def __init__(self, rows: list[Row], width: int) -> None:
        self._modulus = 1 << width
        self._unknowns = len(rows[0]) - 1
        self._pivots: list[tuple[int, Row]] = []  # the unknown that each row is solved for
        self.is_consistent = self._eliminate([[entry % self._modulus for entry in row] for row in rows])

    def _eliminate(self, rows: list[Row]) -> bool:
        modulus = self._modulus
        while rows:
            # Only odd numbers have inverses. A pivot with the fewest factors of 2 divides every coefficient.
            power, place, unknown = modulus, 0, 0
            for at, row in enumerate(rows):
                for column in range(self._unknowns):
                    if 0 < (row[column] & -row[column]) < power:
                        power, place, unknown = row[column] & -row[column], at, column
            if any(row[-1] % power for row in rows):
                return False
            if power == modulus:
                break
            inverse = pow(rows[place][unknown] // power, -1, modulus)
            pivot = [entry * inverse % modulus for entry in rows.pop(place)]
            self._pivots.append((unknown, pivot))
            for row in rows:
                factor = row[unknown] // power
                for column in range(len(row)):
                    row[column] = (row[column] - factor * pivot[column]) % modulus
        return True

    def solution(self, start: list[int]) -> list[int]:
        """Of a consistent system. What the equations leave open stays as it is in `start`."""
        values = start.copy()
        for unknown, row in reversed(self._pivots):
            total = row[-1] + sum([row[column] * values[column] for column in range(self._unknowns)])
            values[unknown] = (values[unknown] - total % self._modulus // row[unknown]) % self._modulus
        return values
