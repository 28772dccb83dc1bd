"""What the start of a file, or its index, tells the driver before any task reads it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import chain
from typing import IO

import pyarrow as pa

from uniques.errors import DataError, UniquesError
from uniques.formats.opening import open_member, record_type
from uniques.formats.reading import Reading
from uniques.packing.chunks import BLOCK_BYTES
from uniques.packing.unpack import Unpacker
from uniques.read.files.listing import InputFile
from uniques.read.files.looks import at_once
from uniques.values.columns import fold

# A whole block would take long to fetch from a remote file.
_START_BYTES = 1 << 16


def record_type_of(file: InputFile, reading: Reading) -> pa.DataType | None:
    """Its columns, if its records are typed."""
    with file.filesystem.open(file.entry.path) as stream:
        try:
            members = Unpacker(reading.member, reading.site_table).members(stream, _START_BYTES)
            return record_type(file.entry.path, next(members), reading)
        except UniquesError as error:
            raise DataError(f"{file.name}: {error}") from error


def record_types(files: Sequence[InputFile], reading: Reading) -> list[pa.DataType | None]:
    """The different ones, up to the first file of text, which has None."""

    def look(file: InputFile) -> list[pa.DataType | None]:
        try:
            return [record_type_of(file, reading)]
        except DataError:
            # A damaged file may be one that `--where` rules out. If not, its task reports it.
            return []

    def looks() -> Iterator[list[pa.DataType | None]]:
        yield from map(look, files[:1])
        are_local = all(file.filesystem.is_direct for file in files)
        yield from map(look, files[1:]) if are_local else at_once(look, files[1:])

    found = {}
    for kind in chain.from_iterable(looks()):
        found[kind] = True
        if kind is None:
            break
    return list(found)


def own_keys(file: InputFile, reading: Reading, keys: Collection[str]) -> set[str]:
    """Those that the file has as columns: by its header or schema, and in JSON and XML by its first block."""
    own: set[str] = set()
    # A damaged file has none.
    with suppress(UniquesError, OSError), file.filesystem.open(file.entry.path) as stream:
        for chunk_bytes in (_START_BYTES, BLOCK_BYTES):
            stream.seek(0)
            if _note_columns(own, file.entry.path, stream, reading, chunk_bytes):
                break
    return own & set(keys)


def _note_columns(found: set[str], path: str, stream: IO[bytes], reading: Reading, chunk_bytes: int) -> bool:
    """False if a member declares none, and its first block would be shorter than a task's."""
    with closing(Unpacker(reading.member, reading.site_table).members(stream, chunk_bytes)) as members:  # type: ignore[type-var]
        for member in members:
            with ExitStack() as stack:
                opened = open_member(path, member, reading, [], False, stack)
                if not opened.shape.columns:
                    if chunk_bytes < BLOCK_BYTES:
                        return False
                    next(iter(opened.blocks), None)
                found.update(map(fold, opened.shape.columns))
    return True
