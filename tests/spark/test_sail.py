"""Sail gives the same bytes and ledger as Spark. It needs its own process: PySpark uses one engine at a time."""

import json
import os
import subprocess
import sys

import pytest

import uniques
from support import text_of

pytest.importorskip("pysail")

RUN_ALL = """
import json, sys, uniques
for number, (job, path, options) in enumerate(json.loads(sys.argv[1])):
    uniques.run(job, path, output=f"sail-{number}", engine="sail", **options)
"""


def test_sail_equals_spark(spark, examples, write, tmp_path):
    # More rows than one of Sail's batches, which is where it could lose their order.
    pairs = write("pairs.csv", "k,v\n" + "".join(f"{n % 5},{n * 7919 % 30_000}\n" for n in range(60_000)))
    calls = [
        ("filter-count", pairs, {"partitions": 2}),
        ("dedup", pairs, {"partitions": 2}),
        ("dedup", pairs, {"key": "v", "keep": "latest:k"}),
        ("count", pairs, {"id": "k", "by": "v", "totals": True, "where": "k > 0", "output_format": "csv"}),
        ("count", examples / "orders.csv", {"id": "customer,city", "time": "ordered", "every": "week"}),
        ("user-count", write("empty.xml", ""), {}),
    ]
    command = [sys.executable, "-c", RUN_ALL, json.dumps(calls, default=str)]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "JAVA_HOME": "/nowhere"}, check=True)

    for number, (job, path, options) in enumerate(calls):
        result = uniques.run(job, path, spark=spark, output=tmp_path / f"spark-{number}", **options)
        theirs, ours = text_of(tmp_path / f"sail-{number}"), text_of(tmp_path / f"spark-{number}")
        assert theirs.splitlines() == ours.splitlines()
        assert json.loads((tmp_path / f"sail-{number}" / "_ledger.json").read_text()) == result.ledger
