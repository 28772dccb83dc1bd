"""The classic jobs: both APIs, under any partitioning, against Python sets."""

import random
from collections import Counter, defaultdict
from pathlib import Path

import pytest

import uniques
from support import rows, text_of, totals, track
from uniques.cli.terminal import Terminal
from uniques.runner import run_job


def per_group(pairs):
    groups = defaultdict(set)
    for group, value in pairs:
        groups[group].add(value)
    return [(group or None, len(groups[group])) for group in sorted(groups)]


def uv(rng):
    visits = [(rng.choice(["", "1", "10", "2"]), rng.choice(["", *"abcdefg"]), rng.choice([36, 86])) for _ in range(90)]
    lines = [track(f" {guid}", city, fields=fields) for city, guid, fields in visits] + [
        "\n",
        track("z", "1", fields=35),
    ]
    kept = [(city, guid) for city, guid, _ in visits if guid]
    return lines, per_group(kept), {"kept": len(kept), "missing_id": 90 - len(kept), "blank": 1, "field_count": 1}


def product_kinds(rng):
    prices = [(rng.choice(["北京", "河南", "上海", ""]), rng.choice(["葱", "姜", "蒜", '"茶', ""])) for _ in range(90)]
    lines = [f"{product}\t1.5\t2014/1/1\t市场\t{province}\t\n" for province, product in prices]
    kept = [pair for pair in prices if all(pair)]
    return lines, per_group(kept), {"kept": len(kept), "missing_id": 90 - len(kept)}


def comments(answer):
    def case(rng):
        users = [rng.choice([None, "7", "007", "10", "-1", "9"]) for _ in range(90)]
        lines = [f'<row Id="1" Text="a &#x1B; > b"{f" UserId={user!r}" if user else ""} />\n' for user in users]
        kept = Counter(filter(None, users))
        lines = [line.replace("'", '"') for line in lines]
        return lines, answer(kept), {"kept": kept.total(), "missing_id": 90 - kept.total()}

    return case


def dedup(rng):
    lines = [rng.choice(["10.3.02.19", "10.3.2.19", " a", "a", "a\t\\", "é", "😀", "\uffee"]) for _ in range(90)]
    distinct = sorted(set(lines))
    ledger = {"kept": len(distinct), "duplicate": 90 - len(distinct), "blank": 1}
    return [f"{line}\r\n" for line in lines] + ["\n"], [(line,) for line in distinct], ledger


def filter_count(rng):
    pairs = [(rng.choice(["1", "", "D4"]), rng.choice(["7", "007", "10", "-3", "4000000000"])) for _ in range(90)]
    kept = Counter(int(value) for key, value in pairs if key != "D4")
    ledger = {"kept": kept.total(), "filtered": 91 - kept.total(), "bad_value": 1}
    return [f"{key},{value}\n" for key, value in [*pairs, ("5", "n/a"), ("D5", "n/a")]], sorted(kept.items()), ledger


CASES = {
    "uv": uv,
    "product-kinds": product_kinds,
    "distinct-users": comments(lambda kept: [(user,) for user in sorted(kept)]),
    "user-count": comments(lambda kept: [("Total:", len(kept))]),
    "comments-per-user": comments(lambda kept: sorted(kept.items())),
    "dedup": dedup,
    "filter-count": filter_count,
}


@pytest.mark.parametrize(("api", "partitions"), [("dataframe", 1), ("dataframe", 5), ("rdd", 1), ("rdd", 3)])
@pytest.mark.parametrize("job", CASES)
def test_equals_python_sets(spark, write, job, api, partitions):
    lines, expected, ledger = CASES[job](random.Random(1))
    # The same records each time, in another order and dealt out to other files.
    rng = random.Random(partitions)
    rng.shuffle(lines)
    cut = rng.randrange(30, 60)
    start, end = ("<comments>\n", "</comments>") if "<row" in "".join(lines) else ("", "")
    files = [write(name, start + "".join(part) + end) for name, part in (("a", lines[:cut]), ("b", lines[cut:]))]

    result = uniques.run(job, files, spark=spark, api=api, partitions=partitions)

    assert rows(result) == expected
    assert totals(result.ledger) == ledger


@pytest.mark.parametrize("api", ["dataframe", "rdd"])
def test_uv_takes_the_options_of_count(spark, write, api):
    log = write("log", track("a", "1") + track("a", "1", province="3") + track("b", "1", "2015-08-29 01:00:00"))
    result = uniques.run("uv", log, spark=spark, by="provinceId", every="day", totals=True, api=api)
    assert result.frame.columns == ["period", "provinceId", "uniques"]
    assert rows(result) == [
        ("2015-08-28", "(all)", 1),
        ("2015-08-28", "2", 1),
        ("2015-08-28", "3", 1),
        ("2015-08-29", "(all)", 1),
        ("2015-08-29", "2", 1),
    ]


@pytest.mark.parametrize("api", ["dataframe", "rdd"])
def test_a_count_of_nothing_is_zero(spark, write, api):
    assert rows(uniques.run("user-count", write("empty.xml", ""), spark=spark, api=api)) == [("Total:", 0)]


@pytest.mark.parametrize(
    ("job", "source", "answer"),
    [
        ("product-kinds", "products.txt", "product-kinds.tsv"),
        ("distinct-users", "comments-french-meta.xml", "distinct-users-french-meta.tsv"),
        ("comments-per-user", "comments-conlang-meta.xml", "comments-per-user-conlang-meta.tsv"),
        ("filter-count", "citations.txt", "filter-count.tsv"),
        ("dedup", "visits", "dedup-visits.txt"),
    ],
)
def test_real_files_give_what_the_hadoop_programs_give(spark, real_data, tmp_path, job, source, answer):
    uniques.run(job, real_data / source, spark=spark, output=tmp_path / "out", partitions=3)
    assert text_of(tmp_path / "out").encode() == (real_data / "expected" / answer).read_bytes()


@pytest.mark.parametrize(
    ("job", "source", "ledger"),
    [
        ("uv", "track.log", {"kept": 6, "missing_id": 1, "field_count": 1}),
        ("product-kinds", "prices.txt", {"kept": 5, "field_count": 1}),
        *(
            (job, "Comments.xml", {"kept": 5, "missing_id": 1})
            for job in ("distinct-users", "user-count", "comments-per-user")
        ),
        ("filter-count", "citations.txt", {"kept": 4, "header": 1, "filtered": 2}),
        ("dedup", "visits.txt", {"kept": 4, "duplicate": 1}),
    ],
)
def test_small_inputs_give_the_bytes_that_the_hadoop_programs_rules_call_for(
    spark, tmp_path, capfd, job, source, ledger
):
    """Through the command line's path, which counts `duplicate` and `filtered` as it writes the rows."""
    cases = Path(__file__).with_name("hadoop")
    result = run_job(job, [str(cases / "in" / source)], {}, spark, Terminal())
    assert capfd.readouterr().out == (cases / "out" / job).read_text("utf-8")
    assert totals(result.ledger) == ledger
