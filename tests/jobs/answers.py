"""Seeded events, and the answers to questions about them from Python's sets and from brute force.

Each case is the arguments of a run, the rows that it must give, and its ledger. They hold on any engine.
"""

import csv
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

START = datetime(2025, 3, 1, 23, 58)
ALL = "(all)"


@dataclass(frozen=True)
class Event:
    user: str | None
    device: str | None
    ip: str | None
    city: str | None
    # The letters of all that the record is. A step asks for one, so a record may meet several.
    kinds: str
    second: int
    price: int

    @property
    def day(self):
        return (START + timedelta(seconds=self.second)).date().isoformat()


def events(seed, users=400):
    """Few times and few kinds, so that ties, repeats and window edges are common. Each user is a case of its own."""
    chance, found = random.Random(seed), []
    for user in [None] * 8 + [f"u{number}" for number in range(users)]:
        seconds = chance.choice([[60], [60, 120], [0, 59, 60, 61, 120, 121, 180, 240]])
        mixing = chance.choice([0, 0.2, 0.6])
        for _ in range(chance.randint(1, 12)):
            kinds = chance.choice("abcdx") + "".join(kind for kind in "abcd" if chance.random() < mixing)
            device, ip = (
                chance.choice([None, "pc"]),
                chance.choice([None, None, *map(str, range(chance.randint(1, 60)))]),
            )
            city = chance.choice([None, "East", "West", "north", "南"] if user else [None, "East", "Nowhere", "Void"])
            event = Event(user, device, ip, city, kinds, chance.choice(seconds), chance.randint(0, 20))
            found += [event] * chance.choice([1, 1, 2])
    chance.shuffle(found)
    return found


def write_events(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["user", "device", "ip", "city", "kinds", "at", "price"])
        for e in rows:
            writer.writerow([e.user, e.device, e.ip, e.city, e.kinds, START + timedelta(seconds=e.second), e.price])
    return path


def is_kind(letter):
    return f"kinds LIKE '%{letter}%'"


def grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def identity(event, columns):
    parts = tuple(getattr(event, column) for column in columns)
    return parts if any(parts) else None


def nulls_first(values):
    return tuple(value or "" for value in values)


def table(rows, measure, by=(), daily=False, totals=False, top=None):
    """For each period and group in the answer's order: the keys, and what `measure` makes of its rows."""
    found = []
    for period, inside in sorted(grouped(rows, lambda e: (e.day,) * daily).items()):
        groups = grouped(inside, lambda e: tuple(getattr(e, column) for column in by))
        counts = [(group, measure(groups[group])) for group in sorted(groups, key=nulls_first)]
        counts = sorted(counts, key=lambda pair: -pair[1][0])[:top] if top else counts
        found += [((*period, *group), row) for group, row in [((ALL,) * len(by), measure(inside))] * totals + counts]
    return found


def in_segment(rows, ids, did="", never=""):
    seen = {key: "".join(e.kinds for e in own) for key, own in grouped(rows, lambda e: identity(e, ids)).items() if key}
    members = {key for key, kinds in seen.items() if set(did) <= set(kinds) and not set(never) & set(kinds)}
    return [e for e in rows if identity(e, ids) in members]


def longest_chain(chain, own, steps, within):
    """Tries every way to go on, by the words of the manual."""
    if len(chain) == len(steps):
        return len(chain)
    served = list(zip(chain, steps, strict=False))
    following = (
        e
        for e in own
        if steps[len(chain)] in e.kinds
        and chain[-1].second <= e.second
        and (within is None or e.second <= chain[0].second + within)
        and all(e.second > earlier.second for earlier, step in served if step in e.kinds)
    )
    return max((longest_chain([*chain, e], own, steps, within) for e in following), default=len(chain))


def funnel_rows(rows, steps, within=None, ids=("user",), **grouping):
    own = grouped(set(rows), lambda e: identity(e, ids))
    starts = {e: longest_chain([e], own[identity(e, ids)], steps, within) for e in set(rows) if steps[0] in e.kinds}

    def reaching(first):
        return [len({identity(e, ids) for e in first if starts[e] > place}) for place in range(len(steps))]

    return [
        (*keys, step, n) for keys, counts in table(starts, reaching, **grouping) for step, n in enumerate(counts, 1)
    ]


METRICS = {
    "ips=ip": (("ip",), lambda e: True),
    f"buyers=user WHERE {is_kind('c')}": (("user",), lambda e: "c" in e.kinds),
    "user = device, ip where price > 15": (("device", "ip"), lambda e: e.price > 15),
    "nobody=ip WHERE price > 99": (("ip",), lambda e: False),
}


def count_rows(rows, metrics, ids=("user",), **grouping):
    def counts(group):
        ours = [identity(e, ids) for e in group if identity(e, ids)]
        more = (
            {identity(e, columns) for e in group if holds(e)} - {None} for columns, holds in map(METRICS.get, metrics)
        )
        return len(set(ours)), len(ours), *map(len, more)

    return [(*keys, *row) for keys, row in table(rows, counts, **grouping)]


def serving(rows, metrics=(), ids=("user",)):
    counted = [(ids, lambda e: True), *map(METRICS.get, metrics)]
    return [e for e in rows if any(identity(e, columns) and holds(e) for columns, holds in counted)]


