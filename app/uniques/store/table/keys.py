"""The numbers that stand for ids. The `ids` table is the one place that holds an id's text.

A count ORs keys into 64-bit words and counts the bits. Ids that are first seen together in one group get keys that
follow each other, so that a word usually stands for many of them.
"""

from collections.abc import Sequence
from functools import reduce
from hashlib import sha256
from operator import and_

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uniques.plan.wanted import names
from uniques.store.table.draft import Draft
from uniques.store.table.manifest import FIRSTS, IDS, INSTANTS, KEY, VISITS, Part
from uniques.store.table.respelling import since_it_was_made
from uniques.store.table.snapshot import unmatched

WORD_BITS = 64
_IDS_PER_LANE = 500_000
# Each task gets its own copy of the ids of so many records.
_FEW_RECORDS = 500_000


def key_word() -> Column:
    """Which 64-bit word KEY belongs in."""
    return F.shiftright(KEY, 6)


def key_bit(where: Column | None = None) -> Column:
    """KEY's bit in its word, or 0 in a row that is not `where`."""
    bit = F.call_function("shiftleft", F.lit(1).cast("bigint"), F.col(KEY).bitwiseAND(WORD_BITS - 1).cast("int"))
    return bit if where is None else F.when(where, bit).otherwise(0)


