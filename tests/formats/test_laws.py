"""The laws of laws.py, on seeded input: well-formed tables, and heaps of awkward pieces."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from formats import laws
from formats.harness import read
from uniques.errors import DataError

blocks, tasks = st.integers(1, 40), st.integers(1, 5)
few = settings(max_examples=40)
cells = st.text("ab7 ,;\"'\n<&>\\é葱\t", max_size=6)


def heaps(*pieces):
    encoded = [piece if isinstance(piece, bytes) else piece.encode() for piece in pieces]
    return st.lists(st.sampled_from(encoded), max_size=30).map(b"".join)


@few
@given(
    st.lists(st.lists(cells, min_size=2, max_size=3), max_size=8), st.sampled_from(",;"), st.booleans(), blocks, tasks
)
def test_what_csv_writes_is_read_back(table, sep, quote_all, block, tasks):
    text = io.StringIO()
    csv.writer(text, delimiter=sep, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerows(table)
    found = read(text.getvalue(), "1=line,2=line", sep=sep, block=block, tasks=tasks)
    assert found.rows == [tuple(row[:2]) for row in table if "".join(row).strip()]
    assert found.ledger.read == len(table)


@few
@given(heaps("a", "b,", ",", '"', '""', '"x\ny"', "\n", "\r\n", "é", b"\xff"), blocks, tasks)
def test_any_csv_agrees_with_python(data, block, tasks):
    laws.csv_agrees_with_python(b"k,v\n" + data, ",", block, tasks)


@few
@given(
    heaps("uid,city\n", "Export,\n", "u1,", "u2", "East", '"', "\n", "\r\n", ",\n", "Total,3\n", "\ufeff"),
    blocks,
    tasks,
)
def test_headers_and_totals_survive_any_split(data, block, tasks):
    found = laws.any_split_agrees(b"Export,\nuid,city\n" + data, "city,uid", "a.csv", block, tasks, with_record=True)
    assert found or b'"' in data or b"uid" in data


@settings(max_examples=80)
@given(
    st.lists(
        st.sampled_from(
            ["a,1", "b,2", "c,", "", "小计,1", "合计,3", "Total,3", "a Total,1", "By: me,", "day,n", "k,v"]
        ),
        max_size=8,
    ),
    blocks,
    tasks,
)
def test_subtotals_notes_and_second_tables_survive_any_split(rows, block, tasks):
    found = laws.any_split_agrees("\n".join(["k,v", "z,0", *rows, ""]).encode(), "k,v", "a.csv", block, tasks)
    assert found.ledger.read == len(rows) + 2 if found else "day,n" in rows


@few
@given(heaps("Prices\n", "tea\t1\t2014/1/1\tm\tEast\t\n", "p\tq\td\tm\tr\tc\n", "\t", "7", "\n"), blocks, tasks)
def test_fixed_formats_survive_any_split(data, block, tasks):
    found = laws.any_split_agrees(data, "product,date=day", "p", block, tasks, format="products")
    assert found or not data.startswith(b"tea")


@few
@given(heaps("a", "b", " ", "\n", "\r\n", "\r", "\ufeff", "\u3000", b"\xef", b"\xff"), blocks, tasks)
def test_lines_agree_with_split(data, block, tasks):
    laws.lines_agree_with_split(data, block, tasks)


@few
@given(
    st.lists(st.tuples(st.dictionaries(st.sampled_from(["a", "Id", "T"]), cells), st.booleans()), max_size=12),
    blocks,
    tasks,
)
def test_what_lxml_writes_is_read_back(rows, block, tasks):
    root = etree.Element("rows")
    for values, as_children in rows:
        row = etree.SubElement(root, "row", {} if as_children else values)
        row.tail = "\n"
        for name in values if as_children else ():
            etree.SubElement(row, name).text = values[name]
    data, wanted = etree.tostring(root), [(values.get("a"), values.get("Id")) for values, _ in rows]
    assert laws.any_split_agrees(data, "a=line,Id=line", "a.xml", block, tasks).rows == wanted


@few
@given(
    heaps(
        *('<row a="1"/>\n', '<row Id="2" a="&lt;&#65;" />\n', "<row a='3'>", "</row>", "<Id>4</Id>", '<row a="', '"'),
        *("<!--", "-->", "<![CDATA[", "]]>", "<t>", "</t>", "\n", "/>", "&#x1B;"),
    ),
    blocks,
    tasks,
)
def test_any_xml_agrees_with_lxml(data, block, tasks):
    laws.xml_agrees_with_lxml(b"<r>\n" + data + b"</r>\n", block, tasks)


@settings(max_examples=25)
@given(
    st.lists(heaps("x", "&lt;", "&gt;", "&amp;", "lt;", "&quot;", "&apos;", "&#xA;", "&#xD;"), min_size=3),
    blocks,
    tasks,
)
def test_a_run_of_plain_rows_agrees_with_lxml(values, block, tasks):
    laws.xml_agrees_with_lxml(b"<r>%s</r>" % b"".join(b'<row a="%s" />\n' % value for value in values), block, tasks)


@settings(max_examples=25)
@given(
    heaps('{"a":1,"u":{"id":"x"}}\n', '{"a":-0}\n', '{"a":2}{"a":3}\n', '{"a":4,"z":Inf}\n', '{"b":5}\n'), blocks, tasks
)
def test_json_of_steady_types_which_arrow_reads_agrees_with_python(data, block, tasks):
    laws.json_agrees_with_python(data, block, tasks)


scalars = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), cells)
objects = st.dictionaries(
    st.sampled_from(["a", "A", "u", "u.id", "z"]), scalars | st.dictionaries(st.sampled_from(["id", "ID"]), scalars)
)


@few
@given(
    st.lists(objects.map(json.dumps) | st.sampled_from(["", "[1]", '{"a":1}{"a":2}', '{"a":']), max_size=8),
    blocks,
    tasks,
)
def test_json_agrees_with_python(lines, block, tasks):
    laws.json_agrees_with_python("\n".join(lines).encode(), block, tasks)


@few
@given(st.lists(st.datetimes().map(lambda t: t.isoformat()[:19]) | st.text("0123-:T+Z ", max_size=14), max_size=4))
def test_a_time_does_not_depend_on_its_neighbours(texts):
    laws.times_stand_alone([text.strip() for text in texts], None, None)


@settings(max_examples=30)
@given(st.lists(heaps("u1,East\n", "u2,\n", ",West\n", "\n", "x\n"), min_size=1, max_size=4), st.randoms(), tasks)
def test_any_order_of_files_gives_the_same_rows_and_ledger(contents, random, tasks):
    files = [(f"{number}.csv", b"uid,city\n" + content) for number, content in enumerate(contents)]
    options = {"required": (("f0",),), "max_rejects": "100%", "with_place": False}
    one = read(dict(files), "uid,city", **options)
    other = read(dict(random.sample(files, len(files))), "uid,city", tasks=tasks, **options)
    assert sorted(other.rows, key=repr) == sorted(one.rows, key=repr)
    assert (other.counts, sorted(other.rejects)) == (one.counts, sorted(one.rejects))
    assert sorted(other.ledger.files, key=repr) == sorted(one.ledger.files, key=repr)
    assert one.ledger.read == sum(content.count(b"\n") for _, content in files)


@pytest.mark.parametrize(
    ("law", "arguments"),
    [
        (laws.lines_agree_with_split, (b"one\ntwo\n", 3, 2)),
        (laws.csv_agrees_with_python, ("k,v\né,1\n".encode(), ",", 3, 2)),
        (laws.xml_agrees_with_lxml, (b'<r><row a="1"/></r>', 3, 2)),
        (laws.json_agrees_with_python, (b'{"a":1}\n', 3, 2)),
        (laws.times_stand_alone, (["2014-10-03"], None, None)),
    ],
)
def test_no_law_holds_for_a_parser_that_refuses_everything(law, arguments, monkeypatch):
    def refuse(*_, **__):
        raise DataError("no")

    law(*arguments)
    monkeypatch.setattr(laws, "read", refuse)
    monkeypatch.setattr(laws, "parse_times", refuse)
    with pytest.raises(AssertionError):
        law(*arguments)
