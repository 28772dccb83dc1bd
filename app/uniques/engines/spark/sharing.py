"""Proves that a cluster's tasks write to the very local folder that this process sees.

Where they do not, Spark lets each task write to its own machine's disk, and reports success.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.errors import UniquesError


@contextmanager
def all_parts_arrive(held: DataFrame, folder: Path, slots: int) -> Iterator[None]:
    """Around the write of a cached frame to a new folder, inside a staging folder of a random name."""
    # Asking first keeps rows off foreign disks. It cannot reach every executor for sure; the check afterwards does.
    ask: Any = partial(_unless_folder, str(folder.parent))
    if held.sparkSession.range(0, 2 * slots, 1, 2 * slots).mapInArrow(ask, "id long").count():
        raise _not_shared(folder)
    filled = {row[0] for row in held.select(F.spark_partition_id()).distinct().collect()}
    yield
    if filled - {int(re.findall(r"\d+", part.name)[0]) for part in folder.rglob("part-*")}:
        raise _not_shared(folder)


def _unless_folder(path: str, batches: Iterator[Any]) -> Iterator[Any]:
    return (batch for batch in batches if not os.path.isdir(path))


def _not_shared(folder: Path) -> UniquesError:
    return UniquesError(
        f"{folder.parents[1]}: some executors do not share this local folder, so their rows would be lost. "
        "Write to HDFS, S3 or a mount that every machine has, or leave -o out to print the rows."
    )
