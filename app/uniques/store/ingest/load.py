"""Adds files, or the rows of a table, to the store."""

import secrets
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import attrgetter
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.errors import DataError, UniquesError, UsageError
from uniques.formats.records import Shape
from uniques.ledger import Ledger
from uniques.options import given_in, parse
from uniques.passwords import without_password
from uniques.plan.own_options import own_format, own_options, with_own
from uniques.plan.request import INPUT_OPTIONS, Input
from uniques.plan.wanted import FILE, Wanted, asking_for_the_time, named_time, names, numbered
from uniques.read.files.listing import InputFile, Listing
from uniques.read.files.own_options import by_options, listing_of
from uniques.read.files.source import FileSource
from uniques.read.records import Records
from uniques.read.sources import in_turn, source_of, with_own_options
from uniques.store.ingest.changed_sql import refuse_changed_sql
from uniques.store.ingest.contents import (
    files_of,
    find_lines,
    have_changed,
    known_digests,
    survey,
    was_rotated,
)
from uniques.store.ingest.definitions import as_defined, define, with_database
from uniques.store.ingest.entrants import Entrant, entrants_of
from uniques.store.ingest.entry import enter
from uniques.store.ingest.identity import LOADED_BEFORE, Arrival, plan_load, skippable
from uniques.store.ingest.visits import spans_of, time_fields
from uniques.store.options import LoadOptions
from uniques.store.questions.history import days_frame, first_few
from uniques.store.repeats.lines import FindLines
from uniques.store.table.draft import Draft
from uniques.store.table.manifest import Manifest, Source
from uniques.store.table.versions import StartOver, Table
from uniques.write.answer import Answer
from uniques.write.publish import overlaps


