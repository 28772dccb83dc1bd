"""Distinct ids for each group: `count` on any input, and `uv` and `product-kinds` on those of the Hadoop programs."""

from dataclasses import dataclass, replace

from uniques.errors import UsageError
from uniques.jobs.counting import CountOptions, read_visits
from uniques.jobs.job import ApiOption, Run, job
from uniques.values.rules import RECORDS, UNIQUES
from uniques.write.answer import Answer


@dataclass(frozen=True)
class ClassicOptions(ApiOption, CountOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.approx and self.api == "rdd":
            raise UsageError("--approx needs --api dataframe.")


@job(
    CountOptions,
    "uniques count examples/orders.csv --id customer --by city --time ordered --every month --totals",
    needs=("id",),
)
def count(run: Run, options: CountOptions) -> Answer:
    """Distinct ids and records (UV and PV), by any columns and period."""
    from uniques.transforms.count_distinct import count_distinct

    visits = read_visits(run, options)
    counts = count_distinct(visits.frame, visits.grouping, estimate=visits.estimate)
    return visits.answer(counts, [UNIQUES, RECORDS])


@job(ClassicOptions, "uniques uv examples/track.log")
def uv(run: Run, options: ClassicOptions) -> Answer:
    """Distinct visitors for each city, in track logs."""
    from uniques.transforms.count_distinct import count_distinct

    options = replace(options, id=options.id or ("guid",), by=options.by or ("cityId",))
    visits = read_visits(run.of("track-log"), options)
    counts = count_distinct(visits.frame, visits.grouping, options.api, visits.estimate)
    return visits.answer(counts, [UNIQUES])


@job(ClassicOptions, "uniques product-kinds examples/products.txt")
def product_kinds(run: Run, options: ClassicOptions) -> Answer:
    """Distinct products for each province, in market prices."""
    from uniques.transforms.count_distinct import count_distinct

    options = replace(options, id=options.id or ("product",), by=options.by or ("province",))
    prices = read_visits(run.of("products"), options, required_group="province")
    counts = count_distinct(prices.frame, prices.grouping, options.api, prices.estimate)
    return prices.answer(counts, [UNIQUES])
