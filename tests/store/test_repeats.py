"""No record counts twice, under any name, order, format or split."""

import json
import random
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from store.make_fixture import LOGS
from store.model import DEFINITIONS, csv, manifest_of, stored, strays
from uniques import DataError
from uniques.store.ingest import overlaps

REFUSED = r"(?s)--replace.*--add"


def log(seed, count, hours=range(24)):
    """Five visitors, so that any two logs have the same visits and differ only in their instants."""
    chance = random.Random(seed)
    seconds = sorted(chance.sample(range(hours[0] * 3600, hours[-1] * 3600 + 3600), count))
    clocks = (f"{second // 3600:02d}:{second // 60 % 60:02d}:{second % 60:02d}" for second in seconds)
    return [(f"2025-03-01 {clock}", chance.choice(("East", None)), f"u{chance.randrange(5)}") for clock in clocks]


def jsonl(records):
    return "".join(json.dumps({"user": user, "at": at, "city": city}) + "\n" for at, city, user in records)


def visits(*logs):
    return Counter((at[:10], city, user) for records in logs for at, city, user in records)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.mark.jvm
def test_parts_and_wholes_of_a_loaded_log(run, store, write, monkeypatch):
    # As with large files, a sample is looked at first.
    monkeypatch.setattr(overlaps, "_SAMPLED_RECORDS", 100)
    big, other, tiny = log(1, 3000), log(2, 3000), log(3, 2)
    loaded = run("load", store, write("big.csv", csv(big)), write("other.csv", csv(other)), **DEFINITIONS)
    assert loaded.rows == [("2025-03-01", 0, 5)]
    run("load", store, write("tiny.csv", csv(tiny)))

    part = write("part.jsonl", jsonl(big[700:2500:900]))
    with pytest.raises(DataError, match=r"part\.jsonl: 2 of its 2 records are also in .*big\.csv"):
        run("load", store, part)
    with pytest.raises(DataError, match=r"only a part of .*big\.csv"):
        run("load", store, write("start.csv", csv(big[:1000])), replace=True)
    with pytest.raises(DataError, match=r"holder\.csv: it repeats 2 of the 2 records of .*tiny\.csv"):
        run("load", store, write("holder.csv", csv(log(4, 1000) + tiny)))
    assert (stored(store)[0], strays(store)) == (visits(big, other, tiny), [])

    # A partition that is written again, in another format and split, without some of its records.
    thirds = [write(f"new/{n}.parquet", b"") for n in range(3)]
    for n, path in enumerate(thirds):
        pq.write_table(pa.table(list(zip(*big[30 + n :: 3], strict=True)), names=["at", "city", "user"]), path)
    with pytest.raises(DataError, match=REFUSED):
        run("load", store, *thirds)
    assert "big.csv: 30 of its records are in no file" in run("load", store, *thirds, replace=True).notes
    assert stored(store)[0] == visits(big[30:], other, tiny)
    assert run("load", store, store.parent / "big.csv").ledger["read"] == 0


def test_a_joined_log_replaces_both_of_its_parts(run, store, write):
    first, second = log(1, 200), log(2, 50)
    run("load", store, write("a.csv", csv(first)), write("b.csv", csv(second)), **DEFINITIONS)
    joined = write("joined.csv", csv(first + second))
    with pytest.raises(DataError, match=r"50 of its 50 new records are also in .*b\.csv"):
        run("load", store, joined)
    run("load", store, joined, replace=True)
    assert stored(store)[0] == visits(first, second)
    assert [source.path for source in manifest_of(store).sources] == [str(joined)]


@pytest.mark.parametrize("order", ["abj", "ajb"])
def test_repeats_among_the_files_of_one_load(run, store, write, order):
    first, second = log(1, 60), log(2, 90)
    texts = {"a": ("a.csv", csv(first)), "b": ("b.csv", csv(second)), "j": ("j.jsonl", jsonl(second + first))}
    paths = [write(*texts[name]) for name in order]
    with pytest.raises(DataError, match=REFUSED):
        run("load", store, *paths, **DEFINITIONS)
    ledger = run("load", store, *paths, replace=True, **DEFINITIONS).ledger
    assert (stored(store)[0], ledger["kept"], ledger["skipped"]["duplicate"]) == (visits(first, second), 150, 150)
    assert run("load", store, *paths).ledger["read"] == 0


def test_files_that_were_added_beside_each_other_can_grow(run, store, write):
    same, later = [("2025-03-01", "East", f"u{n}") for n in range(9)], [("2025-03-02", "East", "u1")]
    paths = write("a.csv", csv(same)), write("b.csv", csv(same[::-1]))
    with pytest.raises(DataError, match="only dates"):
        run("load", store, *paths, **DEFINITIONS)
    run("load", store, *paths, add=True, **DEFINITIONS)
    run("load", store, write("a.csv", csv(same + later)), paths[1])
    assert stored(store)[0] == visits(same, same, later)


@pytest.mark.jvm
def test_files_of_format_1_are_known_by_their_visits_and_span(run, shop, write):
    monday, before = LOGS["monday.csv"], stored(shop)[0]
    with pytest.raises(DataError, match=r"also in /logs/monday\.csv"):
        run("load", shop, write("joined.csv", csv(LOGS["tuesday.csv"] + monday)))
    # The loaded file spans only midnight.
    noon = [(f"{day} 12:00", city, user) for day, city, user in monday]
    run("load", shop, write("noon.csv", csv(noon)))
    run("load", shop, write("fixed.jsonl", jsonl(monday[1:])), replace=True)
    assert stored(shop)[0] == before + visits(monday[1:])
