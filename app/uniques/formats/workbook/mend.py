"""Changes a workbook's bytes where Calamine would misread them, and finds the merged cells that it does not tell."""

import io
import re
import zipfile
from collections import defaultdict
from html import unescape
from xml.etree.ElementTree import iterparse

from uniques.formats.placeholders import NO_RESULT

# The first and the last cell, each as row and column from 0.
Range = tuple[tuple[int, int], tuple[int, int]]

# Calamine takes a format for a date's if it has any letter that a date's may have, as in `G/通用格式`, which is
# Chinese for `General`, or in `0 kg`. But no date's format has one of these, outside its quotes and brackets.
_OF_A_NUMBER = re.compile(r"(?i)G/[^\x00-\x7f]|standa|estándar|g[eé]n[eé]ral|geral|#|(?<![.,0])0")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')
_FORMAT_CODE = re.compile(rb'(?<=formatCode=")[^"]*')
# In `.xls` a format's record has a type, a size and a number; then its text's length, and whether that is UTF-16.
_FORMAT_RECORD = re.compile(rb"\x1e\x04(?=(..)..(.)\0([\0\1]))", re.DOTALL)
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension\s[^>]*?\bref="(?:[A-Z]*0|[A-Z]*\d+:[A-Z]*0"|[A-Z]*")[^>]*/>')
_FORMULA = re.compile(
    rb"<(?P<prefix>(?:\w+:)?)c(?P<attributes>(?:\s[^<>]*)?)>\s*<(?P=prefix)f\b[^<>]*(?:/>|>[^<]*</(?P=prefix)f>)\s*"
    rb"(?P<saved><(?P=prefix)v\b[^<>]*(?:/>|>(?P<result>[^<]*)</(?P=prefix)v>))?\s*</(?P=prefix)c>"
)
_ATTRIBUTES = rb'(?:\s+[\w:.-]+="[^"]*")*'
_EMPTY_OPEN_CELL = re.compile(rb"<table:table-cell(" + _ATTRIBUTES + rb")\s*(?:/>|></table:table-cell>)")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def mended(book: bytes) -> bytes:
    if not book.startswith(b"PK"):
        return _mended_xls(book)
    with zipfile.ZipFile(io.BytesIO(book)) as parts:
        names = parts.namelist()
        is_uncalculated = any(b"fullCalcOnLoad" in parts.read(name) for name in names if name.endswith("workbook.xml"))
        changed = {}
        for name in (name for name in names if name.endswith((".xml", "styles.bin"))):
            part = parts.read(name)
            if (new := _mended_part(name, part, is_uncalculated)) != part:
                changed[name] = new
        if not changed:
            return book
        with zipfile.ZipFile(sink := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out:
            for name in names:
                out.writestr(name, changed.pop(name) if name in changed else parts.read(name))
    return sink.getvalue()


def _mended_part(name: str, part: bytes, is_uncalculated: bool) -> bytes:
    if name.endswith("styles.bin"):
        return part.replace("G/".encode("utf-16-le"), "0 ".encode("utf-16-le"))
    if name.endswith("styles.xml"):
        return _FORMAT_CODE.sub(lambda code: b"0" if _is_for_numbers(unescape(code[0].decode())) else code[0], part)
    if name == "content.xml":
        return _EMPTY_OPEN_CELL.sub(_marked_open_cell, part) if b"table:formula=" in part else part
    # The range of cells is only a hint, and some exports write one that no sheet can have.
    if dimension := _DIMENSION.search(part, 0, 4096):
        part = part[: dimension.start()] + part[dimension.end() :]
    return _with_marked_formulas(part, is_uncalculated) if b"</f>" in part or b":f>" in part else part


def _is_for_numbers(number_format: str) -> bool:
    return bool(_OF_A_NUMBER.search(_LITERAL.sub("", number_format.partition(";")[0])))


def _mended_xls(book: bytes) -> bytes:
    """A number's format is replaced by zeros, so that no record moves."""
    changed = bytearray(book)
    for record in _FORMAT_RECORD.finditer(book):
        length, encoding = record[2][0], "utf-16-le" if record[3][0] else "latin-1"
        zeros, start = ("0" * length).encode(encoding), record.end() + 7
        text = book[start : start + len(zeros)].decode(encoding, "replace")
        if int.from_bytes(record[1], "little") == 5 + len(zeros) and _is_for_numbers(text):
            changed[start : start + len(zeros)] = zeros
    return bytes(changed)


def _with_marked_formulas(sheet: bytes, is_uncalculated: bool) -> bytes:
    """Libraries that write formulas cannot work them out. Most save no result; XlsxWriter saves 0 for each."""
    all_zero = is_uncalculated and all(found["result"] in (None, b"", b"0") for found in _FORMULA.finditer(sheet))

    def marked(cell: re.Match[bytes]) -> bytes:
        attributes, prefix = cell["attributes"], cell["prefix"]
        is_empty_text = cell["saved"] and not cell["result"] and b't="str"' in attributes
        if is_empty_text or (cell["result"] and not all_zero):
            return cell[0]
        untyped = re.sub(rb'\st="[^"]*"', b"", attributes)
        return b'<%bc%b t="str"><%bv>%b</%bv></%bc>' % (prefix, untyped, prefix, NO_RESULT.encode(), prefix, prefix)

    # A large sheet is copied only if it must be.
    return _FORMULA.sub(marked, sheet) if any(marked(cell) != cell[0] for cell in _FORMULA.finditer(sheet)) else sheet


def _marked_open_cell(cell: re.Match[bytes]) -> bytes:
    if b"table:formula=" not in cell[1] or re.search(rb"office:(?:\w+-)?value=", cell[1]):
        return cell[0]
    untyped = re.sub(rb'\soffice:value-type="[^"]*"', b"", cell[1])
    return b'<table:table-cell%b office:value-type="string" office:string-value="%b"/>' % (untyped, NO_RESULT.encode())


def open_document_merges(book: bytes, sheet: str) -> list[Range]:
    with zipfile.ZipFile(io.BytesIO(book)) as parts:
        content = parts.read("content.xml")
    if b"-spanned=" not in content:
        return []
    merges: dict[str, list[Range]] = defaultdict(list)
    name, row, column = "", 0, 0
    for event, element in iterparse(io.BytesIO(content), ("start", "end")):
        tag, counts = element.tag.removeprefix(_TABLE), element.attrib
        if event == "start":
            name, row = (counts.get(f"{_TABLE}name", ""), 0) if tag == "table" else (name, row)
        elif tag == "table-row":
            row, column = row + int(counts.get(f"{_TABLE}number-rows-repeated", 1)), 0
            element.clear()
        elif tag in ("table-cell", "covered-table-cell"):
            high, wide = (int(counts.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
            if high * wide > 1:
                merges[name].append(((row, column), (row + high - 1, column + wide - 1)))
            column += int(counts.get(f"{_TABLE}number-columns-repeated", 1))
    return merges[sheet]
