"""`filter-count`: filter first, then count."""

from dataclasses import dataclass

from uniques.jobs.job import ApiOption, Run, job
from uniques.options import where_option
from uniques.read.wanted import Field, Wanted
from uniques.values.rules import RECORDS
from uniques.write.answer import Answer, Chart, LeftOut


@dataclass(frozen=True)
class FilterCountOptions(ApiOption):
    where: str | None = where_option()


@job(FilterCountOptions, "uniques filter-count examples/citations.txt")
def filter_count(run: Run, options: FilterCountOptions) -> Answer:
    """Rows for each value of key,value lines whose key is all digits."""
    from uniques.transforms.filter_count import count_records

    # The key is read as true or false, so that records with the same value fold into one row whatever their keys.
    fields = (Field("key_is_digits", "key", "digits"), Field("value", "value", "integer"))
    pairs = run.of("key-value").read(Wanted(fields, where=options.where))
    counts = count_records(pairs.by_range(["value"]), keep="key_is_digits", by=["value"], api=options.api)
    return pairs.answer(counts, left_out=LeftOut("filtered", RECORDS), chart=Chart(RECORDS))
