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
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import IO, Any

MAX_MEMORY = 2 << 30
# Its last word on standard error. An exit status is lost where the parent ignores SIGCHLD.
DONE = "done"
_FIRST_ROWS = 300


def main() -> None:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum  # noqa: PLC0415 - an extra

    # macOS has no such limit.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    # A dump of this process would hold the workbook's values.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    requests, out = sys.stdin.buffer, io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="")
    book = CalamineWorkbook.from_filelike(io.BytesIO(requests.read(int(requests.readline()))))
    load, listed = lru_cache(1)(book.get_sheet_by_name), []
    for sheet in (sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet):
        load.cache_clear()
        first = io.StringIO()
        _write(islice(_rows(load(sheet.name)), _FIRST_ROWS), first)
        listed.append((sheet.name, sheet.visible == SheetVisibleEnum.Visible, first.getvalue()))
    print(json.dumps(listed), file=out, flush=True)
    chosen = listed[int(requests.readline())][0]
    if chosen != listed[-1][0]:
        load.cache_clear()
    _write(_rows(load(chosen)), out)
    out.flush()
    sys.stderr.write(DONE)


def _rows(sheet: Any) -> Iterator[list[str]]:
    """From cell A1 on, so that rows and columns have the numbers that the user sees."""
    if sheet.start:
        margin = [""] * sheet.start[1]
        yield from (margin + [cell if type(cell) is str else _text(cell) for cell in row] for row in sheet.iter_rows())


def _write(rows: Iterable[list[str]], out: IO[str]) -> None:
    csv.writer(out).writerows(rows)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        # A spreadsheet shows 15 digits, which hides what is left of binary fractions. An id needs all of its own.
        return format(Decimal(repr(cell + 0.0).removesuffix(".0") if cell.is_integer() else f"{cell:.15g}"), "f")
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


if __name__ == "__main__":
    main()
