"""Works out a delimited file's separator, header and columns from its first rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median_high

import numpy as np

from uniques.errors import DataError, UniquesError, UsageError
from uniques.formats.delimited.rows import QUOTING_SEPARATORS, Rows
from uniques.formats.records import MixedLineEnds, Reason
from uniques.values.columns import find_column, fold, is_position, unknown_column

SEPARATORS = "\t,;|\x01"
MAX_TITLE_ROWS = 20
_SAMPLE_ROWS = 100
# The line that tells Excel a file's separator.
_SEP_LINE = re.compile(rb'(?:\xef\xbb\xbf)?"?sep=([\t,;|])"?\r?\n')


@dataclass(frozen=True)
class Layout:
    sep: str
    indexes: list[int]
    min_width: int
    max_width: int | None
    # The reason for each row above the data, blank rows aside.
    preamble: list[Reason] = field(default_factory=list)
    titles: list[list[str]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    header: str = ""


@dataclass(frozen=True)
class Sample:
    """A file's first rows that are not blank, as one separator cuts them."""

    sep: str
    rows: Rows
    filled: list[int]

    @cached_property
    def widths(self) -> list[int]:
        found: list[int] = self.rows.widths[self.filled].tolist()
        return found

    @property
    def usual_width(self) -> int:
        counts = Counter(self.widths)
        return max(counts, key=lambda width: (counts[width], width), default=0)

    def cells(self, place: int) -> list[str]:
        return self.rows.cells(self.filled[place])

    def refuse_quoted_cells(self) -> None:
        """With this separator the quotes would stay in every value, and `""` would be an id."""
        if self.sep in QUOTING_SEPARATORS or not self.filled or not self.rows.text(self.filled[-1]).startswith('"'):
            return
        rows = [self.cells(place) for place, width in enumerate(self.widths) if width > 1]
        if rows and all(re.fullmatch('".*"', cell) for cells in rows for cell in cells if cell):
            raise DataError(
                f"every field is in quotes, which are plain characters when the separator is {self.sep!r}. "
                "Save it as CSV or without quotes, or give --sep to keep them in the values."
            )

    def under_header(self, place: int, indexes: list[int], names: list[str]) -> Layout:
        below = "".join(map(self.rows.text, self.filled[place + 1 : place + 2]))
        is_ruled = "---" in below and not below.strip("-+: " + self.sep)
        titles = [self.cells(above) for above in range(place + 1 + is_ruled)]
        preamble, header = [Reason.HEADER] * len(titles), self.rows.text(self.filled[place])
        if "\r" in re.sub('"[^"]*"', "", header.strip()):
            raise MixedLineEnds
        # Rows need not have the header's unnamed last cells.
        named = max(index + 1 for index, name in enumerate(names) if fold(name) or index in indexes)
        return Layout(self.sep, indexes, named, len(names), preamble, titles, names, header)


@dataclass(frozen=True)
class Head:
    data: bytes
    whole_file: bool
    sep: str | None
    # For a file with a single column, where no separator shows.
    usual_sep: str = ","

    def samples(self) -> Iterator[Sample]:
        present = [sep for sep in SEPARATORS if sep.encode() in self.data]
        for sep in self.sep or dict.fromkeys([*present, self.usual_sep]):
            rows = Rows(self.data, sep, self.whole_file)
            if rows.blank.all() and not self.whole_file:
                # The first row is longer than the head, or this separator makes it seem so.
                rows = Rows(self.data, sep, True)
                if rows.blank.all():
                    raise DataError(f"its first {len(self.data):,} bytes are blank rows. Remove them.")
            yield Sample(sep, rows, np.flatnonzero(~rows.blank)[:_SAMPLE_ROWS].tolist())


def delimited_layout(head: Head, columns: Sequence[str], header: bool) -> Layout:
    if sep_line := _SEP_LINE.match(head.data):
        head = replace(head, sep=head.sep or sep_line[1].decode())
    samples = list(head.samples())
    if not all(sample.filled for sample in samples):
        # Nothing but blank rows, for the separator that they are made of.
        return Layout(next(sample.sep for sample in samples if not sample.filled), [0] * len(columns), 1, None)
    names = [column for column in columns if not is_position(column)]
    if names:
        if found := named_header(samples, names, head.usual_sep):
            return _with_header(*found, columns)
        raise _not_found(samples, names)
    sample = _by_width(samples, head.usual_sep)
    if not head.sep:
        sample.refuse_quoted_cells()
    if header:
        return _with_header(sample, _first_below_titles(sample), columns)
    positions = [int(column) for column in columns]
    if not 1 <= min(positions) <= max(positions) <= max(sample.widths):
        raise UsageError(f"its rows have {sample.usual_width} fields, counted from 1. Check the positions, or --sep.")
    # Rows may be ragged, but one without any separator is a title or a stray line.
    min_width, preamble = max(*positions, min(2, sample.usual_width)), [Reason.HEADER] if sep_line else []
    return Layout(sample.sep, [position - 1 for position in positions], min_width, None, preamble)


