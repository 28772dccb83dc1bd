"""Which of an Iceberg folder's metadata files is the current one.

A Hadoop table commits by naming a file `v3.metadata.json`, so the highest number is current. With a catalog, a writer
first saves `00003-<uuid>.metadata.json` and then asks the catalog to take it. If that fails, the file stays, and looks
like any other. So the folder alone does not tell.
"""

import re
from contextlib import closing, suppress
from pathlib import Path

from uniques.errors import DataError
from uniques.fs.filesystem import FileSystem

ICEBERG_METADATA = re.compile(r".*\.metadata\.json(?:\.gz)?")
_HADOOPS = re.compile(r"v\d+\..*")
_HINT = "version-hint.text"
# A table lies in its namespace's folder, in the warehouse. A catalog's file lies in or beside that.
_FOLDERS_ABOVE = 3
_SQLITE_ENDINGS = (".db", ".sqlite", ".sqlite3")


def is_metadata_file(path: str) -> bool:
    """Elsewhere, a file with such a name is plain JSON."""
    return bool(re.fullmatch(r".*/metadata/v?\d+[^/]*", path) and ICEBERG_METADATA.fullmatch(path))


def current_metadata(filesystem: FileSystem, path: str) -> str:
    """`path` is the table's folder, or that file itself."""
    if is_metadata_file(path):
        return path
    folder = f"{path}/metadata"
    listed = filesystem.names(folder)
    names = sorted((name for name in listed if ICEBERG_METADATA.fullmatch(name) and name[0] != "."), key=_version)
    if not names:
        raise DataError("this table is damaged: there is no *.metadata.json file in its folder metadata.")
    newest, is_alone = names[-1], [_version(name) for name in names].count(_version(names[-1])) == 1
    if not names[1:] or (is_alone and all(map(_HADOOPS.fullmatch, names))):
        return f"{folder}/{newest}"
    if filesystem.is_direct and len(found := _in_sqlite_catalogs(Path(path)).intersection(names)) == 1:
        return f"{folder}/{found.pop()}"
    if _HINT in listed and is_alone:
        # It is written after a commit. It may lag behind, so it can only vouch for the newest file.
        with filesystem.open(f"{folder}/{_HINT}") as hint:
            if _version(hint.read().decode()) == _version(newest):
                return f"{folder}/{newest}"
    raise DataError(
        "only this table's catalog knows which of its metadata files is current: the newest may be from a commit that "
        f"failed. Read it as table:CATALOG.DB.NAME, or give the path of that file, such as {folder}/{newest}."
    )


def _version(name: str) -> int:
    match = re.match(r"v?(\d+)", name)
    return int(match[1]) if match else -1


def _in_sqlite_catalogs(table: Path) -> set[str]:
    """The names of the current metadata files in the catalogs that PyIceberg keeps near its warehouse."""
    import sqlite3  # noqa: PLC0415 - most runs have no use for it

    names, owner = set(), table.stat().st_uid
    for folder in table.resolve().parents[:_FOLDERS_ABOVE]:
        for path in (path for ending in _SQLITE_ENDINGS for path in folder.glob(f"*{ending}")):
            with suppress(OSError, sqlite3.Error):
                # In a shared folder, another user's file must not choose the version.
                if path.is_file() and path.stat().st_uid == owner:
                    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as catalog:
                        rows = catalog.execute("SELECT metadata_location FROM iceberg_tables")
                        names |= {str(location).rpartition("/")[2] for (location,) in rows}
    return names
