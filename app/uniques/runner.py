"""From a job's name to its function."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, Protocol

from uniques.engines.choice import Choice, choose_for_command
from uniques.engines.options import EngineOptions, engine_options
from uniques.errors import UsageError
from uniques.formats.reading import Reading
from uniques.fs.names import is_elsewhere
from uniques.jobs import count, dedup, describe, distinct, filter_count, funnel, store, users
from uniques.jobs.job import Job, Run
from uniques.options import flag, flat_inputs, guess, known_only, parse
from uniques.read.rules import Rules
from uniques.write.answer import Facts
from uniques.write.options import Accounting, Writing

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from uniques.result import Result

JOBS: dict[str, Job] = {
    "describe": describe.describe,
    "count": count.count,
    "distinct": distinct.distinct,
    "dedup": dedup.dedup,
    "funnel": funnel.funnel,
    "uv": count.uv,
    "product-kinds": count.product_kinds,
    "distinct-users": users.distinct_users,
    "user-count": users.user_count,
    "comments-per-user": users.comments_per_user,
    "filter-count": filter_count.filter_count,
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
}


class Console(Protocol):
    """How the command line watches a run."""

    def progress(self, tasks: Callable[[], tuple[int, int] | None]) -> AbstractContextManager[None]: ...

    def show(self, result: "Result", writing: Writing, text: Iterator[bytes]) -> None: ...


def run(
    job: str, *inputs: Any, spark: "SparkSession | None" = None, console: Console | None = None, **options: Any
) -> "Result":
    """Run a job on paths or on a DataFrame, with the command line's options as keyword arguments.

    Without `spark`, the active session is used, or one is started that lasts until Python exits.
    Raises `UsageError` or `DataError`, both of which are `UniquesError`s.
    """
    chosen, paths = find_job(job), flat_inputs(inputs)
    given = known_only(job, options, chosen.options, *chosen.shared)
    own = parse(chosen.options, given)
    _refuse_incomplete(job, paths, own)
    shared = {name: value for name, value in given.items() if not hasattr(own, name)}
    reading, rules, writing = parse(Reading, shared), parse(Rules, shared), parse(Writing, shared)
    engine = engine_options(shared)
    choice = _choose_engine(engine, own, [*paths, *given.values()]) if console else None

    # Imported only now, so that help and usage errors load neither Spark nor Arrow.
    from uniques.engines.session import Session, session_of
    from uniques.fs.locate import FileSystems
    from uniques.result import Result
    from uniques.write.deliver import deliver, text_of_facts
    from uniques.write.outputs import Outputs

    with Session(engine, session_of(paths) or spark, choice) as session:
        session.check_api(getattr(own, "api", None))
        with console.progress(session.progress) if console else nullcontext():
            outputs = Outputs(FileSystems(session), writing, parse(Accounting, shared))
            result = Result(job, chosen.answer(Run(paths, reading, rules, outputs), own))
            result.note_engine(session)
            if console is None:
                result.keep(session.engine)
            if console and isinstance(result.answer, Facts) and not writing.output:
                text = text_of_facts(outputs, result.answer)
            else:
                text = deliver(session.engine, outputs, result.answer, as_text=console is not None)
        if console:
            console.show(result, writing, text)
        return result


def find_job(name: str) -> Job:
    if name not in JOBS:
        raise UsageError(f"no job {name!r}.{guess(name, list(JOBS))} The jobs are: {', '.join(JOBS)}.")
    return JOBS[name]


def _choose_engine(engine: EngineOptions, own: Any, values: list[Any]) -> Choice:
    """As far as the options tell. The SQL has its say later, when the types of its columns are known."""
    is_remote = any(isinstance(value, str) and is_elsewhere(value) for value in flat_inputs(values))
    choice = choose_for_command(engine, is_remote or getattr(own, "api", None) == "rdd")
    if getattr(own, "approx", False):
        choice.need_spark("Sail's estimates differ from Spark's")
    return choice


def _refuse_incomplete(name: str, paths: Sequence[Any], own: Any) -> None:
    job = JOBS[name]
    words = sum(not word.startswith("[") for word in job.paths.split())
    if len(paths) < words or (len(paths) > words and "..." not in job.paths) or "" in paths:
        raise UsageError(f"{name} takes {job.paths}, as in: {job.example}")
    for needed in job.needs:
        if not getattr(own, needed):
            raise UsageError(f"{name} needs {flag(needed)}, as in: {job.example}")
