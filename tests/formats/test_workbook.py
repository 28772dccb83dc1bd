import io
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


def xlsx(hidden=(), **tables):
    book, sink = openpyxl.Workbook(), io.BytesIO()
    for name, rows in tables.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(sink)
    return sink.getvalue()


def xls(rows):
    book, sink = xlwt.Workbook(), io.BytesIO()
    sheet, as_date = book.add_sheet("data"), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for number, row in enumerate(rows):
        for index, cell in enumerate(row):
            sheet.write(number, index, cell, *[as_date] * isinstance(cell, date))
    book.save(sink)
    return sink.getvalue()


def ods(rows):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        if isinstance(value, date):
            return f'<table:table-cell office:value-type="date" office:date-value="{value.isoformat()}"/>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    table = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    content = f'<office:spreadsheet><table:table table:name="data">{table}</table:table></office:spreadsheet>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def changed(book, old, new):
    with zipfile.ZipFile(io.BytesIO(book)) as parts:
        return zipped({name: parts.read(name).replace(old, new) for name in parts.namelist()})


SAVED = {
    "xlsx": lambda: xlsx(data=TABLE),
    "xls": lambda: xls(TABLE),
    "ods": lambda: ods(TABLE),
    "titles and a margin": lambda: xlsx(data=[[], [None, "Orders"], [], *([None, *row] for row in TABLE)]),
    "several sheets": lambda: xlsx(notes=[["Read me"]], data=TABLE, old=TABLE[:2], hidden=["old"]),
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
