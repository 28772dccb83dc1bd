"""Enters parsed files in a draft: their records, the places that they take, and the history."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame

from uniques.errors import DataError
from uniques.fs.pipes import STANDARD_INPUT
from uniques.ledger import Ledger
from uniques.passwords import without_password
from uniques.store.ingest.entrants import Entrant
from uniques.store.ingest.identity import ADDED
from uniques.store.ingest.unload import clear_days, keep_clear, take_out
from uniques.store.ingest.visits import add_instants, with_fewer_kept
from uniques.store.options import LoadOptions
from uniques.store.questions.history import Counts, changed_days, day_counts, first_few
from uniques.store.repeats.lines import FindLines
from uniques.store.repeats.settle import Newcomers, Outcome, settle
from uniques.store.table.days import day_number, day_text, runs, span_text
from uniques.store.table.draft import Draft
from uniques.store.table.instants import add_visits, restate
from uniques.store.table.keys import drop_unused_ids
from uniques.store.table.manifest import Change, Source
from uniques.store.table.respelling import respell

CORRECTED, REPLACED = "corrected", "replaced"


def enter(
    draft: Draft,
    entrants: Sequence[Entrant],
    records: DataFrame,
    ledger: Ledger,
    options: LoadOptions,
    find_lines: FindLines,
) -> tuple[Change, list[str]]:
    """The change, and notes on it. FILE is each record's index in `entrants`."""
    notes = respell(draft, records) if ledger.kept else []
    chosen = range(day_number(options.from_), day_number(options.to) + 1) if options.from_ and options.to else None
    regrown = [] if chosen else [old for entrant in entrants for old in entrant.extends[:1]]
    absorbed = [] if chosen else [old for entrant in entrants for old in entrant.extends[1:]]
    take_out(draft, absorbed, regrown)
    new, written = _add(draft, entrants, records, ledger, options.replace_days, chosen)
    overwrites = {entrant.source.number: [old.number for old in entrant.overwrites] for entrant in entrants}
    outcome = settle(draft, Newcomers(written, find_lines, {s.number: s for s in regrown}, overwrites), options)
    _add_visits(draft, written, ledger, outcome)
    _point_paths(draft, entrants)
    drop_unused_ids(draft, with_instants=outcome.replaces_new_files)

    replaced = {day for each in outcome.replaced for day in each.days}
    touched = replaced.union(*(source.days for source in (*absorbed, *regrown, *new)))
    counts = day_counts(draft, touched)
    if options.replace_days and not chosen:
        _refuse_to_thin_out(counts)
    files = _files(entrants, absorbed, outcome)
    days = changed_days(counts, touched if options.replace_days else replaced)
    change = draft.record("load", files=files, ledger=_without_text(ledger), days=days)
    return change, notes + _notes(draft, files, new, outcome, chosen)


def _add(
    draft: Draft, entrants: Sequence[Entrant], records: DataFrame, ledger: Ledger, alone: bool, chosen: range | None
) -> tuple[list[Source], dict[int, int]]:
    """As `add_instants`. With `alone`, no other records stay on the days that these have."""
    standing, horizon = len(draft.manifest.parts), draft.manifest.horizon
    new, written = add_instants(draft, records, [entrant.source for entrant in entrants], ledger, chosen)
    if chosen:
        # The other days of a loaded file stay where they are.
        held = ({day for old in entrant.extends for day in (*old.days, *old.repeat_days)} for entrant in entrants)
        new = [replace(s, lost_days=sorted(set(s.lost_days) - days)) for s, days in zip(new, held, strict=True)]
    if alone:
        days = {day for source in new for day in source.days if horizon is None or day >= horizon}
        clear_days(draft, days, sparing=draft.manifest.parts[standing:])
        keep_clear(draft, runs(days))
    draft.update(sources=[*draft.manifest.sources, *(source for source in new if source.digest or source.days)])
    return new, written


