"""Which days the report shows, and how much of each period they cover."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import ceil

from uniques.store.questions.selection import Selection
from uniques.store.table.days import day_text, period_bounds

PERIODS = ("day", "week", "month")
# Days that are further apart than this belong to different stretches.
_FAR_DAYS = 31


@dataclass(frozen=True)
class Days:
    # Day numbers, sorted. The partial ones have records of only some hours.
    loaded: Sequence[int]
    partial: Sequence[int]

    @property
    def selection(self) -> Selection:
        return Selection(self.loaded[0], self.loaded[-1])

    def periods(self, every: str) -> list[tuple[int, int]]:
        """The first and last day of each period that has a loaded day."""
        return sorted({period_bounds(day, every) for day in self.loaded})

    def coverage(self, first: int, last: int) -> list[int]:
        """How many of these days are loaded, how many there are, and how many are partial."""
        loaded, partial = (bisect_right(days, last) - bisect_left(days, first) for days in (self.loaded, self.partial))
        return [loaded, last - first + 1, partial]

    def heading(self, first: int, last: int, every: str) -> list[str | int]:
        """How a period's row starts: its label, its first day and its coverage."""
        return [day_text(first, every), day_text(first), *self.coverage(first, last)]


def without_strays(records: Mapping[int, int], asked: Selection) -> list[int]:
    """The days of `records`, less the stray ones at each end that the user has not set.

    A stretch of days is stray if it lies far from the others and holds at most a tenth of a usual day's records, as
    a record from a clock that was reset to 1970 does.
    """
    days = sorted(records)
    cuts = [place for place, (day, later) in enumerate(pairwise(days), 1) if later - day > _FAR_DAYS]
    stretches = [days[start:end] for start, end in pairwise([0, *cuts, len(days)])]
    sizes = [sum(records[day] for day in stretch) for stretch in stretches]
    few = ceil(_usual_day(list(records.values())) / 10)
    real = [stretch for stretch, size in zip(stretches, sizes, strict=True) if size > few] or stretches
    first = real[0][0] if asked.first is None else days[0]
    last = real[-1][-1] if asked.last is None else days[-1]
    return [day for day in days if first <= day <= last]


def _usual_day(records: Sequence[int]) -> int:
    """The size of the day that the median record is in. Many small stray days do not move it."""
    sizes = sorted(records)
    return sizes[bisect_left(list(accumulate(sizes)), sum(sizes) / 2)]
