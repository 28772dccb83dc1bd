"""What a store should answer, worked out with Python sets; and what its files hold, read without Spark."""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from itertools import combinations

import pyarrow.parquet as pq

from uniques.fs.local import LocalFiles
from uniques.store.table.folder import StoreFolder
from uniques.values.periods import period_label

DEFINITIONS = {"id": "user", "by": "city", "time": "at"}


def csv(visits):
    """A log of (day, city, user) visits."""
    return "at,city,user\n" + "".join(f"{day},{city or ''},{user}\n" for day, city, user in visits)


def manifest_of(store):
    return StoreFolder(LocalFiles(), str(store)).latest()


def stored(store):
    """The visits of the latest version, and the first days that are kept beside them."""
    tables = defaultdict(list)
    for part in manifest_of(store).parts:
        tables[part.table] += pq.read_table(store / "data" / part.name).to_pylist()
    users = {row["key"]: row["id0"] for row in tables["ids"]}
    assert len(set(users.values())) == len(tables["ids"]), "a key or an id is there twice"
    visits = Counter()
    for row in tables["visits"]:
        visits[str(date(1970, 1, 1) + timedelta(row["day"])), row.get("by0"), users[row["key"]]] += row["records"]
    in_use = {row["key"] for table in ("visits", "firsts") for row in tables[table]}
    assert in_use == set(users), "an id has outlasted its visits"
    timed = {source.number for source in manifest_of(store).sources if source.has_instants}
    sums = {"visits": Counter(), "instants": Counter()}
    for table, found in sums.items():
        for row in (row for row in tables[table] if table == "instants" or row["source"] in timed):
            found[row["source"], row["day"], row.get("by0"), row["key"]] += row["records"]
    assert sums["visits"] == sums["instants"], "the instants are not those of the visits"
    return visits, sorted((users[row["key"]], row["day"]) for row in tables["firsts"])


def strays(store):
    """Files that the latest manifest does not account for."""
    manifest = manifest_of(store)
    listed = {f"{manifest.version:08d}.json", *(part.name for part in manifest.parts), *manifest.retired}
    return [path for path in store.glob("*/*") if path.name not in listed]


def label(day, every):
    return period_label(datetime.fromisoformat(day), every)


def shifted(day, days):
    return str(date.fromisoformat(day) + timedelta(days))


class Model:
    def __init__(self, visits, horizon=""):
        self.visits = [visit for visit in visits if visit[0] >= horizon]
        self.first = {user: day for day, _, user in sorted(visits, key=lambda visit: visit[0], reverse=True)}
        self.horizon, self.days = horizon, sorted({day for day, _, _ in self.visits})

    def query(self, by=None, every=None, rolling=None, totals=False, new=False, from_=None, to="9999", where=None):
        """`where` is a function of the city."""
        start = from_ or (self.horizon and shifted(self.horizon, (rolling or 1) - 1))
        if rolling:
            ends = [day for day in self._calendar() if start <= day <= to]
            windows = {(end,): (shifted(end, 1 - rolling), end) for end in ends}
        elif every:
            days = [day for day in self._calendar(31) if start <= day <= to]
            periods = {label(day, every): [d for d in days if label(d, every) == label(day, every)] for day in days}
            windows = {(period,): (inside[0], inside[-1]) for period, inside in periods.items()}
        else:
            windows = {(): (start, to)}
        found = []
        for period, (first, last) in windows.items():
            inside = [visit for visit in self.visits if first <= visit[0] <= last and (not where or where(visit[1]))]
            groups = {("(all)",) if by else (): inside} if (totals or not by) and (inside or not every) else {}
            for city in sorted({city for _, city, _ in inside if by}, key=lambda city: city or ""):
                groups[city,] = [visit for visit in inside if visit[1] == city]
            for group, visits in groups.items():
                users = {user for _, _, user in visits}
                first_timers = [sum(self.first[user] >= first for user in users)] if new else []
                found.append((*period, *group, len(users), len(visits), *first_timers))
        return found

    def retention(self, every, among=None):
        """Of all ids, or of those `among`."""
        found, first = [], {user: day for user, day in self.first.items() if among is None or user in among}
        for cohort in sorted({label(day, every) for day in first.values()}):
            users = {user for user, day in first.items() if label(day, every) == cohort}
            start = min(self.first[user] for user in users)
            days = (
                shifted(start, n)
                for n in range((date.fromisoformat(self.days[-1]) - date.fromisoformat(start)).days + 1)
            )
            for offset, period in enumerate(sorted({label(day, every) for day in days})):
                back = {user for day, _, user in self.visits if label(day, every) == period} & users
                if not offset or not self.horizon or period > label(shifted(self.horizon, -1), every):
                    found.append((cohort, offset, len(users), len(back if offset else users)))
        return found

    def overlap(self):
        users = defaultdict(set)
        for _, city, user in self.visits:
            users[city].add(user)
        pairs = combinations(sorted(users, key=lambda city: city or ""), 2)
        return [(a, b, len(users[a] & users[b])) for a, b in pairs if users[a] & users[b]]

    def _calendar(self, margin=0):
        span = (date.fromisoformat(self.days[-1]) - date.fromisoformat(self.days[0])).days
        return [shifted(self.days[0], n) for n in range(-margin, span + 1)]
