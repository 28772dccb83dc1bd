"""Distinct ids for each group: `count` on any input, and `uv` and `product-kinds` on those of the Hadoop programs."""

from dataclasses import dataclass, replace

from uniques.errors import UsageError
from uniques.jobs.counting import CountOptions, counting
from uniques.jobs.job import ApiOption, Call, Request, job
from uniques.plan.derived.each import EachOptions
from uniques.values.rules import RECORDS, UNIQUES


@dataclass(frozen=True)
class ClassicOptions(ApiOption, CountOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.approx and self.api == "rdd":
            raise UsageError("--approx needs --api dataframe.")


@dataclass(frozen=True)
class GeneralOptions(EachOptions, CountOptions):
    pass


@job(
    GeneralOptions,
    "uniques count examples/orders.csv --id customer --by city --time ordered --every month --totals",
    required=("id",),
)
def count(call: Call, options: GeneralOptions) -> Request:
    """Distinct ids and records (UV and PV), by any columns and period."""
    return counting(call, options, [UNIQUES, RECORDS])


@job(ClassicOptions, "uniques uv examples/track.log")
def uv(call: Call, options: ClassicOptions) -> Request:
    """Distinct visitors for each city, in track logs."""
    options = replace(options, id=options.id or ("guid",), by=options.by or ("cityId",))
    return counting(call.of("track-log"), options, [UNIQUES], on_rdd=options.api == "rdd")


@job(ClassicOptions, "uniques product-kinds examples/products.txt")
def product_kinds(call: Call, options: ClassicOptions) -> Request:
    """Distinct products for each province, in market prices."""
    options = replace(options, id=options.id or ("product",), by=options.by or ("province",))
    return counting(call.of("products"), options, [UNIQUES], on_rdd=options.api == "rdd", required_group="province")
