import csv
import io
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formats import harness, laws
from formats.harness import read, refusal
from packing.packers import zipped
from support import track

AWKWARD = ['5" nail, long', 'say "x",b', '5"', '"', 'a",', "one\ntwo", 'a\t"\n\nb', "C:\\"]
ROWS = ["a|b", '"a"|b', '"a""b"|c', '"a\\"b"|c', '5"|b', '""|b', '"a|b"|c', '"a, b"|c', '"a\nb"|c']
# More rows than the parser sees before it guesses a file's style.
DEEP = 3000


def as_python_writes(rows, sep):
    text = io.StringIO()
    csv.writer(text, delimiter=sep).writerows(rows)
    return text.getvalue()


def as_spark_writes(rows, sep):
    def cell(value):
        needs_quotes = any(character in value for character in sep + '"\n')
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"' if needs_quotes else value

    return "".join(sep.join(map(cell, row)) + "\n" for row in rows)


@pytest.mark.parametrize("write", [as_python_writes, as_spark_writes])
@pytest.mark.parametrize("sep", ",\t")
@pytest.mark.parametrize("depth", [0, DEEP])
def test_each_style_is_read_right_wherever_it_first_shows(write, sep, depth):
    rows = [("plain", "u", "z")] * depth + [(note, f"u{n}", note) for n, note in enumerate(AWKWARD)]
    text = write([("a", "u", "b"), *rows], sep)
    for block, tasks in ((None, 1), (997, 3)):
        found = read(text, "a=line,u,b=line", block=block, tasks=tasks)
        assert (found.rows, found.rejects) == (rows, [])


@settings(max_examples=60)
@given(
    st.lists(st.tuples(*[st.text('a"\\,\t\n', min_size=1, max_size=4).map("x{}".format)] * 2), max_size=5),
    st.sampled_from([(as_python_writes, "double"), (as_spark_writes, "backslash")]),
    st.sampled_from(",\t"),
    st.integers(1, 20),
)
def test_a_named_style_reads_back_what_was_written(rows, style, sep, block):
    text = style[0]([("a", "b"), *rows], sep)
    assert read(text, "a=line,b=line", sep=sep, quote=style[1], block=block, tasks=2).rows == rows


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(["a", "|", "|", '"', '""', '\\"', "\\", "\n", '"|', '|"']), max_size=20),
    st.sampled_from(",\t"),
    st.integers(1, 9),
    st.integers(1, 4),
)
def test_blocks_and_tasks_never_change_the_style(pieces, sep, block, tasks):
    data = ("k|v\n" + "".join(pieces)).replace("|", sep).encode()
    assert laws.any_split_agrees(data, "k=line,v=line", "a.csv", block, tasks, sep=sep) or b'"' in data


@pytest.mark.parametrize("sep", "\t|\x01")
@pytest.mark.parametrize("depth", [0, DEEP])
def test_stray_quotes_are_plain_characters(sep, depth):
    values = ["x"] * depth + ['"big', "a", '"a"', '5" nail', '"a" b', '"open']
    assert read(f"a{sep}b\n" + "".join(f"{value}{sep}1\n" for value in values), "a").values == values


@pytest.mark.parametrize("depth", [0, DEEP])
def test_quotes_that_fit_two_ways_are_refused_until_the_style_is_named(depth):
    text = "u\tnote\n" + "x\ty\n" * depth + 'a\t"first\nsecond\tpart"\n'
    assert "--quote" in refusal(text, "u", tasks=3)
    assert read(text, "u", quote="double").values[depth:] == ["a"]
    assert read(text, "u", quote="none").values[depth:] == ["a", "second"]


# Values that need no quotes, among which one alone shows the style.
@pytest.mark.parametrize(
    ("shown", "value"),
    [('"a""b"', 'a"b'), ('"a\\"b"', 'a"b'), ('"a\tb"', "a\tb"), ('"a\nb"', "a\nb"), ('""', "")],
)
@pytest.mark.parametrize("order", [1, -1])
def test_one_field_anywhere_settles_the_quotes_of_all_the_others(shown, value, order):
    cells = [('"#x"', "#x"), ('"Li, Na"', "Li, Na"), *[("p", "p")] * DEEP, (shown, value)][::order]
    text = "n\tv\n" + "".join(f"1\t{cell}\n" for cell, _ in cells)
    for block, tasks in ((None, 1), (997, 3)):
        assert read(text, "v=line", block=block, tasks=tasks).values == [value for _, value in cells]


@pytest.mark.parametrize("order", [1, -1])
def test_a_late_backslash_settles_the_backslashes_of_a_csv(order):
    rows = [("C:\\a, b", "1"), *[("p", "2")] * DEEP, ('5" nail', "3")][::order]
    assert read(as_spark_writes([("a", "b"), *rows], ","), "a,b", block=997, tasks=3).rows == rows


