"""Which files a load takes for copies, grown files, rotations and corrections. No Spark is started."""

import gzip
import io
import itertools
import lzma
import os
import zipfile
from dataclasses import replace

import pytest

from uniques import DataError
from uniques.formats.reading import Reading
from uniques.fs.local import LocalFiles
from uniques.read.files.listing import InputFile
from uniques.store.ingest import contents, fingerprints
from uniques.store.ingest.identity import LOADED_BEFORE, is_rotation, judge_paths, plan_load
from uniques.store.options import LoadOptions
from uniques.store.table.manifest import Manifest, Source
from uniques.values.times import DAY, SECOND

HOUR = 3600 * SECOND


def log(count, start=0):
    return "at,user\n" + "".join(f"2025-01-01,u{number}\n" for number in range(start, start + count))


def surveyed(paths, manifest):
    """With no session: small local files need none."""
    files = [InputFile(LocalFiles().stat(str(path)), LocalFiles()) for path in paths]
    return contents.survey(None, files, Reading(), ["user"], manifest)


def described(content, number=0, **more):
    return Source(number, content.path, content.digest, content.size, content.head, content.ends_line, **more)


def holding(*paths, **more):
    found, seen = surveyed(paths, Manifest())
    sources = [described(content, number, **more) for number, content in enumerate(found)]
    return Manifest(sources=sources, paths={source.path: source.number for source in sources}, seen=seen)


def planned(manifest, *paths, **options):
    return plan_load(surveyed(paths, manifest)[0], manifest, LoadOptions(**options))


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
    "doubtful",
    [log(100) + "2025-01-01,other\n", log(40), log(40)[:-2], log(150).replace("\n", "\r\n"), "Exported\n" + log(150)],
)
def test_another_file_with_the_same_first_records_needs_the_users_word(write, doubtful):
    manifest, path = holding(write("a.csv", log(150))), write("b.csv", doubtful)
    with pytest.raises(DataError, match=r"(?s)b\.csv.*a\.csv.*--replace.*--add"):
        planned(manifest, path)
    # What becomes of a small part is left to its records.
    is_small = len(doubtful) < len(log(75))
    assert planned(manifest, path, replace=True).arrivals[0].corrects == ([] if is_small else manifest.sources)
    assert planned(manifest, path, add=True).arrivals[0].corrects == []


def test_a_file_that_differs_within_a_hundred_records_is_another(write):
    plan = planned(holding(write("a.csv", log(150))), write("b.csv", log(99) + "2025-01-01,other\n"))
    assert outcomes(plan) == {"b.csv": "added"}


def test_of_two_rivals_in_one_load_replace_keeps_the_later(write):
    paths = write("a.csv", log(100) + "2025-01-01,x\n"), write("b.csv", log(100) + "2025-01-01,y\n")
    with pytest.raises(DataError, match="--replace"):
        planned(Manifest(), *paths)
    assert outcomes(planned(Manifest(), *paths, replace=True)) == {"b.csv": "corrected"}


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


@pytest.mark.parametrize(
    ("day", "options", "outcome"),
    [
        (1, {}, "rotated"),
        (1, {"replace": True}, "rotated"),
        (0, {"replace": True}, "corrected"),
        (0, {"add": True}, "added"),
    ],
)
def test_new_content_at_a_loaded_path(write, day, options, outcome):
    manifest = holding(write("a.csv", log(3)), span=[0, 0])
    (arrival,) = planned(manifest, write("a.csv", log(3, 10)), **options).arrivals
    with pytest.raises(DataError, match="--replace"):
        judge_paths([arrival], [described(arrival.content, 1, span=[0, 0])], manifest, LoadOptions())
    judge_paths([arrival], [described(arrival.content, 1, span=[day * DAY] * 2)], manifest, LoadOptions(**options))
    assert (arrival.outcome, arrival.corrects) == (outcome, manifest.sources * (outcome == "corrected"))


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
