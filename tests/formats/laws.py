"""Laws that hold for any input. Hypothesis feeds them in the suite, and the fuzzer outside it."""

import csv
import io
import json
import re
import unicodedata
from datetime import datetime, timedelta, timezone

import pyarrow as pa
from lxml import etree

from formats.harness import read
from uniques.errors import DataError, UniquesError
from uniques.values.periods import iso_text, period_labels
from uniques.values.rules import PERIODS, WHITE_SPACE
from uniques.values.times import parse_times

LENIENT = {"max_rejects": "100%", "columns_must_occur": False}
_EPOCH = datetime(1970, 1, 1)


# What a sound parser may refuse in any format: bytes that are no text, or that pass for the start of a packed file.
_NO_TEXT = rb"\0|\A(?:\xff\xfe|\xfe\xff|PAR1|BZh|Rar!|7z|SQLite|[^\n]{1,5}\Z)|\A[\x00-\x08\x0e-\x1f\xd0\xfd]"


def attempt(data, columns, name, **options):
    """The outcome, or None for a refusal. Any other exception is a crash."""
    try:
        return read(data, columns, name, **LENIENT, **options)
    except UniquesError:
        return None


def any_split_agrees(data, columns, name, block, tasks, **options):
    """Blocks and cuts change neither the values, the ledger and the rejects, nor whether the file is refused.

    Gives None for a refusal. The caller must check that the bytes call for one.
    """
    whole = attempt(data, columns, name, **options)
    parts = attempt(data, columns, name, block=block, tasks=tasks, **options)
    assert (whole is None) == (parts is None)
    if whole:
        assert (parts.rows, parts.rejects, parts.ledger) == (whole.rows, whole.rejects, whole.ledger)
        assert (len(whole.rows), len(whole.rejects)) == (whole.counts["kept"], sum(whole.ledger.rejected.values()))
    return whole


def lines_of(data):
    """A file's lines, or None for one that may be packed, or end its lines with CR."""
    if (b"\n" not in data and b"\r" in data) or data.startswith((b"\x1f\x8b", b"PK", b"\xfd7z", b"(\xb5/\xfd")):
        return None
    lines = data.decode(errors="surrogateescape").removesuffix("\n").split("\n") if data else []
    return [line.removesuffix("\r").removeprefix("\ufeff") for line in lines]


def lines_agree_with_split(data, block, tasks):
    found, lines = any_split_agrees(data, "line=line", "a", block, tasks, format="lines"), lines_of(data)
    if lines is not None:
        if not found:
            assert re.search(_NO_TEXT, data)
            return
        assert found.ledger.read == len(lines)
        assert found.values == [line for line in lines if line.strip(WHITE_SPACE) and _is_text(line)]


def csv_agrees_with_python(data, sep, block, tasks):
    found = any_split_agrees(data, "1=line,2=line", "a.csv", block, tasks, sep=sep, quote="double")
    # Where we differ on purpose: a lone CR ends no row, a BOM is dropped, and a space may stand before a quote.
    if lines_of(data) is None or re.search(rb'\r(?!\n)|\xef\xbb\xbf| "|\0|(?i:sep=)', data):
        return
    text = io.StringIO(data.decode(errors="surrogateescape"), newline="")
    try:
        rows = list(csv.reader(text, delimiter=sep, strict=True))
    except csv.Error:
        return
    filled = [row for row in rows if any(cell.strip(WHITE_SPACE) for cell in row)]
    if found:
        assert found.ledger.read == len(rows)
        assert found.rows == [tuple(row[:2]) for row in filled if len(row) > 1 and _is_text(row[0] + row[1])]
    else:
        assert not filled or len(filled[0]) < 2 or re.search(_NO_TEXT, data)


