"""Adds files to the store."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from pyspark.sql import functions as F

from uniques.commands import Options
from uniques.context import Context
from uniques.errors import DataError, UniquesError, UsageError
from uniques.ledger import Ledger
from uniques.read.columns import FILE, WEIGHT, Extract, Field, names
from uniques.read.files.listing import Listing
from uniques.read.files.scan import Scan
from uniques.store.ingest.contents import Content, files_of, have_changed, is_as_listed, known_digests, survey
from uniques.store.ingest.definitions import define, load_options
from uniques.store.ingest.identity import Arrival, plan_load, settle_paths
from uniques.store.ingest.unload import take_out
from uniques.store.questions.history import changed_days
from uniques.store.table.days import day_text
from uniques.store.table.draft import Draft, change_store
from uniques.store.table.firsts import as_firsts
from uniques.store.table.keys import with_keys
from uniques.store.table.manifest import DAY, FIRSTS, SOURCE, VISITS, Change, Source
from uniques.store.table.snapshot import locate_store
from uniques.write.publish import overlaps

_READINGS = 3


@dataclass(frozen=True)
class Loaded:
    draft: Draft
    # Unlike the history's, this ledger shows the text of some rejects.
    ledger: Ledger
    # Each skipped path, with why.
    skipped: list[tuple[str, str]]
    # These two are None if nothing was new.
    change: Change | None = None
    scan: Scan | None = None


def load(context: Context, store: str, inputs: Sequence[str]) -> Loaded:
    folder, given = locate_store(context, store), context.options
    if given.add and given.replace:
        raise UsageError("--add and --replace are two answers to one question. Give one.")
    # A load that is overtaken parses its files only once.
    scans: dict[object, Scan] = {}
    reading = 0
    while True:
        reading += 1
        listing = context.list_inputs(inputs)
        if touched := sorted(place for place in listing.places if overlaps(folder.root, place)):
            raise UsageError(f"the store {store} is, holds or lies inside the input {touched[0]}. Keep them apart.")
        try:
            return change_store(context, folder, partial(_load, listing, given, scans), creates=True)
        except (UniquesError, OSError):
            # A log that is rotated while it is read can fail in many ways. Under its new name it will not.
            if reading == _READINGS or all(map(is_as_listed, listing.files)):
                raise


def _load(listing: Listing, given: Options, scans: dict[object, Scan], draft: Draft) -> Loaded:
    context = draft.context
    if not draft.base.version:
        draft.update(definitions=define(given), salt=secrets.token_hex(16))
    context.options = options = load_options(given, draft.manifest)
    fields = (*draft.ids, *draft.groups, Field(DAY, draft.manifest.definitions["time"], "day"))
    extract = context.extract(fields, required=(names(draft.ids),), columns_must_occur=not draft.base.version)

    contents, seen = survey(context, listing.files, extract, draft.manifest)
    plan = plan_load(contents, draft.manifest, options)
    loaded = Loaded(draft, Ledger(), plan.skipped)
    if plan.arrivals:
        scan = _parse(context, extract, [arrival.content for arrival in plan.arrivals], scans)
        ledger = Ledger(scan.ledger)
        loaded = Loaded(draft, ledger, plan.skipped, _enter(draft, plan.arrivals, scan, ledger), scan)
    if passed_over := listing.passed_over + loaded.ledger.get("passed_over", []):
        loaded.ledger["passed_over"] = passed_over
    if plan.skipped:
        loaded.ledger["skipped_files"] = [{"path": path, "reason": why} for path, why in plan.skipped]
    known, seen = known_digests(draft.manifest), draft.manifest.seen | seen
    draft.update(seen={path: found for path, found in seen.items() if all(digest in known for digest in found[1:])})
    draft.retire_gently()
    return loaded


def _parse(context: Context, extract: Extract, contents: Sequence[Content], scans: dict[object, Scan]) -> Scan:
    """FILE is each record's index in `contents`."""
    files = {file: index for index, file in enumerate(files_of(contents))}
    key = (context.options, *((content.file.entry, content.order, content.digest) for content in contents))
    if key not in scans:
        members = {(files[content.file], content.order): index for index, content in enumerate(contents)}
        scan = context.read(replace(extract, members=members), list(files))
        if have_changed(context, contents, extract.reading.member):
            raise DataError("an input was rewritten while it was read. Run again when nothing is rewriting it.")
        scans[key] = scan
    return scans[key]


