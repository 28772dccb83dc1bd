"""The one parser of web logs: it reads lines by the layouts that it is given."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.lines import split_lines
from uniques.formats.logs import notes
from uniques.formats.logs.columns import SHARED, column_names, recipe
from uniques.formats.logs.language import Layout
from uniques.formats.logs.matching import Matcher
from uniques.formats.logs.networks import networks
from uniques.formats.logs.proxies import are_within
from uniques.formats.records import Block, Reason, Shape, Stateless
from uniques.formats.stream import Start, refuse_mixed_line_ends
from uniques.values.arrays import Flags, flags, from_flags, from_numbers, matches
from uniques.values.columns import find_column, fold, is_position

_SAMPLED_LINES = 64
_PRIVATE = networks("private")


class FirstLines:
    """The lines of a file's start that are not blank."""

    def __init__(self, start: Start) -> None:
        refuse_mixed_line_ends(start.data)
        records = split_lines(start.data, start.whole_file)
        filled = records.reasons == Reason.KEPT
        self.lines: pa.Array = records.whole().filter(from_flags(filled))
        self.numbers: list[int] = (np.flatnonzero(filled) + 1).tolist()

    def __len__(self) -> int:
        return len(self.numbers)


class LineReader:
    """Makes the wanted columns of lines that are written in any of some layouts."""

    def __init__(self, layouts: Sequence[Layout], columns: Sequence[str], trust_proxy: str | None) -> None:
        self.variables = list(dict.fromkeys(name for layout in layouts for name in layout.names))
        self.columns, self.trusted = columns, networks(trust_proxy) if trust_proxy else []
        self.recipes = [recipe(column, self.variables, self.trusted) for column in columns]
        needed = [name for each in self.recipes if each for name in each.variables]
        # With nothing wanted, a line must still start as the layout does.
        self.matcher = Matcher(layouts, needed or self.variables[:1])
        self.sampler = None
        if "client" in columns and recipe("client", self.variables):
            self.sampler = _Sampler(layouts, self.variables)

    def read(self, lines: pa.Array, skipped: Flags, shape: Shape) -> tuple[list[pa.Array], Flags]:
        """The columns, and which lines have been read."""
        found, was_read = self.matcher.read(lines, skipped)
        values = [
            each.make(*(found[name] for name in each.variables)) if each else _absent(column, len(lines))
            for column, each in zip(self.columns, self.recipes, strict=True)
        ]
        if self.sampler and was_read.any():
            self._tally(self.sampler, lines, values[self.columns.index("client")], was_read, shape.tallies)
        return values, was_read

    def _tally(
        self, sampler: "_Sampler", lines: pa.Array, clients: pa.Array, was_read: Flags, tallies: dict[str, int]
    ) -> None:
        read = np.flatnonzero(was_read)
        sample = from_numbers(read[:: -(-len(read) // _SAMPLED_LINES)].copy())
        proxies = sample.filter(from_flags(are_within(clients.take(sample), self.trusted or _PRIVATE)))
        forwarding = sampler.count_forwarding(lines.take(proxies)) if len(proxies) else 0
        name, count = (
            (notes.NOT_FORWARDING, len(proxies) - forwarding) if self.trusted else (notes.FORWARDING, forwarding)
        )
        for key, amount in ((notes.CLIENTS, len(read)), (name, count * len(read) // len(sample))):
            tallies[key] = tallies.get(key, 0) + amount


class _Sampler:
    """Reads X-Forwarded-For from a few lines, where the job itself does not read that far."""

    def __init__(self, layouts: Sequence[Layout], variables: Sequence[str]) -> None:
        self.recipe = recipe("forwarded_for", variables)
        self.matcher = Matcher(layouts, self.recipe.variables) if self.recipe else None

    def count_forwarding(self, lines: pa.Array) -> int:
        if not (self.recipe and self.matcher):
            return 0
        found, _ = self.matcher.read(lines)
        return int(matches(self.recipe.make(*(found[name] for name in self.recipe.variables)), r"\w[.:]+\w").sum())


def _absent(column: str, count: int) -> pa.Array:
    return pa.repeat(b"false", count) if column == "bot" else pa.nulls(count, pa.binary())


class LogParser(Stateless):
    """For a log whose layouts hold for the whole file. `listed` are the columns that its first lines show."""

    def __init__(
        self,
        name: str,
        layouts: Sequence[Layout],
        columns: Sequence[str],
        trust_proxy: str | None,
        listed: Sequence[str] = (),
    ) -> None:
        variables = [name for layout in layouts for name in layout.names]
        self.shape = Shape(name, columns=list(listed or column_names(variables)))
        self.given = list(columns)
        known = (*SHARED, *variables)
        wanted = [
            fold(column) if fold(column) in known else self.shape.columns[find_column(column, self.shape.columns)]
            for column in columns
        ]
        # Another file, or a later line, may have a shared column that these first lines lack.
        self.shape.unseen = [
            column
            for column, name in zip(columns, wanted, strict=True)
            if name in SHARED and name not in self.shape.columns and not is_position(column)
        ]
        self.reader = LineReader(layouts, wanted, trust_proxy)

    def parse(self, data: bytes, last: bool) -> Block:
        records = split_lines(data, last)
        records.values, was_read = self.reader.read(records.whole(), records.reasons != Reason.KEPT, self.shape)
        records.mark(~was_read, Reason.FIELD_COUNT)
        for column, each, values in zip(self.given, self.reader.recipes, records.values, strict=True):
            if each and column in self.shape.unseen and flags(pc.is_valid(values)).any():
                self.shape.note_seen(column)
        return records