def xml_agrees_with_lxml(data, block, tasks):
    found = any_split_agrees(data, "a=line,Id=line", "a.xml", block, tasks)
    try:
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True))
    except etree.XMLSyntaxError:
        return
    # Only a plain table has one right reading.
    rows = list(root.iterchildren("*"))
    names = [[*row.attrib, *(child.tag for child in row.iterchildren("*"))] for row in rows]
    if (
        re.search(rb"<!DOCTYPE|encoding|xmlns|xml:|\0", data)
        or not data.lstrip().startswith(b"<")
        or any(text.strip(" \t\r\n") for text in root.xpath("text()"))
        or [element for element in root.iter("*") if element.tag.lower() == "row"] != rows
        or any(len({name.casefold() for name in listed}) < len(listed) for listed in names)
    ):
        return

    def value(row, column):
        cells = {**row.attrib, **{child.tag: child.xpath("string()") for child in row.iterchildren("*")}}
        return next((text for name, text in cells.items() if name.casefold() == column), None)

    assert found
    assert (found.rows, found.rejects) == ([(value(row, "a"), value(row, "id")) for row in rows], [])


def json_agrees_with_python(data, block, tasks):
    found, lines = any_split_agrees(data, "a=line,u.id=line", "a.jsonl", block, tasks), lines_of(data)
    if lines is None:
        return
    if not found:
        # Mixed line ends, one document, deep nesting, or a wanted key in a second spelling.
        assert re.search(_NO_TEXT + rb"|\r(?!\n)|\A\W*(?:\[\s*\{|\{\s*\n)|(?:[\[{].*){200}|[AUID]|\\u", data)
        return
    if found.audit.files[0].shape.format == "json-array":
        return
    assert found.ledger.read == len(lines)
    rejected = {line for _, line, _, _ in found.rejects}
    kept = [n for n, line in enumerate(lines, 1) if line.strip(WHITE_SPACE) and n not in rejected]
    rows = dict(zip(kept, found.rows, strict=True))
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line, parse_int=lambda n: "0" if n == "-0" else n, parse_float=str, parse_constant=int)
        except ValueError:
            continue
        if not isinstance(record, dict):
            assert number in rejected
            continue
        wanted = [record.get("a"), record["u"].get("id") if isinstance(record.get("u"), dict) else None]
        wanted = [json.dumps(value) if isinstance(value, bool) else value for value in wanted]
        if all(isinstance(value, str) and _is_text(value) for value in wanted):
            assert rows[number] == tuple(wanted)
        elif number in rows:
            assert all(value in (None, ours) for value, ours in zip(wanted, rows[number], strict=True))


def times_stand_alone(texts, zone, pattern):
    """A time does not depend on its neighbours, and plain ISO 8601 agrees with `datetime`."""
    alone = [_times([text], zone, pattern) for text in texts]
    together = _times([*texts, "no time"], zone, pattern)
    if None in alone:
        # Only a day and month in either order may be refused, or digits that are both an epoch and a compact time.
        doubtful = [unicodedata.normalize("NFKC", text) for text, found in zip(texts, alone, strict=True) if not found]
        assert all(re.match(r"\d\d?[-/.] ?\d|(?:19|20)\d{8}", text) for text in doubtful)
        assert together is None or all(text.isdigit() for text in doubtful)
        return
    assert together[:-1] == [found[0] for found in alone]
    for text, found in zip(texts, together, strict=False):
        iso = re.fullmatch(r"[1-8]\d{3}-\d\d-\d\d(T([01]\d|2[0-3]):\d\d:[0-5]\d([+-]\d\d:[0-5]\d)?)?", text, re.ASCII)
        if iso and not zone and not pattern:
            assert (found and found[:2]) == _by_datetime(text)


def _times(texts, zone, pattern):
    try:
        times = parse_times(pa.array(texts, pa.string()), zone, pattern)
    except DataError:
        return None
    labels = [period_labels(times, every).to_pylist() for every in PERIODS]
    shown = zip(iso_text(times).to_pylist(), times.instant.tolist(), times.has_clock.tolist(), *labels, strict=True)
    found = [row if valid else None for row, valid in zip(shown, times.valid, strict=True)]
    assert all(row[0].replace(" ", "T").startswith(row[3]) for row in found if row)
    return found


def _by_datetime(text):
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    instant = moment.astimezone(timezone.utc).replace(tzinfo=None) if moment.tzinfo else moment
    return f"{moment:%Y-%m-%d %H:%M:%S.%f}", (instant - _EPOCH) // timedelta(microseconds=1)


def _is_text(text):
    return not re.search("[\ud800-\udfff]", text)
