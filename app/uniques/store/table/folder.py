"""The store's folder: finds the latest manifest, commits the next, and clears away what none needs.

There are no locks. Every file is named after the version that its writer hopes to commit. Once that version exists,
no other writer can commit it, so what the manifest does not list is rubbish, whether its writer lives or not.
"""

import re
import time
from contextlib import suppress
from dataclasses import dataclass

from uniques.errors import DataError, UniquesError, UsageError
from uniques.fs.filesystem import FileSystem
from uniques.store.table.manifest import RESTORE, Manifest, decode, encode

MANIFESTS, DATA, STAGING = "manifests", "data", "staging"
_MANIFEST = re.compile(r"(\d{8,})\.json")
_OF_A_WRITER = re.compile(r"(\d{8,})-[0-9a-f]{12}(?:\.draft|-[a-z]+-\d+\.parquet)?")
_LOOKS = 5


class Overtaken(UniquesError):
    """Another command committed first."""


def stem(version: int, token: str) -> str:
    """What the names of a writer's files start with."""
    return f"{version:08d}-{token}"


@dataclass(frozen=True)
class StoreFolder:
    filesystem: FileSystem
    # Resolved.
    root: str

    def latest(self) -> Manifest:
        """Version 0 if the folder is absent or empty. Any other folder that is no store is refused."""
        # A commit or a first load may move things between two looks.
        for look in range(_LOOKS):
            time.sleep(0.02 * look)
            if versions := self._versions():
                with suppress(FileNotFoundError):
                    manifest = self._read(versions[-1])
                    if self._is_certain(manifest.version):
                        return manifest
            elif self._is_unused():
                return Manifest()
        if any(_OF_A_WRITER.fullmatch(name) for name in self._names(DATA)):
            raise DataError(f"{self.root}/{MANIFESTS}: the store's manifest is missing. {RESTORE}")
        raise UsageError(f"{self.root} is not a store. Name a store, or for a first load a new or empty folder.")

    def create(self, token: str) -> None:
        """Make an unused folder a store. Manifest 0 comes first, so that data without a manifest means damage."""
        if not self._versions():
            self.filesystem.make_folder(self.root, private=True)
            self.filesystem.make_folder(f"{self.root}/{MANIFESTS}", private=True)
            with suppress(Overtaken):
                self.commit(Manifest(), token)
        for name in (DATA, STAGING):
            self.filesystem.make_folder(f"{self.root}/{name}", private=True)

    def commit(self, manifest: Manifest, token: str) -> None:
        version = manifest.version
        draft = f"{self.root}/{MANIFESTS}/{stem(version, token)}.draft"
        try:
            self.filesystem.write(draft, encode(manifest))
            self.filesystem.seal(draft)
            self.filesystem.flush(f"{self.root}/{DATA}")
            # A sweep frees the names of old manifests. But it removes drafts first, and then manifests from the
            # oldest up: if these two looks pass, in this order, no sweep can free this name and leave the draft.
            if self._has(version) or not (self._has(version - 1) if version else self._is_unused()):
                raise FileExistsError
            self.filesystem.rename(draft, self._manifest_path(version), raced=True)
            if not self._is_certain(version):
                # Only the latest history can tell whether this was a commit, which another has followed already.
                raise FileExistsError
        except (FileExistsError, FileNotFoundError) as error:
            raise Overtaken(f"{self.root}: another command changed the store meanwhile. Run this again.") from error
        finally:
            self.filesystem.remove(draft)
        self.filesystem.flush(f"{self.root}/{MANIFESTS}")

    def leftovers(self, manifest: Manifest) -> list[str]:
        """What neither this committed manifest nor any later one can need, in the order to remove it."""
        needed = {part.name for part in manifest.parts} | set(manifest.retired)
        found = [
            f"{self.root}/{folder}/{name}"
            for folder in (MANIFESTS, STAGING, DATA)
            for name in self._names(folder)
            if (ours := _OF_A_WRITER.fullmatch(name)) and int(ours[1]) <= manifest.version and name not in needed
        ]
        return found + [self._manifest_path(old) for old in self._versions() if old < manifest.version]

    def sweep(self, manifest: Manifest) -> None:
        for look in range(_LOOKS):
            try:
                if not (paths := self.leftovers(manifest)):
                    return
                for path in paths:
                    self.filesystem.remove(path)
            except OSError:
                # An overtaken writer may be filling a folder as it is removed.
                if look == _LOOKS - 1:
                    raise

    def remove_files_of(self, version: int, token: str) -> None:
        for folder in (STAGING, DATA):
            for name in self._names(folder):
                if name.startswith(stem(version, token)):
                    self.filesystem.remove(f"{self.root}/{folder}/{name}")

    def _read(self, version: int) -> Manifest:
        path = self._manifest_path(version)
        with self.filesystem.open(path) as file:
            manifest = decode(file.read(), path)
        if manifest.version != version:
            raise DataError(f"{path}: it holds version {manifest.version}, so it has been renamed. {RESTORE}")
        return manifest

    def _is_certain(self, version: int) -> bool:
        """Whether the manifest of that number is known to be a committed one.

        On an object store a slow writer can take the name of a swept manifest. The highest is never swept.
        """
        return self.filesystem.atomic_rename or self._versions()[-1:] == [version]

    def _is_unused(self) -> bool:
        """Absent, empty, or left by a first load that was killed before manifest 0."""
        entry = self.filesystem.stat(self.root)
        if entry and not entry.is_folder:
            return False
        drafts_only = all(_OF_A_WRITER.fullmatch(name) for name in self._names(MANIFESTS))
        return drafts_only and set(self._names("")) <= {MANIFESTS}

    def _versions(self) -> list[int]:
        return sorted(int(found[1]) for name in self._names(MANIFESTS) if (found := _MANIFEST.fullmatch(name)))

    def _has(self, version: int) -> bool:
        return self.filesystem.stat(self._manifest_path(version)) is not None

    def _manifest_path(self, version: int) -> str:
        return f"{self.root}/{MANIFESTS}/{version:08d}.json"

    def _names(self, folder: str) -> list[str]:
        try:
            return self.filesystem.names(f"{self.root}/{folder}")
        except (FileNotFoundError, NotADirectoryError):
            return []
