"""`report`: one page of charts from a store."""

from typing import Any

from uniques.context import Context
from uniques.errors import DataError
from uniques.ledger import Ledger
from uniques.report.charts import require_plotly
from uniques.report.file import ReportFile
from uniques.report.page import render_page
from uniques.store.overview.figures import gather
from uniques.store.questions.counts import NEW
from uniques.store.table.snapshot import Snapshot, loaded_version, locate_store, read_store
from uniques.transforms.counts import PERIOD, RECORDS, UNIQUES
from uniques.write.answer import Answer
from uniques.write.publish import refuse_overlap

_DAILY = f"{PERIOD} string, {UNIQUES} long, {RECORDS} long, {NEW} long"


def report(context: Context) -> Answer:
    """The answer's rows are the page's daily counts."""
    require_plotly("report")
    store, given = context.paths[0], str(context.options.output_)
    folder, file = locate_store(context, store), ReportFile(context.filesystem(given), given, context.options.overwrite)
    refuse_overlap("-o", given, file.path, {folder.root})
    file.check()
    loaded_version(folder)
    with file.staging() as staging:
        figures = read_store(context, store, _figures)
        days = [(day, *measures) for day, _, _, _, *measures in figures["periods"]["day"]["rows"]]
        frame = context.engine.spark.createDataFrame(days, _DAILY).coalesce(1).orderBy(PERIOD)
        file.publish(staging, render_page(figures))
    hidden = [f"left out {group['column']}: its groups are ids" for group in figures["groups"] if "holdsIds" in group]
    return Answer(frame, Ledger(), notes=[*hidden, f"wrote {given}: {figures['first']} to {figures['last']}"])


def _figures(snapshot: Snapshot) -> dict[str, Any]:
    if not snapshot.loaded_days:
        raise DataError(f"{snapshot.folder.root}: the store holds no days to show. Add logs with `uniques load`.")
    return gather(snapshot)
