"""Times as the labels of hours, days, ISO weeks and months. Labels sort in time order."""

from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa

from uniques.values.arrays import without
from uniques.values.times import DAY, Times


def period_label(moment: datetime, every: str) -> str:
    if every == "week":
        year, week, _ = moment.isocalendar()
        return f"{year:04d}-W{week:02d}"
    return moment.isoformat()[: {"hour": 13, "day": 10, "month": 7}[every]]


def period_labels(times: Times, every: str) -> pa.Array:
    step = DAY // 24 if every == "hour" else DAY
    steps = pa.array(np.where(times.valid, times.wall, 0) // step).dictionary_encode()
    starts = (datetime(1970, 1, 1) + timedelta(microseconds=count * step) for count in steps.dictionary.to_pylist())
    labels = pa.array([period_label(start, every) for start in starts], pa.string())
    return without(labels.take(steps.indices), ~times.valid)


def iso_text(times: Times) -> pa.Array:
    """`2014-10-03 09:30:00.000000`, which compares as text in time order."""
    return pa.array(times.wall, pa.timestamp("us"), mask=~times.valid).cast(pa.string())
