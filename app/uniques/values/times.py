"""Text as times, whatever the machine's zone and locale."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError, UsageError
from uniques.values.arrays import Flags, Ints, flags, lengths, matches

SECOND = 1_000_000
DAY = 86_400 * SECOND
_EPOCH = datetime(1970, 1, 1)
_FIRST, _LAST = (
    (moment - _EPOCH) // timedelta(microseconds=1) for moment in (datetime(1, 1, 3), datetime(9999, 12, 31))
)

_FRACTION = r"(?:[.,](?P<fraction>\d+))?"
# Go, Java and JavaScript write the zone's name after its offset. A name alone, such as CST, fixes no offset.
_ZONE = (
    r"(?: ?(?P<zone>Z|UTC|GMT|(?:UTC|GMT)?(?P<sign>[+-])(?P<zone_hour>\d\d?)(?::?(?P<zone_minute>\d\d))?)"
    r"(?:\[[A-Z/_]+\]| \([^()]+\)| UTC| [A-Z]{1,3}T)?)?"
)
_CLOCK = (
    r"(?P<before>上午|下午)? ?(?P<hour>\d\d?)"
    rf"(?:[:时点](?P<minute>\d\d?)(?:[:分](?P<second>\d\d?){_FRACTION})?)?[时点分秒]?"
    rf"(?: ?(?P<after>[AP])\.?M\.?)?{_ZONE}"
)
_COMPACT_DATE = r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)"
_WEEKDAY = r"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?"
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER".split()
_MONTH_NAMES = [month[:letters] for letters in (None, 3, 4) for month in _MONTHS]
_DAY, _NAME, _YEAR = r"(?P<day>\d\d?)(?:ST|ND|RD|TH)?", r"(?P<name>[A-Z]+)\.?", r"(?P<year>\d{4})"
# Seconds, then milliseconds, then microseconds and nanoseconds.
_EPOCH_FORMS = (
    r"(?P<epoch>\d{9,10})(?:\.(?P<fraction>\d+))?",
    r"(?P<epoch>\d{9,10})(?P<fraction>\d{3})(?:\.\d+)?",
    r"(?P<epoch>\d{10})(?P<fraction>\d{6})(?:\d{3})?(?:\.\d+)?",
)
_EPOCH_PATTERN = "%s"
# A date and clock of 1900 to 2099 with no marks, in as many digits as an epoch may have.
_COMPACT_OR_EPOCH = (
    r"^(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[01]\d|2[0-4])(?:[0-5]\d(?:[0-5]\d\d\d(?:\d{3})?)?)?$"
)
_FORMS = (
    rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:(?:T|,? +){_CLOCK})?",
    rf"\[?{_WEEKDAY}{_DAY}\.?[-/ ]{_NAME},?[-/ ]{_YEAR}(?:(?::|,? +){_CLOCK})?\]?",
    *_EPOCH_FORMS,
    rf"{_COMPACT_DATE}(?: +{_CLOCK})?",
    rf"{_COMPACT_DATE}[T ]?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d){_FRACTION}{_ZONE}",
    rf"{_COMPACT_DATE}(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?P<fraction>\d{{3}})",
    rf"{_COMPACT_DATE}T(?P<hour>\d\d)(?::?(?P<minute>\d\d)(?::(?P<second>\d\d){_FRACTION})?)?{_ZONE}",
    rf"{_YEAR} ?年 ?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号](?: ?(?:星期|周).)?(?: *{_CLOCK})?",
    rf"{_WEEKDAY}{_NAME} {_DAY},? {_YEAR}(?:,? +{_CLOCK})?",
    rf"{_WEEKDAY}{_NAME} +{_DAY} {_CLOCK} {_YEAR}",
    rf"{_YEAR}-?W(?P<week>\d\d)-?(?P<day>[1-7])(?:T{_CLOCK})?",
    rf"{_YEAR}-(?P<ordinal>\d{{3}})(?:T{_CLOCK})?",
)
_AMBIGUOUS = r"^\d\d?[-/.] ?\d\d?[-/.] ?(?:\d\d|\d{4})(?:[ T,]|$)"


@dataclass(frozen=True)
class Times:
    """Microseconds since 1970: `wall` as the clock read, which decides the day; `instant` in UTC, to compare."""

    valid: Flags
    wall: Ints
    instant: Ints
    has_clock: Flags
    has_offset: Flags


@dataclass
class _Written:
    """Times as they stand in the text, before any zone is applied."""

    valid: Flags
    wall: Ints
    offset: Ints
    has_offset: Flags
    has_clock: Flags

    @classmethod
    def none(cls, count: int) -> "_Written":
        numbers = np.zeros(count, np.int64)
        return cls(numbers > 0, numbers, numbers.copy(), numbers > 0, numbers > 0)


def time_zone(name: str) -> tzinfo:
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])([01]?\d)(?::?([0-5]\d))?", name):
        sign = -1 if offset[1] == "-" else 1
        return timezone(sign * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UsageError(f"--tz: unknown zone {name!r}. Give one such as Asia/Shanghai, UTC or +08:00.") from None


def check_time_format(pattern: str) -> None:
    if pattern == _EPOCH_PATTERN:
        return
    sample = datetime(2014, 10, 23, tzinfo=timezone.utc)
    try:
        whole_date = datetime.strptime(sample.strftime(pattern), pattern).date() == sample.date()
    except (ValueError, re.error):
        whole_date = False
    if not whole_date:
        raise UsageError(
            f"--time-format {pattern!r} must give year, month and day in strftime codes, as %d/%m/%Y does."
        )


def parse_times(text: pa.Array, zone: str | None = None, pattern: str | None = None) -> Times:
    """Read trimmed text as times. A date such as 03/10/2014 raises, unless `pattern` says how to read it."""
    encoded = text.fill_null("").dictionary_encode()
    distinct, index = encoded.dictionary, encoded.indices.to_numpy()
    written = _as_written(distinct, pattern)
    return Times(*(values[index] for values in vars(_in_zone(written, zone)).values()))


def stamps_as_times(values: pa.Array, zone: str | None) -> Times:
    """Typed dates and timestamps. One with a zone is an instant, like an epoch; one without is a clock's reading."""
    is_instant = bool(getattr(values.type, "tz", None))
    stamps = values.cast(pa.timestamp("us", "UTC" if is_instant else None), safe=False).cast(pa.int64())
    wall, every = stamps.fill_null(0).to_numpy(), np.ones(len(values), bool)
    has_clock = every & pa.types.is_timestamp(values.type)
    return _in_zone(_Written(flags(stamps.is_valid()), wall, np.zeros_like(wall), every & is_instant, has_clock), zone)


