"""Groups of records that share any of several keys, also through other records."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import count

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.transforms.segments import has_any, with_match

GROUP, SIZE = "_uniques_group", "_uniques_size"
_FIRST = "_uniques_first"
# Computes a frame, and gives its rows with no plan behind them, and their number: `Engine.settle`.
Settle = Callable[[DataFrame], tuple[DataFrame, int]]


def linked_groups(records: DataFrame, keys: Sequence[Sequence[str]], place: str, settle: Settle) -> DataFrame:
    """The `place` and GROUP of each record that shares a key with another. No two records share a `place`.

    Each shared value is a node, named after its first record. Only a record with two different nodes is an edge, so
    plain duplicates cost no round.
    """
    firsts = [f"{_FIRST}{index}" for index in range(len(keys))]
    each = (_sharers(records, key, place, first) for key, first in zip(keys, firsts, strict=True))
    nothing = F.lit(None).cast("long")
    filled = (rows.select(place, *(n if n in rows.columns else nothing.alias(n) for n in firsts)) for rows in each)
    stacked = reduce(lambda above, below: above.union(below), filled)
    sharers = stacked.groupBy(place).agg(*(F.min(name).alias(name) for name in firsts))
    sharers, _ = settle(sharers.withColumn(GROUP, F.least(*firsts)))
    edges = sharers.select(F.col(GROUP).alias("a"), F.explode(F.array(*firsts)).alias("b"))
    groups = sharers.select(place, GROUP)
    labels = components(edges, settle)
    return groups if labels is None else settle(_relabelled(groups, GROUP, labels))[0]


def components(edges: DataFrame, settle: Settle) -> DataFrame | None:
    """From edges `a` and `b`, each `node` with a `label` that only connected ones share. None if there is no edge.

    In each round every node merges into one of its neighbours, or stays, as a hash decides. That about halves a chain,
    however its nodes are numbered.
    """
    merges = []
    for number in count():
        edges, left = settle(edges.where("a <> b").selectExpr("least(a, b) AS a", "greatest(a, b) AS b").distinct())
        if not left:
            break
        ends = F.array("a", "b")
        choices = edges.select(F.explode(ends).alias("node"), "a", "b").select("node", F.explode(ends).alias("label"))
        merged, _ = settle(choices.groupBy("node").agg(F.expr(f"min_by(label, xxhash64(label, {number})) AS label")))
        merges.append(merged)
        edges = _relabelled(_relabelled(edges, "a", merged), "b", merged)
    # From the last round back, so that the small frames are joined first.
    return reduce(lambda later, each: _relabelled(each, "label", later), reversed(merges)) if merges else None


def group_sizes(groups: DataFrame) -> DataFrame:
    return groups.groupBy(GROUP).agg(F.count(F.lit(1)).alias(SIZE))


def most_shared(records: DataFrame, key: Sequence[str]) -> DataFrame:
    """One row at most: the key's most frequent value, and its SIZE."""
    sizes = records.where(has_any(key)).groupBy(*key).agg(F.count(F.lit(1)).alias(SIZE))
    return sizes.orderBy(F.desc(SIZE), *key).limit(1)


def _sharers(records: DataFrame, key: Sequence[str], place: str, first: str) -> DataFrame:
    """The place of each record whose value of the key is shared, and that of the `first` record with the value."""
    keyed = records.where(has_any(key)).select(*key, place)
    values = keyed.groupBy(*key).agg(F.min(place).alias(first), F.count(F.lit(1)).alias(SIZE))
    return with_match(keyed, values.where(F.col(SIZE) > 1).drop(SIZE), key, "inner").select(place, first)


def _relabelled(rows: DataFrame, column: str, labels: DataFrame) -> DataFrame:
    """A value of the column that is a `node` becomes its `label`."""
    joined = labels.toDF("old", "new").join(rows, F.col("old") == F.col(column), "right")
    return joined.withColumn(column, F.coalesce("new", column)).drop("old", "new")
