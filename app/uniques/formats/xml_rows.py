"""XML whose records are `<row>` elements, as in a Stack Exchange dump. Columns are attributes or child elements."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from uniques.errors import DataError
from uniques.formats.lines import BOM
from uniques.formats.records import Reason, Records, Shape
from uniques.formats.xml_plain import plain_rows
from uniques.formats.xml_values import BadValue, attribute_text, attributes, children
from uniques.values.arrays import matches, replaced
from uniques.values.columns import fold
from uniques.values.text import decode

_NAME = rb"""[^\s<>/="'!?]+"""
_TAG = re.compile(rb"""<(/?)(%s)((?:\s+%s\s*=\s*(?:"[^"]*"|'[^']*'))*)\s*(/?)>""" % (_NAME, _NAME))
_ROW_START = re.compile(rb"<row[\s/>]", re.IGNORECASE)
_ROW_EDGE = re.compile(rb"<!\[CDATA\[|<!--|<row[\s/>]|</row\s*>", re.IGNORECASE)
_DOCTYPE = re.compile(rb"<!DOCTYPE[^\[>]*(?:\[[^\]]*\]\s*)?>")
_CLOSERS = {b"<!--": b"-->", b"<![CDATA[": b"]]>", b"<?": b"?>"}
_NEEDS_DECODING = r"[&<\t\r\n]"
_PLAIN_TRIES_PER_BLOCK = 8
_MAX_DEPTH = 200


class _NeedMore(Exception):
    """The block ends inside a piece of markup."""


@dataclass
class _Block:
    """A block's records so far, in runs: plain ones as arrays, the others one by one."""

    data: bytes
    last: bool
    runs: list[Records] = field(default_factory=list)
    single: list[tuple[int, int, Reason, Sequence[bytes | None]]] = field(default_factory=list)

    def close_run(self) -> None:
        if self.single:
            starts, ends, reasons, rows = zip(*self.single, strict=True)
            values = [pa.array(column, pa.binary()) for column in zip(*rows, strict=True)]
            self.runs.append(
                Records(self.data, 0, np.array(starts), np.array(ends), values, np.array(reasons, np.uint8))
            )
            self.single = []

    def records(self, consumed: int, width: int) -> Records:
        self.close_run()
        nothing = np.empty(0, np.int64)
        runs = self.runs or [
            Records(b"", 0, nothing, nothing, [pa.array([], pa.binary())] * width, np.empty(0, np.uint8))
        ]
        starts, ends, reasons = (
            np.concatenate([getattr(run, name) for run in runs]) for name in ("starts", "ends", "reasons")
        )
        values = [pa.concat_arrays([run.values[index] for run in runs]) for index in range(width)]
        return Records(self.data, consumed, starts, ends, values, reasons)


class XmlRowsParser:
    def __init__(self, head: bytes, columns: Sequence[str]) -> None:
        self.columns = list(columns)
        self.shape = Shape("xml-rows", unseen=list(columns))
        self.open: list[bytes] = []
        # The elements that enclose the first row, which every other part of the file is assumed to start in.
        self.around_rows: list[bytes] | None = None
        self.other_element = b""
        self.parse(head, False)
        self.open = []

    def resume(self) -> None:
        self.open = list(self.around_rows or [])

    def resumable(self) -> bool:
        return self.open == self.around_rows

    def parse(self, data: bytes, last: bool) -> Records:
        block, position, tries = _Block(data, last), 0, _PLAIN_TRIES_PER_BLOCK
        try:
            while (start := data.find(b"<", position)) >= 0:
                self._text(block, position, start)
                position = start
                if tries and self.open and self.around_rows and data.startswith(b"<row", start):
                    tries -= 1
                    if end := self._plain_run(block, start):
                        position, start = end, data.index(b"<", end)
                position = self._markup(block, start)
            if last or not data[position:].strip():
                self._text(block, position, len(data))
                position = len(data)
        except _NeedMore:
            if last:
                raise DataError("its XML ends in the middle of a tag or comment: the file is cut.") from None
        if last:
            self._finish()
        return block.records(position, len(self.columns))

    def _finish(self) -> None:
        if self.open:
            raise DataError(f"its XML has no closing </{_shown(self.open[0])}> tag: the file is cut.")
        if self.around_rows is None and self.other_element:
            raise DataError(f"its XML has <{_shown(self.other_element)}> elements, but records must be <row> elements.")

    def _text(self, block: _Block, start: int, end: int) -> None:
        """Text between tags is a record only where a row should be: it is what is left of a damaged one."""
        text = block.data[start:end]
        if not text.replace(BOM, b"").strip():
            return
        if not self.open:
            raise DataError(f"it is not XML: {_shown(text.strip())!r} stands outside any root tag. Check --format.")
        if self.open == self.around_rows:
            self._reject(block, start + len(text) - len(text.lstrip()), start + len(text.rstrip()))

    def _markup(self, block: _Block, start: int) -> int:
        """Read the piece of markup at `start`, and return where it ends."""
        data = block.data
        for opener, closer in _CLOSERS.items():
            if data.startswith(opener, start):
                return _past(data, closer, start + len(opener))
        if data.startswith(b"<!DOCTYPE", start):
            doctype = _DOCTYPE.match(data, start)
            if b"<!ENTITY" in data[start : doctype.end() if doctype else None]:
                raise DataError("its XML declares entities (<!ENTITY>), which are refused. Remove the DOCTYPE.")
            if not doctype:
                raise _NeedMore
            return doctype.end()
        tag = _TAG.match(data, start)
        if not tag or (b"<" in tag[3] and _ROW_START.search(tag[3])):
            return self._damaged(block, start)
        closing, name, _, empty = tag.groups()
        if name.lower() == b"row" and not closing:
            return self._row(block, tag)
        if closing:
            if self.open[-1:] != [name]:
                return self._damaged(block, start)
            self.open.pop()
            return tag.end()
        if self.open:
            self.other_element = self.other_element or name
        if not empty:
            if len(self.open) == _MAX_DEPTH:
                raise DataError(f"its XML is nested over {_MAX_DEPTH} deep, which is the limit.")
            self.open.append(name)
        return tag.end()

    def _damaged(self, block: _Block, start: int) -> int:
        """Reject what stands from here to the next row or closing tag."""
        if not self.open and not block.last and not _ROW_START.search(block.data, start + 1):
            raise _NeedMore
        if not self.open:
            raise DataError(f"it is not well-formed XML, at {_shown(block.data[start:])!r}.")
        next_piece = re.compile(rb"<(?i:row)[\s/>]|</" + re.escape(self.open[-1]) + rb"\s*>").search(
            block.data, start + 1
        )
        if not next_piece:
            raise _NeedMore
        self._reject(block, start, start + len(block.data[start : next_piece.start()].rstrip()))
        return next_piece.start()

    def _row(self, block: _Block, tag: re.Match[bytes]) -> int:
        if not self.open:
            raise DataError("its <row> elements have no root tag around them, so a cut could not be noticed. Add one.")
        if self.around_rows is None:
            self.around_rows = list(self.open)
            names = [name.decode(errors="surrogateescape") for name in self.open]
            self.shape.header = '<?xml version="1.0" encoding="utf-8"?>\n' + "".join(f"<{name}>" for name in names)
            self.shape.footer = "".join(f"</{name}>" for name in reversed(names))
        content, end = b"", tag.end()
        if not tag[4]:
            if not (closing := _closing_row_tag(block, end)):
                return self._damaged(block, tag.start())
            content, end = block.data[end : closing.start()], closing.end()
        try:
            written = attributes(tag[3])
            inner = children(content) if b"<" in content else []
        except BadValue:
            self._reject(block, tag.start(), end)
            return end
        self._note([name for name, _ in (*written, *inner)])
        try:
            block.single.append(
                (tag.start(), end, Reason.KEPT, [_pick(column, written, inner) for column in self.columns])
            )
        except BadValue:
            self._reject(block, tag.start(), end, Reason.BAD_VALUE)
        return end

    def _plain_run(self, block: _Block, start: int) -> int | None:
        rows = plain_rows(block.data, start, self.columns)
        if rows is None:
            return None
        self._note(rows.attributes)
        run = Records(block.data, 0, rows.starts, rows.ends, [], np.zeros(len(rows.starts), np.uint8))
        for values in rows.values:
            if (encoded := matches(values, _NEEDS_DECODING)).any():
                texts = [_text_or_none(value) for value in values.filter(pa.array(encoded)).to_pylist()]
                run.reasons[np.flatnonzero(encoded)[[text is None for text in texts]]] = Reason.BAD_VALUE
                values = replaced(values, encoded, texts)  # noqa: PLW2901
            run.values.append(values)
        block.close_run()
        block.runs.append(run)
        return int(rows.ends[-1])

    def _note(self, names: Sequence[str]) -> None:
        if self.shape.unseen:
            self.shape.note_columns(names)
            self.shape.unseen = [column for column in self.shape.unseen if fold(column) not in map(fold, names)]

    def _reject(self, block: _Block, start: int, end: int, reason: Reason = Reason.BAD_XML) -> None:
        block.single.append((start, end, reason, [None] * len(self.columns)))


def _closing_row_tag(block: _Block, position: int) -> re.Match[bytes] | None:
    while edge := _ROW_EDGE.search(block.data, position):
        if edge[0].upper() not in _CLOSERS:
            return edge if edge[0].startswith(b"</") else None
        position = _past(block.data, _CLOSERS[edge[0].upper()], edge.end())
    if not block.last:
        raise _NeedMore
    return None


def _past(data: bytes, closer: bytes, position: int) -> int:
    if (found := data.find(closer, position)) < 0:
        raise _NeedMore
    return found + len(closer)


def _pick(column: str, written: list[tuple[str, bytes]], inner: list[tuple[str, bytes | None]]) -> bytes | None:
    found = [_text_or_none(value) for name, value in written if fold(name) == fold(column)]
    found = found or [text for name, text in inner if fold(name) == fold(column)]
    if None in found or len(found) > 1:
        raise BadValue
    return found[0] if found else None


def _text_or_none(written: bytes) -> bytes | None:
    if not re.search(_NEEDS_DECODING.encode(), written):
        return written
    try:
        return attribute_text(written)
    except BadValue:
        # Bytes that do not decode are passed on, to be reported as a matter of encoding.
        return written if decode(pa.array([written]))[1][0] else None


def _shown(text: bytes) -> str:
    return text[:60].decode(errors="replace")
