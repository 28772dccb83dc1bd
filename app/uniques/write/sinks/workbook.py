"""One Excel workbook, of one sheet."""

from datetime import datetime
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from uniques.engines.engine import Engine
from uniques.engines.scratch import new_file
from uniques.errors import DataError, UsageError
from uniques.values.typed import is_number, spelt
from uniques.write.answer import Answer
from uniques.write.rows import SavedRows
from uniques.write.sinks.file import FileSink

# Excel's limits. A cell's is in units of UTF-16.
MAX_ROWS, _MAX_COLUMNS, _MAX_CELL = 1_048_576, 16_384, 32_767
# A spreadsheet would round a whole number from here on.
_FIRST_LONG_NUMBER = 10**15
_CURE = "Write a .csv or .parquet file."
_COLUMN_WIDTH = 16


class WorkbookSink(FileSink):
    endings = ("xlsx",)
    is_typed = True

    def check_options(self) -> None:
        super().check_options()
        if not find_spec("xlsxwriter"):
            raise UsageError("workbooks need the extra: pip install '.[workbooks]' in the project's folder.")

    def write(self, engine: Engine, answer: Answer, path: Path) -> None:
        from xlsxwriter import Workbook  # noqa: PLC0415 - an extra

        rows = SavedRows.of(engine, answer)
        if rows.count >= MAX_ROWS or len(rows.schema) > _MAX_COLUMNS:
            raise DataError(
                f"{self.given}: the result has {rows.count:,} rows of {len(rows.schema):,} columns, and a sheet holds "
                f"{MAX_ROWS - 1:,} of {_MAX_COLUMNS:,} under their names. {_CURE}"
            )
        options = {"constant_memory": True, "tmpdir": str(engine.scratch()), "use_zip64": True}
        with new_file(path) as file, Workbook(file, options) as book:
            # In place of the time of the run, so that the same rows give the same file.
            book.set_properties({"created": datetime(2000, 1, 1)})
            self._fill(book, rows)

    def _fill(self, book: Any, rows: SavedRows) -> None:
        sheet, names = book.add_worksheet(), rows.schema.names
        # In this format a text stays one when somebody edits its cell.
        as_text = book.add_format({"num_format": "@"})
        sheet.set_column(0, len(names) - 1, _COLUMN_WIDTH)
        sheet.freeze_panes(1, 0)

        def put(row: int, cells: Any) -> None:
            for column, cell in enumerate(cells):
                if isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif isinstance(cell, float):
                    sheet.write_number(row, column, cell)
                elif cell and len(cell) > _MAX_CELL // 2 and len(cell.encode("utf-16-le")) > 2 * _MAX_CELL:
                    raise DataError(
                        f"{self.given}: in row {row + 1:,}, column {names[column][:40]!r} has over {_MAX_CELL:,} "
                        f"characters, which is the limit for a cell. {_CURE}"
                    )
                elif cell and cell.startswith("<r>") and cell.endswith("</r>"):
                    # XlsxWriter would take it for XML of its own. In pieces, it is escaped.
                    sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], as_text)
                elif cell:
                    sheet.write_string(row, column, cell, as_text)

        records = (cells for batch in rows for cells in zip(*map(_cells, batch.columns), strict=True))
        for row, cells in enumerate(chain([names], records)):
            put(row, cells)


def _cells(values: pa.Array) -> list[Any]:
    """Booleans, numbers that a spreadsheet can hold, and all else as text."""
    if values.type == pa.bool_():
        return list(values.to_pylist())
    texts = spelt(values, "", lists_as_json=True).view(pa.string()).to_pylist()
    if not is_number(values):
        return list(texts)
    return [text and (number if abs(number := float(text)) < _FIRST_LONG_NUMBER else text) for text in texts]
