"""Typed values as compact JSON, a whole column at a time. Python spells only what Arrow would spell otherwise."""

import json
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import content, flags, from_flags, from_numbers, matches, may_hold, replaced, without
from uniques.values.binary import is_binary, spelt_bytes

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


def json_texts(values: pa.Array) -> pa.Array:
    """Null stays null."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        return json_texts(values.dictionary_decode())
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return _quoted(values.cast(pa.string()))
    if is_binary(kind):
        return _quoted(spelt_bytes(values))
    if pa.types.is_integer(kind) or kind == pa.bool_():
        return values.cast(pa.string())
    if pa.types.is_struct(kind) and kind.num_fields:
        objects = json_objects([field.name for field in kind], list(map(json_texts, values.flatten())))
        return without(objects, flags(values.is_null()))
    if pa.types.is_map(kind):
        pairs = values.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        keys, items = map(json_texts, pairs.flatten().flatten())
        keys = pc.if_else(pc.starts_with(keys, '"'), keys, _quoted(keys))
        return _joined(pairs, pc.binary_join_element_wise(keys, items.fill_null("null"), ":"), "{}")
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return _joined(values, json_texts(values.flatten()).fill_null("null"), "[]")
    return pa.array([None if value is None else to_json(value) for value in values.to_pylist()], pa.string())


def json_objects(names: Sequence[str], texts: Sequence[pa.Array]) -> pa.Array:
    """An object for each row of these columns, which are JSON already."""
    keys = (f"{',' if place else '{'}{to_json(name)}:" for place, name in enumerate(names))
    parts = (part for member in zip(keys, texts, strict=True) for part in member)
    return pc.binary_join_element_wise(*parts, "}", "", null_handling="replace", null_replacement="null")


def _quoted(text: pa.Array) -> pa.Array:
    quoted = pc.binary_join_element_wise('"', text, '"', "")
    if content(text).min(initial=0xFF) >= ord(" ") and not may_hold(text, b'"\\'):
        return quoted
    to_escape = matches(text.view(pa.binary()), r'["\\\x00-\x1f]')
    return replaced(quoted, to_escape, list(map(to_json, text.filter(from_flags(to_escape)).to_pylist())))


def _joined(lists: pa.Array, elements: pa.Array, brackets: str) -> pa.Array:
    """`elements` are the texts of the flattened `lists`."""
    sizes = pc.list_value_length(lists).fill_null(0).to_numpy()
    edges = from_numbers(np.concatenate(([0], sizes)).cumsum(dtype=np.int32))
    inside = pc.binary_join(pa.ListArray.from_arrays(edges, elements, mask=lists.is_null()), ",")
    return pc.binary_join_element_wise(brackets[0], inside, brackets[1], "")
