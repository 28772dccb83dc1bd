"""A small store with all that a report must cope with, and its visits for independent answers."""

import csv
import random
from datetime import date, timedelta

import uniques

ODD_GROUPS = ["</script><b>", "北京", "", "x" * 299 + "y", '<a href="x">%{x} $a$ &lt;', "007", "7"]
FIRST, LAST = date(2024, 12, 18), date(2025, 3, 12)
# All of week 2025-W04 and a day on each side, and one day alone.
MISSING = {date(2025, 1, 19) + timedelta(days=n) for n in range(9)} | {date(2025, 3, 4)}


def _visits():
    chance, days = random.Random(7), [FIRST + timedelta(days=n) for n in range((LAST - FIRST).days + 1)]
    for number, day in enumerate(days):
        for _ in range(0 if day in MISSING else chance.randint(30, 50)):
            city = chance.choice(ODD_GROUPS) if chance.random() < 0.7 else f"town {chance.randrange(200)}"
            yield f"secret-{chance.randrange(40 + 4 * number)}", city, day


VISITS = list(_visits())


def build_store(spark, folder):
    """It also groups by its id, names an id in its condition, and rejects a record that holds one."""
    log = folder / "<i>visits.csv"
    with log.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("user", "city", "day"), *VISITS, ("secret-cut", "北京")])
    options = {"id": "user", "by": ["city", "1"], "time": "day", "header": True, "where": "user != 'secret-bot'"}
    uniques.run("load", folder / "shop", log, spark=spark, **options)
    return folder / "shop"
