"""No record counts twice, under any name, order, format or split."""

import json
import random
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from store.make_fixture import LOGS
from store.model import DEFINITIONS, csv, stored, strays
from support import totals
from uniques import DataError
from uniques.store.repeats import overlaps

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


def days(*numbers, users="abc"):
    return [
        (f"2025-03-0{day} 1{hour}:00:00", "East", f"{user}{day}") for day in numbers for hour, user in enumerate(users)
    ]


def test_parts_and_wholes_of_a_loaded_log(run, store, write, monkeypatch):
    # As with large files, a sample is looked at first.
    monkeypatch.setattr(overlaps, "_SAMPLED_RECORDS", 100)
    big, other = log(1, 3000), log(2, 3000)
    run("load", store, write("big.csv", csv(big)), write("other.csv", csv(other)), **DEFINITIONS)
    part = run("load", store, write("part.jsonl", jsonl(big[::3])))
    assert (part.rows, totals(part.ledger)) == ([], {"kept": 0, "duplicate": 1000})

    # A partition that is written again, in another format and split, without some of its records.
    thirds = [write(f"new/{n}.parquet", b"") for n in range(3)]
    for n, path in enumerate(thirds):
        pq.write_table(pa.table(list(zip(*big[30 + n :: 3], strict=True)), names=["at", "city", "user"]), path)
    assert (
        "big.csv: 30 of its records, of 2025-03-01, are in no file" in run("load", store, *thirds, replace=True).notes
    )
    assert stored(store)[0] == visits(big[30:], other)
    run("unload", store, thirds[0])
    assert (stored(store)[0], strays(store)) == (visits(big[30:], other), [])


def test_records_that_are_dealt_out_anew_count_once(run, store, write):
    records = log(1, 900)
    for count in (3, 4):
        parts = [write(f"{count}/{name}.csv", csv(records[n::count])) for n, name in enumerate("abcd"[:count])]
        run("load", store, *parts, **DEFINITIONS)
    assert stored(store)[0] == visits(records)


@pytest.mark.jvm
def test_a_correction_leaves_the_other_days_also_when_the_old_file_grows(run, store, write):
    old, fixed = write("a.csv", csv(days(1, 2, 3))), write("fixed.csv", csv(days(2)[:2]))
    run("load", store, old, **DEFINITIONS)
    with pytest.raises(DataError, match=r"(?s)fixed\.csv: it repeats .*a\.csv, but lacks 1 of the 3.*Give --replace"):
        run("load", store, fixed)
    assert run("load", store, fixed, replace=True).rows == [("2025-03-02", 3, 2)]
    run("load", store, write("a.csv", csv(days(1, 2, 3, 4))))
    assert stored(store)[0] == visits(days(1, 3, 4), days(2)[:2])
    assert "records of 2025-03-02 were replaced, unloaded or left out. --add" in run("load", store, old).notes
    run("load", store, old, add=True)
    assert stored(store)[0] == visits(days(1, 2, 3, 4))


def test_a_correction_in_the_same_load_and_an_older_export_after_it(run, store, write):
    paths = write("b.csv", csv(days(2, 3, 4))), write("b-fixed.csv", csv(days(2, 3, 4, users="abx")[::-1]))
    with pytest.raises(DataError, match=REFUSED):
        run("load", store, *paths, **DEFINITIONS)
    assert totals(run("load", store, *paths, replace=True, **DEFINITIONS).ledger) == {
        "kept": 9,
        "header": 2,
        "duplicate": 9,
    }
    # It lacks the rows that came late.
    run("load", store, write("a.csv", csv(days(1, 2, 3, users="ab"))))
    assert stored(store)[0] == visits(days(1, users="ab"), days(2, 3, 4, users="abx"))


def test_an_export_of_dates_that_starts_at_noon_is_not_told_to_drop_the_morning(run, store, write):
    records = [(at[:10], city, user) for at, city, user in days(1, 2, 3, 4)]
    old, new = write("old.csv", csv(records[:8])), write("new.csv", csv(records[4:]))
    run("load", store, old, **DEFINITIONS)
    with pytest.raises(DataError, match=r"2025-03-02\. If .* with --replace-days --from 2025-03-03 --to 2025-03-04"):
        run("load", store, new)
    # Those days would be taken from another server's file too.
    with pytest.raises(DataError, match="export it again from that day's start"):
        run("load", store, new, write("other.csv", csv([("2025-03-03", "West", "z")])))
    run("load", store, new, replace_days=True, from_="2025-03-03", to="2025-03-04")
    run("load", store, old, new)
    assert stored(store)[0] == visits(records)


def test_exports_of_dates_that_share_some_hours_are_refused(run, store, write):
    records = [(f"2025-03-0{1 + n // 60}", "East", f"u{n}") for n in range(180)]
    run("load", store, write("old.csv", csv(records[:95])), **DEFINITIONS)
    with pytest.raises(DataError, match=r"has the last lines of .*old\.csv"):
        run("load", store, write("new.csv", csv(records[85:])))
    run("load", store, write("new.csv", csv(records[60:])))
    assert stored(store)[0] == visits(records)


def test_files_that_were_added_beside_each_other_can_grow(run, store, write):
    same, later = [("2025-03-01", "East", f"u{n}") for n in range(9)], [("2025-03-02", "East", "u1")]
    paths = write("a.csv", csv(same)), write("b.csv", csv(same[::-1]))
    assert "they count once" in run("load", store, *paths, **DEFINITIONS).notes
    run("load", store, paths[1], add=True)
    run("load", store, write("a.csv", csv(same + later)), paths[1])
    assert stored(store)[0] == visits(same, same, later)


def test_where_ids_and_times_cannot_tell_the_lines_do(run, store, write):
    def export(name, *rows):
        return write(
            name, "at,city,user,page\n" + "".join(f"2025-03-{at},East,{user},{page}\n" for at, user, page in rows)
        )

    first = export("1.csv", ("01 09:00:00", "a", "/"), ("01 10:00:00", "b", "/"))
    cut_in_a_second = export("2.csv", ("01 10:00:00", "b", "/cart"), ("01 11:00:00", "c", "/"))
    shares_a_record = export("3.csv", ("01 11:00:00", "c", "/"), ("01 12:00:00", "d", "/"))
    views, clicks, others = (export(f"{page}.csv", ("02", "a", page), ("02", "b", page)) for page in ("v", "c", "o"))
    loaded = run("load", store, first, cut_in_a_second, shares_a_record, views, clicks, **DEFINITIONS)
    assert totals(loaded.ledger) == {"kept": 9, "header": 5, "duplicate": 1}
    with pytest.raises(DataError, match=r"in other lines. Nothing was loaded.\nGive --add"):
        run("load", store, others)


def test_files_of_format_1_are_known_by_their_visits_and_span(run, shop, write):
    january, before = LOGS["january.csv"], stored(shop)[0]
    # It starts with the old file's last day, and lacks none of its records.
    window = write("window.jsonl", jsonl([*january[1:], ("2025-01-07", "East", "dan")]))
    with pytest.raises(DataError, match=r"(?s)also in /logs/january\.csv.*Give --replace"):
        run("load", shop, window)
    run("load", shop, window, replace=True)
    # The loaded file spans only midnight.
    noon = [(f"{day} 12:00", city, user) for day, city, user in LOGS["tuesday.csv"][:2]]
    run("load", shop, write("noon.csv", csv(noon)))
    assert stored(shop)[0] == before + visits(noon, [("2025-01-07", "East", "dan")])
