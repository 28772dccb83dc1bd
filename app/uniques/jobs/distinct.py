"""`distinct`: the values themselves."""

from dataclasses import dataclass

from uniques.jobs.job import Run, job
from uniques.options import id_option, where_option
from uniques.read.wanted import Wanted, names, numbered
from uniques.values.columns import distinct_names
from uniques.write.answer import Answer


@dataclass(frozen=True)
class DistinctOptions:
    id: tuple[str, ...] = id_option()
    where: str | None = where_option()


@job(
    DistinctOptions,
    "uniques distinct examples/access.log --format access-log --id path --where 'status >= 400'",
    needs=("id",),
)
def distinct(run: Run, options: DistinctOptions) -> Answer:
    """The distinct values of some columns."""
    from uniques.transforms.distinct import distinct_rows

    ids = numbered("id", options.id)
    records = run.read(Wanted(ids, (names(ids),), options.where))
    values = distinct_rows(records.by_range(names(ids)), names(ids))
    return records.answer(values.toDF(*distinct_names(options.id)))