def _enter(draft: Draft, arrivals: Sequence[Arrival], scan: Scan, ledger: Ledger) -> Change:
    sources = _describe(draft, arrivals, scan)
    settle_paths(arrivals, sources, draft.manifest, draft.context.options)
    regrown = [arrival.extends[0] for arrival in arrivals if arrival.extends]
    removed = [old for arrival in arrivals for old in (*arrival.extends[1:], *arrival.corrects)]
    paths = draft.manifest.paths
    take_out(draft, removed, regrown)
    days = _add_visits(draft, scan, [source.number for source in sources], ledger)

    successors: dict[int, int] = {}
    entered = []
    for arrival, source in zip(arrivals, sources, strict=True):
        olds = [*arrival.extends, *arrival.corrects]
        successors |= {old.number: source.number for old in olds}
        earlier = [digest for old in olds for digest in (*old.earlier, old.digest)] + arrival.outdates
        entered.append(replace(source, days=sorted(days.get(source.number, ())), earlier=earlier))
    paths = {path: successors.get(number, number) for path, number in paths.items()}
    draft.update(
        sources=[*draft.manifest.sources, *entered],
        paths=paths | {source.path: source.number for source in entered if source.head},
    )
    files = [{"path": old.path, "outcome": "replaced", "digest": old.digest} for old in removed] + [
        {"path": source.path, "outcome": arrival.outcome, "digest": source.digest, "read": file["read"]}
        for arrival, source, file in zip(arrivals, sources, ledger.files, strict=True)
    ]
    touched = {day for source in (*removed, *regrown, *entered) for day in source.days}
    changed = changed_days(draft, touched, {day for source in removed for day in source.days})
    kept = {name: ledger[name] for name in ("read", "kept", "skipped", "rejected")}
    places = [
        {name: reject[name] for name in ("path", "line", "reason")} for reject in ledger.get("reject_samples", ())
    ]
    return draft.record("load", files=files, ledger=kept | {"reject_samples": places}, days=changed)


def _describe(draft: Draft, arrivals: Sequence[Arrival], scan: Scan) -> list[Source]:
    """A grown file keeps its number."""
    sources, start = [], draft.base.next_source
    for index, (arrival, account) in enumerate(zip(arrivals, scan.audit.files, strict=True)):
        content, number = arrival.content, arrival.extends[0].number if arrival.extends else start + index
        identity = (content.path, content.digest, content.size, content.head, content.ends_line)
        sources.append(Source(number, *identity, account.shape.format, account.span, account.has_clock))
    draft.update(next_source=start + len(arrivals))
    return sources


def _add_visits(draft: Draft, scan: Scan, numbers: Sequence[int], ledger: Ledger) -> dict[int, list[int]]:
    """Returns the days of each source."""
    if not ledger.kept:
        return {}
    start = draft.base.next_source
    regrown = " ".join(f"WHEN {index} THEN {number}" for index, number in enumerate(numbers) if number < start)
    fresh = f"CAST({FILE} + {start} AS INT)"
    by_file = F.expr(f"CASE {FILE} {regrown} ELSE {fresh} END" if regrown else fresh)
    day = F.datediff(F.col(DAY).cast("date"), F.lit(day_text(0)).cast("date"))
    visits = with_keys(draft, scan.records.withColumns({SOURCE: by_file, DAY: day}).drop(FILE), ledger.kept)
    horizon = draft.manifest.horizon
    if horizon is None:
        visits = draft.read(VISITS, draft.add(VISITS, visits, ledger.kept, in_haste=True))
    else:
        visits = draft.engine.hold(visits)
        draft.add(VISITS, visits.where(F.col(DAY) >= horizon), ledger.kept, in_haste=True)
    days: dict[int, list[int]] = defaultdict(list)
    stored = late = 0
    for source, number, records in visits.groupBy(SOURCE, DAY).agg(F.sum(WEIGHT)).collect():
        days[source].append(number)
        stored += records
        late += records if horizon is not None and number < horizon else 0
    if late and horizon is not None:
        draft.add(FIRSTS, as_firsts(visits.where(F.col(DAY) < horizon)), late)
    if stored > ledger.kept or (stored < ledger.kept and not draft.manifest.forgotten):
        raise UniquesError(f"{ledger.kept:,} records were kept, but {stored:,} were written. Nothing was loaded.")
    ledger.set_aside("filtered", ledger.kept - stored)
    return days
