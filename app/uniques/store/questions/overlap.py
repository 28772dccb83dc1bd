"""How many ids each two groups share."""

from pyspark.sql import functions as F

from uniques.store.options import OverlapOptions
from uniques.store.questions.selection import Selection, day_range, range_notes, visits_between
from uniques.store.table.keys import key_bit, key_word
from uniques.store.table.snapshot import Snapshot
from uniques.write.answer import Answer, Chart


def overlap(options: OverlapOptions, snapshot: Snapshot) -> Answer:
    """`a`, `b` and `both`, for each pair a < b that shares ids. The missing group comes before all others."""
    selection = Selection.of(options)
    group, days = snapshot.group(options.by[0]), day_range(snapshot, selection)
    visits = visits_between(snapshot, days.first, days.last, selection)
    words = visits.groupBy(group.name, key_word().alias("word")).agg(F.bit_or(key_bit()))
    a, b = F.col("a"), F.col("b")
    pairs = words.toDF("a", "word", "in_a").join(words.toDF("b", "word", "in_b"), "word")
    shared = F.col("in_a").bitwiseAND(F.col("in_b"))
    sharing = pairs.where(((a < b) | (a.isNull() & b.isNotNull())) & (shared != 0))
    found = sharing.groupBy(a, b).agg(F.sum(F.bit_count(shared)).cast("bigint").alias("both"))
    return Answer(snapshot.computed(found).orderBy(a, b), notes=range_notes(snapshot, selection), chart=Chart("both"))
