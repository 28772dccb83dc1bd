import io
import sys
import threading
import zipfile
from itertools import islice

import pytest

from formats.harness import read, refusal
from packing.packers import ARCHIVERS, COMPRESSORS, seven_zipped, tarred, zipped
from uniques.errors import DataError
from uniques.packing.unpack import Unpacker, packing

gzipped = COMPRESSORS["gzip"]
MEMBERS = {"a.txt": b"one\n", "in/b.txt": b"two\nthree"}
PACKED = {
    **{name: pack(b"one\ntwo\nthree") for name, pack in COMPRESSORS.items()},
    **{name: pack(MEMBERS) for name, pack in ARCHIVERS.items()},
}
SITE = {f"{table}.xml": b'<t><row UserId="%s"/></t>' % table.encode() for table in ("Badges", "Comments", "Votes")}


def lines(data, **options):
    return read(data, "line=line", "any name", format="lines", **options)


def unpacked(data):
    """The members' bytes, or None for a refusal."""
    try:
        return [b"".join(member.chunks) for member in Unpacker().members(io.BytesIO(data))]
    except DataError:
        return None


@pytest.mark.parametrize("kind", PACKED)
def test_packing_is_known_by_content(kind):
    assert lines(PACKED[kind], tasks=3).values == ["one", "two", "three"]


def test_text_is_text_whatever_its_name_or_first_letters():
    files = {"a.gz": "one\n", "b": "BZh9 two\n", "c": "LZIP\n", "d": "x" * 257 + "ustar\n"}
    assert read(files, "line=line", format="lines").values == [text.strip() for text in files.values()]


@pytest.mark.parametrize("kind", COMPRESSORS)
def test_joined_streams_are_all_read(kind):
    first, second = COMPRESSORS[kind](b"one\n"), COMPRESSORS[kind](b"two\n")
    assert lines(first + COMPRESSORS[kind](b"") + second).values == ["one", "two"]
    assert unpacked(first + second[:-3]) is unpacked(first + b"?" + second[1:]) is None


@pytest.mark.parametrize("has_isal", [True, False])
def test_gzip_is_read_alike_with_and_without_isal(has_isal, monkeypatch):
    if not has_isal:
        monkeypatch.setitem(sys.modules, "isal", None)
    one = gzipped(b"one\n")
    assert unpacked(one + bytes(600)) == [b"one\n"]
    assert unpacked(one + bytes(3) + one) == [b"one\none\n"]
    for damaged in (one[:-1], one + b"x", one + one[:1], one + one[:9], one[:-5] + b"?" + one[-4:], one[:-1] + b"?"):
        assert unpacked(damaged) is None, damaged


def test_reading_ahead_keeps_the_order_and_the_faults_and_leaves_no_thread():
    pieces = [bytes([letter]) * (3 << 20) for letter in b"abcdef"]
    data = b"".join(map(gzipped, pieces))
    assert unpacked(data) == [b"".join(pieces)]
    assert unpacked(data[:-1]) is None
    for member in Unpacker().members(io.BytesIO(data)):
        assert len(list(islice(member.chunks, 3))) == 3
        assert any("unpack" in thread.name for thread in threading.enumerate())
        break
    assert not any("unpack" in thread.name for thread in threading.enumerate())


@pytest.mark.parametrize("kind", PACKED)
def test_a_file_cut_at_any_byte_is_refused_or_whole(kind):
    data, whole = PACKED[kind], unpacked(PACKED[kind])
    for length in range(1, min(len(data), 2600)):
        assert not packing(data[:length]) or unpacked(data[:length]) in (None, whole), length
    message = refusal(data[: min(len(data) - 9, 1540)], "line=line", "cut", format="lines")
    assert message.startswith("cut") and "cut" in message.partition(":")[2]


# Tar has no checksum of its content, and this zstd frame has none either.
@pytest.mark.parametrize("kind", sorted(set(PACKED) - {"tar", "zstd"}))
@pytest.mark.parametrize("bits", [0x01, 0x80])
def test_a_file_damaged_at_any_byte_is_refused_or_whole(kind, bits):
    data, whole = PACKED[kind], unpacked(PACKED[kind])
    for place in range(len(data)):
        damaged = data[:place] + bytes([data[place] ^ bits]) + data[place + 1 :]
        assert not packing(damaged) or unpacked(damaged) in (None, whole), place


@pytest.mark.parametrize(
    ("kind", "ending"),
    [*zip(COMPRESSORS, ("gz", "bz2", "xz", "zst"), strict=True), *((kind, kind) for kind in ("zip", "7z", "tar"))],
)
def test_a_file_cut_before_its_signature_ends_is_no_text(kind, ending):
    for length in (*range(1, 11), 50, 101, 260):
        if length < len(PACKED[kind]):
            assert "cut" in refusal(PACKED[kind][:length], "line=line", f"a.{ending}", format="lines"), length
    assert "cut" in refusal(PACKED[kind][:9], "line=line", "a", format="lines")


