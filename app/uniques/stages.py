"""The stages of a run, once its job has declared a request: plan, start, answer, deliver."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from typing import Any, Protocol

from uniques.engines.choice import Needs
from uniques.engines.engine import Engine
from uniques.engines.start import on_engine, stop_own_sessions
from uniques.engines.surroundings import Surroundings
from uniques.errors import CheckError
from uniques.fs.locate import FileSystems
from uniques.fs.names import is_in_catalog
from uniques.jobs.asked import Asked
from uniques.jobs.job import Call, Request
from uniques.plan.explain import explained
from uniques.plan.plan import make_plan
from uniques.read.origins import origins
from uniques.read.records import preview
from uniques.read.run import Run, look_at
from uniques.result import Result
from uniques.write.outputs import Outputs
from uniques.write.printed import Printed, printed_rows
from uniques.write.requirements import Requirements

# Tells how many tasks are done, of how many.
Progress = Callable[[], tuple[int, int] | None]


class Console(Protocol):
    """How the command line watches a run."""

    def progress(self) -> AbstractContextManager[Callable[[Progress], None]]:
        """Gives a function to call once the engine runs."""

    def show(self, rows: Printed | None, remarks: Sequence[str]) -> None: ...


def carry_out(
    asked: Asked, call: Call, request: Request, around: Surroundings, spark: Any, console: Console | None
) -> Result | str | None:
    """Gives the plan's text for `--explain`, and None for rows that a command could print with no engine."""
    if console and request.known and not (asked.writing.output or asked.engine.explain):
        console.show(printed_rows(*request.known, asked.writing), [])
        return None

    requirements = Requirements.of(asked.accounting.require, call.context.now, call.context.has_session)
    outputs = Outputs(call.filesystems, asked.writing, asked.accounting, request.duplicates, requirements)
    sources = look_at(request.inputs, outputs)
    needs = request.needs.with_sql(requirements.expressions) | outputs.needs | _needs_of(asked, call.filesystems)
    plan = make_plan(request.inputs, sources, needs, asked.engine, around, call.context)
    if asked.engine.explain:
        return explained(asked.name, request.inputs, sources, plan, outputs.described)
    for each in plan.columns if plan.choice.starts_slowly and not around.session and request.previews else ():
        preview(sources[each], plan.columns[each])

    def work(engine: Engine) -> Result:
        follow(engine.progress)
        listed = partial(origins, [path for each in sources for path in each.paths])
        lists_more = any(each not in sources for each in request.inputs)
        run = Run(engine, plan, sources, outputs.through(engine, listed, lists_more))
        result = Result(asked.command, request.answer(run), engine)
        result.answer.zone = asked.shared.get("tz")
        if console is None:
            result.keep(engine)
        if requirements:
            result.require(requirements, engine)
        rows = run.outputs.deliver(engine, result.answer, prints=console is not None)
        watching.close()
        if console:
            console.show(rows, result.remarks)
            if result.answer.failure:
                raise CheckError(result.answer.failure, result.ledger)
        return result

    with ExitStack() as cleanup, ExitStack() as watching:
        if console and not around.session:
            cleanup.callback(stop_own_sessions)
        follow = watching.enter_context(console.progress()) if console else lambda _: None
        return on_engine(work, plan.choice, asked.engine, spark, plan.needs.connectors)


def _needs_of(asked: Asked, filesystems: FileSystems) -> Needs:
    paths = [given for given in asked.inputs if isinstance(given, str)]
    connectors = frozenset("catalog" for path in paths if is_in_catalog(path))
    return Needs(remote_paths=not all(map(filesystems.reaches, paths)), connectors=connectors)
