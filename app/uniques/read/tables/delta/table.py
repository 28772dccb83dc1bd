"""A Delta table's columns and data files."""

import base64
import json
import os
import string
from collections.abc import Sequence
from functools import cache
from uuid import UUID

import pyarrow as pa

from uniques.read.tables.columns import Column, Constants
from uniques.read.tables.deletes import Vector
from uniques.read.tables.delta.log import Action, located, replay
from uniques.read.tables.delta.schema import delta_columns
from uniques.read.tables.pieces import Piece
from uniques.read.tables.snapshot import NeedsConnector
from uniques.read.tables.stored import StoredFile
from uniques.read.tables.values import from_text

_READER_VERSION = 3
# A table lists the features without which a reader would get it wrong. A variant column fails the run that wants it.
_FEATURES = {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint", "vacuumProtocolCheck"}
_FEATURES |= {"variantType", "variantShredding"}
# Z85 is Base85 with its digits in another order.
_FROM_Z85 = str.maketrans(
    string.digits + string.ascii_lowercase + string.ascii_uppercase + ".-:+=^!/*?&<>()[]{}@%$#",
    string.digits + string.ascii_uppercase + string.ascii_lowercase + "!#$%&()*+-;<=>?@^_`{|}~",
)
_UUID_DIGITS = 20


def delta_table(folder: str, log: Sequence[str]) -> tuple[Sequence[Column], list[Piece]]:
    state = replay(folder, log)
    _require_known(state.protocol)
    mapping = dict(state.metadata.get("configuration") or {}).get("delta.columnMapping.mode", "none").lower()
    columns = delta_columns(json.loads(state.metadata["schemaString"]), mapping)
    by_name = {column.name.lower(): column for column in columns}
    keys = [by_name[name.lower()] for name in state.metadata["partitionColumns"]]

    @cache
    def constants(values: tuple[tuple[str, str | None], ...]) -> Constants:
        texts = {name.lower(): text for name, text in values}
        return {key: _partition_value(texts.get(key.stored_names[0].lower()), key.type) for key in keys}

    def piece(added: Action) -> Piece:
        values = constants(tuple(dict(added["partitionValues"] or {}).items()))
        file = StoredFile(located(folder, added["path"]), "parquet", int(added["size"]), values)
        return Piece(file, _vector(folder, added["deletionVector"]) if added["deletionVector"] else None)

    # A checkpoint keeps no order of commits.
    in_order = sorted(state.files.values(), key=lambda added: (added["modificationTime"] or 0, added["path"]))
    return columns, list(map(piece, in_order))


def _require_known(protocol: Action) -> None:
    if protocol["minReaderVersion"] > _READER_VERSION:
        raise NeedsConnector(f"needs a reader of version {protocol['minReaderVersion']}")
    for feature in protocol.get("readerFeatures") or ():
        if feature.removesuffix("-preview") not in _FEATURES:
            raise NeedsConnector(f"has the feature {feature}")


def _partition_value(text: str | None, kind: pa.DataType) -> pa.Scalar:
    return from_text(text, kind) if text else pa.scalar(None, kind)


def _vector(folder: str, described: Action) -> Vector:
    storage, text = described["storageType"], described["pathOrInlineDv"]
    if storage == "i":
        return Vector(_z85(text)[: described["sizeInBytes"]])
    if storage == "u":
        name = f"deletion_vector_{UUID(bytes=_z85(text[-_UUID_DIGITS:]))}.bin"
        return Vector(os.path.join(folder, text[:-_UUID_DIGITS], name), described["offset"])
    if storage == "p":
        return Vector(located(folder, text), described["offset"])
    raise NeedsConnector(f"has deletion vectors of the storage type {storage}")


def _z85(text: str) -> bytes:
    return base64.b85decode(text.translate(_FROM_Z85))
