"""Reads or changes the latest version of a store. There are no locks: work that another command spoils starts over."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from uniques.errors import DataError
from uniques.fs.local import LocalFiles
from uniques.fs.locate import FileSystems
from uniques.read.run import Run
from uniques.store.table.draft import Draft
from uniques.store.table.folder import StoreFolder
from uniques.store.table.manifest import Manifest
from uniques.store.table.snapshot import Snapshot, check_presence

Found = TypeVar("Found")
_ATTEMPTS = 25


class StartOver(DataError):
    """The work failed for a reason that is likely to be gone, such as a log that was just being rotated."""


@dataclass(frozen=True)
class Table:
    run: Run
    folder: StoreFolder

    def read(self, ask: Callable[[Snapshot], Found]) -> Found:
        """`ask` must finish its reading: a frame that it returns is one that `Snapshot.computed` has been through."""

        def attempt(base: Manifest) -> Found:
            snapshot = Snapshot(self.run, self.folder, base)
            found = ask(snapshot)
            snapshot.confirm()
            return found

        return _on_latest(self.folder, attempt, creates=False)

    def change(self, work: Callable[[Draft], Found], creates: bool = False) -> Found:
        """Commit what `work` does to a draft, whole or not at all."""

        def attempt(base: Manifest) -> tuple[Found, Manifest]:
            draft = Draft(self.run, self.folder, base)
            try:
                found = work(draft)
                draft.confirm()
            except BaseException:
                draft.discard()
                raise
            return found, draft.commit()

        found, committed = _on_latest(self.folder, attempt, creates)
        self.folder.sweep(committed)
        return found

    def rehearse(self, work: Callable[[Draft], Found]) -> Found:
        """Do as `change` does, and then throw the draft away. A store that is not there yet is not made."""

        def attempt(base: Manifest) -> Found:
            folder = self.folder if base.version else self._stand_in()
            draft = Draft(self.run, folder, base)
            try:
                found = work(draft)
                draft.confirm()
                return found
            finally:
                draft.discard()
                if folder is not self.folder:
                    folder.filesystem.remove(folder.root)

        return _on_latest(self.folder, attempt, creates=True)

    def _stand_in(self) -> StoreFolder:
        """A new folder that Spark's tasks can write to."""
        if self.run.engine.is_local:
            return StoreFolder(LocalFiles(), str(self.run.engine.scratch().resolve() / "store"))
        return StoreFolder(self.folder.filesystem, f"{self.folder.root}.dry-run-{secrets.token_hex(4)}")


def folder_at(path: str, filesystems: FileSystems) -> StoreFolder:
    filesystem = filesystems.of(path)
    return StoreFolder(filesystem, filesystem.resolve(path))


def latest_manifest(folder: StoreFolder, creates: bool = False) -> Manifest:
    """Of a version whose files are there. It takes no engine."""

    def attempt(base: Manifest) -> Manifest:
        check_presence(folder, base)
        return base

    return _on_latest(folder, attempt, creates)


def _on_latest(folder: StoreFolder, attempt: Callable[[Manifest], Found], creates: bool) -> Found:
    for _ in range(_ATTEMPTS):
        base = folder.latest()
        if not (base.version or creates):
            raise DataError(f"{folder.root}: no store is there. Check the path, or make one with `uniques load`.")
        try:
            return attempt(base)
        except Exception as error:
            # Another command's commit can fail this one in many ways, such as by removing a file.
            if not isinstance(error, StartOver) and folder.latest().version == base.version:
                raise
    raise DataError(f"{folder.root}: the store or its input changed {_ATTEMPTS} times meanwhile. Run this again.")