def with_keys(draft: Draft, records: DataFrame, about: int) -> DataFrame:
    """The records with their KEY, less those of forgotten ids. New ids are added to the store."""
    ids, groups, manifest = names(draft.ids), names(draft.groups), draft.manifest
    stored = sum(part.rows for part in manifest.table(IDS))
    # Any one of an id's groups will do. A number, because Spark must sort to take the least of texts.
    fresh, known = records.groupBy(*ids).agg(F.min(F.hash(F.lit(0), *groups)).alias("group")), []
    draft.plan_for(about if about <= _FEW_RECORDS else about + stored)
    if stored:
        # The load's ids are kept in memory, on the join's left side, and the store's stream past them once.
        fresh = draft.engine.hold(fresh)
        wanted = _for_a_join(fresh.select(*map(_theirs, ids)), about)
        known = [draft.engine.hold(wanted.join(draft.read(IDS), _same_id(ids)).select(KEY, *ids))]
        fresh = fresh.join(known[0].select(*map(_theirs, ids)), _same_id(ids), "left_anti")
    if manifest.forgotten:
        hashes = draft.engine.spark.createDataFrame([(found,) for found in manifest.forgotten], "hash string")
        # A hash cannot be respelt, so an id is also tried in each spelling that it may have been forgotten in.
        columns = [F.col(name) for name in ids]
        for parts in (columns, *([rule.as_old(part) for part in columns] for rule in since_it_was_made(manifest))):
            fresh = fresh.join(F.broadcast(hashes), salted(manifest.salt, parts) == F.col("hash"), "left_anti")

    # Each lane is numbered on its own, and takes every so-manieth word. A retried task numbers its lane alike.
    lanes = -(-about // _IDS_PER_LANE)
    in_lanes = fresh.withColumn("lane", F.pmod(F.hash("group", *ids), F.lit(lanes)))
    # Spark sorts fast as far as the first column decides, so that is one number for the group and the id.
    order = F.shiftleft(F.col("group").cast("bigint"), 32) + F.hash(*ids).bitwiseAND(2**31 - 1)
    place = F.row_number().over(Window.partitionBy("lane").orderBy("order", *ids)).cast("bigint") - 1
    word = F.floor(F.col("place") / WORD_BITS) * lanes + F.col("lane")
    key = manifest.next_key + word * WORD_BITS + F.col("place") % WORD_BITS
    numbered = in_lanes.withColumn("order", order).withColumn("place", place).withColumn(KEY, key)
    if added := draft.add(IDS, numbered, about, in_haste=True):
        draft.update(next_key=max(part.ranges[KEY][1] for part in added) + 1)
    keyed = reduce(lambda one, other: one.union(other), known, draft.read(IDS, added))
    return _for_a_join(keyed.select(KEY, *map(_theirs, ids)), about).join(records, _same_id(ids))


def _for_a_join(ids: DataFrame, about: int) -> DataFrame:
    """Sorting both sides by the ids' text would take longer than all the rest."""
    return F.broadcast(ids) if about <= _FEW_RECORDS else ids.hint("shuffle_hash")


def drop_unused_ids(draft: Draft, with_instants: bool = False) -> None:
    """Of the ids in the visits that the draft has removed, those that no other visit has.

    `with_instants` is for a draft that has removed records before they had visits.
    """
    standing, before = ({part.name for part in manifest.parts} for manifest in (draft.manifest, draft.base))
    tables = (VISITS, FIRSTS, *[INSTANTS] * with_instants)
    known = {part.name: part for part in (*draft.base.parts, *draft.checked.values())}
    known = {name: part for name, part in known.items() if part.table in tables}
    if not (gone := [part for name, part in known.items() if name not in standing]):
        return

    def unused(others: set[str]) -> DataFrame:
        return _unused(draft, gone, [known[name] for name in known.keys() & others])

    # A file that has grown brings all its ids again. Then the rest of the store need not be read.
    if standing - before and known.keys() & standing & before and not unused(standing - before).take(1):
        return
    _drop_ids(draft, unused(standing))


def drop_ids_without_visits(draft: Draft) -> None:
    manifest = draft.manifest
    _drop_ids(draft, _unused(draft, manifest.table(IDS), [*manifest.table(VISITS), *manifest.table(FIRSTS)]))


def _unused(draft: Draft, parts: Sequence[Part], others: Sequence[Part]) -> DataFrame:
    """Words, with the bits of the keys that are in `parts` and in no `others`."""
    sides = _keys(draft, parts, True).union(_keys(draft, others, False))
    lost, kept = (F.bit_or(key_bit(F.col("is_gone") == side)) for side in (True, False))
    words = sides.groupBy(key_word().alias("word")).agg(lost.bitwiseAND(F.bitwise_not(kept)).alias("unused"))
    return words.where(F.col("unused") != 0)


def _drop_ids(draft: Draft, unused: DataFrame) -> None:
    words = draft.engine.hold(unused)
    first, last = words.agg(F.min("word"), F.max("word")).collect()[0]
    if first is not None:
        is_unused = (key_word() == F.col("word")) & (F.col("unused").bitwiseAND(key_bit()) != 0)
        reach = first * WORD_BITS, (last + 1) * WORD_BITS - 1
        parts = [part for part in draft.manifest.table(IDS) if part.reaches(KEY, *reach)]
        draft.rewrite(IDS, parts, lambda rows: unmatched(rows, words, is_unused))


def _keys(draft: Draft, parts: Sequence[Part], is_gone: bool) -> DataFrame:
    tables = dict.fromkeys([VISITS, *(part.table for part in parts)])
    keys = (draft.read(table, [part for part in parts if part.table == table]).select(KEY) for table in tables)
    return reduce(lambda one, other: one.union(other), keys).withColumn("is_gone", F.lit(is_gone))


def salted(salt: str, ids: Sequence[Column]) -> Column:
    """As `salted_id`, for the id in these columns."""
    parts = [F.coalesce(F.concat(F.octet_length(part).cast("string"), F.lit(":"), part), F.lit("-")) for part in ids]
    return F.sha2(F.concat(F.lit(salt), *parts), 256)


def salted_id(salt: str, values: Sequence[str | None]) -> str:
    parts = ["-" if value is None else f"{len(value.encode())}:{value}" for value in values]
    return sha256("".join([salt, *parts]).encode()).hexdigest()


def _theirs(name: str) -> Column:
    return F.col(name).alias(f"their_{name}")


def _same_id(ids: Sequence[str]) -> Column:
    pairs = [(F.col(name), F.col(f"their_{name}")) for name in ids]
    # Only an id of several columns can have a missing part.
    return reduce(and_, (ours.eqNullSafe(theirs) if ids[1:] else ours == theirs for ours, theirs in pairs))
