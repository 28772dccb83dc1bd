"""Reads a column of times by the templates of its outlines, one place of digits at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.values.arrays import Flags, Ints, content, content_starts, lengths, to_numbers
from uniques.values.clock import DAY, EPOCH_PATTERN, SECOND
from uniques.values.time_forms import Template, template

# Nothing longer is a time, and so the outlines that are remembered stay small.
_MAX_BYTES = 200
# An array with a number for each value, or one number that holds for all of them.
Numbers = Any


@dataclass
class Written:
    """Times as they stand in the text, before any zone is applied."""

    valid: Flags
    wall: Ints
    offset: Ints
    has_offset: Flags
    has_clock: Flags
    # What `wall` leaves out, if anything, as in `time_forms`.
    rest: Ints | None = None

    @classmethod
    def of(cls, count: int, *parts: Numbers) -> "Written":
        kinds = zip(parts, (bool, np.int64, np.int64, bool, bool), strict=True)
        arrays: list[Any] = [
            part.astype(kind, copy=False) if np.ndim(part) else np.full(count, part, kind) for part, kind in kinds
        ]
        return cls(*arrays)


def read_digits(text: pa.Array, pattern: str | None) -> Written:
    """Raises if a date's day and month could stand in either order."""
    column = _Column(text, pattern)
    if pattern in (None, EPOCH_PATTERN) and not pc.utf8_normalize(column.outlines, "NFKC").equals(column.outlines):
        # Full-width digits and punctuation become ASCII.
        column = _Column(pc.utf8_normalize(text, "NFKC"), pattern)
    if np.any(ambiguous := column.each([each.is_ambiguous for each in column.templates])):
        raise DataError(
            f"dates such as {text[int(np.argmax(ambiguous))].as_py()[:40]!r} can be day first or month first. "
            "Say which with --time-format, such as --time-format '%d/%m/%Y' or '%m/%d/%Y %H:%M'."
        )
    is_epoch, (days, valid) = column.has("epoch"), _days(column)
    hour, minute, second, zone_hour, zone_minute = map(
        column.number, ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    if np.any((half := column.each([each.half for each in column.templates])) >= 0):
        hour = np.where((half >= 0) & (hour <= 12), hour % 12 + half, hour)
    valid = is_epoch | (valid & (hour < 24) & (minute < 60) & (second <= 60) & (zone_hour < 24) & (zone_minute < 60))
    # A leap second stays in its minute.
    seconds = hour * 3600 + minute * 60 + np.minimum(second, 59) + column.number("epoch", np.int64)
    wall = np.where(is_epoch, 0, days) * DAY + seconds.astype(np.int64) * SECOND + column.number("fraction")
    sign = column.each([each.sign for each in column.templates])
    offset = np.asarray(sign * (zone_hour * 60 + zone_minute), np.int64) * (60 * SECOND)
    written = Written.of(len(text), valid, wall, offset, is_epoch | (sign != 0), is_epoch | column.has("hour"))
    written.rest = rest if np.ndim(rest := column.number("rest", np.int64)) else None
    return written


class _Column:
    def __init__(self, text: pa.Array, pattern: str | None) -> None:
        sizes, data = lengths(text), content(text)
        self.starts, self.digits = content_starts(text), data - np.uint8(ord("0"))
        outlined = data - self.digits * (self.digits < 10).view(np.uint8)
        # If all values have one width, the digits of one place lie evenly apart, and need no search.
        self.width = int(sizes[0]) if (sizes == sizes[0]).all() else 0
        edges = np.append(self.starts, len(data)).astype(np.int32)
        outlines = pa.Array.from_buffers(pa.string(), len(text), [None, pa.py_buffer(edges), pa.py_buffer(outlined)])
        if self.width and np.array_equal(outlined[self.width :], outlined[: -self.width]):
            outlines = outlines[:1]
        encoded = outlines.dictionary_encode()
        self.outlines, self.which = encoded.dictionary, to_numbers(encoded.indices).astype(np.intp)
        self.templates = [
            template(outline, pattern) if len(outline) <= _MAX_BYTES else Template()
            for outline in pc.ascii_upper(self.outlines).to_pylist()
        ]

    def each(self, by_template: Sequence[int]) -> Numbers:
        """Given something for each template, the same for each value."""
        first = by_template[0]
        if len(set(by_template)) == 1:
            return np.bool_(first) if isinstance(first, bool) else first
        return np.array(by_template, bool if isinstance(first, bool) else None).take(self.which)

    def has(self, name: str) -> Numbers:
        return self.each([name in each.digits for each in self.templates])

    def number(self, name: str, kind: Any = np.int32) -> Numbers:
        """0 for a value that has no such number."""
        places, total = [each.digits.get(name, ()) for each in self.templates], kind(0)
        for index in range(max(map(len, places))):
            bytes_, worths = zip(*(each[index] if index < len(each) else (0, 0) for each in places), strict=True)
            byte = self.each(bytes_)
            if self.width and not np.ndim(byte):
                digits = self.digits[byte :: self.width]
            else:
                digits = self.digits.take(self.starts + byte, mode="clip")
            total = total + digits.astype(kind) * self.each(worths)
        return total


def _days(column: _Column) -> tuple[Numbers, Numbers]:
    """Each date in days since 1970, and whether the calendar has it."""
    year, day = column.number("year"), column.number("day")
    if np.any(is_short := column.has("short_year")):
        year = year + is_short * ((column.number("short_year") + 31) % 100 + 1969)
    month = column.number("month") + column.each([each.named_month for each in column.templates])
    days, valid = _days_within((year - 1970) * 12 + month - 1, "M", day)
    valid = valid & (month >= 1) & (month <= 12)
    if np.any(is_ordinal := column.has("ordinal")):
        others, are_valid = _days_within(year - 1970, "Y", column.number("ordinal"))
        days, valid = np.where(is_ordinal, others, days), np.where(is_ordinal, are_valid, valid)
    if np.any(is_week := column.has("week")):
        # A week belongs to the year of its Thursday, and day 0 was a Thursday.
        new_year, _ = _days_within(year - 1970, "Y", 1)
        thursday, are_valid = _days_within(year - 1970, "Y", -new_year % 7 + 7 * column.number("week") - 6)
        days = np.where(is_week, thursday + day - 4, days)
        valid = np.where(is_week, are_valid & (day >= 1) & (day <= 7), valid)
    return days, valid


def _days_within(periods: Numbers, unit: str, day: Numbers) -> tuple[Numbers, Numbers]:
    """The numbered day of each month or year since 1970, in days since then; and whether there is such a day."""
    first = int(np.min(periods))
    starts = np.arange(first, int(np.max(periods)) + 2).astype(f"datetime64[{unit}]").astype("datetime64[D]")
    table, index = starts.view(np.int64), np.asarray(periods - first, np.intp)
    return table.take(index) + (day - 1), (day >= 1) & (day <= np.diff(table).take(index))
