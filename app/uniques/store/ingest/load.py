"""Adds files, or the rows of a table, to the store."""

import secrets
import zlib
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.errors import DataError, UniquesError, UsageError
from uniques.formats.reading import Reading
from uniques.formats.records import Shape
from uniques.fs.locate import FileSystems
from uniques.ledger import Ledger
from uniques.options import given_in, parse
from uniques.read.files.listing import STANDARD_INPUT, InputFile, Listing
from uniques.read.files.source import FileSource
from uniques.read.plan import Plan as ReadPlan
from uniques.read.plan import weigh_sql
from uniques.read.records import Records, read
from uniques.read.rules import Rules
from uniques.read.sources import open_source
from uniques.read.wanted import FILE, Wanted, named_time, names
from uniques.store.ingest.contents import (
    files_of,
    have_changed,
    known_digests,
    shared_lines,
    survey,
    was_rotated,
    without_password,
)
from uniques.store.ingest.definitions import as_defined, define, with_database
from uniques.store.ingest.entrants import Entrant, entrants_of
from uniques.store.ingest.entry import enter
from uniques.store.ingest.identity import LOADED_BEFORE, Arrival, plan_load, skippable
from uniques.store.ingest.visits import spans_of, time_fields
from uniques.store.options import LoadOptions
from uniques.store.questions.history import days_frame, first_few
from uniques.store.repeats.twins import SharedLines
from uniques.store.table.draft import Draft
from uniques.store.table.manifest import Source
from uniques.store.table.versions import StartOver, Table
from uniques.write.answer import Answer
from uniques.write.outputs import Outputs
from uniques.write.publish import overlaps

# What to read, by which rules, from files that are written how.
How = tuple[Wanted, Rules, Reading]


