"""The jobs that replace the Hadoop MapReduce programs, and print what those print. `dedup` has its own file."""

from dataclasses import replace

from pyspark.sql import functions as F

from uniques.context import Context
from uniques.jobs.apis import api
from uniques.jobs.general import Preset, count, distinct, read_ids
from uniques.read.columns import Field, names
from uniques.transforms.counts import RECORDS, UNIQUES
from uniques.values.columns import distinct_names
from uniques.write.answer import Answer

_COMMENTS = Preset("xml-rows", id=("UserId",), measures=(UNIQUES,))


def uv(context: Context) -> Answer:
    return count(context, Preset("track-log", id=("guid",), by=("cityId",), measures=(UNIQUES,)))


def product_kinds(context: Context) -> Answer:
    preset = Preset("products", id=("product",), by=("province",), required_group="province", measures=(UNIQUES,))
    return count(context, preset)


def distinct_users(context: Context) -> Answer:
    return distinct(context, _COMMENTS)


def user_count(context: Context) -> Answer:
    answer = count(context, _COMMENTS)
    return replace(answer, frame=answer.frame.select(F.lit("Total:").alias("label"), UNIQUES))


def comments_per_user(context: Context) -> Answer:
    ids, scan = read_ids(context, _COMMENTS)
    counts = api(context, scan).count_rows(names(ids)).orderBy(*names(ids))
    return Answer(counts.toDF(*distinct_names([field.column for field in ids], [RECORDS])), scan.ledger, scan)


def filter_count(context: Context) -> Answer:
    fields = (Field("key_is_digits", "key", "digits"), Field("value", "value", "integer"))
    scan = context.read(context.extract(fields, "key-value"))
    if scan.audit.has_non_digits:
        scan.enter_filter(F.col("key_is_digits"))
    return Answer(api(context, scan).count_rows(["value"], passing="key_is_digits").orderBy("value"), scan.ledger, scan)
