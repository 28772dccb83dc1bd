"""The report's counts over time. Only periods that have a loaded day get a row, so a stray date costs one."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

from pyspark.sql import functions as F

from uniques.store.options import RetentionOptions
from uniques.store.questions.counts import counts, rolling
from uniques.store.questions.retention import retention
from uniques.store.table.days import day_text, gaps, period_bounds
from uniques.store.table.snapshot import Snapshot
from uniques.values.rules import COHORT, PERIOD, RECORDS, UNIQUES

_COHORTS = 12


def period_counts(snapshot: Snapshot, every: str) -> dict[str, Any]:
    """`rows` of label, first day, loaded days, days, uniques, records and new; and the `gaps` between them."""
    loaded = snapshot.loaded_days
    found = {period: measures for period, *measures in counts(snapshot, every=every, new=True).frame.collect()}
    rows = []
    for first, last in sorted({period_bounds(day, every) for day in loaded}):
        label = day_text(first, every)
        rows.append([label, day_text(first), *_coverage(loaded, first, last), *found.get(label, (0, 0, 0))])
    missing = []
    for before, after in ((first - 1, last + 1) for first, last in gaps(loaded, loaded[0], loaded[-1])):
        first, last = period_bounds(before, every)[1] + 1, period_bounds(after, every)[0] - 1
        if first <= last:
            ends = (first, period_bounds(last, every)[0])
            missing.append([[day_text(day, every), day_text(day)] for day in ends])
    return {"rows": rows, "gaps": missing}


def rolling_counts(snapshot: Snapshot, length: int) -> dict[str, Any]:
    """For each loaded day: the window's uniques and its loaded days, or None if it reaches dropped days."""
    loaded, horizon = snapshot.loaded_days, snapshot.manifest.horizon
    start = loaded[0] if horizon is None else horizon + length - 1
    found = {}
    if start <= loaded[-1]:
        windows = rolling(snapshot, length).frame.where(F.col(RECORDS) > 0)
        found = {row[PERIOD]: row[UNIQUES] for row in windows.collect()}
    rows = [
        [found.get(day_text(day), 0), _coverage(loaded, day - length + 1, day)[0]] if day >= start else None
        for day in loaded
    ]
    return {"length": length, "rows": rows}


def triangle(snapshot: Snapshot, every: str) -> dict[str, Any]:
    """The latest `periods`, as label, loaded days and days; and their cohorts' `cells`, as `retention` gives them."""
    loaded = snapshot.loaded_days
    bounds = [period_bounds(loaded[-1], every)]
    while len(bounds) < _COHORTS and bounds[0][0] > loaded[0]:
        bounds.insert(0, period_bounds(bounds[0][0] - 1, every))
    start = bounds[0][0]
    cells = retention(
        RetentionOptions(from_=day_text(start) if start > loaded[0] else None, every=every), snapshot
    ).frame
    return {
        "periods": [[day_text(first, every), *_coverage(loaded, first, last)] for first, last in bounds],
        "cells": [list(row) for row in cells.where(F.col(COHORT) >= day_text(start, every)).collect()],
    }


def _coverage(loaded: Sequence[int], first: int, last: int) -> tuple[int, int]:
    """How many of these days are loaded, and how many there are."""
    return bisect_right(loaded, last) - bisect_left(loaded, first), last - first + 1
