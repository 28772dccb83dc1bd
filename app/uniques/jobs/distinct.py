"""`distinct`: the values themselves."""

from dataclasses import dataclass
from typing import Any

from uniques.jobs.against import against_option, read_against
from uniques.jobs.job import Run, job
from uniques.jobs.segments import SegmentOptions
from uniques.options import id_option, where_option
from uniques.read.wanted import Wanted, names, numbered
from uniques.values.columns import distinct_names
from uniques.write.answer import Answer


@dataclass(frozen=True)
class DistinctOptions(SegmentOptions):
    id: tuple[str, ...] = id_option()
    where: str | None = where_option()
    against: tuple[Any, ...] = against_option()


@job(
    DistinctOptions,
    "uniques distinct examples/access.log --format access-log --id path --where 'status >= 400'",
    needs=("id",),
)
def distinct(run: Run, options: DistinctOptions) -> Answer:
    """The distinct values of some columns."""
    from uniques.transforms.distinct import distinct_rows
    from uniques.transforms.segments import not_among

    ids = numbered("id", options.id)
    wanted = options.widened(Wanted(ids, (names(ids),), options.where))
    records, known = read_against(run, wanted, options.against, ids)
    records = options.narrowed(records, names(ids))
    if known is not None:
        records = records.only(not_among(records.frame, known), "duplicate")
    values = distinct_rows(records.by_range(names(ids)), names(ids))
    return records.answer(values.toDF(*distinct_names(options.id)))
