"""A CSV file of records that is only ever appended to, and is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import math
import re
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Generic, TypeVar

from bench.tasks.records import Row, Run
from memsight import InputError
from memsight.display import printable

R = TypeVar("R", Row, Run)

# A spreadsheet would run these as a formula, unless a quote comes first. Text that starts with a quote
# gets another, so that reading can always drop one.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|'")  # noqa: RUF001
_ADVICE = "restore the file as it was written, or choose another --out"


class Sheet(Generic[R]):
    """Holds one record for each value of the first `key_length` fields: the first that it was given."""

    def __init__(self, path: Path, kind: type[R], key_length: int) -> None:
        self._path = path
        self._kind: type[R] = kind
        self._key_length = key_length
        self._types = list(typing.get_type_hints(kind).values())
        self.records: dict[tuple[Any, ...], R] = {}
        data = path.read_bytes() if path.exists() else b""
        whole = self._without_half_line(data)
        for record in self._read(whole):
            self.records.setdefault(record[:key_length], record)
        first_end = re.search(rb"\r\n?|\n", whole)  # Another program may have saved it with its own.
        line_end = first_end[0].decode() if first_end else "\n"
        self._file = path.open("a", encoding="utf-8", newline="")
        self._file.truncate(len(whole))
        self._writer = csv.writer(self._file, lineterminator=line_end)
        if not whole:
            self._writer.writerow(kind._fields)
        elif not whole.endswith((b"\r", b"\n")):
            self._file.write(line_end)
        self._file.flush()

    def _without_half_line(self, data: bytes) -> bytes:
        """A killed run may have left one. A whole record that only lacks its line end is kept."""
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        last_line = data[end:].decode(errors="replace")
        if not end:
            return b"" if ",".join(self._kind._fields).startswith(last_line) else data
        try:
            self._record(next(csv.reader([last_line], strict=True)))
        except (ValueError, csv.Error):
            return data[:end]
        return data

    def add(self, record: R) -> None:
        if record[: self._key_length] not in self.records:
            cells = [_cell(value) for value in record]
            self._writer.writerow(cells)
            self._file.flush()
            # As it was stored, so that a resumed run reports the same figures.
            self.records[record[: self._key_length]] = self._record(cells)

    def close(self) -> None:
        self._file.close()

    def _read(self, data: bytes) -> Iterator[R]:
        text = data.decode("utf-8-sig", errors="replace")
        lines = csv.reader(io.StringIO(text, newline=""))
        try:
            if text and next(lines) != list(self._kind._fields):
                raise ValueError(f"the header is not {','.join(self._kind._fields)}")
            yield from (self._record(cells) for cells in lines if any(cells))
        except (ValueError, csv.Error) as error:
            raise InputError(f"{error}; {_ADVICE}", lines.line_num, 1, str(self._path)) from None

    def _record(self, cells: list[str]) -> R:
        if len(cells) != len(self._types):
            raise ValueError(f"{len(cells)} cells where {len(self._types)} are needed")
        return self._kind._make(map(_value, cells, self._types, self._kind._fields))


def _cell(value: object) -> str:
    if isinstance(value, str):
        text = printable(value)  # One line a record.
        return "'" + text if _FORMULA.match(text) else text
    if isinstance(value, float):
        return f"{max(value, 0.0):.9f}"
    return "" if value is None else str(value)


def _value(cell: str, kind: Any, column: str) -> Any:
    if kind is str:
        return cell.removeprefix("'")
    kinds = typing.get_args(kind) or (kind,)
    if not cell and type(None) in kinds:
        return None
    try:
        if math.isfinite(number := kinds[0](cell)) and number >= 0:
            return number
    except ValueError:
        pass
    raise ValueError(f"{column} is {cell[:40]!r}, not a number")
