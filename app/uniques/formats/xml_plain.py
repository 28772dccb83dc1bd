"""The fast way through XML: a run of `<row A="…" B="…"/>`, read without a Python step for each row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from uniques.values.arrays import Ints, slices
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
    quotes = np.flatnonzero(np.frombuffer(data, np.uint8, offset=start) == ord('"')) + start
    opening, closing = quotes[0:-1:2], quotes[1::2]
    if len(opening) < 2:
        return None
    gap_starts = np.append(start, closing[:-1] + 1)
    gaps = slices(data, gap_starts, opening).dictionary_encode()
    form_of_gap = gaps.indices.to_numpy()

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
    unplain = np.flatnonzero((form_of_gap[1:] >= len(names)) | (form_of_gap[1:] == 0))
    if not names or not len(form_of_gap := form_of_gap[: unplain[0] + 1 if len(unplain) else None]):
        return None
    previous_end, next_start = np.array(row_edges).T
    firsts = np.flatnonzero((next_start >= 0)[form_of_gap])
    if len(firsts) < 2:
        return None
    starts = (gap_starts[firsts] + next_start[form_of_gap[firsts]])[:-1]
    ends = (gap_starts[firsts] + previous_end[form_of_gap[firsts]])[1:]
    form_of_gap = form_of_gap[: firsts[-1]]

    values = []
    for column in columns:
        places = np.flatnonzero(np.array([fold(name) == fold(column) for name in names])[form_of_gap])
        rows = np.searchsorted(firsts, places, side="right") - 1
        if (np.diff(rows) == 0).any():
            return None
        found = slices(data, opening[places] + 1, closing[places])
        if len(found) < len(starts):
            index = np.full(len(starts), -1)
            index[rows] = np.arange(len(rows))
            found = found.take(pa.array(index, mask=index < 0))
        values.append(found)
    return PlainRows(starts, ends, values, names[: form_of_gap.max() + 1])
