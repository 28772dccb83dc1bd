"""Puts results in place whole or not at all, and never where they could harm an input."""

import json
import os
import re
import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from uniques.errors import UniquesError, UsageError
from uniques.fs.filesystem import Entry, FileSystem
from uniques.fs.names import as_partition
from uniques.ledger import LEDGER_FILE

SUCCESS = "_SUCCESS"
_OUR_FILES = re.compile(r"\.?(?:part-\d+(?:\.\w+)?|_ledger\.json|_SUCCESS)(?:\.crc)?|\.DS_Store")


def overlaps(one: str, other: str) -> bool:
    """Whether one resolved path is, holds or lies inside the other."""
    one, other = one.rstrip("/") + "/", other.rstrip("/") + "/"
    return one.startswith(other) or other.startswith(one)


def refuse_overlap(option: str, given: str, resolved: str, inputs: Collection[str]) -> None:
    if touched := sorted(place for place in inputs if overlaps(resolved, place)):
        raise UsageError(f"{option} {given} is, holds or lies inside the input {touched[0]}. Choose another place.")


@dataclass(frozen=True)
class _Place:
    filesystem: FileSystem
    given: str
    overwrite: bool

    @property
    def path(self) -> str:
        return self.filesystem.resolve(self.given)

    @contextmanager
    def staging(self) -> Iterator[str]:
        """A hidden folder beside the result, removed afterwards. What killed runs left there goes too."""
        parent, _, name = self.path.rpartition("/")
        prefix = f".uniques-{sha256(os.fsencode(name)).hexdigest()[:8]}-"
        folder = f"{parent}/{prefix}{secrets.token_hex(6)}"
        self.filesystem.make_folder(folder)
        try:
            with self.filesystem.claim(folder):
                for sibling in self.filesystem.names(parent or "/"):
                    path = f"{parent}/{sibling}"
                    if sibling.startswith(prefix) and path != folder and self.filesystem.abandoned(path):
                        with suppress(OSError):
                            self.filesystem.remove(path)
                yield folder
        finally:
            with suppress(OSError):
                self.filesystem.remove(folder)


class ResultFolder(_Place):
    def check(self) -> bool:
        """Refuse a place that is taken. Returns whether there is a folder to replace."""
        entry = self.filesystem.stat(self.path)
        if entry is None:
            return False
        if not self.overwrite:
            raise UsageError(
                f"{self.given} exists. Choose a new folder, or give --overwrite to replace an earlier result."
            )
        if not self.filesystem.atomic_rename:
            raise UsageError(
                f"--overwrite is refused for {self.given}: an object store cannot replace a folder in one step. "
                "Choose a new folder, or write one file, such as result.parquet, which it can replace."
            )
        children = self.filesystem.children(self.path) if entry.is_folder else [entry]
        if children and not (self._are_ours(children) and {LEDGER_FILE, SUCCESS} <= {child.name for child in children}):
            raise UsageError(
                f"{self.given} is neither empty nor just an earlier result, so --overwrite leaves it alone. "
                "Choose a new folder."
            )
        return True

    def _are_ours(self, entries: list[Entry]) -> bool:
        return all(
            as_partition(entry.name) and self._are_ours(self.filesystem.children(entry.path))
            if entry.is_folder
            else _OUR_FILES.fullmatch(entry.name)
            for entry in entries
        )

    def has_rows(self) -> bool:
        """Whether an earlier result is there that counted something."""
        if self.filesystem.stat(ledger := f"{self.path}/{LEDGER_FILE}") is None:
            return False
        with self.filesystem.open(ledger) as file, suppress(ValueError, LookupError, TypeError):
            earlier = json.load(file)
            # A store's answers read no files.
            return bool(earlier["kept"] or not earlier["files"])
        return True

    def commit(self, finished: str, ledger: bytes) -> None:
        replaces = self.check()
        self.filesystem.write(f"{finished}/{LEDGER_FILE}", ledger)
        if self.filesystem.atomic_rename:
            self.filesystem.write(f"{finished}/{SUCCESS}", b"")
        if replaces:
            self.filesystem.replace_folder(finished, self.path)
        else:
            self.filesystem.rename(finished, self.path)
        if not self.filesystem.atomic_rename:
            self.filesystem.write(f"{self.path}/{SUCCESS}", b"")


class ResultFile(_Place):
    def check(self) -> None:
        entry = self.filesystem.stat(self.path)
        if entry and entry.is_folder:
            raise UsageError(f"{self.given} is a folder. Choose another name for the file, or write {self.given}/.")
        if entry and not self.overwrite:
            raise UsageError(f"{self.given} exists. Choose a new name, or give --overwrite to replace it.")

    @contextmanager
    def draft(self, scratch: Callable[[], Path]) -> Iterator[tuple[Path, Callable[[], None]]]:
        """A local path to write the file to, and the function that then publishes it."""
        with self.staging() as staging:
            draft = (Path(staging) if self.filesystem.is_direct else scratch()) / "draft"

            def publish() -> None:
                self.check()
                self.filesystem.put(str(draft), self.path, staging, self.overwrite)

            yield draft, publish

    def holds_other_than(self, draft: Path) -> bool:
        """Whether a file is there that is neither empty nor the same as this small one."""
        if self.filesystem.stat(self.path) is None:
            return False
        content = draft.read_bytes()
        with self.filesystem.open(self.path) as file:
            return file.read(len(content) + 1) not in (b"", content)


@dataclass(frozen=True)
class LedgerFile:
    filesystem: FileSystem
    given: str

    @property
    def path(self) -> str:
        return self.filesystem.resolve(self.given)

    def check(self) -> None:
        """Only an earlier ledger is replaced, so that a slip such as `--ledger *.csv` destroys nothing."""
        if self.filesystem.is_stream(self.given):
            return
        if entry := self.filesystem.stat(self.path):
            if entry.is_folder or (entry.size and not self._holds_a_ledger()):
                raise UsageError(f"--ledger {self.given} exists and is no ledger. Choose another name.")
            return
        folder = self.path.rpartition("/")[0] or "/"
        try:
            self.filesystem.make_folder(folder)
        except OSError as error:
            raise UniquesError(f"--ledger {self.given}: cannot make its folder ({error.strerror}).") from error

    def write(self, ledger: bytes) -> None:
        if self.filesystem.is_stream(self.given):
            with open(self.given, "ab") as stream:
                stream.write(ledger)
        else:
            self.filesystem.write(self.path, ledger)

    def _holds_a_ledger(self) -> bool:
        with self.filesystem.open(self.path) as file:
            start = file.read(256)
        return all(json.dumps(key).encode() in start for key in ("read", "kept")) and start.startswith(b"{")