def _add_visits(draft: Draft, written: Mapping[int, int], ledger: Ledger, outcome: Outcome) -> None:
    """Records that were written as instants, and have been set aside since, are duplicates."""
    if not (outcome.twins or outcome.replaces_new_files):
        add_visits(draft, written, sum(written.values()))
        return
    counted = restate(draft, written)
    fewer = {number: records - counted[number].records for number, records in written.items()}
    ledger.set_aside("duplicate", sum(fewer.values()))
    sources = draft.manifest.sources
    draft.update(
        sources=[with_fewer_kept(s, fewer[s.number], "duplicate") if s.number in fewer else s for s in sources]
    )


def _point_paths(draft: Draft, entrants: Sequence[Entrant]) -> None:
    standing = {source.number for source in draft.manifest.sources}
    heirs = {old.number: each.source.number for each in entrants for old in each.extends if old.number not in standing}
    new = (entrant.source for entrant in entrants)
    paths = draft.base.paths | {s.path: s.number for s in new if s.head and s.path != STANDARD_INPUT}
    inherited = {path: heirs.get(number, number) for path, number in paths.items()}
    draft.update(paths={path: number for path, number in inherited.items() if number in standing})


def _refuse_to_thin_out(counts: Mapping[int, tuple[Counts, Counts]]) -> None:
    """One stray record is enough to make a day one of those that a file covers."""
    if not (thin := [day for day, (before, after) in counts.items() if 2 * after.records < before.records]):
        return
    before, after = counts[thin[0]]
    more = f", and {len(thin) - 1:,} more days likewise" if thin[1:] else ""
    others = runs(counts.keys() - set(thin))
    first, last = max(others, key=lambda ends: ends[1] - ends[0]) if others else (thin[0], thin[-1])
    raise DataError(
        f"this load would leave {day_text(thin[0])} with {after.records:,} records in place of {before.records:,}"
        f"{more}. Nothing was loaded.\nName the days to replace with --from and --to, as in "
        f"--from {day_text(first)} --to {day_text(last)}."
    )


def _files(entrants: Sequence[Entrant], absorbed: Sequence[Source], outcome: Outcome) -> list[dict[str, Any]]:
    """For the history."""
    replaced = {source.number: source for each in outcome.replaced for source in each.earlier.sources}
    correcting = {source.number for each in outcome.replaced for later in each.later for source in later.sources}
    parsed = []
    for entrant in entrants:
        source = entrant.source
        is_correction = source.number in correcting and entrant.outcome == ADDED
        what = REPLACED if replaced.pop(source.number, None) else CORRECTED if is_correction else entrant.outcome
        parsed.append(
            {"path": source.path, "outcome": what, "digest": source.digest, "read": sum(source.counts.values())}
        )
    olds = (*absorbed, *replaced.values())
    return [*({"path": old.path, "outcome": REPLACED, "digest": old.digest} for old in olds), *parsed]


def _without_text(ledger: Ledger) -> dict[str, Any]:
    """The text of a rejected record may hold an id, which `forget` could not find there."""
    places = [
        {"path": without_password(reject["path"]), "line": reject["line"], "reason": reject["reason"]}
        for reject in ledger.get("reject_samples", ())
    ]
    return {name: ledger[name] for name in ("read", "kept", "skipped", "rejected")} | {"reject_samples": places}


def _notes(
    draft: Draft, files: Sequence[dict[str, Any]], new: Collection[Source], outcome: Outcome, chosen: range | None
) -> list[str]:
    notes = first_few([f"{file['outcome']}: {file['path']}" for file in files if file["outcome"] != ADDED])
    notes += first_few(
        [
            f"{each.earlier.name}: {each.lacking:,} of its records, of {span_text(min(each.days), max(each.days))}, "
            "are in no file that replaces it"
            for each in outcome.replaced
            if each.lacking
        ]
    )
    notes += first_few(
        [f"{a.name} shares records with {b.name}; they count once" for a, b in dict(outcome.twins).items()]
    )
    if chosen and any(source.lost_days for source in new):
        notes.append(f"left out the records of other days than {span_text(chosen[0], chosen[-1])}")
    horizon = draft.manifest.horizon
    if horizon is not None and any(source.days and source.days[0] < horizon for source in new):
        notes.append(f"days before {day_text(horizon)} are dropped, so their records count only for first days")
    return notes
