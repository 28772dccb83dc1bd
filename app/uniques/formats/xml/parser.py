"""XML whose records are `<row>` elements, as in a Stack Exchange dump. Columns are attributes or child elements."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from uniques.errors import DataError
from uniques.formats.lines import BOM
from uniques.formats.reading import Reading
from uniques.formats.records import Block, Reason, Shape
from uniques.formats.stream import Start
from uniques.formats.xml.markup import NeedMore, closing_row_tag, next_sound_piece, past_aside, tag_at
from uniques.formats.xml.plain import plain_rows
from uniques.formats.xml.values import BadValue, attribute_texts, attributes, children, pick
from uniques.values.columns import fold

_PLAIN_TRIES_PER_BLOCK = 8
_MAX_DEPTH = 200


@dataclass
class _Block:
    """A block's records so far, in runs: plain ones as arrays, the others one by one."""

    data: bytes
    last: bool
    width: int
    runs: list[Block] = field(default_factory=list)
    single: list[tuple[int, int, Reason, Sequence[bytes | None]]] = field(default_factory=list)

    def reject(self, start: int, end: int, reason: Reason = Reason.BAD_XML) -> None:
        self.single.append((start, end, reason, [None] * self.width))

    def close_run(self) -> None:
        if self.single:
            starts, ends, reasons, rows = zip(*self.single, strict=True)
            values = [pa.array(column, pa.binary()) for column in zip(*rows, strict=True)]
            self.runs.append(Block(self.data, 0, np.array(starts), np.array(ends), values, np.array(reasons, np.uint8)))
            self.single = []

    def records(self, consumed: int) -> Block:
        self.close_run()
        nothing = np.empty(0, np.int64)
        runs = self.runs or [
            Block(b"", 0, nothing, nothing, [pa.array([], pa.binary())] * self.width, np.empty(0, np.uint8))
        ]
        starts, ends, reasons = (
            np.concatenate([getattr(run, name) for run in runs]) for name in ("starts", "ends", "reasons")
        )
        values = [pa.concat_arrays([run.values[index] for run in runs]) for index in range(self.width)]
        return Block(self.data, consumed, starts, ends, values, reasons)


