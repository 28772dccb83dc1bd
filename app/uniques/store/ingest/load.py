"""Adds files to the store."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.errors import DataError, UniquesError, UsageError
from uniques.formats.reading import Reading
from uniques.ledger import Ledger
from uniques.options import given_in, parse
from uniques.read.files.listing import Listing, list_inputs
from uniques.read.files.source import FileSource
from uniques.read.records import Records, read
from uniques.read.rules import Rules
from uniques.read.wanted import FILE, Field, Wanted, names
from uniques.spark.session import Session
from uniques.store.ingest.contents import Content, files_of, have_changed, known_digests, survey, was_rotated
from uniques.store.ingest.definitions import as_defined, define
from uniques.store.ingest.identity import ADDED, LOADED_BEFORE, Arrival, Plan, judge_paths, plan_load
from uniques.store.ingest.unload import take_out
from uniques.store.options import LoadOptions
from uniques.store.questions.history import changed_days, days_frame, first_few
from uniques.store.table.days import day_text
from uniques.store.table.draft import Draft
from uniques.store.table.firsts import as_firsts
from uniques.store.table.keys import with_keys
from uniques.store.table.manifest import DAY, FIRSTS, SOURCE, VISITS, Change, Manifest, Source
from uniques.store.table.versions import StartOver, Table
from uniques.values.rules import WEIGHT
from uniques.write.answer import Answer
from uniques.write.outputs import Outputs
from uniques.write.publish import overlaps


@dataclass(frozen=True)
class Load:
    inputs: Sequence[str]
    options: LoadOptions
    reading: Reading
    rules: Rules
    # A load that another command overtakes starts over, but parses its files only once.
    _parsed: dict[object, Records] = field(default_factory=dict)

    def into(self, table: Table, outputs: Outputs) -> Answer:
        def attempt(draft: Draft) -> Answer:
            listing = list_inputs(self.inputs, outputs.filesystems)
            outputs.keep_clear_of(listing.places)
            if touched := sorted(place for place in listing.places if overlaps(table.folder.root, place)):
                root = table.folder.root
                raise UsageError(f"the store {root} is, holds or lies inside the input {touched[0]}. Keep them apart.")
            try:
                return self._add(draft, listing, with_rejects="rejects" in outputs.folders)
            except (UniquesError, OSError) as error:
                # A log that is rotated while it is read can fail in many ways. Under its new name it will not.
                if any(map(was_rotated, listing.files)):
                    raise StartOver from error
                raise

        return table.change(attempt, creates=True)

    def _add(self, draft: Draft, listing: Listing, with_rejects: bool) -> Answer:
        given = given_in(self.options, self.reading, self.rules)
        if not draft.base.version:
            draft.update(definitions=define(given), salt=secrets.token_hex(16))
        defined = as_defined(given, draft.manifest)
        reading, rules, time = parse(Reading, defined), parse(Rules, defined), defined["time"]
        wanted = Wanted(
            (*draft.ids, *draft.groups, Field(DAY, time, "day")),
            (names(draft.ids),),
            defined["where"],
            time,
            with_rejects=with_rejects,
            columns_must_occur=not draft.base.version,
        )

        contents, seen = survey(draft.session, listing.files, reading, wanted.columns, draft.manifest)
        plan = plan_load(contents, draft.manifest, self.options)
        ledger, change, rejects = Ledger(), None, None
        if plan.arrivals:
            records = self._parse(draft.session, [arrival.content for arrival in plan.arrivals], reading, wanted, rules)
            ledger, rejects = Ledger(records.ledger), records.rejects
            change = _enter(draft, plan.arrivals, records, ledger, self.options)
        if passed_over := listing.passed_over + ledger.get("passed_over", []):
            ledger["passed_over"] = passed_over
        if plan.skipped:
            ledger["skipped_files"] = [{"path": path, "reason": why} for path, why in plan.skipped]
        known, seen = known_digests(draft.manifest), draft.manifest.seen | seen
        draft.update(seen={path: found for path, found in seen.items() if all(digest in known for digest in found[1:])})
        draft.retire_gently()
        days = days_frame(draft, change.days if change else [])
        return Answer(days, ledger, rejects, _notes(plan, change, draft.manifest))

    def _parse(
        self, session: Session, contents: Sequence[Content], reading: Reading, wanted: Wanted, rules: Rules
    ) -> Records:
        """FILE is each record's index in `contents`."""
        files = {file: index for index, file in enumerate(files_of(contents))}
        key = (reading, wanted, rules, *((content.file.entry, content.order, content.digest) for content in contents))
        if key not in self._parsed:
            members = {(files[content.file], content.order): index for index, content in enumerate(contents)}
            records = read(session, FileSource(session, list(files), reading, members=members), wanted, rules)
            if have_changed(session, contents, reading.member):
                raise DataError("an input was rewritten while it was read. Run again when nothing is rewriting it.")
            self._parsed[key] = records
        return self._parsed[key]


