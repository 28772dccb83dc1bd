"""The report's counts over time. Only periods that have a loaded day get a row."""

from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import functions as F

from uniques.store.options import RetentionOptions
from uniques.store.overview.shown import Days
from uniques.store.questions.counts import counts, rolling
from uniques.store.questions.retention import retention
from uniques.store.questions.selection import Selection
from uniques.store.table.days import day_text, period_bounds
from uniques.store.table.snapshot import Snapshot
from uniques.values.rules import COHORT, PERIOD, RECORDS, UNIQUES

_COHORTS = 12
# A loaded day has no row once all its ids are forgotten.
NOTHING = (0, 0, 0)


def period_counts(snapshot: Snapshot, every: str, selection: Selection) -> dict[str, Sequence[int]]:
    """Each period's uniques, records and new ids, by its label."""
    rows = counts(snapshot, every=every, selection=selection, new=True).frame.collect()
    return {label: measures for label, *measures in rows}


def period_rows(found: Mapping[str, Sequence[int]], every: str, days: Days) -> list[list[Any]]:
    return [
        [*days.heading(first, last, every), *found.get(day_text(first, every), NOTHING)]
        for first, last in days.periods(every)
    ]


def rolling_counts(snapshot: Snapshot, length: int, days: Days) -> dict[str, Any]:
    """For each day: its window's coverage and uniques, or None if the window reaches dropped days."""
    first, last, horizon = days.loaded[0], days.loaded[-1], snapshot.manifest.horizon
    start = first if horizon is None else max(first, horizon + length - 1)
    found = {}
    if start <= last:
        windows = rolling(snapshot, [length], selection=Selection(start, last)).frame.where(F.col(RECORDS) > 0)
        found = {row[PERIOD]: row[UNIQUES] for row in windows.collect()}
    # As in `query --rolling`, a window also takes days from before the range.
    stored = Days(snapshot.loaded_days, days.partial)
    rows = [
        [*stored.coverage(day - length + 1, day), found.get(day_text(day), 0)] if day >= start else None
        for day in days.loaded
    ]
    return {"length": length, "rows": rows}


def triangle(snapshot: Snapshot, every: str, days: Days) -> dict[str, Any]:
    """The latest `periods`, and their cohorts' `cells` as `retention` gives them."""
    first, last = days.loaded[0], days.loaded[-1]
    bounds = [period_bounds(last, every)]
    while len(bounds) < _COHORTS and bounds[0][0] > first:
        bounds.insert(0, period_bounds(bounds[0][0] - 1, every))
    start = max(first, bounds[0][0])
    # With no first day given, a cohort keeps those of its ids whose first day has been dropped.
    from_ = day_text(start) if start > snapshot.loaded_days[0] else None
    cells = retention(RetentionOptions(from_=from_, to=day_text(last), every=every), snapshot).frame
    return {
        "periods": [days.heading(*ends, every) for ends in bounds],
        "cells": [list(row) for row in cells.where(F.col(COHORT) >= day_text(start, every)).collect()],
    }
