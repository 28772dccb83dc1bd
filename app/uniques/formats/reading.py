"""What the user has said about how the files are written. Nothing here loads Arrow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from uniques.formats.logs.options import LogReading
from uniques.formats.registry import FORMATS
from uniques.ledger import ResultLayout
from uniques.options import option

_SEPARATOR_NAMES = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " ", r"\t": "\t"}
_SEPARATOR_NAMES |= dict.fromkeys((r"\x01", r"\001", r"\u0001"), "\x01")


def _separator(value: str) -> str:
    sep = _SEPARATOR_NAMES.get(value.lower(), value)
    if len(sep) != 1 or not sep.isascii() or sep in '"\r\n':
        raise ValueError(f"give one ASCII character, or one of {', '.join(_SEPARATOR_NAMES)}")
    return sep


def _encoding(name: str) -> str:
    try:
        "".encode(name)
        b"a".decode(name, "ignore")
    except (LookupError, ValueError):
        raise ValueError("unknown name. Try utf-8, gb18030, big5, utf-16 or latin-1") from None
    return name


@dataclass(frozen=True)
class Reading(LogReading):
    format: str | None = option(
        "how the input is written (default: by job, or by file ending)", "NAME", choices=tuple(FORMATS)
    )
    sep: str | None = option("the field separator (default: the one that fits)", "CHAR", convert=_separator)
    quote: str | None = option(
        "how a quote inside a quoted field is written, or none if quotes are plain characters "
        "(default: the one that fits)",
        "STYLE",
        choices=("double", "backslash", "none"),
    )
    header: bool = option("the input has a header, although no column is given by name")
    encoding: str | None = option(
        "the input's encoding, such as gb18030 or utf-16 (default: UTF-8)", "NAME", convert=_encoding
    )
    sheet: str | None = option("the workbook's sheet (default: the one that has the named columns)", "NAME")
    member: str | None = option("read only the members of an archive that match", "PATTERN")
    # Set by a job: the table to take from a Stack Exchange site's archive, when `member` names none.
    site_table: str | None = None
    # The wanted columns in which a JSON list or object is a value, as JSON text.
    json_columns: tuple[str, ...] = ()
    # The wanted columns that an older typed file may lack, and the folded columns of the input's fullest file. A file
    # with any other column is no older one: it may have the wanted column under that name.
    may_lack: tuple[str, ...] = ()
    fullest: frozenset[str] = frozenset()
    # Set for one file, when an earlier reading of all of it calls for another: see `delimited/rereading.py`.
    tried_quote: str | None = None
    has_subtotals: bool = False
    # Set for the parts of one of our own results.
    result: ResultLayout | None = None
    # Takes each wanted column's `Extremes` in a row group. If it gives a list, no record of that group will be kept,
    # and only those columns need their true values.
    sieve: Callable[[Mapping[str, Any]], list[str] | None] | None = None
