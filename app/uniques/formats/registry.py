"""Every format, in one row each. Nothing here loads Arrow."""

import re

from uniques.formats.format import Format
from uniques.formats.logs.formats import LOG_FORMATS

FORMATS = {
    "delimited": Format("delimited.parser:open_delimited", ("csv", "tsv", "tab", "psv")),
    "jsonl": Format("jsonl:open_jsonl", ("jsonl", "ndjson", "json"), recognises="jsonl:is_jsonl"),
    "parquet": Format("parquet:ParquetReader", ("parquet", "pq"), signature=b"PAR1"),
    "xml-rows": Format("xml.parser:open_xml", ("xml",)),
    **LOG_FORMATS,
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
