"""The files that the store holds now, and what became of their records."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import functions as F

from uniques.ledger import Ledger
from uniques.store.overview.file_names import file_names
from uniques.store.overview.shown import Days
from uniques.store.questions.selection import DayRange, Selection, day_range, visits_between
from uniques.store.table.days import day_text
from uniques.store.table.manifest import SOURCE, Source
from uniques.store.table.snapshot import Snapshot
from uniques.values.rules import WEIGHT

# Older files share one row, which bounds the report's size.
_NAMED_FILES = 1000


def held_files(snapshot: Snapshot, asked: Selection, days: Days) -> dict[str, Any]:
    """Those with a day in the range that was asked for, and those that gave no record; the latest load first."""
    manifest, ends = snapshot.manifest, day_range(snapshot, asked)
    # A file's ledger cannot know of ids that were forgotten or days that were taken out since.
    visits = visits_between(snapshot, days.loaded[0], days.loaded[-1])
    records = {row[0]: row[1] for row in visits.groupBy(SOURCE).agg(F.sum(WEIGHT)).collect()}
    loads = (change for change in manifest.history if change.command == "load")
    # A table has no digest, so its loads cannot be told apart.
    times = {f["digest"]: change.at for change in loads for f in change.files if f["digest"] and "read" in f}
    listed = [source for source in manifest.sources if _is_listed(source, ends)]
    names = file_names([source.path for source in listed], manifest.definitions["id"])
    files = [
        _file(source, name, records.get(source.number, 0), times.get(source.digest, ""))
        for source, name in zip(listed, names, strict=True)
    ][::-1]
    return {"files": files[:_NAMED_FILES], "older": _added_up(files[_NAMED_FILES:])}


def _is_listed(source: Source, ends: DayRange) -> bool:
    if source.days:
        return any(ends.first <= day <= ends.last for day in source.days)
    # If it had records, all its days have been replaced or unloaded since.
    return not source.counts.get("kept")


def _file(source: Source, name: str, records: int, loaded_at: str) -> dict[str, Any]:
    return {
        "name": name,
        **({"first": day_text(source.days[0]), "last": day_text(source.days[-1])} if source.days else {}),
        "at": loaded_at[:16].replace("T", " "),
        "inReport": records,
        **_accounts(source.counts),
    }


def _accounts(counts: Mapping[str, int]) -> dict[str, Any]:
    """Nothing for a file that a store of format 1 loaded together with others."""
    ledger = Ledger()
    for reason, count in counts.items():
        ledger.add(reason, count)
    return {name: ledger[name] for name in ("read", "kept", "skipped", "rejected")} if counts else {}


def _added_up(files: Sequence[Mapping[str, Any]]) -> dict[str, Any] | None:
    if not files:
        return None
    total: dict[str, Any] = {"count": len(files), "inReport": sum(file["inReport"] for file in files)}
    if all("read" in file for file in files):
        total |= {name: sum(file[name] for file in files) for name in ("read", "kept")}
        total |= {side: sum((Counter(file[side]) for file in files), Counter()) for side in ("skipped", "rejected")}
    return total
