"""`compare`: the ids that two inputs share, and those that only one has."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from uniques.errors import UsageError
from uniques.jobs.job import AGGREGATES, Call, Request, job
from uniques.options import id_option, option, where_option
from uniques.plan.own_options import own_id
from uniques.plan.wanted import Wanted, names, numbered
from uniques.values.columns import distinct_names
from uniques.values.rules import SIDE, UNIQUES
from uniques.write.answer import Answer, Chart

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from uniques.read.run import Run

_EXAMPLE = "uniques compare examples/orders.csv 'examples/customers.csv?id=id' --id customer"


@dataclass(frozen=True)
class CompareOptions:
    id: tuple[str, ...] = id_option()
    list: bool = option("print the side and each id that only one input has, in place of the counts")
    where: str | None = where_option()


@job(CompareOptions, _EXAMPLE, paths="A B")
def compare(call: Call, options: CompareOptions) -> Request:
    """How many ids are in both of two inputs, and how many in only one."""
    paths, own_ids = zip(*map(own_id, call.paths), strict=True)
    of_a, of_b = (own or options.id for own in own_ids)
    if not (of_a and of_b):
        raise UsageError(f"compare needs --id, as in: {_EXAMPLE}")
    if len(of_a) != len(of_b):
        raise UsageError(f"the ids {','.join(of_a)} and {','.join(of_b)} cannot be equal. Give each as many columns.")
    ids = names(numbered("id", of_a))
    inputs = [
        call.on([path]).input(Wanted(numbered("id", columns), (ids,), options.where, is_compared=True))
        for path, columns in zip(paths, (of_a, of_b), strict=True)
    ]

    def answer(run: "Run") -> Answer:
        from pyspark.sql import functions as F

        from uniques.transforms.compare import count_sides, on_one_side

        a, b = map(run.read, inputs)
        run.engine.size_shuffles(a.ledger.kept + b.ledger.kept)

        def rejects() -> "DataFrame":
            both = a.rejects().withColumn(SIDE, F.lit(0)).union(b.rejects().withColumn(SIDE, F.lit(1)))
            return both.orderBy(SIDE, "path", "line").drop(SIDE)

        rows = (on_one_side if options.list else count_sides)(a.frame, b.frame, ids)
        shown = distinct_names([SIDE, *(options.id if len(options.id) == len(ids) else of_a)])
        ledger, notes = a.ledger.plus(b.ledger), list(dict.fromkeys([*a.notes, *b.notes]))
        if options.list:
            return Answer(rows.toDF(*shown), ledger, rejects, notes)
        return Answer(rows, ledger, rejects, notes, Chart(UNIQUES))

    return Request(answer, inputs, AGGREGATES)
