"""The two phases of reading: a look at the inputs before the engine starts, and the run that follows the plan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from uniques.engines.engine import Engine
from uniques.fs.locate import FileSystems
from uniques.plan.columns import Columns, Context, TypeOf, plan_columns
from uniques.plan.plan import Plan
from uniques.plan.request import Input
from uniques.read.compute import type_in_engine
from uniques.read.files.listing import Listing
from uniques.read.records import Records, read
from uniques.read.scan import Source
from uniques.read.sources import source_of
from uniques.write.outputs import Outputs


def look_at(inputs: Sequence[Input], outputs: Outputs) -> dict[Input, Source]:
    """List the inputs that need no engine for that."""
    reaches = outputs.filesystems.reaches
    local = (given for given in inputs if all(reaches(path) for path in given.paths if isinstance(path, str)))
    listings = {given: Listing.of(given.paths, outputs.filesystems) for given in local}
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
        source = (source or self.sources.get(given) or _listed(given, self.outputs)).opened(self.engine)
        columns = self.plan.columns[given] if is_planned else self.columns(given, source.type_of)
        return read(self.engine, source, columns, given.reading)

    def columns(self, given: Input, type_of: TypeOf) -> Columns:
        """The second phase of planning, for an input or a type that only the engine could reach."""
        return plan_columns(given, type_of, self.context)


def _listed(given: Input, outputs: Outputs) -> Source:
    listing = Listing.of(given.paths, outputs.filesystems)
    outputs.keep_clear_of(listing.places)
    return source_of(listing, given.reading)
