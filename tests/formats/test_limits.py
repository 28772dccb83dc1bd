import io
from itertools import chain, repeat

import pytest

from formats.harness import read, refusal
from uniques.formats.reading import Reading
from uniques.packing.chunks import ChunkStream
from uniques.plan.rules import Rules
from uniques.plan.wanted import Field, Wanted
from uniques.read.files.splits import Split
from uniques.read.files.task import FileTask
from uniques.read.task import Task

MIB = 1 << 20


@pytest.mark.parametrize(
    ("format_name", "start", "filler"),
    [
        ("lines", b"", b"x"),
        ("jsonl", b'{"line":1}\n{"line":"', b"x"),
        ("delimited", b"line,b\n", b","),
        ("delimited", b'line,b\n1,"', b"x" * 1023 + b"\n"),
        ("xml-rows", b'<c><row line="', b"x"),
    ],
    ids=["line", "json", "cells", "quote", "xml"],
)
def test_an_endless_record_is_refused_soon_after_the_limit(format_name, start, filler):
    chunks, accounts = repeat(filler * (MIB // len(filler)), 200), []
    task = FileTask(Task(Wanted((Field("f", "line"),)), Rules()), Reading(format=format_name))
    list(task.read(Split(0, 0, "a", 0), io.BufferedReader(ChunkStream(chain([start], chunks))), accounts))
    assert accounts[0].fault.message.startswith("a record is over 64 MiB")
    assert 200 - len(list(chunks)) < 90


def test_the_limit_is_exactly_64_mib():
    line = b"x" * 64 * MIB
    assert read(b"a\n" + line + b"\r\nb\n", "line=digits", "a", format="lines").ledger.kept == 3
    assert refusal(b"a\nx" + line + b"\nb\n", "line=digits", "a", format="lines").startswith(
        "a: a record is over 64 MiB"
    )


def test_long_names_and_long_runs_of_space_take_no_quadratic_time():
    assert read("<c><row a='1'/><" + "x" * MIB + " b='1'/></c>", "a", "a.xml").values == ["1"]
    assert read("{" + " \n" * (MIB // 4) + ',\n{"a":1}', "a", "a.jsonl", max_rejects="2").values == ["1"]


def test_a_long_line_of_xml_is_many_records():
    row = b'<row a="1" t="' + b"x" * MIB + b'"/>'
    assert read(b"<c>" + row * 66 + b"</c>", "a", "a.xml").ledger.kept == 66
