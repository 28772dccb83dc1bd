"""Cuts a block of delimited text into rows and cells."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.delimited import bits
from uniques.formats.delimited.quotes import BACKSLASH, BODIES, NONE, QUOTE, Dialect, Quoting, find_quoting
from uniques.formats.delimited.separators import find_separators
from uniques.formats.delimited.unquote import unescaped, unquoted, value_of, without_formulas
from uniques.formats.lines import LF, Blanks, line_bounds
from uniques.values.arrays import (
    Bytes,
    Flags,
    Ints,
    content,
    content_starts,
    from_flags,
    from_numbers,
    lengths,
    matches,
    packed_places,
    slices,
)

_blanks = cache(Blanks)
_BACKTICK = ord("`")


class Rows:
    def __init__(self, data: bytes, dialect: Dialect, last: bool, wanted: Sequence[int] = ()) -> None:
        self.data, self.dialect, sep = data, dialect, dialect.sep
        self.buffer: Bytes = np.frombuffer(data, np.uint8)
        line_ends, separators = bits.where(self.buffer, LF), bits.where(self.buffer, ord(sep))
        self.quoting: Quoting | None = None
        # Whether quotes enclose a line break, and a separator.
        self.has_long_rows = self.hides_separators = False
        if dialect.quote != NONE and b'"' in data:
            self.quoting = find_quoting(data, dialect, separators, line_ends, last)
            inside = self.quoting.inside
            self.has_long_rows, self.hides_separators = (bool((of & inside).any()) for of in (line_ends, separators))
            line_ends, separators = line_ends & ~inside, separators & ~inside
        self.starts, self.ends, self.consumed = line_bounds(data, packed_places(line_ends.view(np.uint8)), last)
        self.initials: Bytes = self.buffer.take(self.starts, mode="clip")
        blanks = _blanks(sep if dialect.quote == NONE else sep + '"')
        self.blank = blanks.find(data, self.starts, self.ends, self.initials)
        self._separators = find_separators(separators, self.starts, self.ends, wanted)
        self._separator_bits = separators
        self.widths: Ints = self._separators.counts + 1
        self.narrowest, self.widest = int(self.widths.min(initial=len(data))), int(self.widths.max(initial=0))

    def __len__(self) -> int:
        return len(self.starts)

    def cell_ends(self, indexes: Sequence[int]) -> list[Ints]:
        """For each of the ascending indexes, where that cell of each row ends, or where a shorter row does."""
        inner = [index for index in indexes if index < self.widest - 1]
        found = (
            cuts if self.narrowest > index + 1 else np.where(self.widths > index + 1, cuts, self.ends)
            for index, cuts in zip(inner, self._separators.nth(inner), strict=True)
        )
        return [*found, *[self.ends] * (len(indexes) - len(inner))]

    def columns(self, indexes: Sequence[int]) -> list[pa.Array]:
        """For each index, that cell's value in every row; empty where a row is too short."""
        if not (indexes and len(self)):
            return [pa.nulls(0, pa.binary())] * len(indexes)
        ascending, style = sorted(set(indexes)), self.dialect.quote
        edges = self._edges(ascending)
        were_quoted = self._drop_quotes(edges) if self.quoting and self.quoting.is_tidy else None
        cells, count = _by_column(self.data, edges), len(self)
        found = [cells.slice(start, count) for start in range(0, len(cells), count)]
        has_quotes = b'"' in self.data and (content(cells) == QUOTE).any()
        if were_quoted is None:
            found = [unquoted(column, style) for column in found] if self.quoting else found
        elif has_quotes or style == BACKSLASH:
            found = [unescaped(column, were_quoted[:, place], style) for place, column in enumerate(found)]
        if has_quotes and b"=" in self.data:
            found = [without_formulas(column) if _may_start_with(column, "=") else column for column in found]
        if self._backticked is not None:
            mask = from_flags(self._backticked)
            found = [pc.if_else(mask, pc.binary_replace_slice(column, 0, 1, b""), column) for column in found]
        by_index = dict(zip(ascending, found, strict=True))
        return [by_index[index] for index in indexes]

    def _edges(self, indexes: list[int]) -> np.ndarray:
        """By row and by index, where the cell starts and where it ends."""
        needed = sorted({edge for index in indexes for edge in (index - 1, index)} - {-1})
        ends = dict(zip(needed, self.cell_ends(needed), strict=True))
        edges = np.empty((len(self), len(indexes), 2), np.int32)
        for place, index in enumerate(indexes):
            start = ends[index - 1] + 1 if index else self.starts
            edges[:, place, 0] = start if self.narrowest > index else np.minimum(start, self.ends)
            edges[:, place, 1] = ends[index]
        return edges

    def _drop_quotes(self, edges: np.ndarray) -> Flags:
        """Moves the edges of quoted cells inwards, and says which those are."""
        starts, ends = edges[:, :, 0], edges[:, :, 1]
        quoted: Flags = (self.buffer.take(starts, mode="clip") == QUOTE) & (starts < ends)
        if quoted.any():
            starts += quoted
            ends -= quoted
        return quoted

    @cached_property
    def _backticked(self) -> Flags | None:
        """The rows whose values all start with a backtick, as WeChat Pay writes them to keep them text."""
        if b"`" not in self.data:
            return None
        likely = np.flatnonzero(self.buffer.take(self.starts + (self.initials == QUOTE), mode="clip") == _BACKTICK)
        sep, style = rf"\x{ord(self.dialect.sep):02x}", self.dialect.quote
        cell = f"(?:`[^{sep}]*)" if style == NONE else f'(?:`[^{sep}]*|"`{BODIES[style]}")'
        found = np.zeros(len(self), bool)
        found[likely] = matches(self.whole(likely), rf"\A{cell}(?:{sep}{cell}?)*\s*\z")
        return found if found.any() else None

    def whole(self, which: Ints) -> pa.Array:
        return slices(self.data, self.starts[which], self.ends[which])

    def last_cell_is_blank(self, width: int) -> Flags:
        """For rows of this width; anything for the others."""
        cells = self.columns([width - 1])[0]
        return lengths(cells) == 0 if not len(content(cells)) else matches(cells, r"\A\s*\z")

    def cells(self, row: int) -> list[str]:
        """Every value of one row. Bytes that do not decode are kept as surrogates."""
        text = self.text(row)
        if '"' not in text:
            values = text.split(self.dialect.sep)
        else:
            first, last = int(self.starts[row]), int(self.ends[row])
            marks = bits.unpacked(self._separator_bits[first >> 6 :], last - (first & ~63))[first & 63 :]
            cuts = (np.flatnonzero(marks) + first).tolist()
            bounds = zip([first, *(cut + 1 for cut in cuts)], [*cuts, last], strict=True)
            cells = (value_of(self.data[start:end], self.dialect.quote) for start, end in bounds)
            values = [cell.decode(errors="surrogateescape") for cell in cells]
        return [value[1:] for value in values] if self._backticked is not None and self._backticked[row] else values

    def text(self, row: int) -> str:
        return self.data[self.starts[row] : self.ends[row]].decode(errors="surrogateescape")


def _by_column(data: bytes, edges: np.ndarray) -> pa.Array:
    """The cells in one array, column after column, so that thousands of columns cost no more calls than one."""
    # The cells and the gaps between them form one array over the data, without a copy.
    pieces = pa.Array.from_buffers(pa.binary(), edges.size - 1, [None, pa.py_buffer(edges), pa.py_buffer(data)])
    first_row = np.arange(0, edges[0].size, 2, dtype=np.int32)
    order = first_row[:, None] + np.arange(0, edges.size, edges[0].size, dtype=np.int32)
    return pc.take(pieces, from_numbers(order.ravel()), boundscheck=False)


def _may_start_with(values: pa.Array, character: str) -> bool:
    text = content(values)
    return bool(len(text) and (text.take(content_starts(values), mode="clip") == ord(character)).any())
