import pytest
from lxml import etree

from formats.harness import read, read_files, refusal

DUMP = '<?xml version="1.0" encoding="utf-8"?>\n<comments>\n{}</comments>'
ROWS = [f'  <row Id="{number}" UserId="{number}" />\n' for number in range(5)]


def users(text, **options):
    return read(text, "UserId", "c.xml", **options)


@pytest.mark.parametrize(
    "rows",
    [
        '<row UserId="5"/><row UserId="6"/>',
        "<row\r\n  userid = '5'\r\n/>\r\n<ROW UserId=\"&#54;\"></ROW>",
        '<row Text="x > y, UserId=&quot;9&quot;" UserId="5"/><row Text=\'UserId="9"\' UserId="6"/>',
        '<row UserId="5"/><!-- <row UserId="9"/> --><?pi <row UserId="9"/> ?><row OwnerUserId="9" UserId="6"/>',
        "<row><UserId>5</UserId></row><row><T><![CDATA[</row>]]></T><UserId> 6 </UserId></row>",
        '<page><row UserId="5"/></page><page><row UserId="6"/></page>',
    ],
)
def test_rows_need_not_be_one_a_line_and_nothing_else_is_a_record(rows):
    found = users(DUMP.format(rows))
    assert (found.values, found.counts) == (["5", "6"], {"kept": 2})


@pytest.mark.parametrize("fault", [b"&#xB;", b"&#x1B;", b"&nbsp;", b"a & b", b"\x1b", b"\xff", b"&#xD83D;"])
@pytest.mark.parametrize("row", [b'<row T="%s" UserId="7"/>', b"<row><T>%s</T><UserId>7</UserId></row>"])
def test_a_fault_in_an_unused_value_costs_nothing(row, fault):
    rows = "".join(ROWS).encode()
    assert users(b"<c>" + rows + row % fault + rows + b"</c>").values == [*"01234", "7", *"01234"]


def test_a_child_may_use_a_prefix_that_the_root_declares():
    found = users('<c xmlns:xsi="x"><row><T xsi:nil="true"/><UserId>7</UserId></row></c>', with_record=True)
    shape = found.audit.files[0].shape
    assert etree.fromstring((shape.header + found.rows[0][1] + shape.footer).encode()).findtext("row/UserId") == "7"


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ('<row Id="9" Text="cut', "bad_xml"),
        ("<row UserId=9 />", "bad_xml"),
        ('w Id="9" UserId="9" />', "bad_xml"),
        ('<rw Id="9" UserId="9" />', "bad_xml"),
        ('<row UserId="&#x1B;" />', "bad_value"),
        ('<row UserId="8" UserId="9" />', "bad_value"),
    ],
)
def test_a_damaged_row_is_rejected_alone(row, reason):
    found = users(DUMP.format("".join([*ROWS[:3], row + "\n", *ROWS[3:]])))
    assert (found.values, found.rejects) == ([*"01234"], [("c.xml", 6, reason, row)])


def test_a_dump_cut_at_any_byte_fails_by_name():
    text = DUMP.format("".join(ROWS[:3]))
    for length in range(1, len(text)):
        assert refusal(text[:length], "UserId", "c.xml", tasks=1 + length % 2).startswith("c.xml: its XML")


def test_rows_that_start_beyond_the_head_are_read_in_any_number_of_tasks():
    text = DUMP.format("<!-- licence -->\n" * 1000 + "".join(ROWS) * 400)
    assert users(text, tasks=3).values == [*"01234"] * 400


def test_no_dtd_is_loaded(write):
    dtd = write("c.dtd", '<!ATTLIST row UserId CDATA "default">')
    assert users(f'<!DOCTYPE c SYSTEM "{dtd}"><c><row/><row UserId="5"/></c>').values == [None, "5"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE c [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><c><row UserId="&b;"/></c>', "declares entities"),
        ('<c><comment UserId="5"/></c>', "records must be <row> elements"),
        ('<row UserId="5"/>', "no root tag"),
        ("UserId\n5\n", "it is not XML"),
        ('<c><row OwnerUserId="5"/></c>', "no column 'UserId'. The columns are: OwnerUserId."),
        ("<c>" * 201, "nested over 200 deep"),
    ],
)
def test_what_cannot_be_read_names_the_cause(text, cause):
    assert cause in refusal(text, "UserId", "c.xml")


def test_an_empty_root_has_no_records():
    assert users(DUMP.format("")).ledger.read == users("<comments/>").ledger.read == 0


def test_a_real_dump_agrees_with_lxml(real_data):
    path = real_data / "comments-french-meta.xml"
    wanted = [(row.get("UserId"), row.get("Text")) for row in etree.parse(path).getroot()]
    assert read_files([path], "UserId=line,Text=line", tasks=3).rows == wanted
