"""A store at scale: a year of daily loads with 30 million ids. Nothing else should run on the machine meanwhile.

`commands` writes such a store's files directly, as its loads would have left them, and then times each command as a
whole process with default settings. `loads` really loads a small log for each day, in one process. Everything runs
under a hard limit of 256 open files, and every answer is checked against NumPy's.
"""

import argparse
import resource
import shutil
import sys
import tempfile
import time
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from measure import process

import uniques
from uniques.fs.local import LocalFiles
from uniques.store.table.days import day_number, day_text
from uniques.store.table.folder import StoreFolder, stem
from uniques.store.table.manifest import Part, Source

FIRST_DAY, OPEN_FILES, CITIES = day_number("2025-01-01"), 256, 300
SECOND, TOKEN = 1_000_000, "0" * 12
DEFINITIONS = ("--id=user", "--by=city", "--time=at")


@dataclass(frozen=True)
class Year:
    """Each day brings as many new ids as any other, and as many records again of any ids so far."""

    ids: int
    days: int

    @property
    def new_a_day(self) -> int:
        return self.ids // self.days

    def visitors(self, day: int) -> np.ndarray:
        """One for each record. A visitor's number is its key."""
        end = (day + 1) * self.new_a_day
        returning = np.random.default_rng(day).integers(end, size=self.new_a_day)
        return np.sort(np.concatenate((np.arange(end - self.new_a_day, end), returning)))

    def seconds(self, day: int) -> np.ndarray:
        return np.random.default_rng([day, 1]).integers(86_400, size=2 * self.new_a_day)

    def cities(self, visitors: np.ndarray) -> pa.Array:
        return pa.array(visitors % self.new_a_day * CITIES // self.new_a_day).cast(pa.string())

    def write_log(self, day: int, path: Path) -> Path:
        visitors, at = self.visitors(day), (FIRST_DAY + day) * 86_400 + self.seconds(day)
        rows = pa.table({"at": pa.array(at, pa.timestamp("s")), "city": self.cities(visitors), "user": texts(visitors)})
        pyarrow.csv.write_csv(rows, path, pyarrow.csv.WriteOptions(quoting_style="none"))
        return path

    def tables(self, day: int) -> dict[str, pa.Table]:
        visitors, seconds = self.visitors(day), self.seconds(day)
        keys, records = np.unique(visitors, return_counts=True)

        def rows(keys: np.ndarray, **more: np.ndarray) -> pa.Table:
            numbers = {"source": day, "day": FIRST_DAY + day}
            constants = {name: np.full(len(keys), number, np.int32) for name, number in numbers.items()}
            return pa.table({**constants, "by0": self.cities(keys), "key": keys, **more})

        hours, new = (seconds // 3600).astype(np.int32), keys[-self.new_a_day :]
        return {
            "ids": pa.table({"key": new, "id0": texts(new)}),
            "visits": rows(keys, records=records),
            "instants": rows(visitors, hour=hours, clock=seconds * SECOND, records=np.ones_like(visitors)),
        }

    def counts(self, days: range, without: int = -1) -> list[str]:
        visitors = np.concatenate([self.visitors(day) for day in days])
        visitors = visitors[visitors != without]
        seen = np.zeros(visitors.max() + 1, bool)
        seen[visitors] = True
        return [str(np.count_nonzero(seen)), str(len(visitors))]


def texts(visitors: np.ndarray) -> pa.Array:
    """32 hex digits that look random."""
    halves = (visitors.astype(np.uint64)[:, None] + 1) * np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
    digits = (halves ^ halves >> np.uint64(29)).tobytes().hex().encode()
    return pa.array(np.frombuffer(digits, "S32")).cast(pa.string())


def build(year: Year, store: Path, empty: Path) -> None:
    """`empty` is a store with the definitions and no record."""
    shutil.copytree(empty, store)
    folder = StoreFolder(LocalFiles(), str(store))
    manifest, parts, sources = folder.latest(), [], []
    for day in range(year.days):
        for table, rows in year.tables(day).items():
            path = store / "data" / f"{stem(manifest.version + 1, TOKEN)}-{table}-{len(parts)}.parquet"
            pq.write_table(rows, path, compression="zstd", use_dictionary=["source", "day", "by0", "hour", "records"])
            numbers = {name: rows[name].to_numpy() for name in ("source", "day", "key") if name in rows.column_names}
            ranges = {name: [int(found.min()), int(found.max())] for name, found in numbers.items()}
            parts.append(Part(path.name, table, path.stat().st_size, zlib.crc32(path.read_bytes()), len(rows), ranges))
        span = [((FIRST_DAY + day) * 86_400 + second) * SECOND for second in (0, 86_399)]
        facts = {"span": span, "days": [FIRST_DAY + day], "counts": {"kept": 2 * year.new_a_day}, "delivery": day}
        identity = f"/logs/{day}.csv", f"{day:064x}", 1, f"{day:08x}" * 100
        sources.append(Source(day, *identity, has_clock=True, has_instants=True, **facts))
    grown = {"parts": parts, "sources": sources, "next_source": year.days, "next_key": year.days * year.new_a_day}
    folder.commit(replace(manifest, version=manifest.version + 1, **grown), TOKEN)


def commands(year: Year, work: Path, engine: str, rounds: int) -> None:
    def run(title: str | None, *words: object) -> tuple[float, list[str]]:
        command = [sys.executable, "-m", "uniques", *words, f"--engine={engine}"]
        began, printed = time.perf_counter(), work / "printed"
        peak = process(lambda path: ["sh", "-c", 'exec "$@" >"$0"', path, *command])(printed)
        seconds = time.perf_counter() - began
        if title:
            print(f"  {title:34}{seconds:7.1f} s{peak / 2**30:7.2f} GiB", flush=True)
        return seconds, printed.read_text().split()

    store, empty = work / "store", work / "empty"
    (work / "none.csv").write_text("at,city,user\n")
    run(None, "load", empty, work / "none.csv", *DEFINITIONS)
    build(year, store, empty)
    size = sum(path.stat().st_size for path in store.glob("data/*"))
    print(f"{year.days * year.new_a_day:,} ids in {year.days} days of {2 * year.new_a_day:,} records: {size:,} bytes")

    ratios = []
    for day in range(year.days, year.days + rounds):
        log = year.write_log(day, work / f"{day}.csv")
        alone, counted = run("a day into an empty store", "load", work / f"alone-{day}", log, *DEFINITIONS)
        seconds, changed = run("the same day into this store", "load", store, log)
        expect(changed == counted == [day_text(FIRST_DAY + day), "0", year.counts(range(day, day + 1))[0]])
        ratios.append(seconds / alone)
    print(f"  {'the one over the other, median':34}{median(ratios):7.1f} x")

    days = range(year.days + rounds)
    month = [f"--from={day_text(FIRST_DAY + days[-30:][0])}", f"--to={day_text(FIRST_DAY + days[-1])}"]
    expect(run("a month by city", "query", store, *month, "--by=city", "--totals")[1][1:3] == year.counts(days[-30:]))
    # One of the first day's ids, which are the most likely to have come back.
    run("forget", "forget", store, f"--id={texts(np.array([7]))[0]}")
    run("compact", "compact", store)
    expect(run("all days", "query", store)[1] == year.counts(days, without=7))
    expect(uniques.Store(store).status()["ids"] == len(days) * year.new_a_day - 1)


def loads(year: Year, work: Path, engine: str, _: int) -> None:
    year, sizes = Year(100 * year.days, year.days), []
    store, began = uniques.Store(work / "daily", engine="sail" if engine == "auto" else engine), time.perf_counter()
    for day in range(year.days):
        store.load(year.write_log(day, work / f"daily-{day}.csv"), id="user", by="city", time="at")
        sizes.append(psutil.Process().memory_info().rss / 2**20)
    print(f"{year.days} loads in one process: {time.perf_counter() - began:.0f} s")
    fifth = max(1, year.days // 5)
    print("  its MiB in each fifth:", *(f"{median(sizes[n * fifth :][:fifth]):.0f}" for n in range(5)))
    for step in (lambda: None, store.compact):
        step()
        expect(list(map(str, store.query().frame.first())) == year.counts(range(year.days)))


def expect(agrees: bool) -> None:
    if not agrees:
        raise SystemExit("the answers differ")


def main() -> None:
    parts = {"commands": commands, "loads": loads}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--engine", choices=("auto", "sail", "spark"), default="auto")
    parser.add_argument("--ids", type=int, default=30_000_000)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--rounds", type=int, default=3, help="how many more days are loaded")
    given = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES))
    with tempfile.TemporaryDirectory() as work:
        for part in given.parts:
            parts[part](Year(given.ids, given.days), Path(work).resolve(), given.engine, given.rounds)


if __name__ == "__main__":
    main()
