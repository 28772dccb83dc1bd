"""Takes the wanted values out of many JSON objects at once, with Arrow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from uniques.formats.json.keys import Path
from uniques.formats.json.syntax import literal
from uniques.values.arrays import Flags, content, flags, from_numbers, to_numbers, without
from uniques.values.json_text import json_texts

# Any number or boolean but -0, which is spelt 0.
_BARE_VALUE = r"-?(?:0|[1-9]\d*)(?:\.\d+(?:[eE][+-]?\d+)?|[eE][+-]?\d+)|-?[1-9]\d*|0|true|false"
_PIECES = 32
_ARROW_BLOCK_BYTES = 1 << 18


@dataclass(frozen=True)
class Expected:
    """Where a column's value is, and of what type, going by the records so far."""

    path: Path
    # None for fractions, which Arrow would round, and for values of several types. Those are put in quotes first.
    kind: pa.DataType | None
    in_list: bool = False
    # The list itself is wanted, as JSON text.
    is_whole: bool = False


def read_columns(lines: pa.Array, expected: Sequence[Expected]) -> tuple[list[pa.Array], Flags]:
    """Each column's values as bytes, and which lines have been read. Each line is in braces, and has its line end."""
    fields = _fields([(each.path, _arrow_type(each)) for each in expected])
    if fields is None:
        return _unread(lines, expected)
    if found := _read(lines, expected, fields):
        return found
    # One odd line makes Arrow refuse all. It then costs only the lines around it.
    step = 1 + len(lines) // _PIECES
    pieces = (lines[start : start + step] for start in range(0, len(lines), step))
    values, were_read = zip(*(_read(each, expected, fields) or _unread(each, expected) for each in pieces), strict=True)
    return [pa.concat_arrays(column) for column in zip(*values, strict=True)], np.concatenate(were_read)


def _unread(lines: pa.Array, expected: Sequence[Expected]) -> tuple[list[pa.Array], Flags]:
    return [pa.nulls(len(lines), pa.binary())] * len(expected), np.zeros(len(lines), bool)


def _read(lines: pa.Array, expected: Sequence[Expected], fields: list[pa.Field]) -> tuple[list[pa.Array], Flags] | None:
    for key in {each.path[-1] for each in expected if each.kind is None}:
        lines = pc.replace_substring_regex(lines, rf'("{literal(key)}" ?: ?\[?)({_BARE_VALUE})', r'\1"\2"')
    longest = int(to_numbers(pc.binary_length(lines)).max())
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(pa.py_buffer(content(lines))),
            pyarrow.json.ReadOptions(use_threads=False, block_size=max(_ARROW_BLOCK_BYTES, longest + 1)),
            pyarrow.json.ParseOptions(pa.schema(fields), unexpected_field_behavior="ignore"),
        )
    except pa.ArrowException:
        return None
    if table.num_rows != len(lines):
        return None
    values, was_read = [], np.ones(len(lines), bool)
    for each in expected:
        top, *inner = each.path
        array = table[top].combine_chunks()
        array = pc.struct_field(array, inner) if inner else array
        if each.is_whole:
            array = json_texts(array.cast(pa.list_(pa.string())))
        elif each.in_list:
            edges = to_numbers(array.offsets)
            sizes = np.diff(edges) * flags(array.is_valid())
            was_read &= sizes < 2
            array = array.values.take(without(from_numbers(edges[:-1].copy()), sizes != 1))
        values.append(array.cast(pa.string()).view(pa.binary()))
    return values, was_read


def _arrow_type(expected: Expected) -> pa.DataType:
    kind = expected.kind or pa.string()
    return pa.list_(kind) if expected.in_list else kind


def _fields(wanted: list[tuple[Path, pa.DataType]]) -> list[pa.Field] | None:
    """The nested schema that holds these values, or None if one key would be of two types."""
    fields = []
    for key in dict.fromkeys(path[0] for path, _ in wanted):
        below = [(path[1:], kind) for path, kind in wanted if path[0] == key]
        if all(each == ((), below[0][1]) for each in below):
            fields.append(pa.field(key, below[0][1]))
        elif all(path for path, _ in below) and (inner := _fields(below)):
            fields.append(pa.field(key, pa.struct(inner)))
        else:
            return None
    return fields
