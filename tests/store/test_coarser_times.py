"""The same events count once, however exactly each file gives their times."""

import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

from store.model import DEFINITIONS, csv, stored
from uniques import DataError

MILLIS, SECONDS, MINUTES, DATES = "%F %T.%f", "%F %T", "%Y/%m/%d %H:%M", "%F"


def events(seed=1, days=3):
    pick = random.Random(seed).randrange
    times = sorted(datetime(2025, 3, 1) + timedelta(milliseconds=pick(days * 86_400_000)) for _ in range(400))
    return [(at, ("East", None)[pick(2)], f"u{pick(80)}") for at in times]


def text(some, pattern):
    return csv((at.strftime(pattern), city, user) for at, city, user in some)


def visits(some):
    return Counter((f"{at:%F}", city, user) for at, city, user in some)


@pytest.mark.parametrize(
    ("first", "second", "tz"),
    [
        (MILLIS, SECONDS, None),
        (SECONDS, MINUTES, None),
        (MINUTES, SECONDS, "Asia/Kolkata"),
        (SECONDS, "%F %H:00", None),
        (DATES, SECONDS, "Asia/Shanghai"),
        ("%FT%T+08:00", DATES, None),
        (SECONDS, "%F 00:00:00", "America/New_York"),
    ],
)
def test_they_count_once_and_a_correction_takes_their_place(run, write, tmp_path, first, second, tz):
    store, some = tmp_path / "store", events()
    old, new = write("a.csv", text(some, first)), write("b.csv", text(some, second))
    run("load", store, old, **DEFINITIONS, tz=tz)
    assert run("load", store, new).ledger["skipped"]["duplicate"] == len(some)
    run("unload", store, old)
    assert stored(store)[0] == visits(some)

    fixed = some[:50] + some[53:]
    correction = write("c.csv", text(fixed, first))
    with pytest.raises(DataError, match=r"(?s)lacks 3 of the 400.*Give --replace"):
        run("load", store, correction)
    run("load", store, correction, replace=True)
    assert stored(store)[0] == visits(fixed)


@pytest.mark.jvm
@pytest.mark.parametrize(("first", "second"), [(SECONDS, MINUTES), (DATES, SECONDS)])
def test_saved_over_the_same_path(run, write, tmp_path, first, second):
    store, some = tmp_path / "store", events()
    run("load", store, write("a.csv", text(some, first)), **DEFINITIONS)
    path = write("a.csv", text(some, second))
    with pytest.raises(DataError, match="Give --replace"):
        run("load", store, path)
    run("load", store, path, replace=True)
    assert stored(store)[0] == visits(some)


@pytest.mark.parametrize(("first", "second"), [(SECONDS, DATES), (DATES, SECONDS)])
def test_a_window_that_starts_at_noon_does_not_replace_the_morning(run, write, tmp_path, first, second):
    store, some = tmp_path / "store", events(days=5)
    run("load", store, write("a.csv", text(some[:320], first)), **DEFINITIONS)
    fixed = some[:200] + some[203:]
    run("load", store, write("b.csv", text(fixed[120:], second)), replace=True)
    assert stored(store)[0] == visits(fixed)


@pytest.mark.parametrize("pattern", [MINUTES, DATES])
def test_other_events_of_the_same_visitors_add_up(run, write, tmp_path, pattern):
    store, ours, theirs = tmp_path / "store", events(1), events(2)
    run("load", store, write("a.csv", text(ours, SECONDS)), write("b.csv", text(theirs, pattern)), **DEFINITIONS)
    assert stored(store)[0] == visits(ours + theirs)


def test_a_schedule_at_half_past_each_minute_is_another_source(run, write, tmp_path):
    store, some = tmp_path / "store", events()
    run("load", store, write("a.csv", text(some, MINUTES)), **DEFINITIONS)
    run("load", store, write("b.csv", text(some, "%F %H:%M:30")))
    assert stored(store)[0] == visits(some * 2)
