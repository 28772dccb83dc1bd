"""Enters parsed files in a draft: their visits, the places that they take, and the history."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pyspark.sql import DataFrame

from uniques.ledger import Ledger
from uniques.read.files.listing import STANDARD_INPUT
from uniques.store.ingest.identity import ADDED, CORRECTED
from uniques.store.ingest.overlaps import Overlaps
from uniques.store.ingest.repeats import Replacement, judge_repeats
from uniques.store.ingest.unload import clear_days, keep_clear, take_out
from uniques.store.ingest.visits import add_visits
from uniques.store.options import LoadOptions
from uniques.store.questions.history import changed_days, first_few
from uniques.store.table.days import day_text, runs
from uniques.store.table.draft import Draft
from uniques.store.table.keys import drop_unused_ids
from uniques.store.table.manifest import Change, Source

REPLACED = "replaced"


@dataclass
class Entrant:
    """A parsed file or table."""

    source: Source
    outcome: str = ADDED
    # The loaded version whose number it keeps, and the others whose place it takes.
    continues: Source | None = None
    replaces: list[Source] = field(default_factory=list)


def enter(
    draft: Draft, entrants: Sequence[Entrant], records: DataFrame, ledger: Ledger, options: LoadOptions
) -> tuple[Change, list[str]]:
    """The change, and notes on it. FILE is each record's index in `entrants`."""
    regrown = [entrant.continues for entrant in entrants if entrant.continues]
    removed = [old for entrant in entrants for old in entrant.replaces]
    heirs = {old.number: entrant.source.number for entrant in entrants for old in entrant.replaces}
    take_out(draft, removed, regrown)
    new = _add(draft, [entrant.source for entrant in entrants], records, ledger, options.replace_days)
    numbers, replacements = {source.number for source in new}, []
    if not options.add:
        before = {} if options.replace_days else {source.number: source for source in regrown}
        replacements = judge_repeats(Overlaps(draft, numbers, before), draft.manifest.sources, options.replace)
        _give_way(draft, replacements)
    heirs |= {each.old.number: each.heir.number for each in replacements}
    removed += [each.old for each in replacements if each.old.number not in numbers]
    ledger.set_aside("duplicate", sum(e.old.counts["kept"] for e in replacements if e.old.number in numbers))
    _point_paths(draft, new, heirs)
    drop_unused_ids(draft)

    correcting = {each.heir.number for each in replacements}
    files: list[dict[str, Any]] = [{"path": old.path, "outcome": REPLACED, "digest": old.digest} for old in removed]
    for entrant, source in zip(entrants, new, strict=True):
        is_heir = source.number in correcting and entrant.outcome == ADDED
        outcome = REPLACED if source.number in heirs else CORRECTED if is_heir else entrant.outcome
        files.append({"path": source.path, "outcome": outcome, "digest": source.digest})
        files[-1]["read"] = sum(source.counts.values())
    touched = {day for source in (*removed, *regrown, *new) for day in source.days}
    certain = touched if options.replace_days else {day for source in removed for day in source.days}
    change = draft.record("load", files=files, ledger=_without_text(ledger), days=changed_days(draft, touched, certain))
    return change, _notes(draft, files, new, replacements)


def _add(draft: Draft, sources: Sequence[Source], records: DataFrame, ledger: Ledger, alone: bool) -> list[Source]:
    """With `alone`, no other records stay on the days that these have."""
    standing, horizon = len(draft.manifest.parts), draft.manifest.horizon
    new = add_visits(draft, records, sources, ledger)
    if alone:
        days = {day for source in new for day in source.days if horizon is None or day >= horizon}
        clear_days(draft, days, sparing=draft.manifest.parts[standing:])
        keep_clear(draft, runs(days))
    draft.update(sources=[*draft.manifest.sources, *(source for source in new if source.digest or source.days)])
    return new


def _give_way(draft: Draft, replacements: Sequence[Replacement]) -> None:
    """The heirs remember the replaced files, so that the next load of their folder skips those."""
    take_out(draft, [each.old for each in replacements])
    earlier: dict[int, list[str]] = defaultdict(list)
    for each in replacements:
        earlier[each.heir.number] += filter(None, (*each.old.earlier, each.old.digest))
    draft.update(sources=[replace(s, earlier=[*s.earlier, *earlier[s.number]]) for s in draft.manifest.sources])


def _point_paths(draft: Draft, new: Sequence[Source], heirs: dict[int, int]) -> None:
    paths = draft.base.paths | {s.path: s.number for s in new if s.head and s.path != STANDARD_INPUT}
    standing = {source.number for source in draft.manifest.sources}
    inherited = {path: heirs.get(number, number) for path, number in paths.items()}
    draft.update(paths={path: number for path, number in inherited.items() if number in standing})


def _without_text(ledger: Ledger) -> dict[str, Any]:
    """The text of a rejected record may hold an id, which `forget` could not find there."""
    samples = ledger.get("reject_samples", ())
    places = [{name: reject[name] for name in ("path", "line", "reason")} for reject in samples]
    return {name: ledger[name] for name in ("read", "kept", "skipped", "rejected")} | {"reject_samples": places}


def _notes(
    draft: Draft, files: Sequence[dict[str, Any]], new: Sequence[Source], replacements: Sequence[Replacement]
) -> list[str]:
    notes = first_few([f"{file['outcome']}: {file['path']}" for file in files if file["outcome"] != ADDED])
    lost = (each for each in replacements if each.lost)
    notes += first_few([f"{e.old.path}: {e.lost:,} of its records are in no file that replaces it" for e in lost])
    horizon = draft.manifest.horizon
    if horizon is not None and any(source.days and source.days[0] < horizon for source in new):
        notes.append(f"days before {day_text(horizon)} are dropped, so their records count only for first days")
    return notes
