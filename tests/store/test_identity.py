"""Which files a load takes for copies, grown files, rotations and corrections. No Spark is started."""

import gzip
import io
import itertools
import lzma
import os
import zipfile
from dataclasses import replace
from unittest.mock import Mock

import pytest

from uniques.formats.reading import Reading
from uniques.fs.local import LocalFiles
from uniques.read.files.listing import InputFile
from uniques.store.ingest import contents, fingerprints
from uniques.store.ingest.identity import LOADED_BEFORE, is_rotation, judge_paths, plan_load
from uniques.store.options import LoadOptions
from uniques.store.repeats.deliveries import Delivery, job_of
from uniques.store.repeats.lines import Lines
from uniques.store.table.manifest import Manifest, Source
from uniques.values.times import DAY, SECOND

HOUR = 3600 * SECOND
# Small local files need no more of an engine.
HERE = Mock(runs_tasks_here=True)


def log(count, start=0):
    return "at,user\n" + "".join(f"2025-01-01,u{number}\n" for number in range(start, start + count))


def surveyed(paths, manifest):
    files = [InputFile(LocalFiles().stat(str(path)), LocalFiles()) for path in paths]
    return contents.survey(HERE, files, Reading(), ["user"], manifest, contents.known_digests(manifest))


def described(content, number=0, **more):
    return Source(
        number, content.path, content.digest, content.size, content.head, content.ends_line, lines=content.lines, **more
    )


def holding(*paths, **more):
    found, seen = surveyed(paths, Manifest())
    sources = [described(content, number, **more) for number, content in enumerate(found)]
    return Manifest(sources=sources, paths={source.path: source.number for source in sources}, seen=seen)


def planned(manifest, *paths):
    return plan_load(surveyed(paths, manifest)[0], manifest, contents.known_digests(manifest))


def outcomes(plan):
    return {os.path.basename(arrival.content.path): arrival.outcome for arrival in plan.arrivals}


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packer:
        for name, text in members.items():
            packer.writestr(f"{name}.csv", text)
    return archive.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress, lambda data: zipped(inner=data)])
def test_a_copy_is_skipped_under_any_name_and_packing(write, pack):
    plan = planned(holding(write("a.csv", log(3))), write("other", pack(log(3).encode())))
    assert not plan.arrivals
    assert plan.skipped[0][1].startswith("a copy of ") and plan.skipped[0][1].endswith("a.csv")


def test_a_version_that_was_replaced_is_skipped(write):
    manifest, old = holding(write("a.csv", log(5))), write("old.csv", log(3))
    manifest.sources[0].earlier.append(holding(old).sources[0].digest)
    assert "an earlier version" in planned(manifest, old).skipped[0][1]


@pytest.mark.parametrize("before", [log(1), log(3), log(150), log(3)[:-2], log(1)[:-2]])
def test_a_longer_file_extends_the_loaded_one_even_from_a_half_written_line(write, before):
    manifest = holding(write("a.csv", before))
    (arrival,) = planned(manifest, write("a.1.csv.gz", gzip.compress(log(200).encode()))).arrivals
    assert (arrival.outcome, arrival.extends) == ("grown", manifest.sources)


@pytest.mark.parametrize("empty", ["", "at,user\n"])
def test_a_file_without_records_is_no_version_of_another(write, empty):
    assert outcomes(planned(holding(write("a.csv", empty)), write("b.csv", log(3)))) == {"b.csv": "added"}
    assert outcomes(planned(holding(write("b.csv", log(3))), write("a.csv", empty))) == {"a.csv": "added"}


def test_of_copies_and_versions_in_one_load_the_longest_counts_in_any_order(write):
    manifest = holding(write("loaded.csv", log(2)))
    paths = [write(f"{name}.csv", log(count)) for name, count in {"a": 2, "b": 5, "c": 130, "d": 130}.items()]
    for order in itertools.permutations(paths):
        plan = planned(manifest, *order)
        (arrival,) = plan.arrivals
        assert (arrival.content.size, arrival.extends, len(arrival.outdates)) == (len(log(130)), manifest.sources, 1)
        assert len(plan.skipped) == 3


def test_each_member_of_an_archive_is_known_on_its_own(write):
    manifest = holding(write("a.csv", log(3)), write("b.csv", log(3, 10)))
    plan = planned(manifest, write("all.zip", zipped(a=log(3), b=log(4, 10), c=log(3, 20))))
    assert outcomes(plan) == {"all.zip!b.csv": "grown", "all.zip!c.csv": "added"}
    assert [arrival.content.order for arrival in plan.arrivals] == [1, 2]


