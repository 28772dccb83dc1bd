"""The store's commands. The first path is the store."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pyspark.sql import DataFrame

from uniques.commands import Options
from uniques.context import Context
from uniques.errors import UsageError
from uniques.ledger import Ledger
from uniques.store import compact as compaction
from uniques.store import forget as erasure
from uniques.store.ingest import load as loading
from uniques.store.ingest import unload as unloading
from uniques.store.ingest.identity import ADDED, LOADED_BEFORE
from uniques.store.questions import counts
from uniques.store.questions import overlap as overlaps
from uniques.store.questions import retention as cohorts
from uniques.store.questions.history import days_frame, history_frame
from uniques.store.questions.selection import Selection
from uniques.store.table.days import day_number, day_text
from uniques.store.table.draft import Draft, change_store
from uniques.store.table.snapshot import Snapshot, locate_store, read_store
from uniques.write.answer import Answer

_NAMED_FILES = 20


def load(context: Context) -> Answer:
    done = loading.load(context, context.paths[0], context.paths[1:])
    files, days = (done.change.files, done.change.days) if done.change else ([], [])
    # Last night's files come again every night; the others are news.
    skipped = [f"skipped {path}: {why}" for path, why in done.skipped if why != LOADED_BEFORE]
    notes = _few(skipped) + _few([f"{file['outcome']}: {file['path']}" for file in files if file["outcome"] != ADDED])
    if again := len(done.skipped) - len(skipped):
        notes.append(f"skipped {again:,} file{'s' * (again != 1)} already loaded")
    horizon = done.draft.manifest.horizon
    arrived = done.draft.manifest.sources[-len(done.ledger.files) :] if done.change else []
    if horizon is not None and any(source.days and source.days[0] < horizon for source in arrived):
        notes.append(f"days before {day_text(horizon)} are dropped, so their records count only for first days")
    return Answer(days_frame(done.draft, days), done.ledger, done.scan, notes=notes + ["no day changed"] * (not days))


def query(context: Context) -> Answer:
    options, every = context.options, _every(context.options)
    common: dict[str, Any] = {
        "by": options.by,
        "selection": _selection(options),
        "totals": options.totals,
        "new": options.new,
    }
    if options.rolling and every not in (None, "day"):
        raise UsageError(f"--rolling gives a row for each day, so it does not go with --every {every}.")
    if options.rolling:
        return _answer(context, partial(counts.rolling, length=options.rolling, **common))
    return _answer(context, partial(counts.counts, every=every, **common))


def retention(context: Context) -> Answer:
    options = context.options
    return _answer(context, partial(cohorts.retention, every=_every(options) or "week", selection=_selection(options)))


def overlap(context: Context) -> Answer:
    options = context.options
    if options.by[1:]:
        raise UsageError("overlap takes one column in --by.")
    return _answer(context, partial(overlaps.overlap, column=options.by[0], selection=_selection(options)))


def history(context: Context) -> Answer:
    return Answer(read_store(context, context.paths[0], history_frame), Ledger())


def unload(context: Context) -> Answer:
    def work(draft: Draft) -> Answer:
        change = unloading.unload(draft, context.paths[1:])
        notes = _few([f"unloaded {file['path']}" for file in change.files]) if change else ["unloaded before"]
        return Answer(days_frame(draft, change.days if change else []), Ledger(), notes=notes)

    return _change(context, work)


def forget(context: Context) -> Answer:
    def work(draft: Draft) -> Answer:
        found, given = erasure.forget(draft, context.options.id_), len(set(context.options.id_))
        note = f"erased {found:,} of {given:,} id{'s' * (given != 1)}"
        note += "; the store did not hold the rest" * (found < given)
        return Answer(_no_rows(draft), Ledger(), notes=[f"{note}. Later loads skip {'them' if given > 1 else 'it'}."])

    return _change(context, work)


def compact(context: Context) -> Answer:
    def work(draft: Draft) -> Answer:
        compaction.compact(draft, _day(context.options.before))
        sizes = (
            f"{len(m.parts):,} files of {sum(p.size for p in m.parts):,} bytes" for m in (draft.base, draft.manifest)
        )
        notes = [" became ".join(sizes)]
        if (horizon := draft.manifest.horizon) is not None:
            notes.append(f"days before {day_text(horizon)} are dropped")
        return Answer(_no_rows(draft), Ledger(), notes=notes)

    return _change(context, work)


def _answer(context: Context, ask: Callable[[Snapshot], counts.Table]) -> Answer:
    table = read_store(context, context.paths[0], ask)
    return Answer(table.frame, Ledger(), notes=table.notes)


def _change(context: Context, work: Callable[[Draft], Answer]) -> Answer:
    return change_store(context, locate_store(context, context.paths[0]), work, creates=False)


def _no_rows(draft: Draft) -> DataFrame:
    return days_frame(draft, [])


def _every(options: Options) -> str | None:
    if options.every == "hour":
        raise UsageError("--every hour: the store keeps days. Give day, week or month, or run `count` on the logs.")
    return options.every


def _selection(options: Options) -> Selection:
    return Selection(_day(options.from_), _day(options.to), options.where)


def _day(text: str | None) -> int | None:
    return None if text is None else day_number(text)


def _few(lines: list[str]) -> list[str]:
    more = len(lines) - _NAMED_FILES
    return [*lines[:_NAMED_FILES], f"and {more:,} more"] if more > 1 else lines
