"""The fast way through XML: a run of `<row A="…" B="…"/>`, read without a Python step for each row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from uniques.values.arrays import Ints, from_numbers, slices, without
from uniques.values.columns import fold

_NAME = rb"([A-Za-z_][\w.:-]*)"
_SPACE = rb"[ \t\r\n]"
_NEXT_ATTRIBUTE = re.compile(_SPACE + rb"+" + _NAME + rb"=")
_NEXT_ROW = re.compile(rb"(%s*/>)?(%s*)<row%s+%s=" % (_SPACE, _SPACE, _SPACE, _NAME))


@dataclass(frozen=True)
class PlainRows:
    starts: Ints
    ends: Ints
    # Attribute values as written, with their references not yet replaced.
    values: list[pa.Array]
    attributes: list[str]


def plain_rows(data: bytes, start: int, columns: Sequence[str]) -> PlainRows | None:
    """The longest run of plain rows from `start`, less its last row, which nothing proves to be whole.

    What lies between one attribute's value and the next takes few forms, such as ` UserId=` or ` />⏎<row Id=`.
    Checking each form once therefore checks the structure of every row.
    """
    quotes = np.flatnonzero(np.frombuffer(data, np.uint8, offset=start) == ord('"'))
    quotes = quotes[: len(quotes) // 2 * 2]
    if len(quotes) < 4:
        return None
    # Gaps and values alternate in one array over the data. The values are null in it, and so cost nothing.
    edges = np.zeros(len(quotes) + 1, np.int32)
    edges[1:] = quotes
    edges[2::2] += 1
    edges += start
    buffers = [b"\x55" * (len(quotes) // 8 + 1), edges, data]
    gaps = pa.Array.from_buffers(pa.binary(), len(quotes), list(map(pa.py_buffer, buffers))).dictionary_encode()
    form_of_gap = np.frombuffer(gaps.indices.buffers()[1], np.int32, len(quotes))[::2].astype(np.intp)
    gap_starts, opening, value_ends = edges[0::2], edges[1::2], edges[2::2]

    # Forms are numbered in order of first use, so the first that is not plain ends the run.
    names: list[str] = []
    row_edges: list[tuple[int, int]] = []
    for form in (scalar.as_py() for scalar in gaps.dictionary):
        row, attribute = _NEXT_ROW.fullmatch(form), _NEXT_ATTRIBUTE.fullmatch(form)
        if row and bool(row[1]) == bool(names):
            names.append(row[3].decode())
            row_edges.append((row.start(2), row.end(2)))
        elif attribute and names:
            names.append(attribute[1].decode())
            row_edges.append((-1, -1))
        else:
            break
    # Only the run's first row may start without the end of another.
    if len(names) < len(gaps.dictionary) or not form_of_gap[1:].all():
        unplain = (form_of_gap[1:] >= len(names)) | (form_of_gap[1:] == 0)
        form_of_gap = form_of_gap[: unplain.argmax() + 1]
    if not names:
        return None
    previous_end, next_start = np.array(row_edges).T
    firsts = np.flatnonzero((next_start >= 0).take(form_of_gap))
    if len(firsts) < 2:
        return None
    row_gaps, row_forms = gap_starts[firsts], form_of_gap[firsts]
    starts, ends = (row_gaps + next_start[row_forms])[:-1], (row_gaps + previous_end[row_forms])[1:]
    form_of_gap = form_of_gap[: firsts[-1]]

    values = []
    for column in columns:
        places = np.flatnonzero(np.array([fold(name) == fold(column) for name in names]).take(form_of_gap))
        rows = np.searchsorted(firsts, places, side="right") - 1
        if (np.diff(rows) == 0).any():
            return None
        found = slices(data, opening[places].astype(np.int64) + 1, value_ends[places].astype(np.int64) - 1)
        if len(found) < len(starts):
            index = np.full(len(starts), -1)
            index[rows] = np.arange(len(rows))
            found = found.take(without(from_numbers(index), index < 0))
        values.append(found)
    return PlainRows(starts, ends, values, names[: form_of_gap.max() + 1])
