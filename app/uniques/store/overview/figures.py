"""All that the report shows, ready for JSON. It holds counts, and the names of columns, groups and files."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from uniques.errors import DataError
from uniques.report.file import ReportFile
from uniques.report.options import ReportOptions
from uniques.report.page.render import render_page
from uniques.store.overview.file_names import base_name
from uniques.store.overview.groups import top_groups
from uniques.store.overview.loads import held_files
from uniques.store.overview.shown import PERIODS, Days, without_strays
from uniques.store.overview.timeline import NOTHING, period_counts, period_rows, rolling_counts, triangle
from uniques.store.questions.counts import NEW, counts
from uniques.store.questions.selection import Selection, day_range, range_notes
from uniques.store.table.days import day_number, day_text, gaps
from uniques.store.table.snapshot import Snapshot
from uniques.store.table.versions import Table
from uniques.values.rules import PERIOD, RECORDS, UNIQUES
from uniques.write.answer import Answer, Chart
from uniques.write.publish import refuse_overlap

_DAILY = f"{PERIOD} string, {UNIQUES} long, {RECORDS} long, {NEW} long"
_NAMED_STRAY_DAYS = 5
# The uniques, records and new ids of each loaded day, by its number.
Daily = Mapping[int, Sequence[int]]


def report(options: ReportOptions, table: Table) -> Answer:
    """The answer's rows are the daily counts, those of stray days too."""
    file = ReportFile(table.run.filesystems.of(options.output), options.output, options.overwrite)
    refuse_overlap("-o", options.output, file.path, {table.folder.root})
    file.check()
    first, last = (day_number(day) if day else None for day in (options.from_, options.to))
    daily, figures, notes = table.read(partial(_gather, Selection(first, last)))
    with file.staging() as staging:
        file.publish(staging, render_page(figures, options.lang))
    rows = [(day_text(day), *measures) for day, measures in daily.items()]
    frame = table.run.engine.spark.createDataFrame(rows, _DAILY).coalesce(1).orderBy(PERIOD)
    notes = [*_left_out(figures), *notes, f"wrote {options.output}: {figures['first']} to {figures['last']}"]
    return Answer(frame, notes=notes, chart=Chart(UNIQUES, "day"), is_printed=False)


def _gather(asked: Selection, snapshot: Snapshot) -> tuple[Daily, dict[str, Any], list[str]]:
    """The daily counts, the page's figures, and notes on the days that are missing or partial."""
    manifest, daily = snapshot.manifest, _daily(snapshot, asked)
    records_on = {day: records for day, (_, records, _) in daily.items()}
    shown = without_strays(records_on, asked)
    days = Days(shown, sorted(manifest.partial_days))
    found = {every: period_counts(snapshot, every, days.selection) for every in ("week", "month")}
    found["day"] = {day_text(day): measures for day, measures in daily.items()}
    [(uniques, records)] = counts(snapshot, selection=days.selection).frame.collect()
    stray = [day for day in daily if not shown[0] <= day <= shown[-1]]
    # The range is the one that was asked for, also where it starts or ends on days that are not loaded.
    first = shown[0] if asked.first is None else asked.first
    last = shown[-1] if asked.last is None else asked.last
    figures = {
        "store": base_name(snapshot.folder.root),
        "id": manifest.definitions["id"],
        "zone": manifest.definitions["tz"],
        # The condition itself may name ids.
        "isFiltered": bool(manifest.definitions["where"]),
        "droppedBefore": None if manifest.horizon is None else day_text(manifest.horizon),
        "first": day_text(first),
        "last": day_text(last),
        "gaps": [[day_text(day) for day in ends] for ends in gaps(shown, first, last)],
        "partialDays": [day_text(day) for day in days.partial if first <= day <= last],
        "stray": {
            "records": sum(records_on[day] for day in stray),
            "days": [day_text(day) for day in stray[:_NAMED_STRAY_DAYS]],
            "moreDays": len(stray[_NAMED_STRAY_DAYS:]),
        },
        "loadedDays": len(shown),
        "missingDays": last - first + 1 - len(shown),
        "uniques": uniques,
        "records": records,
        "periods": {
            every: {"rows": period_rows(found[every], every, days), "retention": triangle(snapshot, every, days)}
            for every in PERIODS
        },
        "rolling": [rolling_counts(snapshot, length, days) for length in (7, 30)],
        "groups": top_groups(snapshot, days),
        "loads": held_files(snapshot, asked, days),
    }
    return daily, figures, range_notes(snapshot, Selection(first, last))


def _daily(snapshot: Snapshot, asked: Selection) -> Daily:
    root, stored = snapshot.folder.root, snapshot.loaded_days
    if not stored:
        raise DataError(f"{root}: the store holds no days to show. Add logs with `uniques load`.")
    ends = day_range(snapshot, asked)
    loaded = [day for day in stored if ends.first <= day <= ends.last]
    if not loaded:
        raise DataError(
            f"{root}: no day is loaded in the range of --from and --to. "
            f"The store's days run from {day_text(stored[0])} to {day_text(stored[-1])}."
        )
    found = period_counts(snapshot, "day", asked)
    return {day: found.get(day_text(day), NOTHING) for day in loaded}


def _left_out(figures: Mapping[str, Any]) -> list[str]:
    notes = [f"left out {group['column']}: its groups are ids" for group in figures["groups"] if "holdsIds" in group]
    if (stray := figures["stray"])["days"]:
        days = ", ".join(stray["days"]) + ", …" * bool(stray["moreDays"])
        records = f"{stray['records']:,} record{'s' * (stray['records'] != 1)}"
        notes.append(f"left out {records} dated {days}, far from all other days; --from and --to choose the days")
    return notes