def _in_zone(written: _Written, zone: str | None) -> Times:
    valid = written.valid & (written.wall >= _FIRST) & (written.wall < _LAST + DAY)
    wall = np.where(valid, written.wall, 0)
    instant = wall - written.offset
    if zone:
        near = np.clip(instant, _FIRST, _LAST - DAY)
        shift = _zone_offsets(near, zone)
        wall = np.where(written.has_offset, instant + shift, wall)
        instant = np.where(written.has_offset, instant, wall - _zone_offsets(near - shift, zone))
        valid &= wall < _LAST + DAY
    return Times(valid, wall, instant, written.has_clock, written.has_offset)


def may_be_compact(text: pa.Array) -> Flags:
    """Which values, such as 2014100309, read both as an epoch and as a date and clock."""
    return matches(text, _COMPACT_OR_EPOCH)


def _as_written(text: pa.Array, pattern: str | None) -> _Written:
    if pattern and pattern != _EPOCH_PATTERN:
        return _by_pattern(text, pattern)
    if not pattern and (written := _plain_iso(text)):
        return written
    # NFKC turns full-width digits and punctuation into ASCII.
    plain = pc.ascii_upper(pc.utf8_normalize(text, "NFKC"))
    if not pattern:
        _refuse_compact_times(plain)
    return _by_forms(plain, _EPOCH_FORMS if pattern else _FORMS)


def _refuse_compact_times(text: pa.Array) -> None:
    """Among epochs, at most a quarter read as a date and clock by chance. Where most do, they may be that."""
    if not (either := may_be_compact(text)).any():
        return
    sizes = lengths(text)
    epochs = flags(pc.ascii_is_decimal(text)) & ~either
    for size in np.unique(sizes[either]):
        doubtful = either & (sizes == size)
        if doubtful.sum() > (epochs & (sizes == size)).sum():
            codes = {10: "%Y%m%d%H", 12: "%Y%m%d%H%M"}.get(int(size), "%Y%m%d%H%M%S%f")
            raise DataError(
                f"times such as {text[int(doubtful.argmax())].as_py()!r} can be a date and clock, or an epoch. "
                f"Say which with --time-format '{codes}', or --time-format '{_EPOCH_PATTERN}' for epochs."
            )


