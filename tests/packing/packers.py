"""Packs bytes, and dicts of members by name."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import py7zr
import pyarrow as pa


def zipped(members, method=zipfile.ZIP_DEFLATED):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return sink.getvalue()


def tarred(members):
    sink = io.BytesIO()
    with tarfile.open(fileobj=sink, mode="w") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return sink.getvalue()


def seven_zipped(members):
    sink = io.BytesIO()
    with py7zr.SevenZipFile(sink, "w", filters=[{"id": py7zr.FILTER_LZMA2, "preset": 0}]) as archive:
        for name, data in members.items():
            archive.writestr(data, name)
    return sink.getvalue()


COMPRESSORS = {
    "gzip": lambda data: gzip.compress(data, 1, mtime=0),
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
}
ARCHIVERS = {
    "zip": zipped,
    "zip of bzip2": lambda members: zipped(members, zipfile.ZIP_BZIP2),
    "zip of lzma": lambda members: zipped(members, zipfile.ZIP_LZMA),
    "tar": tarred,
    "tar.gz": lambda members: COMPRESSORS["gzip"](tarred(members)),
    "7z": seven_zipped,
}
