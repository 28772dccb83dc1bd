"""From a job's name to its function, and the stages of a run: declare, plan, start, answer, deliver."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any, Literal, Protocol, overload

from uniques.command import command_entry
from uniques.engines.choice import Needs
from uniques.engines.failures import plain_failures
from uniques.engines.options import EngineOptions, engine_options
from uniques.engines.surroundings import look_around
from uniques.errors import CheckError, UsageError
from uniques.fs.locate import FileSystems
from uniques.fs.names import is_in_catalog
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
from uniques.jobs.job import Call, Job
from uniques.options import flag, flat_inputs, guess, is_in_memory, known_only, options_of, parse, paths_in
from uniques.plan.columns import Context
from uniques.plan.explain import explained
from uniques.plan.plan import make_plan
from uniques.write.options import Accounting, Writing

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from uniques.engines.engine import Engine
    from uniques.result import Result
    from uniques.write.printed import Printed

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


class Console(Protocol):
    """How the command line watches a run."""

    def progress(self) -> AbstractContextManager[Callable[[Callable[[], tuple[int, int] | None]], None]]:
        """Gives a function to call once the engine runs, with one that tells how many tasks are done, of how many."""

    def show(self, rows: "Printed | None", remarks: Sequence[str]) -> None: ...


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
    name: str, paths: list[Any], options: dict[str, Any], spark: Any = None, console: Console | None = None
) -> "Result | str | None":
    job = find_job(name)
    given = known_only(name, options, job.options, *job.shared)
    own = parse(job.options, given)
    _refuse_incomplete(name, paths, own)
    shared = {option: value for option, value in given.items() if not hasattr(own, option)}
    writing, accounting, chosen = parse(Writing, shared), parse(Accounting, shared), engine_options(shared)
    # The engine's options change no answer, and may hold keys and tokens.
    command = command_entry(name, given, options_of(job.options, *(set(job.shared) - {EngineOptions})))
    named = [*paths, *paths_in(own)]
    spark = _session_of(named) or spark
    around = look_around(spark, is_command=console is not None)

    with plain_failures(), ExitStack() as cleanup:
        filesystems = FileSystems(Pipes(cleanup), around.may_have_remote_default(chosen))
        context = Context(datetime.now(timezone.utc), around.may_have_functions(chosen))
        request = job.declare(Call(paths, shared, filesystems, context), own)

        # Imported only now, so that help and usage errors load neither Spark nor Arrow.
        from uniques.engines.start import on_engine, stop_own_sessions
        from uniques.read.records import preview
        from uniques.read.run import Run, look_at
        from uniques.result import Result
        from uniques.write.outputs import Outputs
        from uniques.write.printed import printed_rows
        from uniques.write.requirements import Requirements

        if console and request.known and not (writing.output or chosen.explain):
            console.show(printed_rows(*request.known, writing), [])
            return None
        requirements = Requirements.of(accounting.require, context.now, context.has_session)
        outputs = Outputs(filesystems, writing, accounting, request.duplicates, requirements)
        sources = look_at(request.inputs, outputs)
        needs = request.needs.with_sql(requirements.expressions) | outputs.needs | _needs_of(named, filesystems)
        plan = make_plan(request.inputs, sources, needs, chosen, around, context)
        if chosen.explain:
            return explained(name, request.inputs, sources, plan, outputs.described)
        for each in plan.columns if plan.choice.starts_slowly and request.previews else ():
            preview(sources[each], plan.columns[each])

        if console and not around.session:
            cleanup.callback(stop_own_sessions)
        watching = cleanup.enter_context(ExitStack())
        follow = watching.enter_context(console.progress()) if console else lambda _: None

        def work(engine: "Engine") -> Result:
            follow(engine.progress)
            places = outputs.through(engine)
            result = Result(command, request.answer(Run(engine, plan, sources, places)), engine)
            if console is None:
                result.keep(engine)
            if requirements:
                result.require(requirements, engine)
            rows = places.deliver(engine, result.answer, prints=console is not None)
            watching.close()
            if console:
                console.show(rows, result.remarks)
                if result.answer.failure:
                    raise CheckError(result.answer.failure, result.ledger)
            return result

        return on_engine(work, plan.choice, chosen, spark, plan.needs.connectors)


def find_job(name: str) -> Job:
    if name not in JOBS:
        raise UsageError(f"no job {name!r}.{guess(name, list(JOBS))} The jobs are: {', '.join(JOBS)}.")
    return JOBS[name]


def _session_of(inputs: Sequence[Any]) -> Any:
    """That of the first Spark DataFrame, if there is one."""
    frames = [given for given in inputs if not isinstance(given, str) and not is_in_memory(given)]
    for frame in frames:
        if not hasattr(frame, "sparkSession"):
            kinds = "a path, a DataFrame of Spark, pandas or Polars, or an Arrow table"
            raise UsageError(f"an input is {kinds}, not a {type(frame).__name__}.")
    return frames[0].sparkSession if frames else None


def _needs_of(inputs: Sequence[Any], filesystems: FileSystems) -> Needs:
    paths = [given for given in inputs if isinstance(given, str)]
    connectors = frozenset("catalog" for path in paths if is_in_catalog(path))
    return Needs(remote_paths=not all(map(filesystems.reaches, paths)), connectors=connectors)


def _refuse_incomplete(name: str, paths: Sequence[Any], own: Any) -> None:
    job = JOBS[name]
    words = sum(not word.startswith("[") for word in job.paths.split())
    is_empty = any(isinstance(path, str) and not path for path in paths)
    if len(paths) < words or (len(paths) > words and "..." not in job.paths) or is_empty:
        raise UsageError(f"{name} takes {job.paths}, as in: {job.example}")
    for required in job.required:
        if not getattr(own, required):
            raise UsageError(f"{name} needs {flag(required)}, as in: {job.example}")
