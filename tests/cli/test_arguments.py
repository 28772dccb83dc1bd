"""`@FILE`, the layout of help, and unknown options. No test here starts a process."""

import subprocess

import pytest

from uniques import UsageError
from uniques.cli.arguments import parse
from uniques.cli.help import overview
from uniques.cli.saved import expanded

SAVED = r"""
# It's a comment, with a "quote.
--id 用户 --by a#b   # who
--where "\`a b\` RLIKE '\\d\$' AND c = '# no comment'" \
  --null '' --null \#N/A --null 'two
lines' --null a\
b
"""


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_file_is_split_as_a_shell_splits_it(write, start, line_end):
    write("saved", (start + SAVED.replace("\n", line_end)).encode())
    script = f"words=({SAVED}); printf '%s\\0' \"${{words[@]}}\""
    by_bash = subprocess.run(["bash"], input=script.encode(), capture_output=True, check=True).stdout
    assert expanded(["@saved"], lambda _: False) == by_bash.decode().split("\0")[:-1]


def test_a_file_may_name_the_job_and_other_files_but_a_value_is_no_file(write):
    write("daily", "count @who --time @timestamp")
    write("who", "--id u --totals")
    assert parse(["@daily", "a.csv", "-o", "@out", "--", "@b.csv"]) == (
        "count",
        ["a.csv", "@b.csv"],
        {"id": "u", "totals": True, "time": "@timestamp", "output": "@out"},
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"@saved", "includes itself"),
        (b"@gone", "No such file.* ./@gone"),
        (b"--where 'a", "never closed"),
        ("--id 用户".encode("gb18030"), "not UTF-8"),
        ("--id u".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_a_file_that_will_not_do(write, content, message):
    write("saved", content)
    with pytest.raises(UsageError, match=message):
        parse(["count", "a.csv", "@saved"])


def test_general_jobs_come_first_then_the_store_then_the_hadoop_programs():
    landmarks = ["any input:", "  count ", "  frequency ", "the store:", "  load ", "Hadoop programs:", "  uv "]
    places = [overview().index(landmark) for landmark in landmarks]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("count --mesure", "Did you mean --measure?"),
        ("count --sorted-by", "The nearest is --sort."),
        ("dedup --measure", "which is for count, "),
    ],
)
def test_an_unknown_option_gets_one_answer(arguments, message):
    with pytest.raises(UsageError) as error:
        parse(arguments.split())
    assert message in str(error.value)
    assert "--encoding" not in str(error.value)