@pytest.mark.parametrize("order", [1, -1])
def test_one_typed_quote_anywhere_makes_the_others_plain(order):
    values = ['"a""b"', '""', *["p"] * DEEP, '5" nail'][::order]
    assert read("n\tv\n" + "".join(f"1\t{value}\n" for value in values), "v", block=997, tasks=3).values == values


def test_two_backslashes_in_quotes_are_refused_unless_the_file_shows_who_wrote_it():
    text = 'a,b\n"x\\\\y, z",1\n'
    assert "--quote" in refusal(text, "a")
    assert read(text, "b").values == ["1"]
    for other in ('"5"" nail",2\n', '"C:\\d, e",2\n', "p,2\r\n"):
        assert read(text + other, "a", block=5).values[0] == "x\\\\y, z"


@settings(max_examples=100)
@given(
    st.lists(st.tuples(*[st.text('a"\\,\t\n', min_size=1, max_size=4).map("x{}".format)] * 2), max_size=4),
    st.sampled_from([as_python_writes, as_spark_writes]),
    st.sampled_from(",\t"),
)
def test_what_a_program_wrote_is_read_back_or_refused(rows, write, sep):
    text = write([("a", "b"), *rows], sep)
    if found := laws.attempt(text, "a=line,b=line", "a.csv", sep=sep):
        assert (found.rows, found.rejects) == (rows, [])
    else:
        assert "--quote" in refusal(text, "a=line,b=line", sep=sep)


def test_each_member_of_an_archive_has_its_own_style():
    start = "n\tv\n" + '1\t"p"\n1\tq\n' * DEEP
    archive = zipped({"a.tsv": start + '1\t"a""b"\n', "b.tsv": start + '1\t5" nail\n'})
    assert read(archive, "v", "a.zip").values == ["p", "q"] * DEEP + ['a"b'] + ['"p"', "q"] * DEEP + ['5" nail']


def test_cells_pasted_from_excel_have_quotes_only_around_line_breaks():
    assert read('n\tv\n1\t5" nail\n2\t"a\nb"\n', "v").values == ['5" nail', "a\nb"]


@pytest.mark.parametrize("text", ['a,b\n"x""y, z",1\n"x\\"y, z",2\n', 'a\tb\n"x""y"\t1\n2\t"cut'])
def test_a_file_that_no_one_style_fits_is_refused(text):
    assert "--quote" in refusal(text, "a")


@pytest.mark.parametrize(("write", "sep"), [(as_spark_writes, ","), (as_spark_writes, "\t"), (as_python_writes, "\t")])
def test_a_file_whose_first_quotes_show_its_style_is_read_once(write, sep, monkeypatch):
    readings = mock.Mock(wraps=harness.plan_tasks)
    monkeypatch.setattr(harness, "plan_tasks", readings)
    rows = [("plain", "u")] * DEEP + [('5" nail', "v")]
    assert read(write([("a", "b"), *rows], sep), "a,b", tasks=2).rows == rows
    assert readings.call_count == 1


@settings(max_examples=60)
@given(st.lists(st.sampled_from(ROWS), min_size=2, max_size=4), st.randoms(), st.sampled_from(",\t"))
def test_the_order_of_rows_never_changes_the_style(rows, random, sep):
    def outcome(rows):
        text = "\n".join(["k|v", *rows, ""]).replace("|", sep)
        found = laws.attempt(text, "k=line,v=line", "a.csv", sep=sep, block=5)
        return found and sorted(found.rows)

    assert outcome(rows) == outcome(random.sample(rows, len(rows)))


def test_a_comma_in_quotes_is_doubtful_only_in_a_wanted_value_of_a_file_that_shows_no_style():
    text = 'u\tname\na\t"Li, Na"\n'
    assert read(text, "u").values == ["a"]
    assert "--quote" in refusal(text, "name")
    assert read(text + 'b\t"5"" nail"\n', "name").values == ["Li, Na", '5" nail']
    assert read(text + 'b\t5" nail\n', "name").values == ['"Li, Na"', '5" nail']


def test_two_visitors_quotes_never_join_the_rows_of_a_track_log():
    log = track('"a', "1") + track("b", "1") + track('c"', "1")
    assert read(log, "guid", "log", format="track-log").values == ['"a', "b", 'c"']


def test_a_backslash_before_a_closing_quote_is_data_where_quotes_are_doubled():
    text = 'a,b\n"C:\\","{""t"":""x\\""y""}"\n'
    assert read(text, "a,b").rows == [("C:\\", '{"t":"x\\"y"}')]


def test_quote_none_keeps_the_quotes_of_a_csv():
    assert read('a,b\n"x,y"\n', "a,b", quote="none").rows == [('"x', 'y"')]
