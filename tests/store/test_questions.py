"""Top groups, segments, lists of ids and split cohorts, against Python sets. `STORE_SEEDS=20` tries more stores."""

import os
import random

import pytest

from store.make_fixture import HORIZON, VISITS
from store.model import DEFINITIONS, Model, csv, label, shifted

START, CITIES = "2024-12-26", ("7", "10", "25.5", "300", None)
CONDITIONS = {
    "day = '2024-12-30'": lambda day, city: day == "2024-12-30",
    "year(DAY) = 2025 AND city = '7'": lambda day, city: day >= "2025" and city == "7",
    "city > 9": lambda day, city: city in ("10", "25.5", "300"),
    "city IS NULL OR day > '2025-01-05'": lambda day, city: city is None or day > "2025-01-05",
}


def segment(visits, did=(), never=()):
    """The visits of its ids."""

    def ids(sql):
        return {user for day, city, user in visits if CONDITIONS[sql](day, city)}

    members = {user for _, _, user in visits}.intersection(*map(ids, did)).difference(*map(ids, never))
    assert 0 < len(members) < len({user for _, _, user in visits})
    return [visit for visit in visits if visit[2] in members]


def largest(rows, top):
    """Of rows of period, group and uniques."""
    found = []
    for period in sorted({row[0] for row in rows}):
        total, *groups = (row for row in rows if row[0] == period)
        found += [total, *sorted(groups, key=lambda row: (-row[2], row[1] or ""))[:top]]
    return found


@pytest.mark.jvm
@pytest.mark.parametrize("seed", range(int(os.environ.get("STORE_SEEDS", "1"))))
def test_answers_are_those_of_python_sets(run, write, tmp_path, seed, small_limits):
    chance, store = random.Random(seed), tmp_path / "store"
    visits = [
        (shifted(START, chance.randrange(14)), chance.choice(CITIES), f"{chance.choice('aZ张')}{chance.randrange(70)}")
        for _ in range(600)
    ]
    run("load", store, write("a.csv", csv(visits)), **DEFINITIONS)
    one, two, three, four = CONDITIONS

    daily = {"by": "city", "every": "day", "totals": True}
    expected = largest(Model(segment(visits, [one, three], [two])).query(**daily, from_="2025-01-02"), 2)
    assert run("query", store, **daily, from_="2025-01-02", top=2, did=[one, three], never=two).rows == expected

    loyal = Model(segment(visits, [two]))
    loyal.days = Model(visits).days
    windows = {"by": "city", "rolling": 3, "totals": True, "new": True}
    assert run("query", store, **windows, top=1, did=two).rows == largest(loyal.query(**windows), 1)

    week, day = (Model(visits).query(**windows | {"rolling": length}) for length in (7, 1))
    of_day = {row[:2]: row[2:] for row in day}
    both = [(*row[:3], of_day.get(row[:2], [0])[0], row[4], of_day.get(row[:2], [0])[-1]) for row in week]
    assert run("query", store, **windows | {"rolling": "7,1"}, top=2).rows == largest(both, 2)

    gone = [visit for visit in segment(visits, never=[four, one]) if visit[1] != "7" and visit[0] <= "2025-01-03"]
    listed = run(
        "query", store, ids=True, every="week", by="city", never=[four, one], where="city != 7", to="2025-01-03"
    )
    assert listed.rows == sorted({(label(day, "week"), city, user) for day, city, user in gone})

    model, every = Model(visits), chance.choice(("day", "week"))
    assert run("retention", store, by="city", every=every).rows == [
        (group, *cell)
        for group in sorted(CITIES, key=lambda city: city or "")
        for cell in model.retention(every, {u for day, city, u in visits if (day, city) == (model.first[u], group)})
    ]


def test_dropped_days_are_in_no_segment_and_give_no_first_group(run, shop):
    model = Model(VISITS, HORIZON)
    found = run("query", shop, ids=True, never=f"day < '{HORIZON}'")
    assert found.rows == sorted({(user,) for _, _, user in model.visits})
    assert f"see only the days from {HORIZON}" in found.notes
    cohorts = run("retention", shop, by="city", every="day")
    assert min(row[1] for row in cohorts.rows) == HORIZON and "first seen on them are left out" in cohorts.notes