@dataclass(frozen=True)
class Load:
    inputs: Sequence[Any]
    options: LoadOptions
    reading: Reading
    rules: Rules
    # A load that another command overtakes starts over, but parses its input only once.
    _parsed: dict[object, Records] = field(default_factory=dict)

    def into(self, table: Table, outputs: Outputs) -> Answer:
        # Standard input can be listed only once.
        piped = Listing.of(self.inputs, outputs.filesystems) if self._is_piped else None

        def attempt(draft: Draft) -> Answer:
            listing = piped or Listing.of(self.inputs, outputs.filesystems)
            outputs.keep_clear_of(listing.places)
            if touched := sorted(place for place in listing.places if overlaps(table.folder.root, place)):
                root = table.folder.root
                raise UsageError(f"the store {root} is, holds or lies inside the input {touched[0]}. Keep them apart.")
            try:
                return self._add(draft, listing, outputs)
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

    @property
    def _is_piped(self) -> bool:
        return any(isinstance(each, str) and each == STANDARD_INPUT for each in self.inputs)

    def _add(self, draft: Draft, listing: Listing, outputs: Outputs) -> Answer:
        given, is_first = given_in(self.options, self.reading, self.rules), not draft.base.version
        naming = named_time(given["time"], given["format"], "the first load into a store")
        with naming if is_first else nullcontext("") as time:
            if is_first:
                draft.update(definitions=define(given, time), salt=secrets.token_hex(16))
            defined = as_defined(given, draft.manifest)
            draft.update(definitions=with_database(draft.manifest.definitions, given["geoip"]))
            wanted = Wanted(
                (*draft.ids, *draft.groups, *time_fields(defined["time"])),
                (names(draft.ids),),
                defined["where"],
                defined["time"],
                with_rejects="rejects" in outputs.folders,
                columns_must_occur=is_first,
                steady_only=True,
                may_repeat=False,
            )
            how = wanted, parse(Rules, defined), parse(Reading, defined)
            if listing.is_all_files:
                answer = self._add_files(draft, listing, how)
            else:
                answer = self._add_table(draft, listing, how, outputs.filesystems)
        draft.retire_gently()
        return answer

    def _add_files(self, draft: Draft, listing: Listing, how: How) -> Answer:
        (wanted, rules, reading), session = how, draft.session
        source = FileSource(session, listing.files, reading)
        weigh_sql(session, wanted, rules, source.type_of)
        to_read = ReadPlan(session, wanted, rules, reading, source.type_of)
        source, columns = source.pruned(to_read), to_read.scanned.columns
        files = source.files if source.left is None else source.left
        skipping = skippable(draft.manifest, self.options)
        contents, seen = survey(session, files, reading, columns, draft.manifest, skipping)
        plan = plan_load(contents, draft.manifest, skipping)
        if plan.arrivals:
            records = self._parse(draft, plan.arrivals, how)
            entrants = entrants_of(draft, plan.arrivals, _measured(records), self.options)
            parsed = {e.source.number: a.content for e, a in zip(entrants, plan.arrivals, strict=True)}

            def lines(earlier: Source, later: Source) -> float | None:
                return shared_lines(session, parsed[later.number], reading, earlier, later)

            answer = self._enter(draft, entrants, records, lines)
        else:
            answer = Answer(days_frame(draft, []), notes=["no day changed"])
        if passed_over := listing.passed_over + answer.ledger.get("passed_over", []):
            answer.ledger["passed_over"] = passed_over
        if source.pruned_folders:
            answer.ledger["pruned"] = source.pruned_folders
        if plan.skipped:
            answer.ledger["skipped_files"] = [{"path": path, "reason": why} for path, why in plan.skipped]
        answer.notes[:0] = _skip_notes(plan.skipped)
        known, seen = known_digests(draft.manifest), draft.manifest.seen | seen
        draft.update(seen={path: found for path, found in seen.items() if all(digest in known for digest in found[1:])})
        return answer

    def _add_table(self, draft: Draft, listing: Listing, how: How, filesystems: FileSystems) -> Answer:
        if listing.inputs[1:]:
            raise UsageError(
                "a table or DataFrame must be the only input of a load. Load each on its own, or their union."
            )
        if not self.options.replace_days:
            raise UsageError(
                "a table or DataFrame loads with --replace-days only, since nothing tells which of its rows are loaded "
                "already. Its rows then become the only records on the days that they cover."
            )
        wanted, rules, reading = how
        source = open_source(self.inputs, reading, filesystems, lambda _: None)
        records = self._once(how, lambda: read(draft.session, source, wanted, rules))
        (account,), number = records.files, draft.base.next_source
        draft.update(next_source=number + 1)
        path, measured = without_password(account.path), _measured(records)[0]
        table = Source(number, path, "", 0, "", since=draft.version, delivery=number, **measured)
        return self._enter(draft, [Entrant(table)], records, lambda *_: None)

    def _parse(self, draft: Draft, arrivals: Sequence[Arrival], how: How) -> Records:
        """FILE is each record's index in `arrivals`."""
        (wanted, rules, reading), contents = how, [arrival.content for arrival in arrivals]

        def parsed() -> Records:
            files = {file: index for index, file in enumerate(files_of(contents))}
            members = {(files[content.file], content.order): index for index, content in enumerate(contents)}
            source = FileSource(draft.session, list(files), reading, members=members)
            records = read(draft.session, source, wanted, rules)
            if have_changed(draft.session, contents, reading):
                raise DataError("an input was rewritten while it was read. Run again when nothing is rewriting it.")
            return records

        return self._once((*how, *((each.file.entry, each.order, each.digest) for each in contents)), parsed)

    def _once(self, key: object, parsed: Callable[[], Records]) -> Records:
        if key not in self._parsed:
            self._parsed[key] = parsed()
        return self._parsed[key]

    def _enter(self, draft: Draft, entrants: Sequence[Entrant], records: Records, lines: SharedLines) -> Answer:
        ledger = Ledger(records.ledger)
        change, notes = enter(draft, entrants, _by_file(records), ledger, self.options, lines)
        notes = [*records.notes, *notes, *([] if change.days else ["no day changed"])]
        return Answer(days_frame(draft, change.days), ledger, records.rejects, notes)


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
