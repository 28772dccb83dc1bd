"""Text and typed values as times, whatever the machine's zone and locale."""

import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import Flags, Ints, flags, from_flags, from_numbers, lengths, to_numbers
from uniques.values.clock import DAY, EPOCH, EPOCH_PATTERN, MICROSECOND, SECOND, time_zone
from uniques.values.epochs import weigh_epochs
from uniques.values.time_digits import Written, read_digits
from uniques.values.zones import zone_offsets

__all__ = ["DAY", "SECOND", "Times", "parse_times", "stamps_as_times", "time_zone"]

# The calendar's ends, less room for a zone's offset.
_FIRST, _LAST = ((moment - EPOCH) // MICROSECOND for moment in (datetime(1, 1, 3), datetime(9999, 12, 31)))
_UNITS = {"s": SECOND, "ms": 1000, "us": 1, "ns": 1}
# So many values choose between ways to read that give the same times, and differ only in speed.
_TRIED_AS_ISO, _TRIED_FOR_REPEATS = 8, 1024


@dataclass(frozen=True)
class Times:
    """Microseconds since 1970: `wall` as the clock read, which decides the day; `instant` in UTC, to compare."""

    valid: Flags
    wall: Ints
    instant: Ints
    has_clock: Flags
    has_offset: Flags
    # What the microseconds of text leave out, if anything, as in `time_forms`.
    rest: Ints | None = None


def parse_times(
    text: pa.Array,
    zone: str | None = None,
    pattern: str | None = None,
    evidence: dict[str, int] | None = None,
    column: str = "",
) -> Times:
    """Read trimmed text as times. A date such as 03/10/2014 raises, unless `pattern` says how to read it.

    So does 2014100309, unless the caller collects a file's `evidence` for `refuse_doubtful_epochs`.
    """
    if text.null_count == len(text):
        return _in_zone(Written.of(len(text), False, 0, 0, False, False), zone)
    if not pattern and (written := _plain_iso(text)):
        return _in_zone(written, zone)
    sample = text[:_TRIED_FOR_REPEATS]
    if 4 * len(sample.unique()) < len(sample):
        encoded = text.dictionary_encode()
        distinct, index = encoded.dictionary, to_numbers(encoded.indices).astype(np.intp)
    elif text.null_count:
        distinct, index = text.drop_null(), np.cumsum(flags(text.is_valid())) - 1
    else:
        distinct, index = text, None
    times = _in_zone(_as_written(distinct, pattern), zone)
    if not pattern and times.has_offset.any():
        is_ascii = flags(pc.string_is_ascii(distinct)).all()
        weigh_epochs(text if is_ascii else pc.utf8_normalize(text, "NFKC"), column, evidence)
    if index is None:
        return times
    valid, *others = (values.take(index, mode="clip") for values in vars(times).values() if values is not None)
    return Times(valid & flags(text.is_valid()), *others)


def stamps_as_times(values: pa.Array, zone: str | None) -> Times:
    """Typed dates and timestamps. One with a zone is an instant, like an epoch; one without is a clock's reading."""
    kind, has_clock = values.type, pa.types.is_timestamp(values.type)
    wall = to_numbers(values.view(pa.int32() if kind == pa.date32() else pa.int64())).astype(np.int64, copy=False)
    if has_clock and kind.unit == "ns":
        wall = wall // 1000
    elif (unit := _UNITS[kind.unit] if has_clock else DAY if kind == pa.date32() else 1000) > 1:
        # What is far outside the calendar must stay outside, and not overflow into it.
        wall = np.clip(wall, 2 * _FIRST // unit, 2 * _LAST // unit) * unit
    is_instant = bool(has_clock and kind.tz)
    return _in_zone(Written.of(len(values), flags(values.is_valid()), wall, 0, is_instant, has_clock), zone)


def _in_zone(written: Written, zone: str | None) -> Times:
    valid, has_offset = written.valid & (written.wall >= _FIRST) & (written.wall < _LAST + DAY), written.has_offset
    wall = written.wall if valid.all() else np.where(valid, written.wall, 0)
    instant = wall - written.offset if has_offset.any() else wall
    if zone and valid.any():
        # What is no time takes the place of one that is, so that no other days are looked up.
        near = np.clip(
            instant if valid.all() else np.where(valid, instant, instant[valid.argmax()]), _FIRST, _LAST - DAY
        )
        shift = zone_offsets(near, zone)
        local = np.where(has_offset, instant + shift, wall) if has_offset.any() else wall
        if not has_offset.all():
            instant = np.where(has_offset, instant, wall - zone_offsets(near - shift, zone))
        wall, valid = local, valid & (local < _LAST + DAY)
    return Times(valid, wall, instant, written.has_clock, has_offset, written.rest)


def _plain_iso(text: pa.Array) -> Written | None:
    """The usual case, which Arrow reads itself: all ISO 8601, and either all with a Z or all with no offset."""
    # Arrow is slow to fail on many values, so a few are tried first.
    sample = text.take(from_numbers(np.arange(0, len(text), 1 + len(text) // _TRIED_AS_ISO)))
    in_utc = bool(flags(pc.ends_with(sample, "Z")).any())
    kind, present = pa.timestamp("us", "UTC" if in_utc else None), flags(text.is_valid())
    try:
        sample.cast(kind)
        if in_utc and (flags(pc.ends_with(text, "Z")) != present).any():
            return None
        wall = to_numbers(text.cast(kind).view(pa.int64()))
    except pa.ArrowInvalid:
        return None
    return Written.of(len(text), present, wall, 0, in_utc, lengths(text) > len("2014-10-03"))


def _as_written(text: pa.Array, pattern: str | None) -> Written:
    if not pattern or pattern == EPOCH_PATTERN:
        return read_digits(text, pattern or None)
    if "%Z" in pattern and "%z" not in pattern:
        # %Z would take the machine's own zone names, and give no offset even for UTC.
        text, pattern = pc.replace_substring_regex(text, "UTC|GMT", "Z"), pattern.replace("%Z", "%z")
    written = read_digits(text, pattern)
    written.has_clock[:] = bool(re.search("%[HIXc]", pattern))
    # Python reads the rarer codes and spellings. Arrow's strptime would turn 31 February into March.
    rest = text.filter(from_flags(~written.valid)).to_pylist()
    moments = {value: _moment(value, pattern) for value in set(rest)}
    for place, value in zip(np.flatnonzero(~written.valid).tolist(), rest, strict=True):
        if moment := moments[value]:
            offset = moment.utcoffset()
            written.valid[place], written.wall[place] = True, (moment.replace(tzinfo=None) - EPOCH) // MICROSECOND
            written.has_offset[place], written.offset[place] = (
                offset is not None,
                offset // MICROSECOND if offset else 0,
            )
    return written


def _moment(text: str, pattern: str) -> datetime | None:
    try:
        return datetime.strptime(text, pattern)
    except ValueError:
        return None
