"""The failures that users see: each message names the cause and the cure."""

import copy
from typing import Any, TypeVar

from uniques.passwords import without_password

Error = TypeVar("Error", bound="UniquesError")


class UniquesError(Exception):
    """A run that could not finish."""

    exit_code = 1

    def __str__(self) -> str:
        # Many messages repeat what the user wrote, and that may be a database's URL.
        return without_password(super().__str__())

    def saying(self: Error, message: str) -> Error:
        """The same kind of failure in other words, such as with its place in front."""
        other = copy.copy(self)
        other.args = (message,)
        return other


class DataError(UniquesError):
    """Input that cannot be read rightly."""


class UsageError(UniquesError):
    """A job, option or column that does not exist, or options that do not go together."""

    exit_code = 2


class CheckError(UniquesError):
    """The input was read, and does not meet a condition that the user has set. `ledger` is that of the run."""

    exit_code = 3

    def __init__(self, message: str, ledger: Any = None) -> None:
        super().__init__(message)
        self.ledger = ledger


class UnknownColumn(UsageError):
    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column
