"""Works out a delimited file's separator, header and columns from its first rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile
from statistics import median_high

from uniques.errors import DataError, UniquesError, UsageError
from uniques.formats.delimited.head import NUMBER_OR_DATE, Head, Sample, lone_cells_above, most_usual
from uniques.formats.delimited.quotes import Dialect
from uniques.formats.delimited.stacked import header_at
from uniques.formats.records import MixedLineEnds, Reason
from uniques.values.columns import find_column, fold, is_position, unknown_column

MAX_TITLE_ROWS = 100
_PROFILED_ROWS, _PROFILED_COLUMNS = 20, 50
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    indexes: list[int]
    min_width: int
    max_width: int | None
    usual_width: int
    # The reason for each row above the data, blank rows aside.
    preamble: list[Reason] = field(default_factory=list)
    titles: list[list[str]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    header: str = ""
    # Its index in the preamble; and its number in the file, counted from 1 and with blank rows.
    header_place: int = 0
    header_row: int | None = None
    # Whether rows end with a separator that the header lacks, and so have one more cell, a blank one.
    trailing_sep: bool = False
    # The columns in which the first records all have digits, and those in which none has. Another table differs.
    with_digits: frozenset[int] = frozenset()
    without_digits: frozenset[int] = frozenset()


def delimited_layout(head: Head, columns: Sequence[str], header: bool) -> Layout:
    """With no columns wanted, the header is looked for as with `--header`."""
    samples = list(head.samples())
    if empty := next((sample for sample in samples if len(sample.filled) <= head.has_sep_line), None):
        # Nothing but blank rows, for the separator that they are made of.
        return Layout(empty.rows.dialect, [0] * len(columns), 1, None, 1, [Reason.HEADER] * head.has_sep_line)
    names = [column for column in columns if not is_position(column)]
    if names:
        if found := named_header(samples, names, head.usual_sep):
            return _with_header(*found, columns)
        raise _not_found(samples, names, head.has_sep_line)
    sample = _by_width(samples, head.usual_sep)
    if header or not columns:
        return _with_header(sample, _first_below_titles(sample, head.has_sep_line), columns)
    positions = [int(column) for column in columns]
    if not 1 <= min(positions) <= max(positions) <= max(sample.widths):
        raise UsageError(f"its rows have {sample.usual_width} fields, counted from 1. Check the positions, or --sep.")
    # Rows may be ragged, but one without any separator is a title or a stray line.
    min_width, indexes = max(*positions, min(2, sample.usual_width)), [position - 1 for position in positions]
    return Layout(
        sample.rows.dialect, indexes, min_width, None, sample.usual_width, [Reason.HEADER] * head.has_sep_line
    )


def under_header(sample: Sample, place: int, indexes: list[int], names: list[str]) -> Layout:
    first_record = place + header_at(sample, place)[1]
    header = "\n".join(map(sample.text, range(place, first_record)))
    below = "".join(map(sample.rows.text, sample.filled[first_record : first_record + 1]))
    is_ruled = "---" in below and not below.strip("-+: " + sample.sep)
    titles = [sample.cells(above) for above in range(first_record + is_ruled)]
    if "\r" in re.sub('"[^"]*"', "", sample.text(place).strip()):
        raise MixedLineEnds
    # Rows need not have the header's unnamed last cells.
    named = 1 + max([0, *indexes, *(index for index, name in enumerate(names) if fold(name))])
    layout = Layout(sample.rows.dialect, indexes, named, len(names), len(names), [Reason.HEADER] * len(titles), titles)
    layout = replace(layout, names=names, header=header, header_place=place, header_row=sample.filled[place] + 1)
    with_digits, without_digits = _columns_by_digits(sample, len(titles))
    layout = replace(layout, with_digits=with_digits, without_digits=without_digits)
    return (
        replace(layout, trailing_sep=True, usual_width=len(names) + 1) if _has_trailing_sep(sample, place) else layout
    )


def _columns_by_digits(sample: Sample, first: int) -> tuple[frozenset[int], frozenset[int]]:
    """Judged by the records above the first blank row or row of words. A digit in a word or two may be chance."""
    places = range(first, min(len(sample.filled), first + _PROFILED_ROWS))
    rows = [
        sample.cells(place)[:_PROFILED_COLUMNS]
        for place in places
        if sample.filled[place] - sample.filled[first] == place - first
    ]
    if rows and _DIGIT.search("".join(rows[0])):
        rows = list(takewhile(lambda row: _DIGIT.search("".join(row)), rows))
    with_digits, without_digits = set(), set()
    for index, column in enumerate(zip(*rows, strict=False)):
        values = [value.strip() for value in column if value.strip()]
        have_digits = [bool(_DIGIT.search(value)) for value in values]
        if values and all(have_digits) and (len(values) > 2 or all(map(NUMBER_OR_DATE.fullmatch, values))):
            with_digits.add(index)
        elif len(values) > 1 and not any(have_digits):
            without_digits.add(index)
    return frozenset(with_digits), frozenset(without_digits)


def _has_trailing_sep(sample: Sample, place: int) -> bool:
    """Whether most rows below have one more cell than this one, and it is blank."""
    width = sample.widths[place]
    below = [row for row in range(place + 1, len(sample.widths)) if sample.widths[row] >= width]
    wider = [row for row in below if sample.widths[row] == width + 1]
    return 2 * len(wider) > len(below) and 2 * sum(not fold(sample.cells(row)[-1]) for row in wider) > len(below)


def named_header(
    samples: Sequence[Sample], names: Sequence[str], usual_sep: str, canonical: Callable[[str], str] = fold
) -> tuple[Sample, int] | None:
    """The row that holds all the names, under the separator that fits the rows below it best."""
    wanted = {canonical(name) for name in names}
    candidates = []
    for sample in samples:
        widths = sample.widths
        for place in range(min(len(widths), MAX_TITLE_ROWS + 1)):
            cells = [canonical(cell) for cell in header_at(sample, place)[0]]
            if wanted <= set(cells):
                below = widths[place + 1 :]
                fits = 2 * below.count(widths[place] + _has_trailing_sep(sample, place)) >= len(below)
                # A padded title can hold a name too, but fills fewer cells than the header does.
                filled = sum(map(bool, cells))
                full = 2 * filled > len(cells) and bool(below)
                candidates.append(((fits and full, fits, -place, filled, sample.sep == usual_sep), sample, place))
                if fits and full:
                    break
    if not candidates:
        return None
    _, sample, place = max(candidates, key=lambda candidate: candidate[0])
    return sample, _below_details(sample, place, wanted, canonical)


def _below_details(sample: Sample, place: int, wanted: set[str], canonical: Callable[[str], str]) -> int:
    """The real header, if the row at this place is only a detail above it, such as `city,East` or `uid,1047`.

    A row further down that holds the wanted names may also be a record, or the header of a second table.
    """
    names, height = header_at(sample, place)
    header = list(map(canonical, names))
    own_rows = [list(map(canonical, sample.cells(row))) for row in range(place, place + height)]
    for below in range(place + height, min(len(sample.filled), MAX_TITLE_ROWS + 1)):
        if canonical is fold and not _may_hold(sample.text(below), wanted):
            continue
        cells = list(map(canonical, sample.cells(below)))
        if not wanted <= set(cells) or cells in own_rows:
            continue
        all_words = all(cells) and not any(map(NUMBER_OR_DATE.fullmatch, cells))
        above = [sample.cells(row) for row in range(place, below)]
        # A detail is one name with one value, however wide the table is.
        are_details = all(sum(bool(fold(cell)) for cell in row) <= 2 for row in above)
        if all_words and are_details and len(cells) > 2:
            return below
        after_gap = sample.filled[below] - sample.filled[below - 1] > 1
        moved = any(cells.index(name) != header.index(name) for name in wanted)
        # The parser refuses a second header that has most of the first one's names.
        second_header = len(set(cells) & set(header)) > max(1, len(header) / 2)
        may_be_a_detail = moved or (are_details and below == place + 1) or _holds_values(sample, header, below, wanted)
        if after_gap or (all_words and not second_header and may_be_a_detail):
            one, other = (sample.text(row)[:60] for row in (place, below))
            raise DataError(
                f"its header could be {one!r} or {other!r}. Remove what stands above the real one; "
                "if that is the first, give the columns' positions, with --header."
            )
    return place


def _may_hold(row: str, names: set[str]) -> bool:
    """Far quicker than cutting a wide row into cells."""
    folded = row.casefold()
    return all(name in folded or '"' in name or "\\" in name for name in names)


def _holds_values(sample: Sample, header: list[str], below: int, wanted: set[str]) -> bool:
    """Whether a supposed header has a number, a date, or a value that a wanted column has further down."""
    indexes = [header.index(name) for name in wanted]
    rows = (sample.cells(row) for row in range(below + 1, len(sample.filled)))
    values = {fold(row[index]) for row in rows for index in indexes if index < len(row)}
    return any(NUMBER_OR_DATE.fullmatch(cell) or cell in values for cell in set(header) - wanted - {""})


def _with_header(sample: Sample, place: int, columns: Sequence[str]) -> Layout:
    if place > MAX_TITLE_ROWS:
        raise DataError(f"no header in its first {MAX_TITLE_ROWS + 1} rows. Check --sep.")
    names = header_at(sample, place)[0]
    # Searching thousands of names for each of thousands of columns would take seconds.
    folded = list(map(fold, names))
    places, uses = {name: index for index, name in enumerate(folded)}, Counter(folded)
    indexes = [places[fold(column)] if uses[fold(column)] == 1 else find_column(column, names) for column in columns]
    return under_header(sample, place, indexes, names)


def _first_below_titles(sample: Sample, has_sep_line: bool) -> int:
    """Spreadsheets pad a title to the table's width, but it fills few cells."""
    filled = [_filled(sample.cells(place)) for place in range(len(sample.filled))]
    start = max(has_sep_line, lone_cells_above(filled))
    usual = median_high(filled[start:])
    if usual == 1:
        return sample.widths.index(most_usual(sample.widths[start:]), start)
    for place in range(start, len(filled)):
        names, height = header_at(sample, place)
        if height == 1 and place + 1 < len(filled) and 2 * filled[place + 1] > usual:
            # A title in merged cells stands in each of them. It is one if a row of words follows.
            is_above_words = not any(NUMBER_OR_DATE.fullmatch(cell.strip()) for cell in sample.cells(place + 1))
            has_runs = any(name == following != "" for name, following in pairwise(names))
            if is_above_words and has_runs and 2 * _filled(list(set(names))) <= usual:
                continue
        if 2 * _filled(names) > usual:
            return place
    raise AssertionError("some row is as full as the median")


def _filled(cells: list[str]) -> int:
    return len(cells) - list(map(str.strip, cells)).count("")


def _regularity(sample: Sample) -> tuple[bool, int]:
    divided = [width for width in sample.widths if width > 1]
    return 2 * len(divided) >= len(sample.table_widths), max(Counter(divided).values(), default=0)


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


def _not_found(samples: Sequence[Sample], names: Sequence[str], has_sep_line: bool) -> UniquesError:
    sample = max(samples, key=lambda sample: (_regularity(sample), sample.usual_width))
    cells = header_at(sample, _first_below_titles(sample, has_sep_line))[0]
    if any("\udc80" <= character <= "\udcff" for cell in cells for character in cell):
        return DataError("its header does not decode. Name the file's encoding with --encoding, such as gb18030.")
    lacking = next((name for name in names if fold(name) not in map(fold, cells)), names[0])
    hint = "With no header, give positions such as 1; for another layout, give --sep or --format."
    if any(cell.startswith('"') for cell in cells):
        hint = "Its quotes were read as plain characters; if they enclose fields, give --quote double."
    return unknown_column(lacking, cells, hint)
