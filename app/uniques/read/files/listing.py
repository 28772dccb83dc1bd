"""From the paths that a user gives to the files to read."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from uniques.errors import DataError
from uniques.fs.filesystem import Entry, FileSystem
from uniques.fs.locate import FileSystems
from uniques.fs.names import is_housekeeping


@dataclass(frozen=True)
class InputFile:
    entry: Entry
    filesystem: FileSystem


@dataclass
class Listing:
    """Files in input order: paths as given, folders by name."""

    files: list[InputFile] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    # Every file and folder that was reached, resolved. No output may touch one.
    places: set[str] = field(default_factory=set)
    _seen: set[Hashable] = field(default_factory=set)

    def add(self, entry: Entry, filesystem: FileSystem, named: bool) -> None:
        if not named and is_housekeeping(entry.name):
            self.passed_over.append(entry.path)
            return
        self.places.add(filesystem.resolve(entry.path))
        if entry.identity in self._seen:
            return
        self._seen.add(entry.identity)
        if not entry.is_folder:
            self.files.append(InputFile(entry, filesystem))
            return
        for child in sorted(filesystem.children(entry.path), key=lambda child: child.name):
            self.add(child, filesystem, named=False)


def list_inputs(paths: Sequence[str], filesystems: FileSystems) -> Listing:
    listing = Listing()
    for path in paths:
        filesystem = filesystems.of(path)
        if entry := filesystem.stat(path):
            listing.add(entry, filesystem, named=True)
            continue
        matches = filesystem.glob(path) if set(path) & set("*?[{") else []
        if not matches:
            cure = "Standard input cannot be read; save it to a file." if path == "-" else "Check the path."
            raise DataError(f"{path}: no such file or folder. {cure}")
        for match in sorted(matches, key=lambda match: match.path.split("/")):
            listing.add(match, filesystem, named=False)
    if not listing.files:
        raise DataError(f"no file to read in {', '.join(paths)}. Dot files and markers such as _SUCCESS do not count.")
    filesystems.session.expect(sum(file.entry.size for file in listing.files))
    return listing
