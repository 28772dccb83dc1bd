"""The store's commands. The first path is the store."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from uniques.engines.choice import Needs
from uniques.engines.options import EngineOptions
from uniques.errors import UsageError
from uniques.jobs.job import Call, Request, job
from uniques.options import NoOptions
from uniques.plan.columns import plan_columns
from uniques.plan.derived.kind import Joined
from uniques.report.options import ReportOptions
from uniques.store import options as of
from uniques.write.answer import Answer
from uniques.write.options import Writing

if TYPE_CHECKING:
    from uniques.read.run import Run
    from uniques.store.table.manifest import Manifest
    from uniques.store.table.versions import Table

_PRINTS = {"paths": "STORE", "shared": (Writing, EngineOptions)}
_QUIET = {"paths": "STORE", "shared": (EngineOptions,)}
_BYTES_A_ROW = 16


@job(
    of.LoadOptions,
    "uniques load shop examples/orders.csv --id customer --by city --time ordered",
    paths="STORE INPUT...",
)
def load(call: Call, options: of.LoadOptions) -> Request:
    """Add logs to a store, which keeps each day's distinct ids; known files are skipped."""
    from uniques.store.ingest.load import Load

    if call.shared.get("lookup"):
        raise UsageError(
            "load takes no --lookup, since its input may change from load to load. Load with the key in --by, "
            "and give --lookup to query, retention or overlap."
        )
    loading, manifest = Load(call.paths[1:], options, call.shared), _manifest(call, creates=True)
    inputs = [loading.input_for(manifest)[0]] if manifest else []
    is_first = bool(manifest and not manifest.version)
    return Request(partial(_on_table, call, loading.into), inputs, previews=is_first)


@job(of.QueryOptions, "uniques query shop --by city --every month --totals", **_PRINTS)
def query(call: Call, options: of.QueryOptions) -> Request:
    """Uniques and records from a store, for any range, period, rolling window or segment."""
    from uniques.store.questions.counts import asked_finish, query

    finish = call.planned(asked_finish(options))
    request = _question(call, partial(query, finish), options)
    return replace(request, needs=request.needs.with_sql(finish.expressions))


@job(of.RetentionOptions, "uniques retention shop --every month", **_PRINTS)
def retention(call: Call, options: of.RetentionOptions) -> Request:
    """How many of each period's first-time ids came back."""
    from uniques.store.questions.retention import retention

    return _question(call, retention, options)


@job(of.OverlapOptions, "uniques overlap shop --by city", **_PRINTS)
def overlap(call: Call, options: of.OverlapOptions) -> Request:
    """The ids that each two groups of a store share."""
    from uniques.store.questions.overlap import overlap

    return _question(call, overlap, options)


@job(NoOptions, "uniques history shop", **_PRINTS)
def history(call: Call, _: NoOptions) -> Request:
    """Each change to a store: its files, its ledger and the days that it changed."""
    from uniques.store.questions.history import history

    return Request(partial(_on_table, call, lambda table: table.read(history)))


@job(NoOptions, "uniques status shop", **_PRINTS)
def status(call: Call, _: NoOptions) -> Request:
    """What a store holds: its definitions, its days, its size and its last change."""
    from uniques.store.questions.status import status_rows
    from uniques.transforms.tuples import in_given_order

    def answer(table: "Table") -> Answer:
        rows = table.read(lambda snapshot: status_rows(snapshot.manifest))
        return Answer(in_given_order(table.run.engine.spark, rows, "key string, value string"))

    manifest = _manifest(call)
    known = (status_rows(manifest), ["key", "value"]) if manifest else None
    return Request(partial(_on_table, call, answer), known=known)


@job(of.UnloadOptions, "uniques unload shop examples/orders.csv", **_PRINTS | {"paths": "STORE [FILE...]"})
def unload(call: Call, options: of.UnloadOptions) -> Request:
    """Take loaded files, or a range of days, out of a store."""
    from uniques.store.ingest.unload import unload

    if bool(call.paths[1:]) == bool(options.from_):
        raise UsageError("unload takes either files, or --from DAY and --to DAY, as in: uniques unload shop a.csv")
    return _command(call, lambda table: table.change(partial(unload, call.paths[1:], options, table.run.filesystems)))


@job(of.ForgetOptions, "uniques forget shop --id c1", **_QUIET)
def forget(call: Call, options: of.ForgetOptions) -> Request:
    """Erase ids and their visits from a store, and skip them in later loads."""
    from uniques.store.forget import forget, given_ids

    return _command(call, lambda table: table.change(partial(forget, given_ids(options, table.run.filesystems))))


@job(of.CompactOptions, "uniques compact shop", **_QUIET)
def compact(call: Call, options: of.CompactOptions) -> Request:
    """Merge a store's small files; with --before, drop old days."""
    from uniques.store.compact import compact

    return _command(call, lambda table: table.change(partial(compact, options)))


@job(ReportOptions, "uniques report shop -o shop.html", **_QUIET)
def report(call: Call, options: ReportOptions) -> Request:
    """One page of charts from a store, which opens offline."""
    from uniques.store.overview.figures import report

    return Request(partial(_on_table, call, partial(report, options)), needs=_needs(_manifest(call)))


def _command(call: Call, work: Callable[["Table"], Answer]) -> Request:
    """A change takes the store's files a few at a time, so their size has no say in the choice of an engine."""
    _manifest(call)
    return Request(partial(_on_table, call, work))


def _question(call: Call, ask: Callable[[Any, Any], Answer], options: of.RangeOptions) -> Request:
    from uniques.store.questions.lookups import of_question, with_lookups

    manifest, tables = _manifest(call), []
    needs = _needs(manifest)
    if manifest:
        given, type_of = of_question(manifest, options)
        columns = plan_columns(given, type_of, call.context)
        needs = needs.with_sql(columns.expressions)
        for step in columns.steps:
            if isinstance(step.derived, Joined):
                tables.append(replace(given.joined[step.derived], wanted=step.derived.wanted(step)))
    answer = partial(_on_table, call, lambda table: table.read(partial(with_lookups, ask, options)))
    return Request(answer, tables, needs, previews=False)


def _manifest(call: Call, creates: bool = False) -> "Manifest | None":
    """None if only an engine can reach the store. The command itself reads the latest again."""
    from uniques.store.table.versions import folder_at, latest_manifest

    if not isinstance(path := call.paths[0], str):
        raise UsageError("the first input of a store's command is the store's folder.")
    return latest_manifest(folder_at(path, call.filesystems), creates) if call.filesystems.reaches(path) else None


def _needs(manifest: "Manifest | None") -> Needs:
    """Of a question, which reads no instants."""
    asked = [part for part in manifest.parts if part.table in ("visits", "ids", "firsts")] if manifest else []
    return Needs(size=_BYTES_A_ROW * sum(part.rows for part in asked))


def _on_table(call: Call, work: Callable[["Table"], Answer], run: "Run") -> Answer:
    from uniques.store.table.versions import Table, folder_at

    folder = folder_at(call.paths[0], run.filesystems)
    run.outputs.keep_clear_of({folder.root})
    return work(Table(run, folder))
