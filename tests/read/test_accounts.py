"""The ledger's figures, places and thresholds."""

import pytest

from formats.harness import read, refusal
from uniques.formats.registry import FORMATS


def table(good, bad):
    return "a,b\n" + "1,2\n" * good + "\n" * 50 + "x\n" * bad


def test_every_record_has_one_reason():
    text = "Export\nid,t\na,2014-10-03\nb,2014-10-03\n,2014-10-03\n\nc\nd,soon\n"
    ledger = read(text, "id,t=day", required=(("f0",),)).ledger
    assert (ledger.read, ledger.kept, ledger.files) == (8, 2, [{"path": "a.csv", "read": 8}])
    assert ledger.skipped == {"blank": 1, "header": 2, "missing_id": 1}
    assert ledger.rejected == {"bad_time": 1, "field_count": 1}


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_zero_byte_file_has_no_records(format_name):
    assert read(b"", "1", "a", format=format_name).ledger.files == [{"path": "a", "read": 0}]


@pytest.mark.parametrize(("tasks", "block"), [(1, None), (4, None), (3, 5)])
def test_a_reject_has_its_line_in_the_file(tasks, block):
    found = read('a,b\r\n1,"two\r\nlines"\r\n\r\nx\r\n' + "1,2\r\n" * 20 + "y", "a", tasks=tasks, block=block)
    assert found.rejects == [("a.csv", 5, "field_count", "x"), ("a.csv", 26, "field_count", "y")]
    assert [tuple(sample.values()) for sample in found.ledger.reject_samples] == [each[:3] for each in found.rejects]


@pytest.mark.parametrize(
    ("good", "bad", "limit", "passes"),
    [
        *((3, 3, None, True), (2, 3, None, False), (10, 10, None, True), (209, 11, None, True), (208, 11, None, False)),
        *((0, 3, "3", True), (999, 4, "3", False), (99, 1, "0", False), (80, 20, "20%", True), (79, 20, "20%", False)),
    ],
)
def test_too_many_rejects_fail_the_run(good, bad, limit, passes):
    if passes:
        assert read(table(good, bad), "a", sep=",", max_rejects=limit).counts["field_count"] == bad
    else:
        assert f"a.csv: {bad} of {good + bad:,} records are rejected" in refusal(
            table(good, bad), "a", max_rejects=limit
        )


def test_the_share_is_of_each_file_and_the_message_shows_a_sample_and_the_cause():
    message = refusal({"good.csv": table(1000, 0), "bad.csv": table(1, 2)}, "a")
    assert "bad.csv:53: field_count: 'x'" in message and "Likely cause: rows have another number of fields" in message
