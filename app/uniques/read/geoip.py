"""Gets the user's database of places to the tasks."""

import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import pyarrow as pa
from pyspark import SparkFiles

from uniques.engines.scratch import process_folder
from uniques.engines.session import Session
from uniques.engines.shipping import is_connect
from uniques.errors import UsageError
from uniques.formats.logs.places import Places, check_database
from uniques.formats.reading import Reading
from uniques.fs.local import local_path
from uniques.read.label import LookUp


@dataclass
class _SentPlaces:
    name: str
    lang: str | None

    def __call__(self, addresses: pa.Array) -> dict[str, pa.Array]:
        return self._places.look_up(addresses)

    @cached_property
    def _places(self) -> Places:
        return Places(SparkFiles.get(self.name), self.lang)


def places_for_tasks(session: Session, reading: Reading) -> LookUp | None:
    if not reading.geoip:
        if reading.ip or reading.lang:
            raise UsageError("--ip and --lang need --geoip FILE.mmdb.")
        return None
    path = local_path(reading.geoip)
    check_database(path)
    if session.engine.is_local:
        return Places(path, reading.lang).look_up
    # Spark takes a file of one name only once, so each version of the database travels under a name of its own.
    found = os.stat(path)
    name = f"places-{sha256(repr((path, found.st_size, found.st_ctime_ns)).encode()).hexdigest()[:16]}.mmdb"
    if not (copy := process_folder() / name).exists():
        shutil.copyfile(path, copy)
    spark: Any = session.engine.spark
    if is_connect(spark):
        spark.addArtifacts(str(copy), file=True)
    else:
        spark.sparkContext.addFile(copy.as_uri())
    return _SentPlaces(name, reading.lang)
