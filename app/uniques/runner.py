"""From a job's name to its function."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from pyspark.sql import SparkSession

from uniques.commands import check_call
from uniques.context import Context
from uniques.jobs import classic, dedup, general, report, store
from uniques.report.result import Result
from uniques.write.answer import Answer
from uniques.write.deliver import deliver

JOBS: dict[str, Callable[[Context], Answer]] = {
    "count": general.count,
    "distinct": general.distinct,
    "dedup": dedup.dedup,
    "uv": classic.uv,
    "product-kinds": classic.product_kinds,
    "distinct-users": classic.distinct_users,
    "user-count": classic.user_count,
    "comments-per-user": classic.comments_per_user,
    "filter-count": classic.filter_count,
    "load": store.load,
    "query": store.query,
    "retention": store.retention,
    "overlap": store.overlap,
    "history": store.history,
    "unload": store.unload,
    "forget": store.forget,
    "compact": store.compact,
    "report": report.report,
}
Path = str | os.PathLike[str]


def run(job: str, *paths: Path | Sequence[Path], spark: SparkSession | None = None, **options: Any) -> Result:
    """Run a job as the command line would, with its options as keyword arguments.

    Without `spark`, the active session is used, or one is started that lasts until Python exits.
    Raises `UsageError` or `DataError`, both of which are `UniquesError`s.
    """
    listed = (given if isinstance(given, Sequence) and not isinstance(given, str) else [given] for given in paths)
    flat = [os.fspath(path) for given in listed for path in given]
    with Context(flat, check_call(job, flat, options), spark) as context:
        answer = JOBS[job](context)
        answer.frame, rows = context.engine.keep(answer.frame)
        answer.settle(rows)
        deliver(context, answer)
        return Result(answer.frame, answer.ledger, answer.notes, rows, job, context.options)
