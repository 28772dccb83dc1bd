"""Records that `--where` rules out are dropped early, and row groups skipped. The answer and the ledger stay exact."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import csv

import uniques
from support import rows, totals

START = datetime(2025, 3, 1)
CONDITIONS = {
    "t >= '2025-03-09' AND t < '2025-03-11'": lambda r: START + timedelta(8) <= r["t"] < START + timedelta(10),
    "price > 25.5 AND kind IN ('a', 'c')": lambda r: r["price"] > Decimal("25.5") and r["kind"] in "ac",
    "day = '2025-03-04' AND score <= 0.5": lambda r: r["day"] == date(2025, 3, 4) and (r["score"] or 1) <= 0.5,
}


def records(ids):
    rng = random.Random(3)
    for n in range(300):
        moment, score = START + timedelta(hours=n), rng.choice([None, float("nan"), 0.25, 0.5, 0.75])
        own = {"u": rng.choice(ids), "kind": rng.choice("abc"), "score": score}
        yield own | {"t": moment, "day": moment.date(), "price": Decimal(n) / 10}


@pytest.mark.parametrize("where", CONDITIONS)
@pytest.mark.parametrize(("ending", "ids"), [("parquet", "uvw"), ("parquet", ["1", "f", "\\N", " "]), ("csv", "uvw")])
def test_the_answer_and_ledger_are_those_of_a_full_reading(spark, tmp_path, where, ending, ids):
    given, path = list(records(ids)), tmp_path / f"a.{ending}"
    if ending == "parquet":
        pq.write_table(pa.Table.from_pylist(given), path, row_group_size=20)
    else:
        csv.write_csv(pa.Table.from_pylist(given), path)
    result = uniques.run("count", path, spark=spark, id="u", where=where, null=["nan"] * (ending == "csv"))
    with_id = [record for record in given if record["u"].strip() not in ("", "\\N")]
    kept = [record["u"] for record in with_id if CONDITIONS[where](record)]
    assert rows(result) == [(len(set(kept)), len(kept))]
    expected = {"kept": len(kept), "filtered": len(with_id) - len(kept), "missing_id": 300 - len(with_id)}
    assert totals(result.ledger) == {k: n for k, n in (expected | {"header": ending == "csv"}).items() if n}


@pytest.mark.parametrize(("ids", "of_skipped"), [("uvw", None), ("1f", ["u"])])
def test_a_ruled_out_row_group_is_read_only_for_what_the_ledger_needs(spark, tmp_path, ids, of_skipped):
    pq.write_table(pa.Table.from_pylist(list(records(ids))), path := tmp_path / "a.parquet", row_group_size=100)
    # A damaged column shows whether it was read.
    column = pq.read_metadata(path).row_group(0).column(1 if of_skipped else 0)
    with path.open("r+b") as file:
        file.seek(column.dictionary_page_offset)
        file.write(b"\xff" * column.total_compressed_size)
    how = {"spark": spark, "id": "u", "by": "kind"}
    assert totals(uniques.run("count", path, where="price >= 20", **how).ledger) == {"kept": 100, "filtered": 200}
    with pytest.raises(uniques.DataError, match="cannot be read"):
        uniques.run("count", path, where="price >= 2", **how)
