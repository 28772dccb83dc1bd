"""A seeded mix of every change, against the model. `STORE_SEEDS=20 STORE_STEPS=40` runs it for longer."""

import gzip
import os
import random
from collections import Counter

import pytest

from store.model import DEFINITIONS, Model, csv, shifted, stored, strays
from uniques import DataError

STEPS = ("load", "grow", "copy", "replace", "compact", "forget", "rotate", "unload", "drop_days", "late", "outgrow")
CITIES = ("East", "West", "上海", None)


class Run:
    def __init__(self, run, folder, seed):
        self.run, self.logs, self.store, self.random = run, folder / "logs", folder / "store", random.Random(seed)
        self.logs.mkdir()
        self.files, self.forgotten, self.horizon = {}, set(), ""
        self.today, self.names = "2024-12-23", (f"{number}.csv" for number in range(10_000))

    @property
    def model(self):
        visits = [visit for file in self.files.values() for visit in file if visit[2] not in self.forgotten]
        return Model(visits, self.horizon)

    def visits(self, day):
        """The first is of an id that no other file has, so that files never start alike by chance."""
        choose = self.random.choice
        users = [
            f"once{next(self.names)}",
            *(f"u{self.random.randrange(90)}" for _ in range(self.random.randrange(1, 70))),
        ]
        return [(shifted(day, choose((0, 0, 1, 2))), choose(CITIES), user) for user in users]

    def put(self, name, visits, **options):
        (self.logs / name).write_text(csv(visits))
        self.run("load", self.store, self.logs, **options)
        self.files[name] = visits

    def any_file(self):
        return self.random.choice(sorted(self.files))

    def load(self, **options):
        self.today = shifted(self.today, self.random.choice((1, 3, 6)))
        self.put(next(self.names), self.visits(self.today), **options)

    def late(self):
        self.put(next(self.names), self.visits(shifted(self.today, -self.random.randrange(20))))

    def grow(self):
        name = self.any_file()
        half_written = self.logs / name
        if self.random.random() < 0.5:
            half_written.write_text(csv(self.files[name]) + f"{self.today},East,u")
            self.run("load", self.store, self.logs)
        self.put(name, [*self.files[name], (self.today, "East", "u1"), *self.visits(self.today)])

    def copy(self):
        copy = self.logs.parent / "copy.gz"
        copy.write_bytes(gzip.compress((self.logs / self.any_file()).read_bytes()))
        assert self.run("load", self.store, copy).rows == []

    def rotate(self):
        name, moved = self.any_file(), next(self.names)
        self.files[moved] = [*self.files[name], *self.visits(self.today)]
        (self.logs / moved).write_text(csv(self.files[moved]))
        self.today = shifted(self.today, 3)
        self.put(name, self.visits(self.today))

    def outgrow(self):
        """A longer file comes under another name. The shorter one then goes, and takes no record with it."""
        name, longer = self.any_file(), next(self.names)
        self.put(longer, [*self.files[name], *self.visits(self.today)])
        with pytest.raises(DataError, match="has taken the place of"):
            self.run("unload", self.store, self.logs / longer)
        self.run("unload", self.store, self.logs / name)
        (self.logs / name).unlink()
        del self.files[name]

    def replace(self):
        name = self.any_file()
        old = self.files[name]
        corrected = [old[0], (old[0][0], "West", f"fix{next(self.names)}"), *old[2::2]]
        with pytest.raises(DataError, match="--replace"):
            self.put(name, corrected)
        if not self.unless_days_are_dropped(name, lambda: self.put(name, corrected, replace=True)):
            (self.logs / name).write_text(csv(old))

    def unload(self):
        # The latest file stays, so that some day is always loaded.
        name = self.any_file()
        latest = max(self.files, key=lambda name: max(visit[0] for visit in self.files[name]))
        if name != latest and self.unless_days_are_dropped(
            name, lambda: self.run("unload", self.store, self.logs / name)
        ):
            (self.logs / name).unlink()
            del self.files[name]

    def unless_days_are_dropped(self, name, change):
        try:
            change()
        except DataError as error:
            assert "compact --before" in str(error)
            assert min(visit[0] for visit in self.files[name]) < self.horizon
            return False
        return True

    def forget(self):
        user = self.random.choice([user for _, _, user in self.files[self.any_file()]])
        self.run("forget", self.store, id=user)
        self.forgotten.add(user)

    def compact(self):
        self.run("compact", self.store)

    def drop_days(self):
        days = self.model.days
        before = days[len(days) // 3]
        self.run("compact", self.store, before=before)
        self.horizon = before if before > days[0] else self.horizon

    def check(self, turn):
        model, choose = self.model, self.random.choice
        assert stored(self.store)[0] == Counter(model.visits)
        assert strays(self.store) == []
        options = {"by": choose(("city", None)), "totals": choose((True, False)), "new": choose((True, True, False))}
        if turn % 5 == 3:
            every = choose(("day", "week", "month"))
            assert self.run("retention", self.store, every=every).rows == model.retention(every)
            return
        if turn % 10 == 4:
            assert self.run("overlap", self.store, by="city").rows == model.overlap()
            return
        options |= choose(({"every": "day"}, {"every": "week"}, {"every": "month"}, {}))
        if turn % 5 == 1 and (length := choose((1, 2, 7))) <= len(model.days):
            options |= {"every": None, "rolling": length}
        if choose((True, False)):
            start = shifted(choose(model.days), options.get("rolling", 1) - 1)
            options |= {"from_": start, "to": shifted(start, choose((0, 5, 40)))}
        sql, test = choose(((None, None), ("city != 'West'", lambda city: city not in ("West", None))))
        assert self.run("query", self.store, where=sql, **options).rows == model.query(where=test, **options), options


@pytest.mark.jvm
@pytest.mark.parametrize("seed", range(int(os.environ.get("STORE_SEEDS", "1"))))
def test_queries_equal_the_model_after_every_step(run, tmp_path, seed, small_limits):
    state = Run(run, tmp_path, seed)
    state.load(**DEFINITIONS)
    more = state.random.choices(STEPS, k=int(os.environ.get("STORE_STEPS", "0")))
    for turn, step in enumerate([*STEPS, *more]):
        print(step)
        getattr(state, step)()
        state.check(turn)
