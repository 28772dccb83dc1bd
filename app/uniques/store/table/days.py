"""Days as numbers counted from 1970-01-01, and the weeks and months that they fall in."""

from calendar import monthrange
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta

from uniques.values.periods import period_label

_EPOCH = datetime(1970, 1, 1)
_NAMED_NOTES = 60
LAST_HOUR = 23
# By day number, the first and last hour that the day has records in.
Hours = Mapping[int, tuple[int, int]]


def day_number(text: str) -> int:
    return (date.fromisoformat(text) - _EPOCH.date()).days


def day_text(day: int, every: str = "day") -> str:
    """The label of the period that holds the day."""
    return period_label(_EPOCH + timedelta(days=day), every)


def period_bounds(day: int, every: str) -> tuple[int, int]:
    """The first and last day of the period that holds the day."""
    moment = _EPOCH + timedelta(days=day)
    if every == "month":
        start = day - moment.day + 1
        return start, start + monthrange(moment.year, moment.month)[1] - 1
    return (day - moment.weekday(), day - moment.weekday() + 6) if every == "week" else (day, day)


def period_number(day: str, every: str) -> str:
    """SQL, of the SQL for a day. Periods that follow each other have numbers that do.

    As text, a whole expression takes one call to the JVM.
    """
    if every == "month":
        return f"(year({as_date(day)}) * 12 + month({as_date(day)}) - 1)"
    # Day 0 is a Thursday.
    return f"CAST(floor(({day} + 3) / 7) AS INT)" if every == "week" else day


def period_text(number: str, every: str) -> str:
    """SQL for a period's label."""
    if every == "month":
        return f"concat({_padded(f'floor({number} / 12)', 4)}, '-', {_padded(f'{number} % 12 + 1', 2)})"
    if every == "week":
        # An ISO week belongs to the year of its Thursday.
        thursday = as_date(f"{number} * 7")
        return f"concat({_padded(f'year({thursday})', 4)}, '-W', {_padded(f'weekofyear({thursday})', 2)})"
    return f"CAST({as_date(number)} AS STRING)"


def gaps(loaded: Sequence[int], first: int, last: int) -> Iterator[tuple[int, int]]:
    """The runs of days from `first` to `last` that are not among the sorted, loaded ones."""
    expected = first
    for day in [*(day for day in loaded if first <= day <= last), last + 1]:
        if day > expected:
            yield expected, day - 1
        expected = day + 1


def runs(days: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of days that follow each other."""
    found = set(days)
    firsts, lasts = (sorted(day for day in found if day + step not in found) for step in (-1, 1))
    return list(zip(firsts, lasts, strict=True))


def partial_among(hours: Hours) -> set[int]:
    """The days whose records start late after a day that is not loaded, or stop early before one.

    Between two loaded days, hours with no records are taken for quiet ones.
    """
    return {
        day
        for day, (start, end) in hours.items()
        if (start > 0 and day - 1 not in hours) or (end < LAST_HOUR and day + 1 not in hours)
    }


def hour_notes(partial: Hours) -> list[str]:
    notes = [
        f"partial day: {day_text(day)} has records only from {start:02d}:00 to {end:02d}:59"
        for day, (start, end) in sorted(partial.items())
    ]
    return _latest(notes, "partial day: {:,} earlier days, and these")


def gap_notes(missing: Iterable[tuple[int, int]], every: str | None) -> list[str]:
    notes = []
    for first, last in missing:
        days = span_text(first, last)
        periods = f"{span_text(first, last, every)}: " if every in ("week", "month") else ""
        notes.append(f"days missing: {periods}nothing is loaded for {days}")
    return _latest(notes, "days missing: {:,} earlier gaps, and these")


def span_text(first: int, last: int, every: str = "day") -> str:
    return " to ".join(dict.fromkeys(day_text(day, every) for day in (first, last)))


def as_date(day: str) -> str:
    return f"date_add(DATE '1970-01-01', CAST({day} AS INT))"


def _latest(notes: list[str], heading: str) -> list[str]:
    """Of very many notes on days, the latest are kept, since those days can still be mended."""
    earlier = len(notes) - _NAMED_NOTES
    return [heading.format(earlier), *notes[earlier:]] if earlier > 1 else notes


def _padded(number: str, width: int) -> str:
    return f"lpad(CAST(CAST({number} AS INT) AS STRING), {width}, '0')"
