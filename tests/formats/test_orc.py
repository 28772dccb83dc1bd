import io
from base64 import b64decode
from datetime import datetime

import pyarrow as pa
import pytest
from pyarrow import orc

from formats.harness import read, refusal
from uniques.formats.orc.reader import OrcReader
from uniques.formats.reading import Reading

# The instant 2025-03-01T17:00Z in a column `t timestamp`, as ORC's Java writer saves it in Asia/Shanghai.
FROM_SHANGHAI = b64decode(
    "T1JDEQAACgYSBAgBUAA4AADjUuBiYwADITEORi8BiYZX74+uSlWAUAaMAQwADQAAdgAmPj8gBwAAQAAAXgAA42LjYBNgkODmAtGMEvJA"
    "mhFIcwJpViDNJsTEwQDETFK8jsWZifrBGYl56RmJmQA+AADjUuBi4WAMYOCS4GD0EpBoePX+6KpUBQhlABSP4AcAlgAA42AWyJPi4mAW"
    "0JLgVzDSYFTi4OARYmSUYixRYuLgNGC0YuFgDGCwkuBg9BKQaHj1/uiqVAUIZQAUj+B3mODnwRDBmMRqpGesZwAACE4QARiAgBAiAgAM"
    "KCIwCYL0AwNPUkMX"
)


def written(columns, **options):
    sink = io.BytesIO()
    orc.write_table(pa.table(columns), sink, **options)
    return sink.getvalue()


def test_orc_is_known_by_its_signature_and_text_is_not():
    data = written({"u": [7, None], "user": [{"id": "a"}, None], "a.b": ["x", "y"]})
    assert read(data, "U,user.id", "000000_0").rows == [("7", "a"), (None, None)]
    assert read(data, "a.b", "000000_0").values == ["x", "y"]
    assert read("ORCID,n\n1,2\n", "ORCID", "000000_0").values == ["1"]
    assert "--format orc" in refusal(data, "line=line", "a", format="lines")


def test_each_stripe_is_read_by_one_task():
    data = written({"u": range(20_000)}, stripe_size=1024, batch_size=1000)
    assert orc.ORCFile(io.BytesIO(data)).nstripes > 3
    assert read(data, "u", "a.orc", tasks=3).values == [str(n) for n in range(20_000)]


def test_only_the_wanted_columns_are_read():
    reader = OrcReader(io.BytesIO(written({"a": [1], "b": [2]})), Reading(), ["b"])
    assert [records.batch.schema.names for records in reader.read(0, None, False)] == [["b"]]


@pytest.mark.parametrize("compression", ["uncompressed", "zlib", "snappy", "lz4", "zstd"])
def test_a_timestamp_is_an_instant(compression):
    data = written({"e": [{"t": datetime(2025, 3, 1, 17)}]}, compression=compression)
    assert read(data, "e.t=hour", "a.orc", tz="Asia/Shanghai").values == ["2025-03-02T01"]


def test_the_writers_zone_does_not_move_the_instant():
    assert read(FROM_SHANGHAI, "t=hour", "a.orc").values == ["2025-03-01T17"]
    assert read(FROM_SHANGHAI, "t=hour", "a.orc", tz="Asia/Shanghai").values == ["2025-03-02T01"]


def test_a_cut_file_fails_by_name():
    for length in range(1, len(FROM_SHANGHAI), 7):
        assert refusal(FROM_SHANGHAI[:length], "t", "a.orc").startswith("a.orc: it is cut, damaged or not ORC")
