"""The failures that users see: each message names the cause and the cure."""


class UniquesError(Exception):
    """A run that could not finish."""

    exit_code = 1


class DataError(UniquesError):
    """Input that cannot be read rightly."""


class UsageError(UniquesError):
    """A job, option or column that does not exist, or options that do not go together."""

    exit_code = 2
