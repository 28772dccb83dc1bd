"""`check`: whether a key tells the records apart."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from uniques.jobs.job import AGGREGATES, Call, Request, job
from uniques.options import as_columns, option, where_option
from uniques.plan.wanted import Wanted, names, numbered
from uniques.values.columns import distinct_names
from uniques.values.rules import RECORDS
from uniques.write.answer import Answer, Chart

if TYPE_CHECKING:
    from uniques.read.run import Run


@dataclass(frozen=True)
class CheckOptions:
    key: tuple[str, ...] = option("the columns that should tell the records apart", "COLS", (), convert=as_columns)
    where: str | None = where_option()


@job(CheckOptions, "uniques check examples/orders.csv --key order", required=("key",))
def check(call: Call, options: CheckOptions) -> Request:
    """The keys that are repeated or missing; exits 3 if there are any."""
    key = numbered("key", options.key)
    own = call.input(Wanted(key, where=options.where, may_repeat=False))

    def answer(run: "Run") -> Answer:
        from uniques.transforms.repeats import faulty_keys, most_first

        records = run.read(own)
        faulty = run.engine.hold(faulty_keys(records.frame, names(key)))
        count = faulty.count()
        failure = f"the check failed: {count:,} {'key is' if count == 1 else 'keys are'} repeated or missing."
        rows = most_first(faulty, names(key)).toDF(*distinct_names(options.key, [RECORDS]))
        return records.answer(rows, chart=Chart(RECORDS), failure=failure if count else None)

    return Request(answer, [own], AGGREGATES)
