"""A failure inside Spark arrives as a short error of the right class."""

import tempfile

import pytest

from uniques.engines.failures import explain
from uniques.engines.shipping import shipped
from uniques.errors import DataError, UsageError


@pytest.mark.parametrize("kind", [DataError, UsageError])
def test_our_errors_keep_their_class(spark, kind):
    def fail(batches):
        raise kind("a.csv: no good.")

    with shipped(spark), pytest.raises(Exception, match="no good") as failure:
        spark.range(0, 1, 1, 1).mapInArrow(fail, "id long").collect()
    explained = explain(failure.value)
    assert (type(explained), str(explained)) == (kind, "a.csv: no good.")


def test_a_full_disk_names_the_temporary_folder():
    assert f" {tempfile.gettempdir()}." in str(explain(OSError("No space left on device (os error 28)")))
