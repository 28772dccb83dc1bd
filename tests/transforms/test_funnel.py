"""Funnels equal ClickHouse's, where steps exclude each other."""

import random
from collections import Counter
from datetime import timedelta

import pytest

from uniques.transforms.funnel import funnel_counts
from uniques.transforms.grouping import Grouping


def steps_reached(spark, events, steps, within):
    """For each id, the number of its last step."""
    names = [f"is{step}" for step in range(steps)]
    frame = spark.createDataFrame(events, "id long, second long, kind long").selectExpr(
        "id", "id AS own", "second * 1000000 AS instant", *(f"kind = {n} AS {name}" for n, name in enumerate(names))
    )
    counts = funnel_counts(frame, Grouping(["id"], by=["own"]), "instant", names, timedelta(seconds=within))
    return Counter(own for own, _, uniques in counts.collect() if uniques)


@pytest.mark.parametrize(("steps", "within"), [(3, 0), (4, 5), (8, 9)])
def test_each_id_gets_as_far_as_in_window_funnel(spark, tmp_path, steps, within):
    chdb = pytest.importorskip("chdb")
    chance = random.Random(steps)
    events = [
        (user, chance.randrange(span), chance.randrange(steps + 1))
        for user in range(600)
        for span in [chance.choice([2, 8, 20])]
        for _ in range(chance.randrange(8 * steps))
    ]
    (path := tmp_path / "events.csv").write_text("".join("{},{},{}\n".format(*event) for event in events))
    conditions = ", ".join(f"kind = {step}" for step in range(steps))
    answer = chdb.query(
        f"SELECT id, windowFunnel({within})(second, {conditions}) AS level "
        f"FROM file('{path}', CSV, 'id UInt32, second UInt32, kind UInt32') GROUP BY id HAVING level > 0"
    )
    expected = dict(map(int, line.split(",")) for line in str(answer).splitlines())
    assert set(expected.values()) == set(range(1, steps + 1))
    assert steps_reached(spark, events, steps, within) == expected
