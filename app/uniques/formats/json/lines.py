"""JSON Lines: one object a line. Values are text as written, so 7 and "7" are one id."""

import io
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from uniques.errors import DataError
from uniques.formats.json.keys import Key, Path, leaves
from uniques.formats.lines import split_lines
from uniques.formats.reading import Reading
from uniques.formats.records import Block, Reason, Shape
from uniques.formats.stream import HEAD_LINES, Start, refuse_mixed_line_ends
from uniques.values.arrays import Flags, flags, matches, replaced, without
from uniques.values.columns import fold

MAX_DEPTH = 200
_STRING = r'(?s)"(?:[^"\\]|\\.)*"?'
_ESCAPE = re.compile(r'(\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))|\\')
# Stands for a backslash that starts no escape, as in nginx's \x22. It matters only in a wanted value.
_BROKEN = "\ud800"
# Arrow lets pass some tokens that `json` does not, such as `Inf` or `nul` in a value that it skips.
_TOKEN = (
    r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
    r"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|NaN|-?Infinity"
)
_SOUND_OBJECT = rf"\A[ \t]*\{{(?:(?:{_TOKEN})?[ \t,:\[\]{{}}])*(?:{_TOKEN})?\}}[ \t]*\z"
_ESCAPED_LETTER = r"\\u00(?:3[0-9]|[4-7])"


class TooDeep(DataError):
    def __str__(self) -> str:
        return f"its JSON is nested over {MAX_DEPTH} deep, which is the limit."


class _Integer(str):
    """A JSON integer, kept as its digits."""


_DECODER = json.JSONDecoder(
    parse_int=lambda digits: _Integer("0" if digits == "-0" else digits),
    parse_float=str,
    parse_constant=lambda name: None if name == "NaN" else name,
    strict=False,
)


class JsonlParser:
    """Arrow reads a block whose wanted values each keep one type. Python's `json` reads the lines that it cannot."""

    def __init__(self, start: Start, reading: Reading, columns: Sequence[str]) -> None:
        self.json_columns = reading.json_columns
        self.columns = list(columns)
        head = split_lines(start.data, start.whole_file).whole()[:HEAD_LINES]
        _refuse_deep_nesting(head)
        first_records = [record for line in head.to_pylist() if (record := _object(line)) is not None]
        self.keys = {column: Key(column, first_records) for column in columns}
        self.shape = Shape("jsonl", unseen=list(columns))
        # How each column was last spelled and typed.
        self.spelled: dict[str, tuple[Path, pa.DataType]] = {
            column: (tuple(column.split(".")), pa.string()) for column in columns
        }

    def resume(self) -> None:
        for key in self.keys.values():
            key.resumed = True

    def resumable(self) -> bool:
        return all(key.resumable for key in self.keys.values())

    def parse(self, data: bytes, last: bool) -> Block:
        records = split_lines(data, last)
        lines, filled = records.whole(), records.reasons == Reason.KEPT
        _refuse_deep_nesting(lines)
        objects = filled & matches(lines, _SOUND_OBJECT)
        for line in records.shown(np.flatnonzero(objects)[:1]):
            self._read_line(line)
        values = self._read_block(lines, objects) if self.columns else None
        if values is None:
            values, one_by_one = [pa.nulls(len(lines), pa.binary())] * len(self.columns), filled
        else:
            one_by_one = filled & (~objects | self._spelled_otherwise(lines, values))
        if one_by_one.any():
            reasons, rows = zip(*map(self._read_line, records.shown(np.flatnonzero(one_by_one))), strict=True)
            records.reasons[one_by_one] = reasons
            columns = zip(*rows, strict=True)
            values = [replaced(array, one_by_one, column) for array, column in zip(values, columns, strict=True)]
        records.values = values
        return records

    def _read_block(self, lines: pa.Array, objects: Flags) -> list[pa.Array] | None:
        fields = _arrow_fields(list(self.spelled.values()))
        if fields is None or not objects.any():
            return None
        chosen = pa.ListArray.from_arrays([0, int(objects.sum())], lines.filter(pa.array(objects)))
        text = pc.binary_join(chosen, b"\n")[0].as_py()
        try:
            table = pyarrow.json.read_json(
                io.BytesIO(text),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
                pyarrow.json.ParseOptions(pa.schema(fields), unexpected_field_behavior="ignore"),
            )
        except pa.ArrowException:
            return None
        if table.num_rows != objects.sum():
            return None
        rows = pa.array(np.cumsum(objects) - 1, mask=~objects)
        values = []
        for column in self.columns:
            top, *inner = self.spelled[column][0]
            array = table[top].combine_chunks()
            array = pc.struct_field(array, inner) if inner else array
            if pa.types.is_list(array.type):
                # A longer list becomes null here, which sends its line to Python.
                array = pc.list_element(without(array, ~flags(pc.equal(pc.list_value_length(array), 1))), 0)
            if array.null_count < len(array):
                self.shape.note_seen(column)
            values.append(array.cast(pa.string()).view(pa.binary()).take(rows))
        return values

    def _spelled_otherwise(self, lines: pa.Array, values: Sequence[pa.Array]) -> Flags:
        """The lines that may have a key in another case, or with escapes, than the one that Arrow looked for."""
        doubtful = np.zeros(len(lines), bool)
        for column, array in zip(self.columns, values, strict=True):
            if array.null_count:
                absent = np.flatnonzero(flags(array.is_null()))
                key = fold(column.rsplit(".", 1)[-1])
                if key.isascii() and key.replace("_", "").isalnum():
                    absent = absent[matches(lines.take(absent), rf"(?i){key}|\\u")]
                doubtful[absent] = True
            path = self.spelled[column][0]
            if self.keys[column].spelling != ".".join(path):
                # No record has yet shown Python the key that Arrow looked for.
                doubtful |= flags(array.is_valid())
            if path != tuple(column.split(".")):
                # The user's own spelling must not be passed over.
                exact = set(column.split(".")) - set(path)
                doubtful |= matches(lines, "|".join([_ESCAPED_LETTER, *(_quoted(key) for key in exact)]))
        return doubtful

    def _read_line(self, line: bytes) -> tuple[Reason, list[bytes | None]]:
        nothing: list[bytes | None] = [None] * len(self.columns)
        if (record := _object(line)) is None:
            return Reason.BAD_JSON, nothing
        if self.shape.unseen or not self.columns:
            self.shape.note_columns(leaves(record))
        values = [self._value(record, column) for column in self.columns]
        if any(isinstance(value, dict | list) or _BROKEN in (value or "") for value in values):
            return Reason.BAD_VALUE, nothing
        return Reason.KEPT, [None if value is None else value.encode(errors="surrogatepass") for value in values]

    def _value(self, record: dict[str, Any], column: str) -> Any:
        if (found := self.keys[column].find(record)) is None:
            return None
        self.shape.note_seen(column)
        path, value = found
        if column in self.json_columns and isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        # Caddy and Go's other programs log each header as a list, nearly always of one value.
        if in_list := isinstance(value, list) and len(value) < 2:
            value = value[0] if value else None
        if isinstance(value, bool | str):
            kind = pa.bool_() if isinstance(value, bool) else pa.int64() if isinstance(value, _Integer) else pa.string()
            self.spelled[column] = path, pa.list_(kind) if in_list else kind
        return json.dumps(value) if isinstance(value, bool) else value


