"""Seeded orders of a shop, in each format: a few customers and shops are far busier than the others."""

import shutil
from pathlib import Path

import duckdb

FORMATS = {"csv": "", "csv.gz": "", "jsonl": "(FORMAT json)", "parquet": ""}
_ORDERS = """
SELECT n AS line, 'SO-' || (hash(n, 1) % ({rows} * 3 // 4)) AS "order",
    TIMESTAMP '2025-04-01' + to_seconds(n * 7776000 // {rows}) AS placed,
    (10000000 + floor(pow(hash(n, 2) % 1000003 / 1000003, 2) * {rows} / 5))::BIGINT::TEXT AS customer,
    CASE WHEN hash(n, 7) % 3 > 0 THEN customer END AS member, 'd' || customer || (hash(n, 8) % 2) AS device,
    floor(pow(hash(n, 3) % 10007 / 10007, 3) * 1000)::INT::TEXT AS shop,
    ['华东', '华北', '西南', 'Outre-mer', 'North, East'][1 + (hash(n, 4) % 5)::INT] AS region,
    'sku/' || (hash(n, 5) % ({rows} // 12)) AS item, (hash(n, 6) % 90000 / 100)::DECIMAL(9, 2) AS price,
    CASE WHEN n % 11 = 0 THEN '加急, "易碎"' ELSE '普通' END AS remark
FROM range({rows}) numbers(n)
"""


def orders(cache: Path, rows: int) -> Path:
    """A folder with `FORMAT/orders.FORMAT` for each format, and `shops.csv`. It is written on first use."""
    folder = cache / f"orders-{rows}"
    if not folder.exists():
        shutil.rmtree(draft := folder.with_suffix(".draft"), ignore_errors=True)
        database = duckdb.connect()
        database.sql(f"CREATE TABLE orders AS {_ORDERS.format(rows=rows)}")
        for name, options in FORMATS.items():
            (draft / name).mkdir(parents=True)
            database.sql(f"COPY orders TO '{draft / name}/orders.{name}' {options}")
        database.sql(f"COPY (SELECT n AS id, '省' || n % 31 AS province FROM range(1000) t(n)) TO '{draft}/shops.csv'")
        draft.rename(folder)
    return folder
