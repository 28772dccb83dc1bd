"""The store's commands. The first path is the store, and each command is the `Store` verb of the same name."""

from typing import TYPE_CHECKING

from uniques.engines.options import EngineOptions
from uniques.jobs.job import Run, job
from uniques.options import NoOptions, given_in
from uniques.report.options import ReportOptions
from uniques.store import options as of
from uniques.write.answer import Answer, Facts
from uniques.write.options import Writing

if TYPE_CHECKING:
    from uniques.store.store import Store

_PRINTS = {"paths": "STORE", "shared": (Writing, EngineOptions)}
_QUIET = {"paths": "STORE", "shared": (EngineOptions,)}


@job(
    of.LoadOptions,
    "uniques load shop examples/orders.csv --id customer --by city --time ordered",
    paths="STORE INPUT...",
)
def load(run: Run, options: of.LoadOptions) -> Answer:
    """Add logs to a store, which keeps each day's distinct ids; known files are skipped."""
    return _store(run).load(*run.inputs[1:], **given_in(options, run.reading, run.rules)).answer


@job(of.QueryOptions, "uniques query shop --by city --every month --totals", **_PRINTS)
def query(run: Run, options: of.QueryOptions) -> Answer:
    """Uniques and records from a store, for any range, period, rolling window or segment."""
    return _store(run).query(**given_in(options)).answer


@job(of.RetentionOptions, "uniques retention shop --every month", **_PRINTS)
def retention(run: Run, options: of.RetentionOptions) -> Answer:
    """How many of each period's first-time ids came back."""
    return _store(run).retention(**given_in(options)).answer


@job(of.OverlapOptions, "uniques overlap shop --by city", **_PRINTS)
def overlap(run: Run, options: of.OverlapOptions) -> Answer:
    """The ids that each two groups of a store share."""
    return _store(run).overlap(**given_in(options)).answer


@job(NoOptions, "uniques history shop", **_PRINTS)
def history(run: Run, _: NoOptions) -> Answer:
    """Each change to a store: its files, its ledger and the days that it changed."""
    return _store(run).history().answer


@job(NoOptions, "uniques status shop", **_PRINTS)
def status(run: Run, _: NoOptions) -> Answer:
    """What a store holds: its definitions, its days, its size and its last change."""
    from uniques.store.questions.history import in_given_order

    facts = _store(run).status()
    rows = [
        (key, "" if one is None else str(one).encode(errors="backslashreplace").decode())
        for key, value in facts.items()
        for one in (value if isinstance(value, list) else [value])
    ]
    session = run.outputs.filesystems.session
    return Facts(rows, lambda: in_given_order(session.engine.spark, rows, "key string, value string"))


@job(of.UnloadOptions, "uniques unload shop examples/orders.csv", **_PRINTS | {"paths": "STORE [FILE...]"})
def unload(run: Run, options: of.UnloadOptions) -> Answer:
    """Take loaded files, or a range of days, out of a store."""
    return _store(run).unload(*run.inputs[1:], **given_in(options)).answer


@job(of.ForgetOptions, "uniques forget shop --id c1", **_QUIET)
def forget(run: Run, options: of.ForgetOptions) -> Answer:
    """Erase ids and their visits from a store, and skip them in later loads."""
    return _store(run).forget(**given_in(options)).answer


@job(of.CompactOptions, "uniques compact shop", **_QUIET)
def compact(run: Run, options: of.CompactOptions) -> Answer:
    """Merge a store's small files; with --before, drop old days."""
    return _store(run).compact(**given_in(options)).answer


@job(ReportOptions, "uniques report shop -o shop.html", **_QUIET)
def report(run: Run, options: ReportOptions) -> Answer:
    """One page of charts from a store, which opens offline."""
    return _store(run).report(**given_in(options)).answer


def _store(run: Run) -> "Store":
    from uniques.store.store import Store

    return Store.in_run(run.inputs[0], run.outputs)