def test_a_packed_file_of_no_bytes_is_cut():
    assert "cut" in refusal(b"", "line=line", "access.log.2.gz", format="lines")


def test_zstd_may_have_a_window_of_two_gibibytes():
    # A frame as `zstd --long=31` writes to a pipe: no size, the window's byte, and one raw block.
    frame = b"(\xb5/\xfd\x00\xa8" + (4 << 3 | 1).to_bytes(3, "little") + b"one\n"
    assert lines(frame * 2).values == ["one", "one"]
    assert unpacked(frame[:-1]) is unpacked(frame + b"?") is None


@pytest.mark.parametrize(
    "damage",
    [
        lambda tar: tar[:200],
        lambda tar: tar[:257] + b"x" + tar[258:],
        lambda tar: tar[:1030] + b"?" + tar[1031:],
        lambda tar: tar[:1024] + bytes(512) + tar[1536:],
    ],
)
def test_a_damaged_tar_header_is_not_the_end(damage):
    assert "cut or damaged" in refusal(damage(PACKED["tar"]), "line=line", "a", format="lines")


def test_a_cut_zip_is_not_taken_for_the_zip_inside_it():
    outer = zipped({"0.txt": b"zero", "inner.zip": PACKED["zip"], "z.txt": b"last"}, zipfile.ZIP_STORED)
    assert unpacked(outer[: outer.index(b"last")]) is None


@pytest.mark.parametrize("kind", ARCHIVERS)
def test_each_member_is_a_file_with_its_own_format_and_account(kind):
    members = {".DS_Store": b"\xff", "a.csv": b"id\n1\n", "b.jsonl.gz": gzipped(b'{"id":2}'), "c.csv": b""}
    found = read(ARCHIVERS[kind](members), "id", "x")
    assert (found.values, found.ledger.passed_over) == (["1", "2"], ["x!.DS_Store"])
    assert {file["path"]: file["read"] for file in found.ledger.files} == {
        "x!a.csv": 2,
        "x!b.jsonl.gz": 1,
        "x!c.csv": 0,
    }


@pytest.mark.parametrize("kind", ARCHIVERS)
def test_member_chooses_by_pattern(kind):
    assert lines(PACKED[kind], member="B.*").values == lines(PACKED[kind], member="in/*").values == ["two", "three"]
    assert "among: a.txt, in/b.txt" in refusal(PACKED[kind], "line=line", "x", format="lines", member="*.csv")


def test_archives_may_nest():
    nested = zipped({"day.tar.gz": ARCHIVERS["tar.gz"]({"x.7z": PACKED["7z"]}), "z.md": b"last"})
    assert lines(nested).values == ["one", "two", "three", "last"]
    assert lines(nested, member="a.txt").values == ["one"]
    assert lines(nested, member="z.md").values == ["last"]
    assert lines(zipped({"x.7z": PACKED["7z"], "y.md": b"other"}), member="x.7z").values == ["one", "two", "three"]
    assert "packed more than 4 times" in refusal(gzipped(nested), "line=line", "x", format="lines")


@pytest.mark.parametrize("pack", [seven_zipped, zipped, tarred])
def test_the_comment_jobs_take_comments_from_a_sites_archive(pack):
    site = {"format": "xml-rows", "site_table": "Comments.xml"}
    assert read(pack(SITE), "UserId", "site", **site).values == ["Comments"]
    assert read(pack(SITE), "UserId", "site", member="Votes.xml", **site).values == ["Votes"]


def test_members_are_never_written_by_their_names(tmp_path, monkeypatch):
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    members = {"../up.txt": b"one", f"{tmp_path}/absolute.txt": b"two", "in/plain.txt": b"three"}
    for data in (tarred(members), zipped(members), gzipped(zipped(members))):
        assert sorted(lines(data).values) == ["one", "three", "two"]
    assert lines(PACKED["7z"]).ledger.read == 3
    assert list(tmp_path.rglob("*")) == [work]


def test_a_link_in_a_zip_is_passed_over():
    sink, link = io.BytesIO(), zipfile.ZipInfo("latest")
    link.external_attr = 0o120777 << 16
    with zipfile.ZipFile(sink, "w") as archive:
        archive.writestr("a.txt", "one")
        archive.writestr(link, "a.txt")
    found = lines(sink.getvalue())
    assert (found.values, found.ledger.passed_over) == (["one"], ["any name!latest"])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Rar!\x1a\x07\x00" + bytes(20), ".rar file"),
        (zipped({}), "the archive is empty"),
    ],
    ids=["rar", "empty"],
)
def test_what_cannot_be_unpacked_names_the_cause(data, cause):
    assert cause in refusal(data, "id", "a.csv")
