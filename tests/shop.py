"""Small stores with all that a report must cope with, and their visits for independent answers."""

import csv
import json
import random
import re
from datetime import date, timedelta

import uniques

ODD_GROUPS = ["</script><b>", "北京", "", "x" * 299 + "y", '<a href="x">%{x} $a$ &lt;', "007", "7", "=1+1"]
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


def build_store(folder, **engine):
    """It also groups by its id, names an id in its condition, and rejects a record that holds one."""
    log = folder / "<i>visits.csv"
    with log.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("user", "city", "day"), *VISITS, ("secret-cut", "北京")])
    options = {"id": "user", "by": ["city", "1"], "time": "day", "header": True, "where": "user != 'secret-bot'"}
    uniques.run("load", folder / "shop", log, **options, **engine)
    return folder / "shop"


def _site_visits():
    """March 2025, from 14:00 on its first day to 09:00 on its last."""
    chance = random.Random(3)
    for day in range(1, 32):
        for hour in range(14 if day == 1 else 0, 10 if day == 31 else 24):
            for minute in range(chance.randint(1, 3)):
                yield f"u{chance.randrange(300)}", f"2025-03-{day:02} {hour:02}:{minute:02}:00"


def build_mended_store(folder, **engine):
    """Of ten files one is unloaded, one has lost its days, one is replaced and one has grown.

    Another has a record of 1970 and two bad lines. Returns the store, and the visits of each file that it holds.
    """
    store, files = folder / "site", {}
    for user, at in _site_visits():
        files.setdefault(f"part-{min(9, (int(at[8:10]) - 1) // 3)}.csv", []).append((user, at))
    files["part-1.csv"].append(("clockless", "1970-01-01 08:00:00"))

    def saved(name, visits):
        bad = [("", "2025-03-05 12:00:00"), ("u1", "never")] * (name == "part-1.csv")
        (folder / name).write_text("".join(f"{user},{at}\n" for user, at in [("user", "at"), *visits, *bad]))
        return folder / name

    earlier = files | {"part-9.csv": files["part-9.csv"][:50], "part-2.csv": files["part-2.csv"][5:]}
    logs = [saved(name, visits) for name, visits in earlier.items()]
    uniques.run("load", store, *logs, id="user", time="at", tz="Asia/Shanghai", **engine)
    uniques.run("unload", store, folder / "part-4.csv", **engine)
    uniques.run("unload", store, from_="2025-03-16", to="2025-03-18", **engine)
    del files["part-4.csv"], files["part-5.csv"]
    uniques.run("load", store, *(saved(n, files[n]) for n in ("part-2.csv", "part-9.csv")), replace=True, **engine)
    return store, files


def build_store_with_outages(folder, **engine):
    """Two servers' logs of March 2025. They stop on the 3rd and the 10th at 05:00, and resume on the 6th and the 14th.

    On the 6th they resume at 14:00. On the 14th one resumes at 09:00, and the other at midnight.
    """
    hours = {3: range(6), 6: range(14, 24), 10: range(6)} | dict.fromkeys((1, 2, 7, 8, 9, 14, 15), range(24))
    for server, late in (("web1", {}), ("web2", {14: range(9, 24)})):
        times = [f"2025-03-{day:02} {hour:02}:00:00" for day, some in sorted((hours | late).items()) for hour in some]
        (folder / server).mkdir()
        lines = [f"{server}-{number % 50},{at},North\n" for number, at in enumerate(times)]
        (folder / server / "access.csv").write_text("user,at,city\n" + "".join(lines))
    uniques.run("load", folder / "site", *folder.glob("web*/*"), id="user", time="at", by="city", **engine)
    return folder / "site"


def figures_in(page):
    return json.loads(re.search(r'id="figures">(.*?)</script>', page.read_text(encoding="utf-8"))[1])
