"""The elements of lists, whether typed or in JSON text. An element is text, spelt as a column's value would be."""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.json.keys import Key
from uniques.formats.nested import changed, innermost
from uniques.values.arrays import flags, from_flags, matches, without
from uniques.values.text import clean, decode
from uniques.values.typed import spelt

# Numbers stay as they are written.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None if name == "NaN" else name, strict=False
)
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True)
_PLAIN_STRINGS = r'\A\["[^"\\]*"(?:,"[^"\\]*")*\]\z'


def as_json(values: pa.Array) -> pa.Array:
    """Typed lists as JSON text, in which each single value is a string."""
    count = len(list(innermost(pa.field("", values.type))))
    return spelt(changed(values, [_texts] * count), "", lists_as_json=True).view(pa.string())


def different_elements(values: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
    """For each different element of each list, the list's index and the element; and the lists that are unreadable.

    A list with no element has one that is missing. A value that is no list is its own one element.
    """
    unreadable = pa.nulls(len(values), pa.string())
    is_list = pa.types.is_list(values.type) or pa.types.is_large_list(values.type)
    if not is_list or pa.types.is_nested(values.type.value_type):
        texts = as_json(values) if pa.types.is_nested(values.type) else _texts(values)
        values = _parsed(clean(texts))
        unreadable = without(texts, flags(values.is_valid()))
    sizes = pc.list_value_length(values).fill_null(0).to_numpy()
    empty = np.flatnonzero(sizes == 0)
    owners = np.concatenate([np.repeat(np.arange(len(values)), sizes), empty])
    elements = pa.concat_arrays([clean(_texts(values.flatten())), pa.nulls(len(empty), pa.string())])
    pairs = pa.table({"owner": owners, "element": elements})
    once = pairs.group_by(pairs.column_names, use_threads=False).aggregate([])
    return once["owner"].combine_chunks(), once["element"].combine_chunks(), unreadable


def field_of(elements: pa.Array, field: str) -> pa.Array:
    """Null where an element has no such field, and empty where the field has no value."""
    coded = elements.dictionary_encode()
    return pa.array([_field(text, field) for text in coded.dictionary.to_pylist()], pa.string()).take(coded.indices)


def _texts(values: pa.Array) -> pa.Array:
    return decode(spelt(values, ""))[0]


def _parsed(texts: pa.Array) -> pa.Array:
    """Arrow splits the lists of plain strings. Python parses each different text of the others once."""
    is_plain = matches(texts, _PLAIN_STRINGS)
    inside = pc.binary_slice(without(texts, ~is_plain).view(pa.binary()), len('["'), -len('"]'))
    coded = without(texts, is_plain).dictionary_encode(null_encoding="encode")
    others = pa.array(map(_elements, coded.dictionary.to_pylist()), pa.list_(pa.binary())).take(coded.indices)
    return pc.if_else(from_flags(is_plain), pc.split_pattern(inside, '","'), others).view(pa.list_(pa.string()))


def _elements(text: str | None) -> list[bytes | None] | None:
    """None for text that starts as a JSON list and is none."""
    if text is None or not text.startswith("["):
        return [] if text is None else [text.encode()]
    try:
        return [None if each is None else _text(each).encode() for each in _DECODER.decode(text)]
    except (ValueError, RecursionError):
        return None


def _field(text: str, field: str) -> str | None:
    try:
        element = _DECODER.decode(text) if text.startswith("{") else {}
    except (ValueError, RecursionError):
        return None
    found = (field, element[field]) if field in element else Key(field, [element]).find(element)
    return None if found is None else "" if found[1] is None else _text(found[1])


def _text(value: Any) -> str:
    return value if isinstance(value, str) else _ENCODER.encode(value)