def named_header(
    samples: Sequence[Sample], names: Sequence[str], usual_sep: str, canonical: Callable[[str], str] = fold
) -> tuple[Sample, int] | None:
    """The row that holds all the names, under the separator that fits the rows below it best."""
    wanted = {canonical(name) for name in names}
    candidates = []
    for sample in samples:
        widths = sample.widths
        for place in range(min(len(widths), MAX_TITLE_ROWS + 1)):
            cells = [canonical(cell) for cell in sample.cells(place)]
            if wanted <= set(cells):
                below = widths[place + 1 :]
                fits = 2 * below.count(widths[place]) >= len(below)
                # A padded title can hold a name too, but fills fewer cells than the header does.
                filled = sum(map(bool, cells))
                full = 2 * filled > len(cells) and bool(below)
                candidates.append(((fits and full, fits, -place, filled, sample.sep == usual_sep), sample, place))
                if fits and full:
                    break
    if not candidates:
        return None
    _, sample, place = max(candidates, key=lambda candidate: candidate[0])
    _refuse_rival_header(sample, place, wanted, canonical)
    return sample, place


def _refuse_rival_header(sample: Sample, place: int, wanted: set[str], canonical: Callable[[str], str]) -> None:
    """Details such as `city,East` may stand above a blank row and the real header. So may a first table."""
    header = [canonical(cell) for cell in sample.cells(place)]
    for below in range(place + 1, min(len(sample.filled), MAX_TITLE_ROWS + 1)):
        if sample.filled[below] - sample.filled[below - 1] > 1:
            cells = [canonical(cell) for cell in sample.cells(below)]
            if wanted <= set(cells) and cells != header:
                one, other = (sample.rows.text(sample.filled[row])[:60] for row in (place, below))
                raise DataError(f"its header could be {one!r} or {other!r}. Remove what stands above the real one.")


def _with_header(sample: Sample, place: int, columns: Sequence[str]) -> Layout:
    if place > MAX_TITLE_ROWS:
        raise DataError(f"no header in its first {MAX_TITLE_ROWS + 1} rows. Check --sep.")
    names = sample.cells(place)
    return sample.under_header(place, [find_column(column, names) for column in columns], names)


def _first_below_titles(sample: Sample) -> int:
    """Spreadsheets pad a title to the table's width, but it fills few cells."""
    filled = [sum(bool(fold(cell)) for cell in sample.cells(place)) for place in range(len(sample.filled))]
    usual = median_high(filled)
    if usual == 1:
        return sample.widths.index(sample.usual_width)
    return next(place for place, count in enumerate(filled) if 2 * count > usual)


def _regularity(sample: Sample) -> tuple[bool, int]:
    divided = [width for width in sample.widths if width > 1]
    return 2 * len(divided) >= len(sample.widths), max(Counter(divided).values(), default=0)


def _by_width(samples: Sequence[Sample], usual_sep: str) -> Sample:
    """With no names to go by, the separator that cuts the rows most evenly."""
    best = max(map(_regularity, samples))
    if not best[0]:
        return next((sample for sample in samples if sample.sep == usual_sep), samples[0])
    # Text often holds commas, and seldom tabs.
    for sample in samples:
        if sample.sep in "\t\x01" and min(sample.widths) > 1:
            return sample
    tied = [sample for sample in samples if _regularity(sample) == best]
    if len(tied) > 1:
        raise DataError(f"its separator could be {' or '.join(repr(sample.sep) for sample in tied)}. Give --sep.")
    return tied[0]


def _not_found(samples: Sequence[Sample], names: Sequence[str]) -> UniquesError:
    sample = max(samples, key=lambda sample: (_regularity(sample), sample.usual_width))
    cells = sample.cells(_first_below_titles(sample))
    if any("\udc80" <= character <= "\udcff" for cell in cells for character in cell):
        return DataError("its header does not decode. Name the file's encoding with --encoding, such as gb18030.")
    lacking = next((name for name in names if fold(name) not in map(fold, cells)), names[0])
    hint = "With no header, give positions such as 1; for another layout, give --sep or --format."
    if any(cell.startswith('"') for cell in cells):
        hint = "Quotes are plain characters unless the separator is a comma or a semicolon."
    return unknown_column(lacking, cells, hint)
