"""Refuses the values that a spreadsheet has lost: ids that it rounded, and formulas that it never worked out."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.formats.placeholders import LONG_NUMBER, NO_RESULT
from uniques.formats.records import Block, Reason
from uniques.values.arrays import Ints, content, matches

# As a spreadsheet saves a long number, once it has too few digits for its exponent.
_SCIENTIFIC = r"\A\s*(\d(?:[.,]\d+)?)[Ee]\+(\d\d)\s*\z"
_FEWEST_ID_DIGITS = 11
_PLACEHOLDER = re.compile(f"{NO_RESULT}|{LONG_NUMBER}".encode())


class RoundedId(DataError):
    def __init__(self, column: str, value: str) -> None:
        super().__init__(
            f"the id {value} in column {column!r} has been rounded by a spreadsheet, so different ids may look the "
            "same. Export it again with that column as text."
        )


class NoResult(DataError):
    def __init__(self, place: str) -> None:
        super().__init__(
            f"{place} has a formula with no saved result. Open the workbook in a spreadsheet and save it, "
            "so that the results are worked out."
        )


@dataclass
class TableBlock(Block):
    """Rows that may have been through a spreadsheet."""

    def refuse_losses(self, columns: Sequence[str], ids: Collection[str], whole_records: bool) -> None:
        for column, values in zip(columns, self.values, strict=True):
            if column in ids and (rounded := self._first_rounded(values)):
                raise RoundedId(column, rounded)

    def _first_rounded(self, values: pa.Array) -> str | None:
        text = content(values)
        if not len(pluses := np.flatnonzero(text == ord("+"))) or not (text[pluses - 1] | 0x20 == ord("e")).any():
            return None
        for row in np.flatnonzero(matches(values, _SCIENTIFIC) & (self.reasons == Reason.KEPT)).tolist():
            value: str = values[row].as_py().decode().strip()
            shown, exponent = re.split(r"[Ee]\+", value)
            if int(exponent) + 1 >= max(_FEWEST_ID_DIGITS, sum(map(str.isdigit, shown)) + 1):
                return value
        return None


@dataclass
class SheetBlock(TableBlock):
    """A workbook's rows, whose text has placeholders."""

    def refuse_losses(self, columns: Sequence[str], ids: Collection[str], whole_records: bool) -> None:
        """Also takes the placeholders out of the values."""
        for column, values in zip(columns, self.values, strict=True):
            if column in ids and (row := self._first_with(LONG_NUMBER, values)) is not None:
                raise RoundedId(column, _unmarked(values)[row].as_py().decode())
            if (row := self._first_with(NO_RESULT, values)) is not None:
                raise NoResult(f"column {column!r}, in the row {self._excerpt(row)!r},")
        if whole_records and (row := self._first_with(NO_RESULT, super().whole())) is not None:
            raise NoResult(f"the row {self._excerpt(row)!r}")
        self.values = list(map(_unmarked, self.values))
        super().refuse_losses(columns, ids, whole_records)

    def whole(self) -> pa.Array:
        return _unmarked(super().whole())

    def shown(self, which: Ints) -> list[bytes]:
        return [_PLACEHOLDER.sub(b"", record) for record in super().shown(which)]

    def _first_with(self, placeholder: str, texts: pa.Array) -> int | None:
        found = matches(texts.view(pa.string()), placeholder) & (self.reasons == Reason.KEPT)
        return int(found.argmax()) if found.any() else None

    def _excerpt(self, row: int) -> str:
        return self.shown(np.array([row]))[0][:60].decode(errors="ignore")


def _unmarked(texts: pa.Array) -> pa.Array:
    return pc.replace_substring(pc.replace_substring(texts, LONG_NUMBER, ""), NO_RESULT, "")
