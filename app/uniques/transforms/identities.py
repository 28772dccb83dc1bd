"""Who a record with no id was, judged by the other records of its device."""

from collections.abc import Callable, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.transforms.segments import has_any
from uniques.values.rules import RECORD_ID, WEIGHT

LINKED = "_uniques_linked"
_VOTES, _OWNED, _OWNER = "_uniques_votes", "_uniques_owned", "_uniques_owner"
# Starts the id of a device that is a person of its own. Ids are trimmed, so none of them starts so.
_DEVICE_MARK = "\t"
# Any count can be taken from this and leave 19 digits.
_MANY = 9 * 10**18


def identified(
    records: DataFrame, ids: Sequence[str], device: str, hold: Callable[[DataFrame], DataFrame]
) -> DataFrame:
    """Each record with a device but no id takes that of the device's owner, and is LINKED; or else the device's own.

    `hold` is `Engine.hold`. Only those records are joined and held.
    """
    is_anonymous = ~has_any(ids) & F.col(device).isNotNull()
    theirs = [f"{_OWNER}{index}" for index in range(len(ids))]
    owners = device_owners(records, ids, device).toDF(_OWNED, *theirs)
    joined = owners.join(records.where(is_anonymous), F.col(_OWNED) == F.col(device), "right")
    is_linked = F.col(_OWNED).isNotNull()
    taken = {name: F.col(other) for name, other in zip(ids, theirs, strict=True)}
    taken[ids[0]] = F.when(is_linked, taken[ids[0]]).otherwise(F.concat(F.lit(_DEVICE_MARK), F.col(device)))
    named = joined.withColumns({**taken, LINKED: is_linked}).drop(_OWNED, *theirs, device)
    return records.where(~is_anonymous).drop(device).withColumn(LINKED, F.lit(False)).unionByName(hold(named))


def device_owners(records: DataFrame, ids: Sequence[str], device: str) -> DataFrame:
    """Each device with the id that most of its records have. The least id wins a tie, and a missing part loses."""
    known = records.where(has_any(ids) & F.col(device).isNotNull())
    if RECORD_ID in known.columns:
        # A record has one vote, however long its list is.
        known = known.select(device, *ids, RECORD_ID, WEIGHT).distinct()
    votes = known.groupBy(device, *ids).agg(F.sum(WEIGHT).alias(_VOTES))
    # One text that sorts as the votes and then the id do. Taking the least of a struct can be twenty times as slow.
    parts = (F.coalesce(F.concat(F.lit("0"), F.col(name), F.lit("\0")), F.lit("1")) for name in ids)
    rank = F.concat((_MANY - F.col(_VOTES)).cast("string"), *parts)
    return votes.groupBy(device).agg(*(F.min_by(name, rank).alias(name) for name in ids))


def shown_id(name: str) -> Column:
    """The first part of an id, in which a device that is a person of its own reads `(device) d1`."""
    as_device = F.concat(F.lit("(device) "), F.expr(f"substring({name}, {len(_DEVICE_MARK) + 1})"))
    return F.when(F.col(name).startswith(_DEVICE_MARK), as_device).otherwise(F.col(name))
