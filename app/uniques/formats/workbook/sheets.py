"""Chooses a workbook's sheet, and reads it as the CSV that a spreadsheet would save."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import IO

from uniques.errors import DataError, UsageError
from uniques.formats.delimited.fixed import FIXED
from uniques.formats.delimited.parser import DelimitedParser, open_delimited, open_fixed
from uniques.formats.reading import Reading
from uniques.formats.stream import Start, read_head
from uniques.formats.workbook import convert
from uniques.packing.chunks import Chunks, chunks_of, seekable
from uniques.packing.unpack import DAMAGE, Member
from uniques.values.columns import fold

MAX_UNPACKED_BYTES = 1 << 30
# `zipfile` raises RuntimeError for an encrypted part.
_DAMAGE: tuple[type[Exception], ...] = (*DAMAGE, RuntimeError)


@dataclass(frozen=True)
class Sheet:
    name: str
    visible: bool
    # As CSV.
    first_rows: str


def open_workbook(member: Member, reading: Reading, columns: Sequence[str]) -> tuple[DelimitedParser, Chunks]:
    if reading.format not in (None, "workbook", "delimited", *FIXED):
        raise UsageError(
            f"it is a workbook, not {reading.format}. Give it to a job that reads columns, as dedup --key."
        )
    if not find_spec("python_calamine"):
        raise UsageError("workbooks need the extra: pip install '.[workbooks]' in the project's folder.")
    is_fixed, as_csv = reading.format in FIXED, replace(reading, sep=",", quote="double")

    def parser_for(head: bytes, whole_file: bool) -> DelimitedParser:
        return (open_fixed if is_fixed else open_delimited)(Start("", head, whole_file), as_csv, columns)

    def choose(sheets: list[Sheet]) -> Sheet:
        if reading.sheet:
            return _named(sheets, reading.sheet)
        return _only_fitting(sheets, parser_for, DataError if is_fixed else UsageError)

    head, whole_file, chunks = read_head(_as_csv(member, choose))
    parser = parser_for(head, whole_file)
    parser.is_sheet = True
    parser.shape.format = reading.format if reading.format in FIXED else "workbook"
    return parser, chunks


def _named(sheets: list[Sheet], name: str) -> Sheet:
    for sheet in sheets:
        if fold(sheet.name) == fold(name):
            return sheet
    raise UsageError(f"it has no sheet {name!r}. Choose with --sheet among: {_names(sheets)}.")


def _only_fitting(
    sheets: list[Sheet], parser_for: Callable[[bytes, bool], DelimitedParser], misfit: type[Exception]
) -> Sheet:
    """The sheet that has the wanted columns. Hidden sheets, and then notes in a single column, give way to tables."""
    filled = [sheet for sheet in sheets if sheet.first_rows.strip(',"\r\n')]
    if len(filled) < 2:
        return (filled or sheets)[0]
    ranked, faults = [], []
    for sheet in filled:
        is_note = False
        try:
            layout = parser_for(sheet.first_rows.encode(), True).layout
            is_note = not layout.indexes and sum(map(bool, layout.names)) < 2
        except misfit as error:
            faults.append(f"sheet {sheet.name!r}: {str(error).partition(' With no header')[0][:300]}")
            continue
        except DataError:
            # It has the columns. If it is chosen, its fault comes up again.
            pass
        ranked.append(((sheet.visible, not is_note), sheet))
    if not ranked:
        raise UsageError("no sheet has the wanted columns.\n  " + "\n  ".join(faults[:10]))
    best = [sheet for rank, sheet in ranked if rank == max(rank for rank, _ in ranked)]
    if len(best) > 1:
        raise UsageError(f"several of its sheets could be meant. Choose with --sheet among: {_names(best)}.")
    return best[0]


def _names(sheets: list[Sheet]) -> str:
    return ", ".join(sheet.name for sheet in sheets[:30])


def _as_csv(member: Member, choose: Callable[[list[Sheet]], Sheet]) -> Iterator[bytes]:
    """Talks to the process of `convert`, which ends when the last chunk is taken or this is dropped."""
    with ExitStack() as stack:
        book = stack.enter_context(seekable(member.chunks, member.source))
        size, log = _checked_size(book), stack.enter_context(tempfile.TemporaryFile())
        # A task may have this package only in a zip that Spark put on its path.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        command = [sys.executable, "-c", f"import sys; del sys.path[0]; from {convert.__name__} import main; main()"]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment)
        stack.enter_context(suppress(BrokenPipeError))
        stack.enter_context(process)
        stack.callback(process.kill)
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(b"%d\n" % size)
            shutil.copyfileobj(book, process.stdin)
            process.stdin.flush()
            if (listed := process.stdout.readline()).endswith(b"\n"):
                if not (sheets := [Sheet(*sheet) for sheet in json.loads(listed)]):
                    raise DataError("it is a workbook with no sheet of cells.")
                process.stdin.write(b"%d\n" % sheets.index(choose(sheets)))
                process.stdin.flush()
                yield from chunks_of(process.stdout)
        process.wait()
        log.seek(0)
        if not (said := log.read().decode(errors="replace")).endswith(convert.DONE):
            raise _failure(said)


def _checked_size(book: IO[bytes]) -> int:
    """Calamine stops reading a part before its checksum, so damage that leaves sound XML would go unnoticed."""
    if book.read(2) == b"PK":
        try:
            with zipfile.ZipFile(book) as parts:
                if sum(part.file_size for part in parts.infolist()) > MAX_UNPACKED_BYTES:
                    raise DataError("it unpacks to over 1 GiB, which is the limit for a workbook. Save it as CSV.")
                if damaged := parts.testzip():
                    raise zipfile.BadZipFile(f"{damaged} fails its checksum")
        except _DAMAGE as error:
            raise DataError(f"it is a cut or damaged workbook ({error}).") from error
    size = book.seek(0, os.SEEK_END)
    book.seek(0)
    return size


def _failure(log: str) -> DataError:
    if re.search("memory allocation|MemoryError|capacity overflow|Cell limit exceeded", log):
        return DataError(
            f"a sheet needs over {convert.MAX_MEMORY >> 30} GiB of memory, which is the limit for a workbook. "
            "Delete any stray cell far from the table, or save it as CSV."
        )
    if "PasswordError" in log:
        return DataError("it is a workbook with a password. Save it without one.")
    cause = "".join(log.strip().splitlines()[-1:]).partition(": ")[2][:200]
    return DataError(f"it is a cut or damaged workbook, or no workbook ({cause or 'its reader was ended'}).")
