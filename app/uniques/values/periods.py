"""Times as the labels of hours, days, ISO weeks and months. Labels sort in time order."""

from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa

from uniques.values.arrays import from_numbers, from_texts, numbered, without
from uniques.values.clock import DAY, EPOCH
from uniques.values.times import Times


def period_label(moment: datetime, every: str) -> str:
    if every == "week":
        year, week, _ = moment.isocalendar()
        return f"{year:04d}-W{week:02d}"
    return moment.isoformat()[: {"hour": 13, "day": 10, "month": 7}[every]]


def period_labels(times: Times, every: str) -> pa.Array:
    step = DAY // 24 if every == "hour" else DAY
    counts, index = numbered((times.wall if times.valid.all() else np.where(times.valid, times.wall, 0)) // step)
    labels = from_texts([period_label(EPOCH + timedelta(microseconds=count * step), every) for count in counts])
    return labels.take(without(from_numbers(index), ~times.valid))


def iso_text(times: Times) -> pa.Array:
    """`2014-10-03 09:30:00.000000`, which compares as text in time order."""
    return without(from_numbers(times.wall), ~times.valid).view(pa.timestamp("us")).cast(pa.string())
