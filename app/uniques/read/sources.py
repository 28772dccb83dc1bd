"""From what the user names to a source."""

from collections.abc import Callable, Sequence
from typing import Any

from uniques.errors import UsageError
from uniques.formats.reading import Reading
from uniques.fs.locate import FileSystems
from uniques.read.files.listing import list_inputs
from uniques.read.files.source import FileSource
from uniques.read.frames import FrameSource
from uniques.read.scan import Source


def open_source(
    inputs: Sequence[Any], reading: Reading, filesystems: FileSystems, protect: Callable[[set[str]], None]
) -> Source:
    """`protect` is given every file and folder of the input, to refuse an output that would touch one."""
    if not all(isinstance(given, str) for given in inputs):
        if inputs[1:]:
            raise UsageError("a DataFrame must be the only input.")
        protect(set())
        return FrameSource(filesystems.session, inputs[0])
    listing = list_inputs(inputs, filesystems)
    protect(listing.places)
    return FileSource(filesystems.session, listing.files, reading, listing.passed_over)
