import pyarrow as pa

from uniques.values.typed import spelt


def test_a_duration_keeps_its_nanoseconds():
    found = spelt(pa.array([1, 2, 5000, 0, -1500, None], pa.duration("ns")), "took").to_pylist()
    assert found == [b"0.001", b"0.002", b"5", b"0", b"-1.5", None]
    assert spelt(pa.array([5], pa.duration("us")), "took").to_pylist() == [b"5"]
