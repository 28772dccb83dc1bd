"""What the user has said about how web logs are written."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LogReading:
    pass
