"""Erases ids and their visits."""

import csv
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
from pyspark.sql import functions as F

from uniques.errors import UsageError
from uniques.read.wanted import names
from uniques.store.options import ForgetOptions
from uniques.store.questions.history import days_frame
from uniques.store.table.draft import Draft
from uniques.store.table.keys import salted, salted_id
from uniques.store.table.manifest import DAY, FIRSTS, IDS, KEY, SOURCE, VISITS, Part
from uniques.values.text import clean
from uniques.write.answer import Answer


def forget(options: ForgetOptions, draft: Draft) -> Answer:
    """Ids that the store does not hold are skipped by later loads all the same."""
    manifest = draft.manifest
    hashes = {salted_id(manifest.salt, _id_parts(draft, value)) for value in options.id}
    # By hash, so that the id's text gets into no plan, and so into none of Spark's logs.
    matching = draft.read(IDS).where(salted(manifest.salt, names(draft.ids)).isin(list(hashes)))
    keys = [row[0] for row in matching.select(KEY).collect()]
    if keys:
        _erase(draft, keys)
    # Committed even if nothing was found: that makes rubbish of what killed runs have left, which may hold the id.
    draft.update(forgotten=sorted({*manifest.forgotten, *hashes}), retired={})
    draft.record("forget")
    found, given = len(keys), len(hashes)
    note = f"erased {found:,} of {given:,} id{'s' * (given != 1)}" + "; the store did not hold the rest" * (
        found < given
    )
    return Answer(days_frame(draft, []), notes=[f"{note}. Later loads skip {'them' if given > 1 else 'it'}."])


def _id_parts(draft: Draft, value: str) -> list[str | None]:
    columns = [field.column for field in draft.ids]
    given = next(csv.reader([value]), []) if columns[1:] else [value]
    parts: list[str | None] = clean(pa.array(given, pa.string()), draft.manifest.definitions["null"]).to_pylist()
    if len(parts) != len(columns):
        raise UsageError(f"--id: this store's ids have {len(columns)} parts. Give {','.join(columns)} as a CSV row.")
    if not any(parts):
        raise UsageError("--id: the value is blank or means a missing id, and the store keeps no such id.")
    return parts


def _erase(draft: Draft, keys: Sequence[int]) -> None:
    theirs = F.col(KEY).isin(list(keys))

    def reaching(table: str) -> list[Part]:
        return [part for part in draft.manifest.table(table) if any(part.reaches(KEY, key, key) for key in keys)]

    visited = {
        (row[0], row[1])
        for row in draft.read(VISITS, reaching(VISITS)).where(theirs).select(SOURCE, DAY).distinct().collect()
    }
    holding = [
        part
        for part in reaching(VISITS)
        if any(part.reaches(SOURCE, source, source) and part.reaches(DAY, day, day) for source, day in visited)
    ]
    for table, parts in ((VISITS, holding), (FIRSTS, reaching(FIRSTS)), (IDS, reaching(IDS))):
        draft.rewrite(table, parts, lambda rows: rows.where(~theirs))

    # A day that was loaded only through these ids is no longer loaded.
    days = sorted({day for _, day in visited})
    parts = [part for part in draft.manifest.table(VISITS) if any(part.reaches(DAY, day, day) for day in days)]
    emptied = visited - {(row[0], row[1]) for row in draft.read(VISITS, parts).select(SOURCE, DAY).distinct().collect()}
    sources = draft.manifest.sources
    draft.update(sources=[replace(s, days=[day for day in s.days if (s.number, day) not in emptied]) for s in sources])
