"""What every format makes of a block of bytes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import islice
from typing import Protocol

import numpy as np
import pyarrow as pa

from uniques.errors import DataError
from uniques.values.arrays import Bytes, Flags, Ints, slices

MAX_RECORD_BYTES = 64 << 20
# Among the tallies of a `Shape`: a record was rejected for having a list where one value is wanted.
HAS_LISTS = "has_lists"
_MAX_LISTED_COLUMNS, _MAX_COLUMNS = 100, 10_000


class RecordTooLong(DataError):
    def __str__(self) -> str:
        return "a record is over 64 MiB, which is the limit. Is a line end, tag or quote missing? See --quote."


class MixedLineEnds(DataError):
    def __str__(self) -> str:
        return "some of its lines end with CR alone and others with LF. Save it with one kind of line end."


class NeedsWholeFile(Exception):
    """A parser that started in the middle of a file has met something that depends on what came before."""


class Reason(IntEnum):
    """What became of a record. The ledger uses these names in lower case."""

    KEPT = 0
    BLANK = 1
    HEADER = 2
    MISSING_ID = 3
    FILTERED = 4
    FIELD_COUNT = 5
    BAD_VALUE = 6
    BAD_TIME = 7
    BAD_ENCODING = 8
    BAD_JSON = 9
    BAD_XML = 10
    TOTAL_ROW = 11


FIRST_REJECTED = Reason.FIELD_COUNT


@dataclass
class Block:
    """The whole records in `data[:consumed]`, with one array of `values` for each wanted column."""

    data: bytes
    consumed: int
    starts: Ints
    ends: Ints
    values: list[pa.Array]
    reasons: Bytes
    # If so, lines need no counting.
    one_a_line: bool = field(default=False, kw_only=True)
    # How many records of the file each stands for. More than one only for those that a reader has passed over.
    stands_for: int = field(default=1, kw_only=True)

    def mark(self, which: Flags, reason: Reason) -> None:
        """Give a reason to those that have none yet."""
        if which.any():
            self.reasons[which & (self.reasons == Reason.KEPT)] = reason

    def refuse_losses(self, columns: Sequence[str], ids: Collection[str], whole_records: bool) -> None:
        """Raises if a wanted value has been lost before it reached the file. Only spreadsheets do that."""

    def whole(self) -> pa.Array:
        """Each record as it stands in the input."""
        return slices(self.data, self.starts, self.ends)

    def shown(self, which: Ints) -> list[bytes]:
        return [self.data[start:end] for start, end in zip(self.starts[which], self.ends[which], strict=True)]

    def line_count(self) -> int:
        if self.one_a_line and self.data.endswith(b"\n", 0, self.consumed):
            return len(self.starts)
        return int(np.count_nonzero(self._line_ends()))

    def lines_before(self, which: Ints) -> Ints:
        return np.searchsorted(np.flatnonzero(self._line_ends()), self.starts[which])

    def _line_ends(self) -> Flags:
        found: Flags = np.frombuffer(self.data, np.uint8, self.consumed) == ord("\n")
        return found


@dataclass
class Shape:
    """What a file has shown of its columns, and what surrounds its records."""

    format: str
    separator: str = ""
    columns: list[str] = field(default_factory=list)
    # JSON and XML declare no columns, so these are the wanted ones that no record has had so far.
    unseen: list[str] = field(default_factory=list)
    header: str = ""
    footer: str = ""
    # Counted from 1.
    header_row: int | None = None
    # What a parser has counted on the side, for a note to the user.
    tallies: dict[str, int] = field(default_factory=dict)
    # What speaks for or against a way to read the file, and some text that shows it. Only the whole file is judged.
    signs: dict[str, int] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)

    def note_columns(self, names: Iterable[str]) -> None:
        """While a wanted column is unseen, the names are only for the message about it, so a few are enough."""
        limit = _MAX_LISTED_COLUMNS if self.unseen else None
        if limit is None or len(self.columns) < limit:
            known = set(self.columns)
            self.columns += [name for name in dict.fromkeys(islice(names, limit)) if name not in known]
        if len(self.columns) > _MAX_COLUMNS:
            raise DataError(f"its records have over {_MAX_COLUMNS:,} different keys, which is the limit for a list.")

    def note_seen(self, column: str) -> None:
        self.unseen = [name for name in self.unseen if name != column]


class Parser(Protocol):
    """Reads one file's blocks in order. Parsers are pickled, to read other parts of the same file."""

    shape: Shape

    def parse(self, data: bytes, last: bool) -> Block:
        """The whole records at the start of `data`. With `last`, the file ends there, and all of it is consumed."""

    def resume(self) -> None:
        """Expect the next block to start at a record in the middle of the file."""

    def resumable(self) -> bool:
        """Whether the state is the one that `resume` assumes."""


class Reader(Protocol):
    """Reads a file that is no stream of text, such as Parquet. It may seek in it."""

    shape: Shape
    # The struct that `Block.whole` gives.
    record_type: pa.DataType

    def read(self, start: int, end: int | None, every_column: bool) -> Iterator[Block]:
        """The records of the pieces that start within a range of the file's bytes."""


class Stateless:
    """For formats in which every line stands alone."""

    def resume(self) -> None:
        return

    def resumable(self) -> bool:
        return True
