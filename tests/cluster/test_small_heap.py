"""A session that the caller made has none of our start-up settings. Too slow for the quick suite."""

import subprocess
import sys

SMALL_HEAP = """
import uniques
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[2]").config("spark.driver.memory", "512m").getOrCreate()
print(uniques.run("dedup", "lines", spark=spark, output="out", duplicates="again").row_count)
"""


def test_a_callers_small_heap_takes_more_data_than_it_holds(tmp_path):
    with (tmp_path / "lines").open("w") as file:
        file.writelines(f"{number:<1000}\n" for number in range(600_000))
    done = subprocess.run([sys.executable, "-c", SMALL_HEAP], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout == "600000\n", done.stderr[-2000:]
