"""Writes eight partitions to a local folder, as a job's last step does: unshared_write.py FOLDER"""

import sys

from pyspark.sql import SparkSession

from uniques.engines.engine import Engine
from uniques.engines.options import EngineOptions

spark = SparkSession.builder.getOrCreate()
Engine(spark, EngineOptions()).write(spark.range(0, 80, 1, 8), f"file://{sys.argv[1]}", "parquet")
