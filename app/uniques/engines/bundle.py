"""Builds the zip for `--py-files`: this package and its pure-Python dependencies."""

import sys
import zipfile
from collections.abc import Iterator, Sequence
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# Those of extras go along where they are installed. Each has a pure-Python form.
_WANTED = ("uniques", "filetype", "crawleruseragents", "maxminddb", "fastavro")
FOR_TASKS = tuple(name for name in _WANTED if find_spec(name))
_DISTRIBUTIONS = {"crawleruseragents": "crawler-user-agents"}
FOR_DRIVER = (*FOR_TASKS, "wcwidth")


def write_bundle(target: Path, packages: Sequence[str] = FOR_DRIVER) -> Path:
    """The same sources give the same bytes."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w") as bundle:
        for package in packages:
            # Some packages cannot be imported from a zip, so they are found without that.
            spec: Any = find_spec(package)
            folder = _folder(spec.submodule_search_locations[0])
            for name, content in sorted([*_sources(folder, package), *_about(package)]):
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o644 << 16
                bundle.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return target


def _folder(path: str) -> Any:
    archive, is_zipped, inside = path.partition(".zip/")
    return zipfile.Path(f"{archive}.zip", f"{inside}/") if is_zipped and not Path(path).is_dir() else Path(path)


def _sources(folder: Any, name: str) -> Iterator[tuple[str, bytes]]:
    """`folder` may itself be inside a zip."""
    for child in folder.iterdir():
        if child.is_dir():
            yield from _sources(child, f"{name}/{child.name}")
        elif child.name.endswith((".py", ".html", ".css", ".js", ".json")):
            yield f"{name}/{child.name}", child.read_bytes()


def _about(package: str) -> Iterator[tuple[str, bytes]]:
    """Its licence; and its metadata, in which some packages look their own version up."""
    for distribution in list(metadata.distributions(name=_DISTRIBUTIONS.get(package, package)))[:1]:
        for file in distribution.files or ():
            if file.name.startswith("LICENSE") and file.parts[0].endswith(".dist-info"):
                yield f"{package}/{file.name}", file.read_binary()
            elif file.name == "METADATA" and package != "uniques":
                yield file.as_posix(), file.read_binary()


if __name__ == "__main__":
    write_bundle(Path(sys.argv[1]))
