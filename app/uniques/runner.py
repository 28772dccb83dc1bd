"""From a job's name to its function."""

from contextlib import ExitStack
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any, Literal, overload

from uniques.engines.failures import plain_failures
from uniques.engines.surroundings import look_around
from uniques.errors import UsageError
from uniques.fs.locate import FileSystems
from uniques.fs.pipes import Pipes
from uniques.jobs import (
    check,
    compare,
    count,
    dedup,
    describe,
    distinct,
    filter_count,
    frequency,
    funnel,
    sessions,
    store,
    users,
)
from uniques.jobs.asked import Asked
from uniques.jobs.job import Call, Job
from uniques.options import flat_inputs, guess
from uniques.plan.columns import Context

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from uniques.result import Result
    from uniques.stages import Console

JOBS: dict[str, Job] = {
    "describe": describe.describe,
    "count": count.count,
    "distinct": distinct.distinct,
    "dedup": dedup.dedup,
    "compare": compare.compare,
    "check": check.check,
    "frequency": frequency.frequency,
    "funnel": funnel.funnel,
    "sessions": sessions.sessions,
    "load": store.load,
    "query": store.query,
    "retention": store.retention,
    "overlap": store.overlap,
    "status": store.status,
    "history": store.history,
    "unload": store.unload,
    "forget": store.forget,
    "compact": store.compact,
    "report": store.report,
    "uv": count.uv,
    "product-kinds": count.product_kinds,
    "distinct-users": users.distinct_users,
    "user-count": users.user_count,
    "comments-per-user": users.comments_per_user,
    "filter-count": filter_count.filter_count,
}


@overload
def run(job: str, *inputs: Any, spark: "SparkSession | None" = None, explain: Literal[True], **options: Any) -> str: ...


@overload
def run(job: str, *inputs: Any, spark: "SparkSession | None" = None, **options: Any) -> "Result": ...


def run(job: str, *inputs: Any, spark: "SparkSession | None" = None, **options: Any) -> "Result | str | None":
    """Run a job on paths or on a DataFrame, with the command line's options as keyword arguments.

    Without `spark`, the active session is used, or one is started that lasts until Python exits.
    With `explain=True` nothing runs, and the plan is returned as text.
    Raises `UsageError`, `DataError` or, if `require` is not met, `CheckError`. All are `UniquesError`s.
    """
    return run_job(job, flat_inputs(inputs), options, spark)


def run_job(
    name: str, paths: list[Any], options: dict[str, Any], spark: Any = None, console: "Console | None" = None
) -> "Result | str | None":
    job = find_job(name)
    asked = Asked.of(name, job, paths, options)
    spark = asked.session() or spark
    around = look_around(spark, is_command=console is not None)
    with plain_failures(), ExitStack() as cleanup:
        filesystems = FileSystems(Pipes(cleanup), around.may_have_remote_default(asked.engine))
        context = Context(datetime.now(timezone.utc), around.may_have_functions(asked.engine))
        call = Call(paths, asked.shared, filesystems, context)
        request = job.declare(call, asked.own)

        # Imported only now, so that help and usage errors load neither Spark nor Arrow.
        from uniques.stages import carry_out

        return carry_out(asked, call, request, around, spark, console)


def find_job(name: str) -> Job:
    if name not in JOBS:
        raise UsageError(f"no job {name!r}.{guess(name, list(JOBS))} The jobs are: {', '.join(JOBS)}.")
    return JOBS[name]