def _zone_offsets(instants: Ints, zone: str) -> Ints:
    # Zones change their offset on a whole minute, so one look-up serves each minute.
    minutes, index = np.unique(instants // (60 * SECOND), return_inverse=True)
    place, start = time_zone(zone), _EPOCH.replace(tzinfo=timezone.utc)
    offsets = [(start + timedelta(minutes=minute)).astimezone(place).utcoffset() for minute in minutes.tolist()]
    found: Ints = np.array(offsets, "timedelta64[us]").astype(np.int64)[index]
    return found


def _plain_iso(text: pa.Array) -> _Written | None:
    """The usual case, all ISO 8601 without offsets, which Arrow reads many times faster than a pattern."""
    present = flags(pc.not_equal(text, ""))
    try:
        stamps = text.filter(pa.array(present)).cast(pa.timestamp("us"))
    except pa.ArrowInvalid:
        return None
    written = _Written.none(len(text))
    written.valid, written.has_clock = present, pc.binary_length(text).to_numpy() > len("2014-10-03")
    written.wall[present] = stamps.cast(pa.int64()).to_numpy()
    return written


def _by_forms(text: pa.Array, forms: Sequence[str]) -> _Written:
    written = _Written.none(len(text))
    rest, places = text, np.arange(len(text))
    for form in forms:
        if (fits := matches(rest, f"^{form}$")).any():
            found = _from_parts(pc.extract_regex(rest.filter(pa.array(fits)), f"^{form}$"))
            for name, values in vars(found).items():
                getattr(written, name)[places[fits]] = values
            rest, places = rest.filter(pa.array(~fits)), places[~fits]
    if (ambiguous := matches(rest, _AMBIGUOUS)).any():
        example = text[int(places[ambiguous][0])].as_py()
        raise DataError(
            f"dates such as {example[:40]!r} can be day first or month first. "
            "Say which with --time-format, such as --time-format '%d/%m/%Y' or '%m/%d/%Y %H:%M'."
        )
    return written


def _from_parts(parts: pa.StructArray) -> _Written:
    names = {field.name for field in parts.type}

    def part(name: str) -> pa.Array:
        return parts.field(name) if name in names else pa.repeat("", len(parts))

    def number(name: str) -> Ints:
        found: Ints = pc.ascii_lpad(part(name), 1, "0").cast(pa.int64()).to_numpy()
        return found

    def is_one_of(name: str, *texts: str) -> Flags:
        return flags(pc.is_in(part(name), pa.array(texts)))

    fraction = pc.utf8_slice_codeunits(pc.ascii_rpad(part("fraction"), 6, "0"), 0, 6).cast(pa.int64()).to_numpy()
    if "epoch" in names:
        every = np.ones(len(parts), bool)
        return _Written(every, number("epoch") * SECOND + fraction, np.zeros(len(parts), np.int64), every, every)

    if "week" in names:
        days, valid = _week_dates(number("year"), number("week"), number("day"))
    elif "ordinal" in names:
        days, valid = _days_within(number("year") - 1970, "Y", number("ordinal"))
    else:
        month = number("month")
        if "name" in names:
            position = pc.index_in(part("name"), pa.array(_MONTH_NAMES)).fill_null(-1).to_numpy()
            month = np.where(position < 0, 0, position % 12 + 1)
        days, valid = _days_within((number("year") - 1970) * 12 + month - 1, "M", number("day"))
        valid &= (month >= 1) & (month <= 12)

    hour, minute, second = map(number, ("hour", "minute", "second"))
    morning = is_one_of("before", "上午") | is_one_of("after", "A")
    afternoon = is_one_of("before", "下午") | is_one_of("after", "P")
    hour = np.where(morning & (hour == 12), 0, np.where(afternoon & (hour < 12), hour + 12, hour))
    zone_hour, zone_minute = number("zone_hour"), number("zone_minute")

    valid &= (hour < 24) & (minute < 60) & (second <= 60) & (zone_hour < 24) & (zone_minute < 60)
    wall = days * DAY + (hour * 3600 + minute * 60 + np.minimum(second, 59)) * SECOND + fraction
    offset = np.where(is_one_of("sign", "-"), -1, 1) * (zone_hour * 60 + zone_minute) * 60 * SECOND
    return _Written(valid, wall, offset, ~is_one_of("zone", ""), ~is_one_of("hour", ""))


def _days_within(periods: Ints, unit: str, day: Ints) -> tuple[Ints, Flags]:
    """The numbered day of each month or year since 1970, in days since then; and whether there is such a day."""
    starts = periods.astype(f"datetime64[{unit}]")
    days = starts.astype("datetime64[D]").astype(np.int64) + day - 1
    return days, days.astype("datetime64[D]").astype(starts.dtype) == starts


def _week_dates(year: Ints, week: Ints, weekday: Ints) -> tuple[Ints, Flags]:
    # A week belongs to the year of its Thursday, and day 0 was a Thursday.
    new_year, _ = _days_within(year - 1970, "Y", np.ones_like(year))
    thursday, valid = _days_within(year - 1970, "Y", -new_year % 7 + 7 * week - 6)
    return thursday + weekday - 4, valid


def _by_pattern(text: pa.Array, pattern: str) -> _Written:
    # Arrow's strptime would turn 31 February into March, and has no %f.
    written, microsecond = _Written.none(len(text)), timedelta(microseconds=1)
    written.has_clock[:] = bool(re.search("%[HIXc]", pattern))
    if "%Z" in pattern and "%z" not in pattern:
        # %Z would take the machine's own zone names, and give no offset even for UTC.
        text, pattern = pc.replace_substring_regex(text, "UTC|GMT", "Z"), pattern.replace("%Z", "%z")
    for place, value in enumerate(text.to_pylist()):
        try:
            moment = datetime.strptime(value, pattern)
        except ValueError:
            continue
        written.valid[place], written.wall[place] = True, (moment.replace(tzinfo=None) - _EPOCH) // microsecond
        if (offset := moment.utcoffset()) is not None:
            written.has_offset[place], written.offset[place] = True, offset // microsecond
    return written
