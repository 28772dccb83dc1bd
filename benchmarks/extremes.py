"""A large lookup, a wide table and a long result, as whole processes. Nothing else should run meanwhile.

`long` needs Debian's postgresql, and starts a server of its own on loopback.
"""

import argparse
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from measure import process
from orders import orders

_LOOKUP_ROWS, _RESULT_ROWS, _WIDE_ROWS = 10_000_000, 1_000_000, 2000


def timed(title: str, command: list[object]) -> None:
    began = time.perf_counter()
    peak = process(lambda _: command)(Path())
    print(f"  {title:45}{time.perf_counter() - began:6.1f} s{peak / 2**30:6.1f} GiB", flush=True)


def ours(title: str, *words: object) -> None:
    timed(title, [sys.executable, "-m", "uniques", *words])


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise AssertionError(f"{found} is not {wanted}")


def rows_in(folder: Path) -> list[list[str]]:
    return [line.split("\t") for part in sorted(folder.glob("part-*")) for line in part.read_text().splitlines()]


def lookup(work: Path, cache: Path) -> None:
    source, people = orders(cache, 6_000_000) / "csv/orders.csv", work / "people.csv"
    duckdb.sql(f"COPY (SELECT 10000000 + n AS id, n % 7 AS tier FROM range({_LOOKUP_ROWS}) t(n)) TO '{people}'")
    words = ["--id=customer", "--by=p.tier", f"--lookup=p={people} ON customer=id", "-o", work / "out"]
    ours(f"a lookup of {_LOOKUP_ROWS:,} rows", "count", source, *words)
    tiers = f"SELECT (customer - 10000000) % 7, count(DISTINCT customer), count(*) FROM '{source}' GROUP BY 1"
    expect(rows_in(work / "out"), [list(map(str, row)) for row in sorted(duckdb.sql(tiers).fetchall())])


def wide(work: Path, _: Path) -> None:
    for width in (1250, 5000):
        values = np.random.default_rng(width).integers(0, 1000, (width, _WIDE_ROWS))
        pq.write_table(pa.table({f"c{n}": column for n, column in enumerate(values)}), source := work / "wide.parquet")
        ours(f"describe, {width:,} columns", "describe", source, "-o", described := work / f"described-{width}")
        expect(len(rows_in(described)), width)
        ours(f"dedup --key, {width:,} columns", "dedup", source, "--key=c0", "-o", once := work / f"once-{width}")
        expect(sum(pq.read_metadata(part).num_rows for part in once.glob("part-*")), len(set(values[0])))


def long(work: Path, _: Path) -> None:
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
    servers, source = import_module("databases.conftest"), work / "visits.csv"
    duckdb.sql(f"COPY (SELECT n % 9 AS visitor, '页/' || n AS page FROM range({_RESULT_ROWS}) t(n)) TO '{source}'")
    count, saved = ["count", source, "--id=visitor", "--by=page", "-o"], work / "counts.csv"
    with servers.postgresql() as (port, connect), connect() as database:
        login = ["env", f"PGPASSWORD={servers.PASSWORD}"]
        url = f"postgresql://ann@{servers.LOOPBACK}:{port}/postgres"
        ours(f"{_RESULT_ROWS:,} rows to a file", *count, saved)
        timed("the same to PostgreSQL", [*login, sys.executable, "-m", "uniques", *count, f"{url}?table=ours"])
        database.execute("CREATE TABLE theirs (LIKE ours)")
        timed("psql's \\copy of that file", [*login, "psql", url, "-c", f"\\copy theirs FROM '{saved}' CSV HEADER"])
        same = database.execute("SELECT count(*) FROM ours JOIN theirs USING (page, uniques, records)").fetchone()
        expect(same, (_RESULT_ROWS,))


def main() -> None:
    parts = {part.__name__: part for part in (lookup, wide, long)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--cache", type=Path, default=Path(".cache/workloads"))
    given = parser.parse_args()
    for name in given.parts:
        with tempfile.TemporaryDirectory() as work:
            parts[name](Path(work), given.cache.absolute())


if __name__ == "__main__":
    main()