class XmlRowsParser:
    def __init__(self, head: bytes, columns: Sequence[str]) -> None:
        self.columns = list(columns)
        self.shape = Shape("xml-rows", unseen=list(columns))
        # The name and start tag of each open element, and of those that enclose the first row.
        self.open: list[tuple[bytes, bytes]] = []
        self.around_rows: list[tuple[bytes, bytes]] | None = None
        self.other_element, self.awaits_root = b"", False
        self.parse(head, False)
        self.open, self.awaits_root = [], False
        self.rows_in_head = self.around_rows is not None

    def resume(self) -> None:
        self.open = list(self.around_rows or [])

    def resumable(self) -> bool:
        return self.rows_in_head and self._among_rows()

    def parse(self, data: bytes, last: bool) -> Block:
        block, position, tries = _Block(data, last, len(self.columns)), 0, _PLAIN_TRIES_PER_BLOCK
        try:
            while (start := data.find(b"<", position)) >= 0:
                self._text(block, position, start)
                position = start
                if tries and self.open and self.around_rows and data.startswith(b"<row", start):
                    tries -= 1
                    if end := self._plain_run(block, start):
                        position, start = end, data.index(b"<", end)
                position = self._markup(block, start)
            if last:
                self._finish()
            if last or not data[position:].strip():
                self._text(block, position, len(data))
                position = len(data)
        except NeedMore:
            if last:
                raise DataError("its XML ends in the middle of a tag or comment: the file is cut.") from None
        return block.records(position)

    def _among_rows(self) -> bool:
        return bool(self.open) and [name for name, _ in self.open] == [name for name, _ in self.around_rows or ()]

    def _finish(self) -> None:
        if self.open:
            raise DataError(f"its XML has no closing </{_shown(self.open[0][0])}> tag: the file is cut.")
        if self.awaits_root:
            raise DataError("its XML ends before its root tag: the file is cut.")
        if self.around_rows is None and self.other_element:
            raise DataError(f"its XML has <{_shown(self.other_element)}> elements, but records must be <row> elements.")

    def _text(self, block: _Block, start: int, end: int) -> None:
        """Text between tags is a record only where a row should be: it is what is left of a damaged one."""
        text = block.data[start:end]
        if not text.replace(BOM, b"").strip():
            return
        if not self.open:
            raise DataError(f"it is not XML: {_shown(text.strip())!r} stands outside any root tag. Check --format.")
        if self._among_rows():
            block.reject(start + len(text) - len(text.lstrip()), start + len(text.rstrip()))

    def _markup(self, block: _Block, start: int) -> int:
        """Read the piece of markup at `start`, and return where it ends."""
        if end := past_aside(block.data, start):
            self.awaits_root |= not self.open and block.data.startswith((b"<?xml ", b"<!DOCTYPE"), start)
            return end
        tag = tag_at(block.data, start, block.last)
        if not tag or (tag["closing"] and (not self.open or self.open[-1][0] != tag["name"])):
            return self._damaged(block, start)
        if tag["closing"]:
            self.open.pop()
            return tag.end()
        return self._row(block, tag) if tag["name"].lower() == b"row" else self._other(block, tag)

    def _other(self, block: _Block, tag: re.Match[bytes]) -> int:
        self.awaits_root, wanted = False, set(map(fold, self.columns))
        if self.open:
            self.other_element = self.other_element or tag["name"]
        if not tag["empty"]:
            if len(self.open) == _MAX_DEPTH:
                raise DataError(f"its XML is nested over {_MAX_DEPTH} deep, which is the limit.")
            self.open.append((tag["name"], tag[0]))
        elif self._among_rows() and any(fold(name) in wanted for name, _ in attributes(tag["attributes"])):
            # A row in all but its name.
            block.reject(*tag.span())
        return tag.end()

    def _damaged(self, block: _Block, start: int) -> int:
        if not self.open:
            raise DataError(f"its XML is cut or not well-formed, at {_shown(block.data[start:])!r}.")
        end = next_sound_piece(block.data, start + 1, self.open[-1][0])
        block.reject(start, start + len(block.data[start:end].rstrip()))
        return end

    def _row(self, block: _Block, tag: re.Match[bytes]) -> int:
        if not self.open:
            raise DataError("its <row> elements have no root tag around them, so a cut could not be noticed. Add one.")
        if self.around_rows is None:
            self.around_rows = list(self.open)
            header = b'<?xml version="1.0" encoding="utf-8"?>\n' + b"".join(written for _, written in self.open)
            footer = b"".join(b"</%s>" % name for name, _ in reversed(self.open))
            self.shape.header, self.shape.footer = (text.decode(errors="surrogateescape") for text in (header, footer))
        content, (start, end) = b"", tag.span()
        if not tag["empty"]:
            if not (closing := closing_row_tag(block.data, end, block.last)):
                return self._damaged(block, start)
            content, end = block.data[end : closing.start()], closing.end()
        try:
            written, inner = attributes(tag["attributes"]), children(content) if b"<" in content else []
        except BadValue:
            block.reject(start, end)
            return end
        self._note([name for name, _ in (*written, *inner)])
        try:
            block.single.append((start, end, Reason.KEPT, [pick(column, written, inner) for column in self.columns]))
        except BadValue:
            block.reject(start, end, Reason.BAD_VALUE)
        return end

    def _plain_run(self, block: _Block, start: int) -> int | None:
        rows = plain_rows(block.data, start, self.columns)
        if rows is None:
            return None
        self._note(rows.attributes)
        run = Block(block.data, 0, rows.starts, rows.ends, [], np.zeros(len(rows.starts), np.uint8))
        for texts, bad in map(attribute_texts, rows.values):
            run.values.append(texts)
            run.mark(bad, Reason.BAD_VALUE)
        block.close_run()
        block.runs.append(run)
        return int(rows.ends[-1])

    def _note(self, names: Sequence[str]) -> None:
        if self.shape.unseen or not self.columns:
            self.shape.note_columns(names)
            self.shape.unseen = [column for column in self.shape.unseen if fold(column) not in map(fold, names)]


def _shown(text: bytes) -> str:
    return text[:60].decode(errors="replace")


def open_xml(start: Start, _: Reading, columns: Sequence[str]) -> XmlRowsParser:
    return XmlRowsParser(start.data, columns)
