"""The store's benchmarks, in one warm session. Nothing else should run on the machine while it times.

python benchmarks/store.py month LOGS WORK    load and query the standard track workload, beside `uv` on the logs
python benchmarks/store.py build WORK         make a year of daily loads; untimed, and goes on where it stopped
python benchmarks/store.py year WORK          a week's query and one more load, after 7, 90 and 365 loads
"""

import argparse
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from baselines import plain_pyspark, plain_session

import uniques

LOADS = (7, 90, 365)
DAILY_RECORDS = 20_000
_seconds: dict[str, list[float]] = defaultdict(list)


def month(logs: Path, work: Path, rounds: int) -> None:
    """The warm-up round reads only the first file."""
    spark, store, plain = plain_session(), work / "month", work / "plain"
    definitions = {"format": "track-log", "id": "guid", "by": "cityId"}
    for source in [min(logs.iterdir()), *[logs] * rounds]:
        for folder in (store, plain):
            shutil.rmtree(folder, ignore_errors=True)
        with timed("plain PySpark's uv, from the logs"):
            plain_pyspark(spark, "uv", str(source), str(plain))
        with timed("uv, from the logs"):
            direct = answer("uv", source, spark=spark)
        with timed("load"):
            answer("load", store, source, spark=spark, **definitions)
        with timed("the month by city, from the store"):
            stored = answer("query", store, spark=spark, by="cityId", every="month")
        expected = "".join(part.read_text() for part in sorted(plain.glob("part-*")))
        if not expected == as_text(direct) == as_text([row[1:3] for row in stored]):
            raise SystemExit("the answers differ")
    print(f"logs {size(logs):,} bytes, store {size(store):,} bytes: {size(store) / size(logs):.2%}")


def build(work: Path) -> None:
    """Each night's job loads the whole folder, in which one file is new."""
    store, logs = work / "growing", work / "logs"
    logs.mkdir(parents=True, exist_ok=True)
    for number in range(max(1, len(list(logs.iterdir()))), max(LOADS) + 1):
        write_day(logs, number)
        answer("load", store, logs, id="user", by="city", time="at")
        if number in LOADS:
            shutil.copytree(store, work / f"after-{number}", dirs_exist_ok=True)


def year(work: Path, rounds: int) -> None:
    spark, trial, late = plain_session(), work / "trial", work / "late"
    late.mkdir(exist_ok=True)
    for _ in range(1 + rounds):
        for loads in LOADS:
            shutil.rmtree(trial, ignore_errors=True)
            shutil.copytree(work / f"after-{loads}", trial)
            logs, new = [work / "logs" / f"{day(n)}.csv" for n in range(1, loads + 1)], write_day(late, loads + 1)
            with timed(f"the last week by city, after {loads} loads"):
                answer("query", trial, spark=spark, by="city", from_=day(loads - 6), to=day(loads))
            with timed(f"a load with nothing new, after {loads} loads"):
                parsed = uniques.run("load", trial, logs, spark=spark).ledger.read
            with timed(f"one more load, after {loads} loads"):
                changed = answer("load", trial, logs, new, spark=spark)
            if parsed or len(changed) != 1:
                raise SystemExit("a load did other work than expected")
    for loads in LOADS:
        store = work / f"after-{loads}"
        print(f"after {loads} loads: store {size(store):,} bytes, of which manifest {size(store / 'manifests'):,}")


def day(number: int) -> date:
    return date(2024, 12, 31) + timedelta(number)


def write_day(folder: Path, number: int) -> Path:
    """The audience grows by 5,000 a day, and its newest members come most often."""
    random, path = np.random.default_rng(number), folder / f"{day(number)}.csv"
    users = ((20_000 + 5_000 * number) * (1 - random.random(DAILY_RECORDS) ** 4)).astype(int).tolist()
    lines = (
        f"{day(number)},{user % 331},{user * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128:032x}\n" for user in users
    )
    path.write_text("at,city,user\n" + "".join(lines))
    return path


def answer(job: str, *paths: Any, **options: Any) -> list[Any]:
    """The rows. The frame is freed, or Spark would answer the next round from its cache."""
    frame = uniques.run(job, *paths, **options).frame
    rows = frame.collect()
    frame.unpersist()
    return rows


def as_text(rows: list[Any]) -> str:
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    _seconds[name].append(time.perf_counter() - start)
    print(f"{name}: {_seconds[name][-1]:.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=("month", "build", "year"))
    parser.add_argument("folders", nargs="+", type=lambda name: Path(name).resolve())
    parser.add_argument("--rounds", type=int, default=3, help="timed rounds, after one that warms the session up")
    given = parser.parse_args()
    benchmarks: dict[str, Callable[..., None]] = {"month": month, "year": year}
    if given.benchmark == "build":
        build(*given.folders)
    else:
        benchmarks[given.benchmark](*given.folders, given.rounds)
    for name, (first, *warm) in sorted(_seconds.items()):
        print(f"{name}: median {median(warm):.2f} s of {', '.join(f'{s:.2f}' for s in warm)}; warm-up {first:.2f}")


if __name__ == "__main__":
    main()
