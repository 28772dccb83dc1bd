"""Patterns, renames and claims on a local disk, and on mounts that offer less."""

import errno
import os

import pytest

from uniques.engines import claims
from uniques.errors import UniquesError
from uniques.fs import local
from uniques.fs.local import LocalFiles

FILES = LocalFiles()


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("{a,b}.csv", ["a.csv", "b.csv"]),
        ("{a,a*}.csv", ["a.csv"]),
        ("{c,d/{e,f}}.csv", ["c.csv", "d/e.csv"]),
        ("{x,y}/*.csv", ["{x,y}/g.csv"]),
        ("{q,r}.csv", []),
    ],
)
def test_braces_in_a_pattern(write, tmp_path, pattern, found):
    for name in ("a.csv", "b.csv", "c.csv", "d/e.csv", "{x,y}/g.csv"):
        write(name, "")
    assert [os.path.relpath(entry.path, tmp_path) for entry in FILES.glob(f"{tmp_path}/{pattern}")] == found


@pytest.fixture
def no_links(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "no hard links here")

    monkeypatch.setattr(os, "link", refuse)


def test_without_links_a_rival_that_takes_the_name_at_the_last_moment_keeps_it(write, no_links, monkeypatch):
    ours, theirs = write("draft", "ours"), write("1.json", "theirs")
    monkeypatch.setattr(os.path, "lexists", lambda path: path != str(theirs))
    with pytest.raises(FileExistsError):
        FILES.rename(str(ours), str(theirs), raced=True)
    assert (ours.read_text(), theirs.read_text()) == ("ours", "theirs")


def test_a_mount_with_no_safe_rename_takes_results_but_no_race(write, tmp_path, no_links, monkeypatch):
    monkeypatch.setattr(local, "_rename", lambda *_: False)
    draft, target = str(write("draft", "ours")), str(tmp_path / "1.json")
    with pytest.raises(UniquesError, match="two writers could overwrite each other"):
        FILES.rename(draft, target, raced=True)
    FILES.rename(draft, target)
    assert os.listdir(tmp_path) == ["1.json"]


def test_a_link_whose_answer_was_lost_counts_as_made(write, tmp_path, monkeypatch):
    link = os.link
    monkeypatch.setattr(os, "link", lambda *paths: [link(*paths), link(*paths)])
    FILES.rename(str(write("draft", "ours")), str(tmp_path / "1.json"), raced=True)
    assert os.listdir(tmp_path) == ["1.json"]


def test_a_folder_is_abandoned_only_in_the_eyes_of_its_own_host(tmp_path, monkeypatch):
    assert not FILES.abandoned(str(tmp_path))
    with FILES.claim(str(tmp_path)):
        assert not FILES.abandoned(str(tmp_path))
    assert FILES.abandoned(str(tmp_path))

    lasting, boot = claims._this_host()
    for host, abandoned in ([lasting, "rebooted"], True), (["container", boot], True), (["far", "away"], False):
        monkeypatch.setattr(claims, "_this_host", host.copy)
        assert FILES.abandoned(str(tmp_path)) == abandoned


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's /dev/full")
def test_a_full_disk_is_named():
    with pytest.raises(OSError, match="No space left") as failure:
        FILES.write("/dev/full", b"x")
    assert failure.value.filename == "/dev/full"
