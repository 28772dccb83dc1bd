"""Overlapping pages of one export count once. Files that only have a health check or some visitors in common add up."""

import json
import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

from store.model import DEFINITIONS, csv, stored
from uniques import DataError
from uniques.store.repeats import overlaps

START = datetime(2025, 3, 1)


def export(each=3, seconds=3 * 86_400, digits=19, seed=1):
    """Sorted by id."""
    pick = random.Random(seed).randrange
    times = (str(START + timedelta(seconds=pick(seconds)))[:digits] for _ in range(1500))
    return [(at, f"city{pick(5)}", f"u{n // each:04}") for n, at in enumerate(times)]


def jsonl(records):
    return "".join(json.dumps({"at": at, "city": city, "user": user}) + "\n" for at, city, user in records)


def visits(records):
    return Counter((at[:10], city, user) for at, city, user in records)


@pytest.fixture(autouse=True)
def large(monkeypatch):
    """As with large files, a sample is looked at first."""
    monkeypatch.setattr(overlaps, "_SAMPLED_RECORDS", 100)


@pytest.mark.parametrize(
    ("records", "start", "options"),
    [
        (export(), 600, {}),
        (export(), 600, {"replace": True}),
        (export(), 899, {}),
        (export(), 891, {}),
        (export(), 100, {}),
        (export(each=200), 860, {}),
        (export(digits=10), 600, {}),
        (random.Random(1).sample(export(each=15), 1500), 800, {}),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_pages_of_text(run, write, tmp_path, records, start, options, order):
    for number, page in enumerate((records[:900], records[start:])[::order]):
        run("load", tmp_path / "store", write(f"{number}.csv", csv(page)), **DEFINITIONS, **options)
    assert stored(tmp_path / "store")[0] == visits(records)


@pytest.mark.jvm
@pytest.mark.parametrize("column", [1, 2])
def test_pages_whose_lines_differ_are_known_by_their_ids_and_groups(run, write, tmp_path, column):
    records = sorted(export(), key=lambda record: record[column])
    ends = [n for n in range(1, 1500) if records[n][column] != records[n - 1][column]]
    start, end = (min(ends, key=lambda n: abs(n - near)) for near in (600, 900))
    paths = write("a.csv", csv(records[:end])), write("b.jsonl", jsonl(records[start:]))
    run("load", tmp_path / "store", *paths, **DEFINITIONS)
    assert stored(tmp_path / "store")[0] == visits(records)


def test_pages_that_are_saved_at_one_path(run, write, tmp_path):
    for page in (export()[:900], export()[600:]):
        run("load", tmp_path / "store", write("a.csv", csv(page)), **DEFINITIONS)
    assert stored(tmp_path / "store")[0] == visits(export())


@pytest.mark.parametrize("order", [1, -1])
def test_a_correction_of_a_sorted_export_is_no_page(run, write, tmp_path, order):
    store, records = tmp_path / "store", export()
    run("load", store, write("a.csv", csv(records)), **DEFINITIONS)
    fixed = [*records[:300], *((at, city, "fixed") for at, city, _ in records[300:330]), *records[330:]]
    with pytest.raises(DataError, match=r"(?s)lacks 30 of.*Give --replace"):
        run("load", store, write("b.csv", csv(fixed[::order])))


def test_pages_of_one_date_are_refused(run, write, tmp_path):
    store, records = tmp_path / "store", export(each=1, seconds=86_400, digits=10)
    run("load", store, write("a.csv", csv(records[:900])), **DEFINITIONS)
    with pytest.raises(DataError, match="Export the whole day as one file"):
        run("load", store, write("b.csv", csv(records[600:])))
    run("load", store, write("b.csv", csv(records[::-1])))
    assert stored(store)[0] == visits(records)


@pytest.mark.parametrize(("monitors", "delay"), [(1, 0), (1, 4), (12, 0), (12, 4)])
def test_servers_with_visitors_of_their_own_behind_health_checks(run, write, tmp_path, monitors, delay):
    """The night is quiet, and one log may start some checks after the other."""
    checks = [(str(START + n * timedelta(minutes=30)), None, f"check{m}") for n in range(48) for m in range(monitors)]
    logs = []
    for server in range(2):
        own = [(at, city, f"{server}{user}") for at, city, user in export(seconds=86_400, seed=server)]
        records = checks[server * delay * monitors :] + [record for record in own if record[0][11:] > "06"]
        logs.append(sorted(records, key=lambda record: record[0]))
    for number, log in enumerate(logs[::-1]):
        run("load", tmp_path / "store", write(f"{number}.csv", csv(log)), **DEFINITIONS)
    assert stored(tmp_path / "store")[0] == visits(logs[0] + logs[1])
