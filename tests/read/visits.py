"""Seeded rows with awkward values, and what Python makes of them."""

import csv
import random
from collections import Counter, defaultdict
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq

SCHEMA = "mail string, shop long, day date, price double"
OPTIONS = {
    "id": "who",
    "column": "who=lower(mail)",
    "by": "shop",
    "time": "day",
    "every": "month",
    "where": "price > 1",
    "max_rejects": "50%",
}


def visits(seed):
    choose = random.Random(seed).choice
    mails = [None, "", " ", "\\N", "a@x", "A@x\u3000", "007", "7", "葱", 'q"1,2']
    days = [None, *(date(2025, month, 9) for month in (1, 1, 2, 2, 3))]
    return [(choose(mails), choose([None, 7, 10]), choose(days), choose([None, 1.0, 1.5, 20.0])) for _ in range(200)]


def expected(table):
    """The rows of `count` under OPTIONS, and its ledger."""
    ledger, groups = Counter(), defaultdict(list)
    for mail, shop, day, price in table:
        who = (mail or "").strip().replace("\\N", "").lower()
        reason = "bad_time" if day is None else "missing_id" if not who else "kept" if (price or 0) > 1 else "filtered"
        ledger[reason] += 1
        if reason == "kept":
            groups[f"{day:%Y-%m}", str(shop or "")].append(who)
    answer = [(month, shop or None, len(set(ids)), len(ids)) for (month, shop), ids in sorted(groups.items())]
    return answer, dict(ledger)


def as_arrow(table):
    return pa.table(
        list(map(list, zip(*table, strict=True))), names=[column.split()[0] for column in SCHEMA.split(", ")]
    )


def write_files(table, folder):
    """No row is all empty, which in CSV would be a blank one."""
    with (folder / "a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([(*as_arrow(table).column_names, "more"), *((*row, "x") for row in table)])
    pq.write_table(as_arrow(table), folder / "a.parquet")
    return folder / "a.csv", folder / "a.parquet"
