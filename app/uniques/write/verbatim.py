"""What must hold for the records of several files to be written unchanged, as one."""

from collections.abc import Mapping, Sequence
from hashlib import sha256

from uniques.errors import DataError, UsageError
from uniques.formats.records import Shape
from uniques.formats.registry import FORMATS
from uniques.values.columns import fold
from uniques.write.answer import Verbatim


def surroundings(shapes: Mapping[str, Shape], output_format: str | None) -> Verbatim:
    """The one header and footer under which the records of these files, by path, belong."""
    if not shapes:
        return Verbatim()
    (first_path, first), *others = shapes.items()
    for path, shape in others:
        if _layout(shape) != _layout(first):
            raise DataError(
                f"{path} and {first_path} differ in format, separator or columns, so their records cannot "
                f"stand under one header:\n  {shape.header[:100]!r}\n  {first.header[:100]!r}\n"
                "De-duplicate each kind on its own."
            )
    if output_format not in (None, _as_output_format(first)):
        raise UsageError("dedup --key leaves records unchanged, in the input's format. Leave --output-format out.")
    path, titled = next(((path, shape) for path, shape in shapes.items() if shape.header), (first_path, first))
    if any("\udc80" <= character <= "\udcff" for character in titled.header):
        raise DataError(f"{path}: its header does not decode. Name its encoding with --encoding.")
    written_in = None if first.format == "lines" else _as_output_format(first) or _written_as(first)
    return Verbatim(titled.header, titled.footer, format=written_in)


def _layout(shape: Shape) -> tuple[str, str, Sequence[str]]:
    """JSON and XML records name their own columns, so those may differ."""
    columns = [shape.header] if shape.format == "lines" else list(map(fold, shape.columns)) if shape.separator else []
    return _written_as(shape), shape.separator, columns


def _written_as(shape: Shape) -> str:
    """A workbook's rows are written as CSV, and a JSON array's objects as JSON Lines."""
    return (FORMATS[shape.format].turns_into if shape.format in FORMATS else None) or shape.format


def _as_output_format(shape: Shape) -> str | None:
    return "jsonl" if _written_as(shape) == "jsonl" else {"\t": "tsv", ",": "csv", ";": "csv"}.get(shape.separator)


def folder_code(folder: str) -> str:
    """What Spark first calls a folder of the result. It would escape the real name, which could make it too long."""
    return sha256(folder.encode(errors="surrogateescape")).hexdigest()[:32]
