"""Every format, in one row each. A row names its code as text, so that `--help` can list it without loading Arrow."""

import re
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Format:
    # `module:function` below `uniques.formats`. For text it takes a `Start`, the `Reading` and the wanted columns, and
    # gives a `Parser`. Otherwise it takes an open file in place of the `Start`, and gives a `Reader`.
    opener: str
    endings: tuple[str, ...] = ()
    # The column that `--every` and `load` use when `--time` names none.
    time_column: str | None = None
    # What the files of a format that is not text start with.
    signature: bytes | None = None

    def open(self, *arguments: Any) -> Any:
        return resolve_name(f"uniques.formats.{self.opener}")(*arguments)


FORMATS = {
    "delimited": Format("delimited.parser:open_delimited", ("csv", "tsv", "tab", "psv")),
    "jsonl": Format("jsonl:open_jsonl", ("jsonl", "ndjson", "json")),
    "parquet": Format("parquet:ParquetReader", ("parquet", "pq"), signature=b"PAR1"),
    "xml-rows": Format("xml.parser:open_xml", ("xml",)),
    "access-log": Format("logs.access_log:open_access_log", time_column="time"),
    "track-log": Format("delimited.parser:open_fixed", time_column="trackTime"),
    "products": Format("delimited.parser:open_fixed", time_column="date"),
    "key-value": Format("delimited.parser:open_fixed"),
    "lines": Format("lines:open_lines"),
}


def time_column(format_name: str | None) -> str | None:
    return FORMATS[format_name].time_column if format_name else None


def ending(name: str) -> str:
    """A file's ending, looking past compression and rotation numbers: `csv` for `a.CSV.1.gz`."""
    bare = re.sub(r"(?:\.(?:gz|gzip|bz2|xz|zst|zstd)|[.-]\d+)*$", "", name.lower()[-255:])
    return bare.rpartition(".")[2] if "." in bare else ""
