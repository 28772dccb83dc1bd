"""All that the report shows, ready for JSON. It holds counts, and the names of columns, groups and files."""

from typing import Any

from uniques.errors import DataError
from uniques.report.charts import require_plotly
from uniques.report.file import ReportFile
from uniques.report.options import ReportOptions
from uniques.report.page import render_page
from uniques.store.overview.groups import top_groups
from uniques.store.overview.timeline import period_counts, rolling_counts, triangle
from uniques.store.questions.counts import NEW, counts
from uniques.store.table.days import day_text
from uniques.store.table.manifest import Change, Manifest
from uniques.store.table.snapshot import Snapshot
from uniques.store.table.versions import Table
from uniques.values.rules import PERIOD, RECORDS, UNIQUES
from uniques.write.answer import Answer, Chart
from uniques.write.outputs import Outputs
from uniques.write.publish import refuse_overlap

_LOADS, _NAMED_FILES = 100, 3
_DAILY = f"{PERIOD} string, {UNIQUES} long, {RECORDS} long, {NEW} long"


def report(options: ReportOptions, table: Table, outputs: Outputs) -> Answer:
    """The answer's rows are the page's daily counts."""
    require_plotly("report")
    file = ReportFile(outputs.filesystems.of(options.output), options.output, options.overwrite)
    refuse_overlap("-o", options.output, file.path, {table.folder.root})
    file.check()
    figures = table.read(_gather)
    with file.staging() as staging:
        file.publish(staging, render_page(figures))
    days = [(day, *measures) for day, _, _, _, *measures in figures["periods"]["day"]["rows"]]
    frame = table.session.engine.spark.createDataFrame(days, _DAILY).coalesce(1).orderBy(PERIOD)
    hidden = [f"left out {group['column']}: its groups are ids" for group in figures["groups"] if "holdsIds" in group]
    notes = [*hidden, f"wrote {options.output}: {figures['first']} to {figures['last']}"]
    return Answer(frame, notes=notes, chart=Chart(UNIQUES, "day"), is_printed=False)


def _gather(snapshot: Snapshot) -> dict[str, Any]:
    if not snapshot.loaded_days:
        raise DataError(f"{snapshot.folder.root}: the store holds no days to show. Add logs with `uniques load`.")
    manifest, days = snapshot.manifest, snapshot.loaded_days
    [(uniques, records)] = counts(snapshot).frame.collect()
    return {
        "store": _base_name(snapshot.folder.root),
        "id": manifest.definitions["id"],
        # The condition itself may name ids.
        "isFiltered": bool(manifest.definitions["where"]),
        "droppedBefore": None if manifest.horizon is None else day_text(manifest.horizon),
        "first": day_text(days[0]),
        "last": day_text(days[-1]),
        "loadedDays": len(days),
        "missingDays": days[-1] - days[0] + 1 - len(days),
        "uniques": uniques,
        "records": records,
        "periods": {
            every: {**period_counts(snapshot, every), "retention": triangle(snapshot, every)}
            for every in ("day", "week", "month")
        },
        "rolling": [rolling_counts(snapshot, length) for length in (7, 30)],
        "groups": top_groups(snapshot),
        "loads": _loads(manifest),
    }


def _loads(manifest: Manifest) -> dict[str, Any]:
    loads = [(number, change) for number, change in enumerate(manifest.history, 1) if change.command == "load"]
    return {
        "count": len(loads),
        "read": sum(change.ledger["read"] for _, change in loads),
        "rejected": sum(sum(change.ledger["rejected"].values()) for _, change in loads),
        "latest": [_load(number, change) for number, change in reversed(loads[-_LOADS:])],
    }


def _load(number: int, change: Change) -> dict[str, Any]:
    files = [file["path"] for file in change.files if "read" in file]
    return {
        "number": number,
        "at": change.at,
        "fileCount": len(files),
        "files": [_base_name(path) for path in files[:_NAMED_FILES]],
        **{name: change.ledger[name] for name in ("read", "kept", "skipped", "rejected")},
    }


def _base_name(path: str) -> str:
    """A report gets passed on, and need not tell how the machine's folders are laid out."""
    return path.rpartition("/")[2]
