"""A session that we started."""

from collections.abc import Callable
from typing import NamedTuple

from pyspark.sql import SparkSession


class Started(NamedTuple):
    spark: SparkSession
    # Is told whether the work went well.
    stop: Callable[[bool], None]
