"""JSON whose objects are in an array, or each on several lines. It is turned into JSON Lines as it streams.

Python's `json` only finds where each object ends. The text is passed on as it stands, so numbers stay as written.
"""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from uniques.errors import DataError
from uniques.formats.json.lines import JsonlParser
from uniques.formats.json.syntax import TooDeep
from uniques.formats.reading import Reading
from uniques.formats.records import MAX_RECORD_BYTES, RecordTooLong
from uniques.formats.stream import Start, as_utf8, read_head
from uniques.packing.chunks import Chunks
from uniques.packing.unpack import Member

_SCAN = json.JSONDecoder(parse_int=len, parse_float=len).raw_decode
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_AFTER_ITEM = re.compile(r"[ \t\r\n]*(?:,[ \t\r\n]*|(?=\]))")
_TAKE_OUT = "Take the records out, as `jq -c '.data[]'` does."
# Sound JSON has no line break inside a string, and no NUL at all.
_LINE_BREAK = re.compile(r"[\r\n][ \t\r\n]*")


def is_json_array(start: Start) -> bool:
    return bool(re.match(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*(?:\{\s*["}]|\]\s*\Z)|\{[ \t]*[\r\n]\s*")', start.data))


def open_json_array(member: Member, reading: Reading, columns: Sequence[str]) -> tuple[JsonlParser, Chunks]:
    texts = codecs.iterdecode(as_utf8(member.chunks, reading.encoding), "utf-8", "surrogateescape")
    head, whole_file, lines = read_head(_Items(texts).as_lines())
    parser = JsonlParser(Start("", head, whole_file), reading, columns)
    parser.shape.format = "json-array"
    return parser, lines


class _Items:
    """The items of an array, or of several that were joined into one file; or else objects one after another."""

    def __init__(self, texts: Iterator[str]) -> None:
        self.texts, self.in_array, self.count = texts, False, 0
        self.has_array = self.first_holds_objects = False

    def as_lines(self) -> Chunks:
        rest = fresh = ""
        for text in self.texts:
            fresh += text
            # A long item waits until its text has doubled, so that it is not read again for every chunk.
            if len(fresh) > len(rest) or len(rest) + len(fresh) > MAX_RECORD_BYTES:
                lines, rest = self._take(rest + fresh, False)
                fresh = ""
                yield from lines
        lines, _ = self._take(rest + fresh, True)
        if self.count == 1 and self.first_holds_objects and not self.has_array:
            raise DataError(f"it is one JSON document with a list of objects inside. {_TAKE_OUT}")
        yield from lines

    def _take(self, text: str, last: bool) -> tuple[list[bytes], str]:
        """The whole items at the start of the text, as one chunk of lines if there are any; and what is left."""
        items: list[str] = []
        position, fault = 0, "it has no closing ]"
        while (position := next(_SPACE.finditer(text, position)).end()) < len(text):
            if text[position] == ("]" if self.in_array else "["):
                self.in_array, self.has_array, position = not self.in_array, True, position + 1
                continue
            if not self.in_array and (self.has_array or text[position] != "{"):
                whole = "array" if self.has_array else "objects"
                raise DataError(f"{text[position:][:40]!r} stands outside its JSON {whole}. Check --format.")
            try:
                item, end = _SCAN(text, position)
            except RecursionError:
                raise TooDeep from None
            except json.JSONDecodeError as error:
                fault = error.msg
                break
            if not (after := (_AFTER_ITEM if self.in_array else _SPACE).match(text, end)):
                fault = "no comma or ] follows it"
                break
            if not (self.count or items or self.in_array):
                self.first_holds_objects = _holds_objects(item)
            items.append(text[position:end])
            position = after.end()
        self.count += len(items)
        # Damage looks like an item that goes on in the next chunk, until the file or the room for one record ends.
        if len(text) - position > MAX_RECORD_BYTES:
            cure = "" if self.has_array else f" Or is it one document? {_TAKE_OUT}"
            raise DataError(f"item {self.count + 1:,} of its JSON is damaged ({fault}), or {RecordTooLong()}{cure}")
        if last and (self.in_array or position < len(text)):
            raise DataError(f"its JSON is cut or damaged at item {self.count + 1:,}: {fault}.")
        lines = _LINE_BREAK.sub("", "\0".join([*items, ""])).replace("\0", "\n")
        return [lines.encode(errors="surrogateescape")] if items else [], text[position:]


def _holds_objects(document: dict[str, Any]) -> bool:
    inner = [document]
    for each in inner:
        if any(isinstance(value, list) and value and isinstance(value[0], dict) for value in each.values()):
            return True
        inner += (value for value in each.values() if isinstance(value, dict))
    return False