def _notes(plan: Plan, change: Change | None, manifest: Manifest) -> list[str]:
    # Last night's files come again every night; the others are news.
    skipped = [f"skipped {path}: {why}" for path, why in plan.skipped if why != LOADED_BEFORE]
    files = change.files if change else []
    notes = first_few(skipped) + first_few([f"{f['outcome']}: {f['path']}" for f in files if f["outcome"] != ADDED])
    if again := len(plan.skipped) - len(skipped):
        notes.append(f"skipped {again:,} file{'s' * (again != 1)} already loaded")
    arrived, horizon = manifest.sources[-len(plan.arrivals) :] if change else [], manifest.horizon
    if horizon is not None and any(source.days and source.days[0] < horizon for source in arrived):
        notes.append(f"days before {day_text(horizon)} are dropped, so their records count only for first days")
    return notes if change and change.days else [*notes, "no day changed"]


def _enter(draft: Draft, arrivals: Sequence[Arrival], records: Records, ledger: Ledger, options: LoadOptions) -> Change:
    sources = _describe(draft, arrivals, records)
    judge_paths(arrivals, sources, draft.manifest, options)
    regrown = [arrival.extends[0] for arrival in arrivals if arrival.extends]
    removed = [old for arrival in arrivals for old in (*arrival.extends[1:], *arrival.corrects)]
    paths = draft.manifest.paths
    take_out(draft, removed, regrown)
    days = _add_visits(draft, records.frame, [source.number for source in sources], ledger)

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


def _describe(draft: Draft, arrivals: Sequence[Arrival], records: Records) -> list[Source]:
    """A grown file keeps its number."""
    sources, start = [], draft.base.next_source
    for index, (arrival, account) in enumerate(zip(arrivals, records.files, strict=True)):
        content, number = arrival.content, arrival.extends[0].number if arrival.extends else start + index
        identity = (content.path, content.digest, content.size, content.head, content.ends_line)
        sources.append(Source(number, *identity, account.shape.format, account.span, account.has_clock))
    draft.update(next_source=start + len(arrivals))
    return sources


def _add_visits(draft: Draft, rows: DataFrame, numbers: Sequence[int], ledger: Ledger) -> dict[int, list[int]]:
    """Returns the days of each source."""
    if not ledger.kept:
        return {}
    start = draft.base.next_source
    regrown = " ".join(f"WHEN {index} THEN {number}" for index, number in enumerate(numbers) if number < start)
    fresh = f"CAST({FILE} + {start} AS INT)"
    by_file = F.expr(f"CASE {FILE} {regrown} ELSE {fresh} END" if regrown else fresh)
    day = F.datediff(F.col(DAY).cast("date"), F.lit(day_text(0)).cast("date"))
    visits = with_keys(draft, rows.withColumns({SOURCE: by_file, DAY: day}).drop(FILE), ledger.kept)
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
