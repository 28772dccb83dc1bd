"""Merges small files, and drops old days."""

from pyspark.sql import functions as F

from uniques.errors import UsageError
from uniques.store.options import CompactOptions
from uniques.store.questions.history import days_frame
from uniques.store.table.days import day_number, day_text
from uniques.store.table.draft import PART_ROWS, Draft
from uniques.store.table.firsts import as_firsts
from uniques.store.table.keys import drop_ids_without_visits
from uniques.store.table.manifest import BY_DAY, DAY, FIRSTS, IDS, VISITS, Part
from uniques.write.answer import Answer


def compact(options: CompactOptions, draft: Draft) -> Answer:
    before = day_number(options.before) if options.before else None
    manifest, loaded = draft.manifest, draft.loaded_days
    if before is not None and loaded and before > loaded[-1] + 1:
        raise UsageError(
            f"--before {day_text(before)} lies past the last loaded day, {day_text(loaded[-1])}, so it would also drop "
            "days that are yet to be loaded. Check the date."
        )
    draft.check(manifest.parts)
    draft.plan_for(sum(part.rows for part in manifest.parts))
    if before is not None and loaded and before > loaded[0]:
        _drop_days(draft, before)
    if manifest.first_format == 1:
        # Its unloads left their ids behind.
        drop_ids_without_visits(draft)
    for table in (*BY_DAY, FIRSTS, IDS):
        parts = _untidy(draft.manifest.table(table))
        if parts[1:] or not all(part.is_sorted for part in parts):
            draft.rewrite(table, parts)
    draft.update(retired={})
    draft.record("compact")
    sizes = (f"{len(m.parts):,} files of {sum(p.size for p in m.parts):,} bytes" for m in (draft.base, draft.manifest))
    notes = [" became ".join(sizes)]
    if (horizon := draft.manifest.horizon) is not None:
        notes.append(f"days before {day_text(horizon)} are dropped")
    return Answer(days_frame(draft, []), notes=notes)


def _drop_days(draft: Draft, before: int) -> None:
    manifest = draft.manifest
    old, earlier = [part for part in manifest.table(VISITS) if part.ranges[DAY][0] < before], manifest.table(FIRSTS)
    firsts = as_firsts(draft.read(VISITS, old).where(F.col(DAY) < before), draft.read(FIRSTS))
    draft.add(FIRSTS, firsts, min(manifest.next_key, sum(part.rows for part in (*old, *earlier))))
    draft.drop(earlier)
    for table in BY_DAY:
        draft.drop([part for part in manifest.table(table) if part.ranges[DAY][1] < before])
        left = [part for part in draft.manifest.table(table) if part.ranges[DAY][0] < before]
        draft.rewrite(table, left, lambda rows: rows.where(F.col(DAY) >= before))
    draft.update(horizon=before)


def _untidy(parts: list[Part]) -> list[Part]:
    return [part for part in parts if 2 * part.rows < PART_ROWS or not part.is_sorted]
