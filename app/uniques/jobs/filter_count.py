"""`filter-count`: filter first, then count."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from uniques.jobs.job import ApiOption, Call, Request, job
from uniques.options import where_option
from uniques.plan.wanted import Field, Wanted
from uniques.values.rules import RECORDS
from uniques.write.answer import Answer, Chart, LeftOut

if TYPE_CHECKING:
    from uniques.read.run import Run


@dataclass(frozen=True)
class FilterCountOptions(ApiOption):
    where: str | None = where_option()


@job(FilterCountOptions, "uniques filter-count examples/citations.txt")
def filter_count(call: Call, options: FilterCountOptions) -> Request:
    """Rows for each value of key,value lines whose key is all digits."""
    # The key is read as true or false, so that records with the same value fold into one row whatever their keys.
    fields = (Field("key_is_digits", "key", "digits"), Field("value", "value", "integer"))
    lines = call.of("key-value").input(Wanted(fields, where=options.where))

    def answer(run: "Run") -> Answer:
        from uniques.transforms.filter_count import count_records

        pairs = run.read(lines)
        counts = count_records(pairs.by_range(["value"]), keep="key_is_digits", by=["value"], api=options.api)
        return pairs.answer(counts, left_out=LeftOut("filtered", RECORDS), chart=Chart(RECORDS))

    return Request(answer, [lines], options.needs)
