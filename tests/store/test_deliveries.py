"""A seeded stream of events is delivered in the ways that people deliver it, and the store must end with its counts.

Each refusal's first advice is followed. `STORE_SEEDS=20` tries more streams.
"""

import gzip
import json
import os
import random
import re
from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from store.model import DEFINITIONS, Model, stored, strays
from uniques import DataError
from uniques.store.repeats import overlaps

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


class Event(NamedTuple):
    at: str
    city: str | None
    user: str
    page: str


class Courier:
    def __init__(self, run, folder, seed):
        self.run, self.folder, self.store, self.random = run, folder, folder / "store", random.Random(seed)
        self.today, self.names, self.truth = datetime(2025, 2, 20), iter(range(10_000)), []

    def events(self, days, count, users=60):
        """Of the next days, in order of time."""
        start, self.today, choose = self.today, self.today + days * DAY, self.random.choice
        seconds = sorted(self.random.randrange(days * 86_400) for _ in range(count))
        return start, [
            Event(
                str(start + timedelta(seconds=second)),
                choose(("East", "上海", None)),
                f"u{self.random.randrange(users)}",
                f"/{next(self.names)}",
            )
            for second in seconds
        ]

    def saved(self, events, name=None):
        path = self.folder / (name or f"{next(self.names)}.{self.random.choice(('csv', 'csv.gz', 'jsonl', 'parquet'))}")
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".parquet":
            pq.write_table(pa.table(list(zip(*events, strict=True)), names=Event._fields), path)
        elif path.suffix == ".jsonl":
            path.write_text("".join(json.dumps(event._asdict()) + "\n" for event in events))
        else:
            text = "".join(",".join(cell or "" for cell in row) + "\n" for row in [Event._fields, *events]).encode()
            path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
        return path

    def load(self, *paths, may_refuse=False):
        try:
            ledger = self.run("load", self.store, *paths, **DEFINITIONS).ledger
        except DataError as error:
            print(error)
            assert may_refuse
            advice = re.search(r"--(replace-days|replace|add)", str(error))[1].replace("-", "_")
            ledger = self.run("load", self.store, *paths, **DEFINITIONS, **{advice: True}).ledger
        assert ledger["read"] == ledger["kept"] + sum(ledger["skipped"].values())

    def corrected(self, events):
        """Without a few, and with a few others changed. The first and the last stand."""
        wrong = self.random.sample(events[1:-1], 6)
        changes = dict.fromkeys(wrong[:3]) | {event: event._replace(user="fixed") for event in wrong[3:]}
        return lambda some: [changes.get(event, event) for event in some if changes.get(event, event)]

    def windows(self):
        """The last few days, exported at any hour. Some rows come late, and then some are corrected."""
        start, events = self.events(6, 500)
        late = set(self.random.sample(events, 40))
        name = self.random.choice((None, "export.csv"))
        ends = [start + day * DAY + self.random.randrange(24) * HOUR for day in (3, 4, 5)] + [self.today + DAY]
        for turn, end in enumerate(ends):
            first = str(end - 4 * DAY)
            if turn == 3:
                events = self.corrected([event for event in events if event.at >= first])(events)
            has_come = (event for event in events if event.at < str(end - 12 * HOUR * (event in late)))
            self.load(self.saved([event for event in has_come if event.at >= first], name), may_refuse=turn == 3)
        self.truth += events

    def windows_at_once(self):
        """In any order, and one is taken out again."""
        start, events = self.events(5, 400)
        cuts = [str(start + hours * HOUR) for hours in (0, *sorted(self.random.sample(range(6, 114, 6), 3)), 120)]
        windows = [self.saved([e for e in events if a <= e.at < b]) for a, b in zip(cuts, cuts[2:], strict=False)]
        self.load(*self.random.sample(windows, 3))
        self.run("unload", self.store, windows[1])
        self.truth += events

    def parts(self):
        """With only a date. One part comes late, and then the job is run again, on other rows, with fewer parts."""
        start, events = self.events(1, 600, users=self.random.choice((5, 300)))
        events = [event._replace(at=event.at[:10]) for event in events]
        name = self.random.choice(("part-0000{}.csv", "part-0000{}-{}.parquet"))
        paths = [self.saved(events[n::4], f"{start:%F}/{name.format(n, 'first')}") for n in range(4)]
        self.load(*paths[:3])
        self.load(paths[0].parent)
        for path in paths:
            path.unlink()
        events = self.corrected(events)(events)
        self.load(
            *(self.saved(events[n::3], f"{start:%F}/{name.format(n, 'again')}") for n in range(3)), may_refuse=True
        )
        self.truth += events

    def coarser(self):
        """Two windows that are cut at any instant, one with coarser times. The first is unloaded and loaded again."""
        _, events = self.events(6, 600)
        events = [event._replace(at=f"{event.at}.{self.random.randrange(1000):03d}") for event in events]
        digits = self.random.sample((23, 19, 16, 10), 2)
        windows = [events[: self.random.randrange(420, 500)], events[self.random.randrange(100, 180) :]]
        paths = [self.saved([e._replace(at=e.at[:n]) for e in some]) for n, some in zip(digits, windows, strict=True)]
        self.random.shuffle(paths)
        for path in paths:
            self.load(path)
        self.run("unload", self.store, paths[0])
        self.load(paths[0])
        self.truth += events

    def pages(self):
        """Of an export that is sorted by id. They overlap and come in any order, and one is loaded anew."""
        _, events = self.events(3, 1200, users=300)
        ordered = sorted(events, key=lambda event: event.user)
        kind = self.random.choice(("csv", "csv.gz", "jsonl"))
        pages = [ordered[start : start + 400 + self.random.choice((1, 5, 30, 150))] for start in (0, 400, 800)]
        paths = [self.saved(page, f"{next(self.names)}.{kind}") for page in self.random.sample(pages, 3)]
        self.load(*paths[:2])
        self.load(paths[2])
        self.run("unload", self.store, paths[0])
        self.load(paths[0])
        self.truth += events

    def servers(self):
        """Two quiet ones behind a health check. Their logs grow, are rotated, and are joined at last."""
        start, events = self.events(2, 120)
        checks = [Event(str(start + n * HOUR / 4), None, "monitor", "/health") for n in range(192)]
        logs = [sorted(events[n::2] + checks, key=lambda event: event.at) for n in range(2)]
        noon, midnight = str(start + 12 * HOUR), str(start + DAY)
        self.load(*(self.saved([e for e in log if e.at < noon], f"web{n}/log.csv") for n, log in enumerate(logs)))
        for n, log in enumerate(logs):
            self.saved([event for event in log if event.at < midnight], f"web{n}/log.1.csv.gz")
            self.saved([event for event in log if event.at >= midnight], f"web{n}/log.csv")
        self.load(self.folder / "web0", self.folder / "web1")
        self.load(self.saved(logs[0] + logs[1]))
        self.truth += logs[0] + logs[1]


@pytest.mark.parametrize("seed", range(int(os.environ.get("STORE_SEEDS", "1"))))
def test_the_store_ends_with_the_streams_own_counts(run, tmp_path, seed, monkeypatch):
    courier = Courier(run, tmp_path, seed)
    ways = "windows", "windows_at_once", "parts", "servers", "coarser", "pages"
    for way in courier.random.sample(ways, len(ways)):
        # As with large files, some are first compared by a sample.
        monkeypatch.setattr(overlaps, "_SAMPLED_RECORDS", courier.random.choice((40, 2000)))
        print(way, overlaps._SAMPLED_RECORDS)
        getattr(courier, way)()
        visits = [(event.at[:10], event.city, event.user) for event in courier.truth]
        assert stored(courier.store)[0] == Counter(visits)
    assert run("query", courier.store, every="day", new=True).rows == Model(visits).query(every="day", new=True)
    assert strays(courier.store) == []
