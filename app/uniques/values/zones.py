"""A zone's offset from UTC at each of many instants."""

from bisect import bisect_left
from datetime import timedelta, timezone
from functools import lru_cache

import numpy as np

from uniques.values.arrays import Ints, numbered
from uniques.values.clock import DAY, EPOCH, MICROSECOND, SECOND, time_zone


def zone_offsets(instants: Ints, zone: str) -> Ints:
    days, index = numbered(instants // DAY)
    before, change, after = np.array([_day(zone, day) for day in days], np.int64).reshape(-1, 3).T
    found: Ints = before.take(index)
    return found if (before == after).all() else np.where(instants < change.take(index), found, after.take(index))


@lru_cache(maxsize=1 << 16)
def _day(zone: str, day: int) -> tuple[int, int, int]:
    """The offset at the start of a day in UTC, the instant at which it changes, and the offset from then on."""
    place, midnight = time_zone(zone), EPOCH.replace(tzinfo=timezone.utc) + timedelta(day)

    def offset(second: int) -> int:
        return ((midnight + timedelta(seconds=second)).astimezone(place).utcoffset() or timedelta()) // MICROSECOND

    seconds = range(DAY // SECOND)
    before, after = offset(0), offset(seconds[-1])
    change = 0 if before == after else bisect_left(seconds, True, key=lambda second: offset(second) != before)
    return before, day * DAY + change * SECOND, after
