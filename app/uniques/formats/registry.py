"""Every format, in one row each. Nothing here loads Arrow."""

import re

from uniques.formats.format import Format
from uniques.formats.logs.formats import LOG_FORMATS

FORMATS = {
    "delimited": Format("delimited.parser:open_delimited", ("csv", "tsv", "tab", "psv")),
    # Packing passes on no zip but a workbook. The other signature is that of Office's older files.
    "workbook": Format(
        "workbook.sheets:open_workbook",
        signature=rb"PK\x03\x04|\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
        turns_into="delimited",
    ),
    "jsonl": Format("json.lines:open_jsonl", ("jsonl", "ndjson", "json"), recognises="json.lines:is_jsonl"),
    "json-array": Format("json.array:open_json_array", recognises="json.array:is_json_array", turns_into="jsonl"),
    # Text may start with these letters too, as `ORCID` does, but has no such control characters after them.
    "parquet": Format("parquet:ParquetReader", ("parquet", "pq"), signature=rb"PAR1[\0-\x08\x0e-\x1f]"),
    "orc": Format("orc.reader:OrcReader", ("orc",), signature=rb"ORC(?s:.{0,512}?)[\0\x02-\x08]"),
    "avro": Format("avro.reader:AvroReader", ("avro",), signature=rb"Obj\x01(?s:.{1,4}?)[\0\x02-\x08\x0e-\x1f]"),
    "xml-rows": Format("xml.parser:open_xml", ("xml",)),
    **LOG_FORMATS,
    "track-log": Format("delimited.parser:open_fixed", time_column="trackTime"),
    "products": Format("delimited.parser:open_fixed", time_column="date"),
    "key-value": Format("delimited.parser:open_fixed"),
    "result": Format("result:open_result"),
    "lines": Format("lines:open_lines"),
}


def time_column(format_name: str | None) -> str | None:
    return FORMATS[format_name].time_column if format_name else None


def ending(name: str) -> str:
    """A file's ending, looking past compression and rotation numbers: `csv` for `a.CSV.1.gz`."""
    bare = re.sub(r"(?:\.(?:gz|gzip|bz2|xz|zst|zstd|deflate|snappy|lz4)|[.-]\d+)*$", "", name.lower()[-255:])
    return bare.rpartition(".")[2] if "." in bare else ""
