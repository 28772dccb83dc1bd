"""The heap is not limited by the size of a packed file."""

import pyarrow as pa


def test_three_long_lines_in_a_small_file(cli, write, tmp_path):
    lines = b"".join(letter * (60 << 20) + b"\n" for letter in (b"a", b"b", b"c"))
    done = cli("dedup", write("a.zst", pa.compress(lines, "zstd", asbytes=True)), "-o", "out", "--engine", "spark")
    assert done.returncode == 0, done.stderr
    assert sum(part.stat().st_size for part in tmp_path.glob("out/part-*")) == len(lines)
