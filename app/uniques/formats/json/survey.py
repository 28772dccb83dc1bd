"""Finds the lines that bring no new column, so that a pass for a file's columns need not decode each."""

import json
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from uniques.formats.json.syntax import SINGLE_VALUE, STRING, literal
from uniques.values.arrays import Flags, matches

# The pattern doubles with each level of objects, and grows fourfold with each level inside a list.
_MAX_DEPTH, _DEPTH_IN_LISTS = 5, 2


def with_known_columns(lines: pa.Array, columns: Sequence[str]) -> Flags:
    """The lines that are sure to be sound objects with none but these columns."""
    paths = [path for column in columns if len(path := column.split(".")) <= _MAX_DEPTH]
    # RE2 refuses the pattern of very many columns.
    with suppress(pa.ArrowInvalid):
        if paths:
            return matches(lines, rf"\A{_object_with(paths)}\z")
    return np.zeros(len(lines), bool)


def _object_with(paths: Sequence[Sequence[str]]) -> str:
    below: dict[str, list[Sequence[str]]] = {}
    for key, *rest in paths:
        below.setdefault(key, []).append(rest)
    leaves = "|".join(_key(key) for key, rests in below.items() if [] in rests)
    members = [rf"(?:{leaves}): ?(?:{SINGLE_VALUE}|\{{\}}|{_list(_DEPTH_IN_LISTS)})"] if leaves else []
    members += [
        f"(?:{_key(key)}): ?{_object_with(list(filter(None, rests)))}" for key, rests in below.items() if any(rests)
    ]
    return rf"\{{{_several('|'.join(members))}\}}"


def _key(key: str) -> str:
    return "|".join({literal(json.dumps(key, ensure_ascii=escapes)) for escapes in (False, True)})


def _list(depth: int) -> str:
    return rf"\[{_several(_value(depth))}?\]"


def _value(depth: int) -> str:
    if not depth:
        return SINGLE_VALUE
    return rf"{SINGLE_VALUE}|{_list(depth - 1)}|\{{{_several(f'{STRING}: ?(?:{_value(depth - 1)})')}?\}}"


def _several(item: str) -> str:
    return f"(?:(?:{item})(?:, ?(?:{item}))*)"
