"""Dates and instants that were written with Java's old calendar, as Spark reads them back.

That calendar is Julian before 15 October 1582, so the same date has another day's number there: the common
placeholder 0001-01-01 would come out as 0000-12-30. It also knows no zone's offsets before 1900.
"""

import re
from collections.abc import Mapping
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import Ints

# In days since 1970.
_FIRST_GREGORIAN_DAY, _START_OF_1900, _JULIAN_MARCH_OF_YEAR_0 = -141_427, -25_567, -719_470
_PER_DAY = {"s": 86_400, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


def sparks_old_zone(metadata: Mapping[bytes, bytes], is_int96: bool = False) -> str | None:
    """The zone in which Spark wrote a Parquet or Avro file, if it did so with the old calendar."""
    mark, since = (b"legacyINT96", b"3.1.0") if is_int96 else (b"legacyDateTime", b"3.0.0")
    if metadata.get(b"org.apache.spark.version", since) >= since and b"org.apache.spark." + mark not in metadata:
        return None
    return arrows_zone(metadata.get(b"org.apache.spark.timeZone", b"").decode())


def arrows_zone(javas: str) -> str:
    """Java writes a fixed offset as GMT+08:00."""
    return re.sub(r"^(?:GMT|UTC|Z$)", "", javas) or "UTC"


def gregorian_dates(dates: pa.Array) -> pa.Array:
    days = dates.view(pa.int32())
    if (pc.min(days).as_py() or 0) >= _FIRST_GREGORIAN_DAY:
        return dates
    found = _gregorian(days.fill_null(0).to_numpy().astype(np.int64))
    return pa.array(found.astype(np.int32), mask=np.asarray(dates.is_null())).view(dates.type)


def gregorian_instants(instants: pa.Array, zone: str) -> pa.Array:
    """The instants at which the zone's clocks read what the writer meant."""
    unit, ticks = instants.type.unit, instants.view(pa.int64())
    day = _PER_DAY[unit]
    if (pc.min(ticks).as_py() or 0) >= _START_OF_1900 * day:
        return instants
    is_old = pc.less(ticks, _START_OF_1900 * day)
    days, clock = np.divmod(ticks.fill_null(0).to_numpy() + _standard_offset(zone, unit), day)
    meant = pa.array(_gregorian(days) * day + clock).view(pa.timestamp(unit))
    found = pc.assume_timezone(meant, zone, ambiguous="latest", nonexistent="latest")
    return pc.if_else(is_old, found.view(instants.type), instants)


def _standard_offset(zone: str, unit: str) -> int:
    """The old calendar takes today's offset, without summer time, for all times before 1900."""
    seasons = pa.array([datetime(2025, 1, 15), datetime(2025, 7, 15)], pa.timestamp(unit))
    offsets = pc.subtract(seasons.view(pa.int64()), pc.assume_timezone(seasons, zone).view(pa.int64()))
    return int(pc.min(offsets).as_py())


def _gregorian(days: Ints) -> Ints:
    # Years are counted from March, so that a leap day is a year's last.
    since = days - _JULIAN_MARCH_OF_YEAR_0
    year = (4 * since + 3) // 1461
    dropped_leap_days = year // 100 - year // 400
    return np.where(days < _FIRST_GREGORIAN_DAY, days + 2 - dropped_leap_days, days)
