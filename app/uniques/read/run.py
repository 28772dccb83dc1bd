"""The two phases of reading: a look at the inputs before the engine starts, and the run that follows the plan."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from uniques.engines.engine import Engine
from uniques.errors import UniquesError
from uniques.formats.reading import Reading
from uniques.fs.locate import FileSystems
from uniques.options import flag, options_of
from uniques.plan.columns import Columns, Context, TypeOf, plan_columns
from uniques.plan.derived.kind import Joined, Step, Table
from uniques.plan.plan import Plan
from uniques.plan.request import Input, with_joined
from uniques.read.compute import type_in_engine
from uniques.read.files.own_options import listing_of
from uniques.read.records import Records, read
from uniques.read.scan import Source
from uniques.read.sources import source_of
from uniques.write.outputs import Outputs

_READING_FLAG = re.compile("|".join(map(flag, options_of(Reading))))
_OWN_OPTIONS = "For a lookup, such an option follows its path, as in 'c=cities.csv?encoding=gb18030 ON city=id'."


def look_at(inputs: Sequence[Input], outputs: Outputs) -> dict[Input, Source]:
    """List the inputs that need no engine for that."""
    reaches = outputs.filesystems.reaches
    local = (
        given for given in with_joined(inputs) if all(reaches(path) for path in given.paths if isinstance(path, str))
    )
    listings = {given: listing_of(given, outputs.filesystems) for given in local}
    outputs.keep_clear_of({place for listing in listings.values() for place in listing.places})
    return {given: source_of(listing, given.reading) for given, listing in listings.items()}


@dataclass(frozen=True)
class Run:
    """What a job has to work with."""

    engine: Engine
    plan: Plan
    # What `look_at` has found.
    sources: Mapping[Input, Source]
    outputs: Outputs

    @property
    def filesystems(self) -> FileSystems:
        return self.outputs.filesystems

    @property
    def context(self) -> Context:
        return replace(self.plan.context, type_in_engine=partial(type_in_engine, self.engine))

    def read(self, given: Input, source: Source | None = None) -> Records:
        """A job that lists its input by itself gives the `source`."""
        is_planned = source is None and given in self.plan.columns
        source = source.opened(self.engine) if source else self._opened(given)
        columns = self.plan.columns[given] if is_planned else self.columns(given, source.type_of)
        return read(self.engine, source, self.with_tables(given, columns), given.reading)

    def with_tables(self, given: Input, columns: Columns) -> Columns:
        """Reads the inputs that its steps take columns from."""
        return replace(columns, steps=tuple(self._with_table(given, step) for step in columns.steps))

    def columns(self, given: Input, type_of: TypeOf) -> Columns:
        """The second phase of planning, for an input or a type that only the engine could reach."""
        return plan_columns(given, type_of, self.context)

    def _with_table(self, given: Input, step: Step) -> Step:
        if not isinstance(derived := step.derived, Joined):
            return step
        own, wanted = given.joined[derived], derived.wanted(step)
        try:
            records = read(self.engine, self._opened(own), Columns(wanted, own.rules, wanted, (), ()), own.reading)
        except UniquesError as error:
            cure = f"\n{_OWN_OPTIONS}" if _READING_FLAG.search(str(error)) else ""
            raise error.saying(f"{derived.option}: {error}{cure}") from error
        rows = derived.table_of(records.frame, records.ledger.kept, step, self.engine)
        return replace(step, table=Table(rows, records.ledger, records.notes))

    def _opened(self, given: Input) -> Source:
        return (self.sources.get(given) or _listed(given, self.outputs)).opened(self.engine)


def _listed(given: Input, outputs: Outputs) -> Source:
    listing = listing_of(given, outputs.filesystems)
    outputs.keep_clear_of(listing.places)
    return source_of(listing, given.reading)
