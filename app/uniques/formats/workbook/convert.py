"""Turns a workbook's sheet into CSV, as a process of its own.

Calamine holds a whole sheet in memory, and ends its process if it cannot. A few kilobytes can ask for terabytes, as
with one cell in the last row and column. So it runs apart, with a limit, and imports little to start quickly.

Standard input gives the workbook's size in one line, and its bytes. The answer is one line of JSON: each sheet's name,
whether it is visible, and its first rows. Standard input then gives a sheet's place in that list, and its CSV follows.
"""

import csv
import io
import json
import resource
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import IO, Any

from uniques.formats.placeholders import LONG_NUMBER
from uniques.formats.workbook.mend import Range, mended, open_document_merges

MAX_MEMORY = 2 << 30
# Its last word on standard error. An exit status is lost where the parent ignores SIGCHLD.
DONE = "done"
_FIRST_ROWS = 300
_FIRST_LONG_NUMBER = 10**15


def main() -> None:
    import python_calamine as calamine  # noqa: PLC0415 - an extra

    # macOS has no such limit.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    # A dump of this process would hold the workbook's values.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    requests, out = sys.stdin.buffer, io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="")
    content = mended(requests.read(int(requests.readline())))
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))

    @lru_cache(1)
    def load(name: str) -> tuple[Any, list[Range]]:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        except calamine.MergedCellsNotSupported:
            return book.get_sheet_by_name(name, load_merged_cells=False), open_document_merges(content, name)
        return sheet, sheet.merged_cell_ranges

    listed = []
    for sheet in (sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet):
        load.cache_clear()
        first = io.StringIO()
        _write(islice(_rows(*load(sheet.name)), _FIRST_ROWS), first)
        listed.append((sheet.name, sheet.visible == calamine.SheetVisibleEnum.Visible, first.getvalue()))
    print(json.dumps(listed), file=out, flush=True)
    chosen = listed[int(requests.readline())][0]
    if chosen != listed[-1][0]:
        load.cache_clear()
    _write(_rows(*load(chosen)), out)
    out.flush()
    sys.stderr.write(DONE)


def _rows(sheet: Any, merges: list[Range]) -> Iterator[list[str]]:
    """From cell A1 on, so that rows and columns have the numbers that the user sees."""
    if not sheet.start:
        return iter(())
    margin = [""] * sheet.start[1]
    rows = (margin + [cell if type(cell) is str else _text(cell) for cell in row] for row in sheet.iter_rows())
    return _with_merges_filled(rows, merges, len(margin)) if merges else rows


def _with_merges_filled(rows: Iterator[list[str]], merges: list[Range], margin: int) -> Iterator[list[str]]:
    """Each cell of a merged range has the range's value."""
    by_first_row = defaultdict(list)
    for (top, left), (bottom, right) in merges:
        by_first_row[top].append((bottom, left, right))
    reaching: list[tuple[int, int, int, str]] = []
    for number, row in enumerate(rows):
        # A title or a note that is merged across the table is one text, and no row of values.
        is_banner = number in by_first_row and not reaching and sum(map(bool, row)) == 1
        reaching += [
            (bottom, left, min(right, len(row) - 1), row[left])
            for bottom, left, right in by_first_row.get(number, ())
            if left < len(row) and not (is_banner and left == margin and right > left)
        ]
        for _, left, right, value in reaching:
            row[left : right + 1] = [value] * (right + 1 - left)
        reaching = [merge for merge in reaching if merge[0] > number]
        yield row


def _write(rows: Iterable[list[str]], out: IO[str]) -> None:
    csv.writer(out).writerows(rows)


def _text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if not isinstance(cell, (int, float)):
        return str(cell)
    if isinstance(cell, float) and not cell.is_integer():
        # A spreadsheet shows 15 digits, which hides what is left of binary fractions.
        return format(Decimal(f"{cell:.15g}"), "f")
    if abs(cell) < _FIRST_LONG_NUMBER:
        return str(int(cell))
    return format(Decimal(repr(cell).removesuffix(".0")), "f") + LONG_NUMBER


if __name__ == "__main__":
    main()
