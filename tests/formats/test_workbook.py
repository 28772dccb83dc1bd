import io
import re
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
import xlwt

from formats.harness import read, refusal
from packing.packers import COMPRESSORS, zipped
from uniques.formats.workbook import sheets

TABLE = [["uid", "at"], [13800000000, datetime(2025, 3, 1, 9, 30)], ["007", "2025/3/2"]]
CLEAN = [("13800000000", "2025-03-01"), ("007", "2025-03-02")]


def xlsx(hidden=(), merged=(), number_format=None, **tables):
    book, sink = openpyxl.Workbook(), io.BytesIO()
    for name, rows in tables.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for top, bottom, left, right in merged:
            sheet.merge_cells(start_row=top + 1, end_row=bottom + 1, start_column=left + 1, end_column=right + 1)
        if number_format:
            sheet["A2"].number_format = number_format
    book.save(sink)
    return sink.getvalue()


def xls(rows, merged=(), number_format="General"):
    book, sink = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("data", cell_overwrite_ok=True)
    for area in merged:
        sheet.merge(*area)
    for number, row in enumerate(rows):
        for index, cell in enumerate(row):
            style = xlwt.easyxf(num_format_str="yyyy-mm-dd" if isinstance(cell, date) else number_format)
            sheet.write(number, index, cell, style)
    book.save(sink)
    return sink.getvalue()


def ods(rows, merged=()):
    spans = {(top, left): (bottom + 1 - top, right + 1 - left) for top, bottom, left, right in merged}

    def cell(value, place):
        start = "<table:table-cell"
        if place in spans:
            start += ' table:number-rows-spanned="{}" table:number-columns-spanned="{}"'.format(*spans[place])
        if value is None:
            return "<table:covered-table-cell/>"
        if isinstance(value, date):
            return f'{start} office:value-type="date" office:date-value="{value.isoformat()}"/>'
        if not isinstance(value, str):
            return f'{start} office:value-type="float" office:value="{value}"/>'
        if value.startswith("="):
            return f'{start} table:formula="of:{value}"/>'
        return f'{start} office:value-type="string"><text:p>{value}</text:p></table:table-cell>'

    cells = ("".join(cell(value, (top, left)) for left, value in enumerate(row)) for top, row in enumerate(rows))
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    content = f'<office:spreadsheet {names}><table:table table:name="data">{table}</table:table></office:spreadsheet>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def changed(book, old, new):
    with zipfile.ZipFile(io.BytesIO(book)) as parts:
        pattern = re.escape(old) if isinstance(old, bytes) else old
        return zipped({name: re.sub(pattern, new, parts.read(name)) for name in parts.namelist()})


