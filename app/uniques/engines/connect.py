"""Spark Connect: this process builds the plans and publishes the result, and a server runs the tasks."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import pyspark
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from uniques.engines.engine import Engine
from uniques.engines.private import held_remote_settings
from uniques.engines.started import Started
from uniques.errors import UniquesError, UsageError

_SECONDS_TO_ANSWER = 15


def connect_to(url: str) -> Started:
    _check_server(url)
    spark = SparkSession.builder.remote(url).create()
    return Started(spark, spark.stop)


def _check_server(url: str) -> None:
    """PySpark would try an absent server for ten minutes, in silence."""
    # What follows the semicolon may be a token.
    shown = url.partition(";")[0]
    if not url.startswith("sc://"):
        raise UsageError(f"--remote {shown}: give a Spark Connect address, such as sc://host:15002.")
    try:
        import grpc  # noqa: PLC0415 - an optional extra
        from pyspark.sql.connect.client import core  # noqa: PLC0415
    except ImportError:
        raise UniquesError("--remote needs the extra: pip install '.[connect]' in the project's folder.") from None
    builder: Any = getattr(core, "DefaultChannelBuilder", core.ChannelBuilder)
    with builder(url).toChannel() as channel:
        try:
            grpc.channel_ready_future(channel).result(_SECONDS_TO_ANSWER)
        except grpc.FutureTimeoutError:
            raise UniquesError(f"--remote {shown}: no server answers there. Check host, port and use_ssl.") from None


class ConnectEngine(Engine):
    def held_settings(self) -> dict[str, str]:
        return held_remote_settings(self.spark)

    @contextmanager
    def freeing(self) -> Iterator[None]:
        """The server's shuffle files are out of a client's reach."""
        try:
            yield
        finally:
            for frame in reversed(self._held):
                frame.unpersist()

    def keep(self, frame: DataFrame) -> tuple[DataFrame, int]:
        """The server plans a frame anew for each use. Under the caller's settings, it would miss a cache of ours."""
        if self.spark.version.startswith("3.") or pyspark.__version__.startswith("3."):
            return super().keep(frame)
        kept = frame.localCheckpoint()
        return kept, kept.count()

    @property
    def is_local(self) -> bool:
        return False

    @property
    def slots(self) -> int:
        return self._default_parallelism

    @cached_property
    def _default_parallelism(self) -> int:
        """Connect does not tell, but a range has that many partitions."""
        return int(self.spark.range(1 << 16).select(F.spark_partition_id()).distinct().count())

    def progress(self) -> None:
        return None
