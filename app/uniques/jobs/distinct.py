"""`distinct`: the values themselves."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from uniques.engines.choice import Needs
from uniques.jobs.against import against_option, known_keys, read_against
from uniques.jobs.job import Call, Request, job
from uniques.jobs.segments import SegmentOptions
from uniques.options import id_option, where_option
from uniques.plan.derived.each import EachOptions
from uniques.plan.wanted import Wanted, names, numbered
from uniques.values.columns import distinct_names
from uniques.write.answer import Answer

if TYPE_CHECKING:
    from uniques.read.run import Run


@dataclass(frozen=True)
class DistinctOptions(EachOptions, SegmentOptions):
    id: tuple[str, ...] = id_option()
    where: str | None = where_option()
    against: tuple[Any, ...] = against_option()


@job(
    DistinctOptions,
    "uniques distinct examples/access.log --format access-log --id path --where 'status >= 400'",
    required=("id",),
)
def distinct(call: Call, options: DistinctOptions) -> Request:
    """The distinct values of some columns."""
    ids = numbered("id", options.id)
    own = options.exploded(call.input(options.widened(Wanted(ids, (names(ids),), options.where))))
    against = known_keys(call, options.against, ids, options.exploded)

    def answer(run: "Run") -> Answer:
        from uniques.transforms.distinct import distinct_rows
        from uniques.transforms.segments import not_among

        records, known = read_against(run, own, against)
        records = options.narrowed(records, names(ids))
        if known is not None:
            records = records.only(not_among(records.frame, known), "duplicate")
        values = distinct_rows(records.by_range(names(ids)), names(ids))
        return records.answer(values.toDF(*distinct_names(options.id)))

    return Request(answer, [own, *against], Needs(only_aggregates=not (against or options.has_segment)))