SAVED = {
    "xlsx": lambda: xlsx(data=TABLE),
    "xls": lambda: xls(TABLE),
    "ods": lambda: ods(TABLE),
    "titles and a margin": lambda: xlsx(data=[[], [None, "Orders"], [], *([None, *row] for row in TABLE)]),
    "several sheets": lambda: xlsx(notes=[["Read me"]], data=TABLE, old=TABLE[:2], hidden=["old"]),
    "dimension from row 0": lambda: changed(xlsx(data=TABLE), b'ref="A1:B3"', b'ref="A0:B3"'),
    "a Chinese format": lambda: xlsx(data=TABLE, number_format="G/通用格式"),
    "a Chinese format in xls": lambda: xls(TABLE, number_format="G/通用格式"),
    "a unit in the format": lambda: xlsx(data=TABLE, number_format="#,##0 EUR"),
    "gzipped": lambda: COMPRESSORS["gzip"](xlsx(data=TABLE)),
    "in a zip": lambda: zipped({"a.xlsx": xlsx(data=TABLE)}),
    "text under a workbook's name": lambda: "uid\tat\n13800000000\t2025-03-01\n007\t2025-03-02\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_workbook_saved_any_way_gives_the_clean_result(way):
    found = read(SAVED[way](), "uid,at=day", "a.xls", tasks=2)
    assert (found.rows, found.rejects) == (CLEAN, [])


def test_cells_are_spelt_as_a_spreadsheet_shows_them_and_records_are_csv():
    cells = [7.0, 0.1 + 0.2, 1e-7, 1234567890123456, True, date(2025, 3, 1), "#N/A", 'a,"b"\nc']
    found = read(xlsx(data=[["n", "v"], *([1, cell] for cell in cells)]), "v", "a.xlsx", with_record=True)
    assert found.values == ["7", "0.3", "0.0000001", "1234567890123456", "true", "2025-03-01", None, 'a,"b"\nc']
    assert (found.audit.files[0].shape.header, found.rows[-1][1]) == ("n,v", '1,"a,""b""\nc"')


@pytest.mark.parametrize("save", [lambda rows, merged: xlsx(data=rows, merged=merged), xls, ods])
def test_each_cell_of_a_merged_range_has_its_value(save):
    rows = [
        [None] * 4,
        ["Orders", None, None, None],
        ["city", "uid", "amount", None],
        [None, None, "gross", "net"],
        ["East", "a", 1, None],
        [None, "b", 3, 2],
        [None, "小计", 4, 3],
        ["West", "a", 2, 2],
        ["合计", None, 6, 5],
        ["Made by Ann", None, None, None],
    ]
    across, down = [(1, 1, 0, 3), (2, 2, 2, 3), (4, 4, 2, 3), (8, 8, 0, 1), (9, 9, 0, 3)], [(2, 3, 0, 0), (2, 3, 1, 1)]
    found = read(save(rows, [*across, *down, (4, 6, 0, 0)]), "uid,city,net", "a.xlsx")
    assert found.rows == [("a", "East", "1"), ("b", "East", "2"), ("a", "West", "2")]
    assert found.counts == {"kept": 3, "blank": 1, "header": 4, "total_row": 2}


FORMULAS = [["uid", "key"], ["a", "=UPPER(A2)"], ["合计", "=COUNTA(B2)"]]
NO_VALUE = re.compile(rb"<v ?/>|<v></v>")


def with_results(result):
    return changed(xlsx(data=FORMULAS), NO_VALUE, result)


@pytest.mark.parametrize(
    "save", [lambda: xlsx(data=FORMULAS), lambda: ods(FORMULAS), lambda: with_results(b"<v>0</v>")]
)
def test_a_formula_with_no_saved_result_fails_only_where_it_is_wanted(save):
    book = save()
    assert "column 'key', in the row 'a,', has a formula" in refusal(book, "uid,key", "a.xlsx")
    assert "has a formula" in refusal(book, "uid", "a.xlsx", with_record=True)
    found = read(book, "uid", "a.xlsx")
    assert (found.values, found.rejects) == (["a"], [("a.xlsx", 3, "total_row", "合计,")])


def test_a_saved_result_may_be_zero_or_empty():
    assert read(changed(with_results(b"<v>0</v>"), b"fullCalcOnLoad", b"calcOnSave"), "key", "a.xlsx").values == ["0"]
    assert read(changed(with_results(b"<v></v>"), b'r="B2"', b'r="B2" t="str"'), "key", "a.xlsx").values == [None]


@pytest.mark.parametrize("save", [lambda rows: xlsx(data=rows), xls, ods])
def test_an_id_in_a_number_cell_has_at_most_15_digits(save):
    book = save([["short", "text", "long"], [10**15 - 1, "110101199003077777", 10**15]])
    found = read(book, "short,text,long", "a.xlsx", required=(("f0", "f1"),), with_record=True)
    assert found.rows == [(*(cells := (str(10**15 - 1), "110101199003077777", str(10**15))), ",".join(cells))]
    assert "1000000000000000 in column 'long' has been rounded" in refusal(book, "long", "a.xlsx", required=(("f0",),))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('<meta charset="utf-8">\n<table><tr><td>uid</td></tr></table>', "HTML"),
        ("MIME-Version: 1.0\nContent-Type: text/html\n\n<html>", "HTML"),
        ('<?xml version="1.0"?>\n<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">', "Excel's XML"),
    ],
)
def test_markup_under_a_workbooks_name_is_named(text, kind):
    assert f"it is {kind}" in refusal(text, "uid", "a.xls")


def test_sheet_chooses_where_several_have_the_columns():
    book = xlsx(march=TABLE, april=[["uid"], ["z"]])
    assert "--sheet among: march, april" in refusal(book, "uid", "a.xlsx")
    assert read(book, "uid", "a.xlsx", sheet="April").values == ["z"]
    assert "no sheet 'may'" in refusal(book, "uid", "a.xlsx", sheet="may")
    assert "sheet 'march': no column 'id'" in refusal(book, "id", "a.xlsx")


def test_a_fixed_format_is_read_from_a_sheet_and_lines_are_not():
    book = xlsx(notes=[["Prices"]], data=[["tea", 1, date(2014, 1, 1), "m", "East", "x"]])
    assert read(book, "product,province", "a.xlsx", format="products").rows == [("tea", "East")]
    assert "it is a workbook" in refusal(book, "line=line", "a.xlsx", format="lines")


@pytest.mark.parametrize(
    "damage",
    [
        lambda: xlsx(data=TABLE)[:-30],
        lambda: xls(TABLE)[:1500],
        lambda: changed(xlsx(data=TABLE), b"</row></sheetData>", b"<"),
        lambda: zipped({"mimetype": "", "content.xml": "<a/>"}, zipfile.ZIP_STORED).replace(b"<a/>", b"<b/>"),
    ],
)
def test_a_damaged_workbook_fails_by_name(damage):
    message = refusal(damage(), "uid", "a.xlsx")
    assert message.startswith("a.xlsx: ") and "cut or damaged" in message


def test_a_workbook_that_expands_past_a_limit_is_refused(monkeypatch):
    book = xlsx(data=TABLE)
    for far in (b'r="XFD6000"', b'r="XFD1048576"'):
        assert "over 2 GiB of memory" in refusal(changed(book, b'r="B3"', far), "uid", "a.xlsx")
    monkeypatch.setattr(sheets, "MAX_UNPACKED_BYTES", len(book))
    assert "unpacks to over" in refusal(book, "uid", "a.xlsx")


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setattr(sheets, "find_spec", lambda _: None)
    assert "pip install '.[workbooks]'" in refusal(xlsx(data=TABLE), "uid", "a.xlsx")
