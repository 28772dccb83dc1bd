import zlib
from base64 import b64decode

import pyarrow as pa
import pytest

from formats.harness import read, refusal

LINES = ["one", "x" * 300, "two"]
# LINES as Hadoop 3.5's codecs write them with a buffer of 128 bytes, so the long line is a block of several pieces.
WRITTEN = {
    "deflate": b64decode("eJzLz0vlqhgFRAOukvJ8LgAFM49b"),
    "snappy": b64decode(
        "AAAABAAAAAYEDG9uZQoAAAEtAAAACEsAeP4BABkBAAAACEsAeP4BABkBAAAACEsAeP4BABkBAAAACEsAeP4BABkBAAAAAwEACgAAAAQA"
        "AAAGBAx0d28K"
    ),
    "lz4": b64decode(
        "AAAABAAAAAVAb25lCgAAAS0AAAALH3gBAFdQeHh4eHgAAAALH3gBAFdQeHh4eHgAAAALH3gBADRQeHh4eAoAAAAEAAAABUB0d28K"
    ),
}


@pytest.mark.parametrize("codec", WRITTEN)
def test_hadoops_codecs_are_known_by_content_also_when_joined(codec):
    assert read(WRITTEN[codec] * 2, "line=line", "part-00000", format="lines", tasks=2).values == LINES * 2


@pytest.mark.parametrize("data", [bytes(4), zlib.compress(b"")])
def test_an_empty_part_has_no_records(data):
    assert read(data, "line=line", "part-00000", format="lines").ledger.read == 0


@pytest.mark.parametrize("codec", WRITTEN)
def test_a_file_cut_within_a_block_is_refused(codec):
    data = WRITTEN[codec]
    between_blocks = {data.find(b"one\n") + 4, data.rfind(b"\0\0\0\x04\0")} if codec != "deflate" else set()
    for length in set(range(1, len(data))) - between_blocks:
        assert "cut" in refusal(data[:length], "line=line", f"a.{codec}", format="lines"), length


@pytest.mark.parametrize("level", range(10))
def test_the_ending_under_the_codecs_names_the_format(level):
    assert read(zlib.compress(b"a,b\n1,2\n", level), "2", "a.csv.deflate").values == ["b", "2"]


def test_the_lz4_commands_own_framing_is_read_too():
    data = pa.compress(b"one\n", "lz4", asbytes=True)
    assert read(data, "line=line", "a", format="lines").values == ["one"]
    assert "cut" in refusal(data[:-2], "line=line", "a", format="lines")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be", "utf-32-be"])
@pytest.mark.parametrize("line", ["x\x01y", "x^2", "user one"])
def test_text_that_starts_as_a_codec_does_is_text(line, encoding):
    assert read(f"{line}\n".encode(encoding), "line=line", "a", format="lines", encoding=encoding).values == [line]
