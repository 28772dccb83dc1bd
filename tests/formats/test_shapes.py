"""With no column wanted, every format says which it has."""

import pytest

from formats import test_avro, test_orc, test_workbook
from formats.harness import read

MANY = [f"k{n}" for n in range(150)]
FILES = {
    "a.csv": (lambda: "Export\n\nu;city\nb;East\na;\n", ["u", "city"], 3),
    "export": (lambda: "u\tcity\nb\tEast\na\tWest\n", ["u", "city"], 1),
    "one.csv": (lambda: "u\nb\na\n", ["u"], 1),
    "a.xlsx": (lambda: test_workbook.xlsx(notes=[["Hi"]], data=[["Orders"], *test_workbook.TABLE]), ["uid", "at"], 2),
    "a.jsonl": (lambda: '{"u":{"id":1}}\n{' + ",".join(f'"{key}":1' for key in MANY) + "}", ["u.id", *MANY], None),
    "a.json": (lambda: '[{"u":1},{"v":2}]', ["u", "v"], None),
    "a.xml": (lambda: '<r><row u="1"/><row u="1"><v>2</v></row></r>', ["u", "v"], None),
    "a.orc": (lambda: test_orc.written({"u": [1, 2]}), ["u"], None),
    "a.avro": (lambda: test_avro.written({"u": "long"}, [{"u": 1}] * 2), ["u"], None),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_shows_its_columns_and_header_row(name):
    content, columns, header_row = FILES[name]
    found = read(content(), "", name)
    shape = found.audit.files[0].shape
    assert (shape.columns, shape.header_row, found.counts["kept"]) == (columns, header_row, 2)


@pytest.mark.parametrize(("format_name", "columns"), [("key-value", ["key", "value"]), ("lines", ["line"])])
def test_a_fixed_format_shows_its_own(format_name, columns):
    assert read("1,2\n", "", "a", format=format_name).audit.files[0].shape.columns == columns