@dataclass(frozen=True)
class Load:
    inputs: Sequence[Any]
    options: LoadOptions
    # The options that say how the input is read, as keyword arguments.
    shared: Mapping[str, Any]
    # A load that another command overtakes starts over, but parses its input only once.
    _parsed: dict[object, Records] = field(default_factory=dict)

    def input_for(self, manifest: Manifest) -> tuple[Input, dict[str, Any]]:
        """What to read for a store, and the store's definitions afterwards."""
        given = given_in(self.options, *(parse(group, self.shared) for group in INPUT_OPTIONS))
        definitions, needer = manifest.definitions, None
        if not manifest.version:
            time, needer = named_time(
                given["time"], own_format(self.inputs) or given["format"], "the first load into a store"
            )
            definitions = define(given, time)
        if "tz" in dict(own_options(self.inputs)[0]):
            raise UsageError("a store's days are all in one zone, so no file has its own. Give --tz to the first load.")
        defined = as_defined(given, replace(manifest, definitions=definitions))
        ids = numbered("id", defined["id"])
        wanted = Wanted(
            (*ids, *numbered("by", defined["by"]), *time_fields(defined["time"])),
            (names(ids),),
            defined["where"],
            defined["time"],
            with_rejects=bool(self.shared.get("rejects")),
            columns_must_occur=not manifest.version,
            steady_only=True,
            may_repeat=False,
            time_needed_by=needer,
        )
        return Input.of(self.inputs, wanted, defined), with_database(definitions, given["geoip"])

    def into(self, table: Table) -> Answer:
        def attempt(draft: Draft) -> Answer:
            listing = listing_of(self.input_for(draft.base)[0], table.run.filesystems)
            table.run.outputs.keep_clear_of(listing.places)
            if touched := sorted(place for place in listing.places if overlaps(table.folder.root, place)):
                root = table.folder.root
                raise UsageError(f"the store {root} is, holds or lies inside the input {touched[0]}. Keep them apart.")
            try:
                return self._add(draft, listing)
            except (UniquesError, OSError) as error:
                # A log that is rotated while it is read can fail in many ways. Under its new name it will not.
                if any(was_rotated(each) for each in listing.inputs if isinstance(each, InputFile)):
                    raise StartOver from error
                raise

        if not self.options.dry_run:
            return table.change(attempt, creates=True)
        answer = table.rehearse(attempt)
        answer.notes.append("dry run: nothing was changed")
        return answer

    def _add(self, draft: Draft, listing: Listing) -> Answer:
        given, definitions = self.input_for(draft.base)
        draft.update(definitions=definitions, salt=draft.base.salt if draft.base.version else secrets.token_hex(16))
        with asking_for_the_time(given.wanted):
            answer = (self._add_files if listing.is_all_files else self._add_table)(draft, listing, given)
        if requirements := draft.run.outputs.requirements:
            requirements.check(draft.engine, answer.ledger, answer.frame.count() if requirements.reads_rows else None)
        draft.retire_gently()
        return answer

    def _add_files(self, draft: Draft, listing: Listing, given: Input) -> Answer:
        reading = given.reading
        sources = {own: FileSource(files, with_own(reading, own)) for own, files in by_options(listing.files).items()}
        to_read = draft.run.columns(given, in_turn(list(sources.values())).type_of)
        refuse_changed_sql(draft.base, to_read)
        pruned = [
            source.pruned(draft.engine, replace(to_read, rules=with_own(to_read.rules, own)))
            for own, source in sources.items()
        ]
        left = {file for source in pruned for file in (source.files if source.left is None else source.left)}
        files, columns = [file for file in listing.files if file in left], to_read.scanned.columns
        skipping = skippable(draft.manifest, self.options)
        contents, seen = survey(draft.engine, files, reading, columns, draft.manifest, skipping)
        plan = plan_load(contents, draft.manifest, skipping)
        if plan.arrivals:
            records = self._parse(draft, plan.arrivals, given)
            entrants = entrants_of(draft, plan.arrivals, _measured(records), self.options)
            parsed = {e.source.number: a.content for e, a in zip(entrants, plan.arrivals, strict=True)}

            def lines(source: Source, marks: Collection[str]) -> set[str]:
                return find_lines(draft.engine, parsed[source.number], reading, marks)

            answer = self._enter(draft, entrants, records, lines)
        else:
            answer = Answer(days_frame(draft, []), notes=["no day changed"])
        if passed_over := listing.passed_over + answer.ledger.get("passed_over", []):
            answer.ledger["passed_over"] = passed_over
        if folders := sum(source.pruned_folders for source in pruned):
            answer.ledger["pruned"] = folders
        if plan.skipped:
            answer.ledger["skipped_files"] = [{"path": path, "reason": why} for path, why in plan.skipped]
        answer.notes[:0] = _skip_notes(plan.skipped)
        known, seen = known_digests(draft.manifest), draft.manifest.seen | seen
        # `unload` must know of each file whose records count through a longer one.
        shorter = (c for c in contents if c.digest in known and known[c.digest].digest != c.digest and not c.file.pipe)
        draft.update(paths=draft.manifest.paths | {each.path: known[each.digest].number for each in shorter})
        draft.update(seen={path: found for path, found in seen.items() if all(digest in known for digest in found[1:])})
        return answer

    def _add_table(self, draft: Draft, listing: Listing, given: Input) -> Answer:
        if listing.inputs[1:]:
            raise UsageError(
                "a table or DataFrame must be the only input of a load. Load each on its own, or their union."
            )
        if not self.options.replace_days:
            raise UsageError(
                "a table or DataFrame loads with --replace-days only, since nothing tells which of its rows are loaded "
                "already. Its rows then become the only records on the days that they cover."
            )
        source = source_of(listing, given.reading).opened(draft.engine)
        refuse_changed_sql(draft.base, draft.run.columns(given, source.type_of))
        records = self._once((draft.engine, _how(given)), lambda: draft.run.read(given, source))
        (account,), number = records.files, draft.base.next_source
        draft.update(next_source=number + 1)
        path, measured = without_password(account.path), _measured(records)[0]
        table = Source(number, path, "", 0, "", since=draft.version, delivery=number, **measured)
        return self._enter(draft, [Entrant(table)], records, lambda *_: set())

    def _parse(self, draft: Draft, arrivals: Sequence[Arrival], given: Input) -> Records:
        """FILE is each record's index in `arrivals`."""
        reading, contents = given.reading, [arrival.content for arrival in arrivals]

        def parsed() -> Records:
            sources = []
            for own, alike in groupby(files_of(contents), attrgetter("own")):
                files = {file: index for index, file in enumerate(alike)}
                members = {(files[each.file], each.order): n for n, each in enumerate(contents) if each.file in files}
                sources.append(with_own_options(FileSource(list(files), reading, members=members), own))
            records = draft.run.read(given, in_turn(sources))
            if have_changed(draft.engine, contents, reading):
                raise DataError("an input was rewritten while it was read. Run again when nothing is rewriting it.")
            return records

        return self._once(
            (draft.engine, _how(given), *((each.file.entry, each.order, each.digest) for each in contents)), parsed
        )

    def _once(self, key: object, parsed: Callable[[], Records]) -> Records:
        if key not in self._parsed:
            self._parsed[key] = parsed()
        return self._parsed[key]

    def _enter(self, draft: Draft, entrants: Sequence[Entrant], records: Records, lines: FindLines) -> Answer:
        ledger = Ledger(records.ledger)
        change, notes = enter(draft, entrants, _by_file(records), ledger, self.options, lines)
        notes = [*records.notes, *notes, *([] if change.days else ["no day changed"])]
        return Answer(days_frame(draft, change.days), ledger, records.rejects, notes)


def _how(given: Input) -> object:
    """A rival's first load may have fixed other definitions."""
    return given.wanted, given.rules, given.reading, repr([vars(each) for each in given.derived])


def _by_file(records: Records) -> DataFrame:
    return records.frame if FILE in records.frame.columns else records.frame.withColumn(FILE, F.lit(0))


def _measured(records: Records) -> list[dict[str, Any]]:
    """What parsing has told of each source."""
    times = {index: (account.span, account.has_clock) for index, account in enumerate(records.files)}
    # The scan does not see a time that Spark computes.
    if records.ledger.kept and not any(span for span, _ in times.values()):
        times |= spans_of(_by_file(records))
    return [
        {"format": account.shape.format, "counts": dict(+account.counts), "has_instants": True}
        | {"span": times[index][0], "has_clock": times[index][1], "layout": _layout(account.shape)}
        for index, account in enumerate(records.files)
    ]


def _layout(shape: Shape) -> str:
    return f"{zlib.crc32(ascii((shape.format, shape.separator, shape.columns)).encode()):08x}"


def _skip_notes(skipped: Sequence[tuple[str, str]]) -> list[str]:
    # Last night's files come again every night; the others are news.
    news = [f"skipped {path}: {why}" for path, why in skipped if why != LOADED_BEFORE]
    again = len(skipped) - len(news)
    return first_few(news) + [f"skipped {again:,} file{'s' * (again != 1)} already loaded"] * bool(again)
