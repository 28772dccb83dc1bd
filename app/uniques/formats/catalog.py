"""The formats by name and by file ending, and the parser for each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from uniques.errors import DataError, UsageError
from uniques.formats import access_log
from uniques.formats.delimited import DelimitedParser
from uniques.formats.fixed import KEY_VALUE, PRODUCTS, TRACK_LOG, fixed_layout
from uniques.formats.jsonl import JsonlParser
from uniques.formats.layout import Head, delimited_layout
from uniques.formats.lines import LinesParser
from uniques.formats.records import Parser
from uniques.formats.stream import refuse_mixed_line_ends
from uniques.formats.xml_rows import XmlRowsParser
from uniques.options import FORMATS
from uniques.values.columns import find_column, is_position

_FIXED = {fixed.name: fixed for fixed in (TRACK_LOG, PRODUCTS, KEY_VALUE)}
_COLUMNS = {"access-log": access_log.COLUMNS, "lines": ("line",)}
_ENDINGS = {
    **dict.fromkeys(("csv", "tsv", "tab", "psv"), "delimited"),
    **dict.fromkeys(("jsonl", "ndjson", "json"), "jsonl"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    "xml": "xml-rows",
}
TIME_COLUMNS = {"access-log": "time", "track-log": "trackTime", "products": "date"}


@dataclass(frozen=True)
class Reading:
    """What the user has said about how the files are written."""

    format: str | None = None
    sep: str | None = None
    encoding: str | None = None
    header: bool = False
    member: str | None = None
    # The table to take from a Stack Exchange site's archive, when `member` names none.
    site_table: str | None = None


def ending(name: str) -> str:
    """A file's ending, looking past compression and rotation numbers: `csv` for `a.CSV.1.gz`."""
    bare = re.sub(r"(?:\.(?:gz|gzip|bz2|xz|zst|zstd)|[.-]\d+)*$", "", name.lower()[-255:])
    return bare.rpartition(".")[2] if "." in bare else ""


def check_columns(format_name: str | None, columns: Sequence[str]) -> None:
    """Refuse a column that the format cannot have, before anything is read."""
    for column in columns:
        if format_name in _FIXED:
            _FIXED[format_name].index(column)
        elif format_name in _COLUMNS:
            find_column(column, _COLUMNS[format_name])


def format_of(name: str, reading: Reading) -> str | None:
    return reading.format or _ENDINGS.get(ending(name)) or ("delimited" if reading.sep else None)


def open_parser(name: str, head: bytes, whole_file: bool, reading: Reading, columns: Sequence[str]) -> Parser:
    """The parser for a text file that starts with `head`."""
    format_name = format_of(name, reading)
    if format_name is None:
        return _if_it_has_a_header(name, head, whole_file, reading, columns)
    if format_name == "lines":
        return LinesParser(head, whole_file, len(columns), reading.header)
    if format_name == "xml-rows":
        return XmlRowsParser(head, columns)
    refuse_mixed_line_ends(head)
    if format_name == "access-log":
        return access_log.AccessLogParser(columns)
    if format_name == "jsonl":
        if re.match(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*\{|\{[ \t\r]*\n\s*")', head):
            raise DataError("it is one JSON document, not one object a line. Convert it, as `jq -c '.[]'` does.")
        return JsonlParser(columns)
    if fixed := _FIXED.get(format_name):
        layout = fixed_layout(fixed, Head(head, whole_file, reading.sep, "\t"), columns)
        return DelimitedParser(format_name, layout, fixed)
    usual_sep = "\t" if ending(name) in ("tsv", "tab") else ","
    layout = delimited_layout(Head(head, whole_file, reading.sep, usual_sep), columns, reading.header)
    return DelimitedParser(format_name, layout)


def _if_it_has_a_header(name: str, head: bytes, whole_file: bool, reading: Reading, columns: Sequence[str]) -> Parser:
    """A header that holds the named columns proves a file to be delimited, whatever its ending."""
    cure = f"Its ending names no format; give --format, one of: {', '.join(FORMATS)}."
    if all(map(is_position, columns)):
        raise UsageError(cure)
    try:
        return open_parser(name, head, whole_file, Reading("delimited", header=reading.header), columns)
    except UsageError as error:
        raise UsageError(f"{str(error).partition(' With no header')[0][:400]} {cure}") from None
