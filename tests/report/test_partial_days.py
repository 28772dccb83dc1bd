"""Missing and partial days, as `status`, `query` and the report name them."""

import pytest

import uniques
from shop import build_store_with_outages, figures_in
from support import rows
from uniques.store.table.days import hour_notes, partial_among

WHOLE, EARLY, LATE = (0, 23), (0, 22), (1, 23)


@pytest.mark.parametrize(
    ("hours", "partial"),
    [
        ({1: LATE, 2: WHOLE, 3: EARLY}, {1, 3}),
        ({1: WHOLE, 2: EARLY, 4: LATE, 5: WHOLE}, {2, 4}),
        # The hours that these lack are not on the side of the gap.
        ({1: EARLY, 2: LATE, 4: EARLY, 5: LATE}, set()),
        ({1: WHOLE, 2: (9, 9), 3: WHOLE}, set()),
        ({1: WHOLE, 3: EARLY, 5: LATE, 7: WHOLE}, {3, 5}),
        ({}, set()),
    ],
)
def test_a_day_is_partial_if_it_lacks_hours_next_to_a_day_that_is_not_loaded(hours, partial):
    assert partial_among(hours) == partial


@pytest.mark.parametrize(("days", "first"), [(61, "1970-01-01 has records only"), (62, "2 earlier days, and these")])
def test_of_very_many_partial_days_the_latest_are_named(days, first):
    notes = hour_notes(dict.fromkeys(range(days), (9, 17)))
    assert len(notes) == 61
    assert notes[0].startswith(f"partial day: {first}")
    assert notes[-1] == f"partial day: 1970-03-0{days - 59} has records only from 09:00 to 17:59"


def test_status_query_and_the_report_name_the_same_days(tmp_path):
    store, page = build_store_with_outages(tmp_path, engine="sail"), tmp_path / "site.html"
    status = rows(uniques.run("status", store, engine="sail"))
    assert [day for name, day in status if name == "partial_day"] == ["2025-03-03", "2025-03-06", "2025-03-10"]

    options = {"from_": "2025-03-05", "to": "2025-03-20", "engine": "sail"}
    expected = [
        "days missing: nothing is loaded for 2025-03-05",
        "days missing: nothing is loaded for 2025-03-11 to 2025-03-13",
        "days missing: nothing is loaded for 2025-03-16 to 2025-03-20",
        "partial day: 2025-03-06 has records only from 14:00 to 23:59",
        "partial day: 2025-03-10 has records only from 00:00 to 05:59",
    ]
    assert uniques.run("query", store, **options).notes == expected
    written = f"wrote {page}: 2025-03-05 to 2025-03-20"
    assert uniques.run("report", store, output=page, **options).notes == [*expected, written]
    figures = figures_in(page)
    assert (figures["loadedDays"], figures["missingDays"]) == (7, 9)
    assert figures["partialDays"] == ["2025-03-06", "2025-03-10"]
    assert figures["gaps"] == [["2025-03-05"] * 2, ["2025-03-11", "2025-03-13"], ["2025-03-16", "2025-03-20"]]
