"""Segments: the ids that did some things and never did others. And the join that picks rows by their ids."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F


def segment_ids(records: DataFrame, ids: Sequence[str], did: Sequence[str], never: Sequence[str]) -> DataFrame:
    """Each id that has a record for each of the boolean columns `did`, and none for any of `never`."""
    conditions = [*did, *never]
    if did:
        # Records that meet no condition decide nothing, so they need no shuffle.
        records = records.where(reduce(or_, map(F.col, conditions)))
    ever = records.groupBy(*ids).agg(*(F.bool_or(name).alias(name) for name in conditions))
    return ever.where(reduce(and_, [*map(F.col, did), *(~F.col(name) for name in never)])).select(*ids)


def among(records: DataFrame, members: DataFrame) -> DataFrame:
    """The records that agree with a row of `members` in all of its columns. A missing part equals a missing part."""
    return _joined(records, members, "left_semi")


def not_among(records: DataFrame, members: DataFrame) -> DataFrame:
    """The records that `among` leaves out."""
    return _joined(records, members, "left_anti")


def with_match(records: DataFrame, matches: DataFrame, key: Sequence[str], how: str) -> DataFrame:
    """Adds the other columns of the row of `matches` that has the same key. With `how` "right", all records stay."""
    theirs = {name: f"_uniques_match_{name}" for name in key}
    is_same = [F.col(name).eqNullSafe(F.col(other)) for name, other in theirs.items()]
    # The smaller side comes first, since some engines keep that one in memory.
    renamed = matches.toDF(*(theirs.get(name, name) for name in matches.columns))
    return renamed.join(records, reduce(and_, is_same), how).drop(*theirs.values())


def has_any(columns: Sequence[str]) -> Column:
    """An id or a key is missing only if all its parts are."""
    return reduce(or_, (F.col(name).isNotNull() for name in columns))


def _joined(records: DataFrame, members: DataFrame, how: str) -> DataFrame:
    theirs = {name: f"_uniques_member_{name}" for name in members.columns}
    is_same = [F.col(name).eqNullSafe(F.col(other)) for name, other in theirs.items()]
    return records.join(members.toDF(*theirs.values()), reduce(and_, is_same), how)
