"""Reads or changes the latest version of a store. There are no locks: work that another command spoils starts over."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from uniques.engines.session import Session
from uniques.errors import DataError
from uniques.fs.local import LocalFiles
from uniques.store.table.draft import Draft
from uniques.store.table.folder import StoreFolder
from uniques.store.table.manifest import Manifest
from uniques.store.table.snapshot import Snapshot

Found = TypeVar("Found")
_ATTEMPTS = 25


class StartOver(DataError):
    """The work failed for a reason that is likely to be gone, such as a log that was just being rotated."""


@dataclass(frozen=True)
class Table:
    session: Session
    folder: StoreFolder

    def read(self, ask: Callable[[Snapshot], Found]) -> Found:
        """`ask` must finish its reading: a frame that it returns is one that `Snapshot.computed` has been through."""

        def attempt(base: Manifest) -> Found:
            snapshot = Snapshot(self.session, self.folder, base)
            found = ask(snapshot)
            snapshot.confirm()
            return found

        return self._on_latest(attempt, creates=False)

    def change(self, work: Callable[[Draft], Found], creates: bool = False) -> Found:
        """Commit what `work` does to a draft, whole or not at all."""

        def attempt(base: Manifest) -> tuple[Found, Manifest]:
            draft = Draft(self.session, self.folder, base)
            try:
                found = work(draft)
                draft.confirm()
            except BaseException:
                draft.discard()
                raise
            return found, draft.commit()

        found, committed = self._on_latest(attempt, creates)
        self.folder.sweep(committed)
        return found

    def rehearse(self, work: Callable[[Draft], Found]) -> Found:
        """Do as `change` does, and then throw the draft away. A store that is not there yet is not made."""

        def attempt(base: Manifest) -> Found:
            folder = self.folder if base.version else self._stand_in()
            draft = Draft(self.session, folder, base)
            try:
                found = work(draft)
                draft.confirm()
                return found
            finally:
                draft.discard()
                if folder is not self.folder:
                    folder.filesystem.remove(folder.root)

        return self._on_latest(attempt, creates=True)

    def _stand_in(self) -> StoreFolder:
        """A new folder that Spark's tasks can write to."""
        if self.session.engine.is_local:
            return StoreFolder(LocalFiles(), str(self.session.engine.scratch().resolve() / "store"))
        return StoreFolder(self.folder.filesystem, f"{self.folder.root}.dry-run-{secrets.token_hex(4)}")

    def _on_latest(self, attempt: Callable[[Manifest], Found], creates: bool) -> Found:
        for _ in range(_ATTEMPTS):
            base = self.folder.latest()
            if not (base.version or creates):
                raise DataError(
                    f"{self.folder.root}: no store is there. Check the path, or make one with `uniques load`."
                )
            try:
                return attempt(base)
            except Exception as error:
                # Another command's commit can fail this one in many ways, such as by removing a file.
                if not isinstance(error, StartOver) and self.folder.latest().version == base.version:
                    raise
        raise DataError(
            f"{self.folder.root}: the store or its input changed {_ATTEMPTS} times meanwhile. Run this again."
        )
