"""Knows a subtotal by its amounts, where its label alone leaves doubt."""

import math
import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from uniques.formats.delimited.rows import Rows
from uniques.formats.placeholders import NO_RESULT
from uniques.formats.records import Reason
from uniques.values.arrays import Bytes, Ints, from_flags, lengths, matches, without
from uniques.values.text import decode

# It also matches a blank cell.
AMOUNT = r"[-+(]?[$€£¥￥]?[\d.,\s]*[%元笔人件个条]?\)?"
IS_AMOUNT = re.compile(rf"(?=.*\d){AMOUNT}")
# The most groups that one subtotal is checked to be the sum of. The more, the likelier a sum is met by chance.
_MAX_GROUPS = 100


@dataclass
class Sums:
    """Tells `East Total` from `Colgate Total`: a subtotal has an amount that is the sum of the records above it."""

    width: int
    # Each column's sum from the file's start: so far, and where each group began that has no subtotal yet.
    so_far: np.ndarray = field(init=False)
    at_groups: list[np.ndarray] = field(init=False)
    # Each column's last value that is not blank.
    latest: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.so_far = np.zeros(self.width)
        self.at_groups = [self.so_far]

    def mark(self, rows: Rows, reasons: Bytes, doubtful: Ints) -> None:
        columns = [decode(cells[: len(reasons)])[0].fill_null("") for cells in rows.columns(range(self.width))]
        amounts = np.column_stack([_numbers(cells) for cells in columns])
        start = 0
        for row in np.union1d(doubtful, np.flatnonzero(reasons != Reason.KEPT)).tolist():
            self._add(columns, amounts, start, row)
            if reasons[row] == Reason.KEPT:
                if not (self._closes_group(amounts[row]) or self._names_group(rows.cells(row))):
                    start = row
                    continue
                reasons[row] = Reason.TOTAL_ROW
            start = row + 1
            if self.at_groups[-1] is not self.so_far:
                self.at_groups = [*self.at_groups[-_MAX_GROUPS:], self.so_far]
        self._add(columns, amounts, start, len(reasons))

    def _add(self, columns: list[pa.Array], amounts: np.ndarray, start: int, end: int) -> None:
        """These rows are all records."""
        if start < end:
            self.so_far = self.so_far + np.nansum(amounts[start:end], axis=0)
            for index, cells in enumerate(column[start:end] for column in columns):
                if len(filled := np.flatnonzero(lengths(cells))):
                    self.latest[index] = cells[filled[-1]].as_py()

    def _names_group(self, cells: list[str]) -> bool:
        """As Excel's own subtotals do, which may also count or average."""
        return any(cell == f"{self.latest.get(index)} 汇总" for index, cell in enumerate(cells))

    def _closes_group(self, amounts: np.ndarray) -> bool:
        if np.isnan(amounts).any() and not np.nan_to_num(amounts).any():
            # Its only amounts are formulas, which were never worked out.
            return True
        for depth in reversed(range(len(self.at_groups))):
            # The amounts as shown may be rounded, and so differ a little from their shown sum.
            is_sum = np.isclose(self.so_far - self.at_groups[depth], amounts, rtol=1e-4, atol=0.011)
            if (is_sum & (amounts != 0)).any():
                del self.at_groups[depth + 1 :]
                return True
        return False


def _numbers(cells: pa.Array) -> np.ndarray:
    """As `_number`, which sees only the few cells that are amounts and no plain numbers."""
    is_plain = matches(cells, r"\A-?\d{1,20}(?:\.\d{1,20})?\z")
    found = np.array(without(cells, ~is_plain).cast(pa.float64()).fill_null(0))
    others = ~is_plain & matches(cells, rf"\A(?:\s*{AMOUNT}\s*|{NO_RESULT})\z") & (lengths(cells) > 0)
    found[others] = list(map(_number, cells.filter(from_flags(others)).to_pylist()))
    return found


def _number(cell: str) -> float:
    """An amount, near enough to compare sums; 0 for any other cell, and NaN for a formula with no saved result."""
    if cell == NO_RESULT:
        return math.nan
    if not IS_AMOUNT.fullmatch(text := cell.strip()):
        return 0
    digits = re.sub(r"[^\d.,]", "", text)
    fraction = re.search(r"(?:\.(\d*)|,(\d\d?))\Z", digits)
    value: float = float(re.sub(r"\D", "", digits)[:300]) / 10 ** min(300, len(fraction[0]) - 1 if fraction else 0)
    return -value if text[0] in "-(" else value
