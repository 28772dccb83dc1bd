"""`key=value` folders as columns of the files below them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.records import Block
from uniques.formats.typed import TypedBlock
from uniques.fs.names import NO_PARTITION_VALUE, as_partition
from uniques.values.columns import fold


@dataclass(frozen=True)
class Folder:
    key: str
    value: str | None
    # Up to and with this folder.
    path: str
    # How many folders lie between it and the file.
    height: int


def folders_of(path: str) -> dict[str, Folder]:
    """By folded key. Of two folders with one key, the nearer to the file counts."""
    parts, found = path.split("/")[:-1] if "=" in path else [], {}
    for index, part in enumerate(parts):
        if partition := as_partition(part):
            found[fold(partition[0])] = Folder(*partition, "/".join(parts[: index + 1]), len(parts) - index - 1)
    return found


@dataclass(frozen=True)
class FolderColumns:
    """Stands in for the wanted columns that one file lacks."""

    path: str
    columns: Sequence[str]
    # Those that a file need not have. They come from its folders, or else are missing.
    optional: Sequence[str]
    # The keys that a whole record must not lose.
    kept_keys: Sequence[str] = ()

    @cached_property
    def folders(self) -> Mapping[str, Folder]:
        return folders_of(self.path)

    def own(self, opens: Callable[[list[str]], bool]) -> list[str]:
        """The columns to ask the file for. A column of its own wins over a folder's."""
        optional = set(self.optional)
        needed = [column for column in self.columns if column not in optional]
        if not self.optional or (self.optional[1:] and opens(list(self.columns))):
            return list(self.columns)
        return [column for column in self.columns if column in needed or opens([*needed, column])]

    def fill(self, own: Sequence[str], undeclared: Sequence[str], records: Block) -> list[str]:
        """In JSON and XML each record has the columns that it names, so the `undeclared` ones fill in by record.

        Returns the keys of the folders that such a record has overruled.
        """
        found, count, overruled = dict(zip(own, records.values, strict=True)), len(records.reasons), []
        kind = pa.string() if isinstance(records, TypedBlock) else pa.binary()
        for column in self.optional:
            if column not in found:
                found[column] = self._repeated(column, count).view(kind)
            elif column in undeclared:
                of_folder = self._repeated(column, count).view(kind)
                found[column] = pc.coalesce(found[column], of_folder)
                overruled += [fold(column)] if fold(column) in self.folders and found[column] != of_folder else []
        records.values = [found[column] for column in self.columns]
        if isinstance(records, TypedBlock):
            for key in lacking(self.kept_keys, records.batch.schema.names):
                records.batch = records.batch.append_column(key, self._repeated(key, count))
        return overruled

    def relative_folder(self) -> str:
        """Where a record of this file belongs in a result that keeps the folders."""
        folders = (self.folders.get(fold(key)) for key in self.kept_keys)
        return "/".join(
            folder.path.rpartition("/")[2] if folder else f"{key}={NO_PARTITION_VALUE}"
            for key, folder in zip(self.kept_keys, folders, strict=True)
        )

    def _repeated(self, column: str, count: int) -> pa.Array:
        folder = self.folders.get(fold(column))
        value = None if folder is None or folder.value is None else folder.value.encode(errors="surrogateescape")
        return pa.repeat(pa.scalar(value, pa.binary()), count).view(pa.string())


def lacking(keys: Sequence[str], columns: Sequence[str]) -> list[str]:
    return [key for key in keys if fold(key) not in map(fold, columns)]