@dataclass(frozen=True)
class Case:
    job: str
    options: dict
    rows: list
    ledger: dict


def cases(folder):
    """The input's path, and the cases by name."""
    every, earlier = events(1), events(2, users=150)
    path, against = write_events(folder / "events.csv", every), str(write_events(folder / "earlier.csv", earlier))
    known, pair, found = serving(every), ("user", "device"), {}

    def add(name, job, options, rows, *stages):
        """The stages are the records that are left after each of missing_id, filtered and duplicate."""
        left = [len(every), *map(len, stages)]
        reasons = zip(("missing_id", "filtered", "duplicate"), left, left[1:], strict=False)
        ledger = Counter({"kept": left[-1], "header": 1, **{reason: had - has for reason, had, has in reasons}})
        found[name] = Case(job, options, rows, dict(+ledger))

    def cheap(rows):
        return [e for e in rows if e.price < 18]

    daily = {"time": "at", "every": "day"}
    served = serving(every, METRICS)
    options = {"id": "user", "by": "city", "metric": list(METRICS), "totals": True, "where": "price < 18", **daily}
    rows = count_rows(cheap(served), METRICS, by=["city"], daily=True, totals=True)
    add("metrics", "count", options, rows, served, cheap(served))
    few = list(METRICS)[1:]
    served = serving(every, few)
    add("metrics with conditions", "count", {"id": "user", "metric": few}, count_rows(served, few), served)
    options = {"id": "user", "by": "city,ip", "top": 7, "totals": True, **daily}
    add("top", "count", options, count_rows(known, (), by=["city", "ip"], daily=True, totals=True, top=7), known)

    segment = {"did": [is_kind("a"), is_kind("b")], "never": is_kind("d"), "where": "price < 18"}
    picked = cheap(in_segment(every, pair, "ab", "d"))
    options = {"id": pair, "by": "ip", "top": 9, **segment}
    rows = count_rows(picked, (), pair, by=["ip"], top=9)
    add("segment", "count", options, rows, serving(every, ids=pair), picked)
    picked, options = in_segment(every, ["user"], never="x"), {"id": "user", "never": is_kind("x"), "metric": "ips=ip"}
    add("segment and metric", "count", options, count_rows(picked, ["ips=ip"]), serving(every, ["ips=ip"]), picked)
    add(
        "empty segment",
        "count",
        {"id": "user", "did": "price > 99", "metric": "ips=ip"},
        [(0, 0, 0)],
        serving(every, ["ips=ip"]),
        [],
    )

    seen = {identity(e, pair) for e in earlier} - {None}
    picked = cheap(in_segment(every, pair, "ab", "d"))
    new = [e for e in picked if identity(e, pair) not in seen]
    rows = sorted({identity(e, pair) for e in new}, key=nulls_first)
    add(
        "new values",
        "distinct",
        {"id": pair, "against": against, **segment},
        rows,
        serving(every, ids=pair),
        picked,
        new,
    )
    last = {identity(e, pair) or place: place for place, e in enumerate(every) if identity(e, pair) not in seen}
    lines = path.read_text(encoding="utf-8").splitlines()[1:]
    rows = [(lines[place],) for place in sorted(last.values())]
    add("new keys", "dedup", {"key": pair, "keep": "last", "against": [against]}, rows, every, every, rows)

    for steps, within in [("abcd", None), ("abca", 60), ("aab", 120), ("bb", 0)]:
        options = {"id": "user", "time": "at", "step": list(map(is_kind, steps)), "by": "user,city"}
        options |= {} if within is None else {"within": f"{within}s"}
        add(f"funnel {steps}", "funnel", options, funnel_rows(known, steps, within, by=["user", "city"]), known)
    picked = cheap(in_segment(every, pair, "ab", "d"))
    options = {"id": pair, "step": list(map(is_kind, "abc")), "by": "city", "within": "2m", "totals": True, "top": 3}
    rows = funnel_rows(picked, "abc", 120, pair, by=["city"], daily=True, totals=True, top=3)
    add("funnel of a segment", "funnel", options | segment | daily, rows, serving(every, ids=pair), picked)
    # These steps exclude each other, and each user has two spellings.
    columns = {"column": ["kind=left(kinds, 1)", "who=IF(price > 9, upper(user), user)"], "normalize": "case"}
    options = {"id": "who", "by": "who", "time": "at", "step": [f"kind = '{kind}'" for kind in "abc"], "within": "1m"}
    rows = funnel_rows([replace(e, kinds=e.kinds[0]) for e in known], "abc", 60, by=["user"])
    add("funnel of columns", "funnel", options | columns, rows, known)
    # Spark would not finish planning a filter that it could push below so many conditions.
    never = [f"price = {price} AND {is_kind('x')}" for price in range(10, 40)]
    left = {e.user for e in every if e.price >= 10 and "x" in e.kinds}
    picked = [e for e in in_segment(every, ["user"], "a") if e.user not in left]
    options = {"id": "user", "did": is_kind("a"), "never": never}
    add("many conditions", "count", options, count_rows(picked, ()), known, picked)
    options = {"id": "user", "time": "at", "step": [is_kind("z"), is_kind("a")]}
    add("funnel that nobody starts", "funnel", options, [(1, 0), (2, 0)], known)
    return path, found
