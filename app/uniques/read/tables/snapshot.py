"""What a table holds at the moment at which a run lists it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from uniques.fs.names import ROOT
from uniques.read.tables.columns import Column, struct_of

if TYPE_CHECKING:
    from uniques.read.tables.pieces import Piece


class NeedsConnector(Exception):
    """The table has something that only Spark's connector can read. The argument says what, after "it"."""


@dataclass(frozen=True)
class Connector:
    # "delta", "iceberg" or "catalog", and what `connectors.open_table` is to open.
    kind: str
    place: str
    reason: str


@dataclass(frozen=True)
class Snapshot:
    # What the ledger and messages call the table.
    name: str
    columns: Sequence[Column] = ()
    # The oldest first.
    pieces: Sequence["Piece"] = ()
    # If set, Spark's connector reads the table, and nothing else is known of it here.
    connector: Connector | None = None

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(struct_of(self.columns))

    @property
    def size(self) -> int | None:
        """Of its data files, in bytes."""
        return None if self.connector else sum(piece.file.size for piece in self.pieces)


def on_this_machine(location: str) -> str:
    """The path that a table means by one of its files' locations."""
    root = ROOT.match(location)
    if root and root[0].lower() not in ("file:", "file://", "file://localhost"):
        raise NeedsConnector(f"has files on {root[0]}")
    return location[root.end() :] if root else location
