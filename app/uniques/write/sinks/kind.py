"""What a destination must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import ClassVar

from uniques.engines.choice import Needs
from uniques.engines.engine import Engine
from uniques.errors import DataError
from uniques.fs.locate import FileSystems
from uniques.ledger import Ledger
from uniques.write.answer import Answer
from uniques.write.options import Writing
from uniques.write.publish import refuse_overlap

# Makes the staged rows visible, whole or not at all. It is given the run's final ledger.
Publish = Callable[[Ledger], None]


class Sink(ABC):
    """One destination of one run. Making it must be cheap, and change nothing."""

    # Whether it holds columns with types. If so, it cannot take records of text as they stand in the input.
    is_typed: ClassVar[bool] = False

    def __init__(self, given: str, writing: Writing, filesystems: FileSystems) -> None:
        """`given` is what the user wrote after `-o`."""
        self.given, self.writing, self.filesystems = given, writing, filesystems
        self.check_options()

    @classmethod
    @abstractmethod
    def takes(cls, given: str) -> bool:
        """Whether this is the kind of destination that `-o` names."""

    def __str__(self) -> str:
        """For `--explain` and messages."""
        return self.given

    @property
    def needs(self) -> Needs:
        """What it asks of the engine. If nothing, `place` and `check` are also used before one has started."""
        return Needs(remote_paths=not self.filesystems.reaches(self.given))

    @property
    def place(self) -> str | None:
        """Its resolved path, if it has one. No input and no other output may touch that."""
        return self.filesystems.of(self.given).resolve(self.given)

    def check_options(self) -> None:
        """Refuse options that do not go with it."""
        return

    def keep_clear_of(self, inputs: Collection[str], option: str) -> None:
        """Refuse a destination that touches any of these places. `option` is the one that names it."""
        if place := self.place:
            refuse_overlap(option, self.given, place, inputs)

    def no_records(self) -> DataError:
        """For a run whose input had none, and that would replace rows."""
        return DataError(f"the input has no records, so {self.given} is left as it was. Check the input.")

    @abstractmethod
    def check(self) -> None:
        """Refuse a destination that is taken, before any work is done."""

    @abstractmethod
    def staged(self, engine: Engine, answer: Answer) -> AbstractContextManager[Publish]:
        """Compute the rows, out of sight. On leaving the block, whatever was not published is removed.

        Where the answer has `left_out`, this also calls `answer.enter_left_out`, as `rows.SavedRows` does.
        """
