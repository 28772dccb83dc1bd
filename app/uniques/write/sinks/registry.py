"""Every kind of destination, in one row each. The first that takes a name gets it."""

from uniques.fs.locate import FileSystems
from uniques.write.options import Writing
from uniques.write.sinks.folder import FolderSink
from uniques.write.sinks.kind import Sink

KINDS: tuple[type[Sink], ...] = (
    # It takes any name, so it comes last.
    FolderSink,
)


def sink_for(given: str, writing: Writing, filesystems: FileSystems) -> Sink:
    return next(kind for kind in KINDS if kind.takes(given))(given, writing, filesystems)