@pytest.mark.parametrize(
    ("one", "other", "are_parts"),
    [
        ("/t/part-00000-ab.c000.csv", "/t/part-00017-ab.c000.csv", True),
        ("/t/part-00000-ab.c000.csv", "/t/part-00001-cd.c000.csv", False),
        ("/t/part-r-00000", "/t/part-r-00001", True),
        ("/t/000000_0", "/t/000001_0", True),
        ("/a/part-00000", "/b/part-00001", False),
        ("/t/dt=1/data_0.parquet", "/t/dt=1/data_1.parquet", True),
        ("/t/dt=1/20250301.csv", "/t/dt=1/20250302.csv", False),
        ("/t/part1.csv", "/t/part2.csv", False),
    ],
)
def test_the_parts_of_one_job_are_known_by_their_names(one, other, are_parts):
    assert (job_of(one) is not None and job_of(one) == job_of(other)) is are_parts


@pytest.mark.parametrize("end_bytes", [400, 1 << 16])
def test_the_marked_lines_of_a_file_are_found_in_any_order_and_line_end(write, monkeypatch, end_bytes):
    monkeypatch.setattr(fingerprints, "_END_BYTES", end_bytes)
    source = described(surveyed([write("a.csv", log(100))], Manifest())[0][0], format="delimited")
    pair = Delivery([source], is_new=True), Delivery([source], is_new=False)
    for text, share in (("\r\n".join(log(100).split()[::-1]), 1), (log(50), 7 / 15), (log(50, 100), 0)):
        (content,), _ = surveyed([write("b.csv", text)], Manifest())
        lines = Lines(lambda _, marks, content=content: contents.find_lines(HERE, content, Reading(), marks), [pair])
        assert lines.share(pair) == share


@pytest.mark.parametrize(
    ("start", "has_clock", "head", "expected"),
    [
        (13 * HOUR, True, "b" * 8, True),
        (12 * HOUR - 600 * SECOND, True, "b" * 8, True),
        (12 * HOUR - 601 * SECOND, True, "b" * 8, False),
        (13 * HOUR, True, "a" * 8, False),
        (13 * HOUR, False, "b" * 8, False),
        (DAY, False, "b" * 8, True),
    ],
)
def test_a_rotation_follows_the_old_file_in_time(start, has_clock, head, expected):
    old = Source(0, "log", "old", 1, "a" * 8, span=[HOUR, 12 * HOUR], has_clock=has_clock)
    assert is_rotation(old, replace(old, head=head, span=[start, 2 * DAY])) is expected


def test_a_rotation_starts_after_the_old_file_did():
    old = Source(0, "log", "old", 1, "a" * 8, span=[HOUR, HOUR + SECOND], has_clock=True)
    assert not is_rotation(old, replace(old, head="b" * 8))


@pytest.mark.parametrize(("day", "add", "outcome"), [(1, False, "rotated"), (0, False, "added"), (0, True, "added")])
def test_new_content_at_a_loaded_path(write, day, add, outcome):
    manifest = holding(write("a.csv", log(3)), span=[0, 0])
    (arrival,) = planned(manifest, write("a.csv", log(3, 10))).arrivals
    judge_paths([arrival], [described(arrival.content, 1, span=[day * DAY] * 2)], manifest, LoadOptions(add=add), None)
    assert (arrival.outcome, arrival.overwrites) == (outcome, [] if day or add else manifest.sources)


def test_a_file_at_rest_is_not_read_again_until_it_changes(write, monkeypatch):
    monkeypatch.setattr(contents, "_AT_REST_NS", -1)
    path = write("a.csv", log(3))
    manifest = holding(path)
    with monkeypatch.context() as patch:
        patch.setattr(fingerprints, "Unpacker", None)
        assert planned(manifest, path).skipped == [(str(path), LOADED_BEFORE)]
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text(log(3, 5))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert outcomes(planned(manifest, path)) == {"a.csv": "added"}


def test_a_fresh_file_is_always_read(write, monkeypatch):
    monkeypatch.setattr(contents, "_AT_REST_NS", 3600 * 10**9)
    assert holding(write("a.csv", log(3))).seen == {}