def _object(line: bytes) -> dict[str, Any] | None:
    text = line.decode(errors="surrogateescape")
    try:
        try:
            record = _DECODER.decode(text)
        except ValueError:
            record = _DECODER.decode(_ESCAPE.sub(lambda found: found[1] or _BROKEN, text))
    except ValueError:
        return None
    return record if isinstance(record, dict) else None


def _quoted(key: str) -> str:
    """A pattern for this key, byte for byte."""
    return "".join(rf"\x{byte:02x}" for byte in f'"{key}"'.encode(errors="surrogateescape"))


def _arrow_fields(wanted: list[tuple[Path, pa.DataType]]) -> list[pa.Field] | None:
    """The nested schema that holds these values, or None if one key would be both a value and an object."""
    fields = []
    for key in dict.fromkeys(path[0] for path, _ in wanted):
        below = [(path[1:], kind) for path, kind in wanted if path[0] == key]
        if all(not path for path, _ in below):
            fields.append(pa.field(key, below[0][1]))
        elif all(path for path, _ in below) and (inner := _arrow_fields(below)):
            fields.append(pa.field(key, pa.struct(inner)))
        else:
            return None
    return fields


def _refuse_deep_nesting(lines: pa.Array) -> None:
    long = lines.filter(pc.greater(pc.binary_length(lines), MAX_DEPTH))
    brackets = pc.add(pc.count_substring(long, "{"), pc.count_substring(long, "["))
    for line in pc.replace_substring_regex(long.filter(pc.greater(brackets, MAX_DEPTH)), _STRING, "").to_pylist():
        bare = np.frombuffer(line, np.uint8)
        steps = np.isin(bare, list(b"{[")).astype(np.int8) - np.isin(bare, list(b"}]"))
        if np.cumsum(steps, dtype=np.int32).max(initial=0) > MAX_DEPTH:
            raise TooDeep


def is_jsonl(start: Start) -> bool:
    """Whether most of the first lines are objects. A log may start with a banner, or in the middle of a line."""
    records = split_lines(start.data, start.whole_file)
    lines = records.whole().filter(pa.array(records.reasons == Reason.KEPT))
    return 2 * int(matches(lines, r'\A[ \t]*\{[ \t]*".*\}[ \t]*\z').sum()) > len(lines)


def open_jsonl(start: Start, reading: Reading, columns: Sequence[str]) -> JsonlParser:
    refuse_mixed_line_ends(start.data)
    if re.match(rb'(?:\xef\xbb\xbf)?\s*\{[ \t\r]*\n\s*"', start.data):
        raise DataError(
            "it is one JSON document, neither one object a line nor an array of them. "
            "Take the records out, as `jq -c '.data[]'` does."
        )
    return JsonlParser(start, reading, columns)
