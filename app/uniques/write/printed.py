"""An answer as the text of standard output."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import pyarrow as pa

from uniques.engines.engine import Engine
from uniques.write.answer import Answer, Verbatim
from uniques.write.options import Writing
from uniques.write.parts import around_rows, line, renderer, summed
from uniques.write.render import Renderer


class Printed(NamedTuple):
    text: Iterator[bytes]
    # Each column's name and type, if the text is TSV that a terminal may show as a table.
    columns: Sequence[tuple[str, str]] = ()


def printed(engine: Engine, answer: Answer, writing: Writing) -> Printed:
    """All the rows are computed first, so that a failure prints nothing."""
    chosen = answer.output_format or writing.output_format or "tsv"
    output_format = "tsv" if chosen == "parquet" else chosen
    text = chain([writing.first_text.encode()], as_text(engine, answer, output_format))
    return Printed(text, answer.frame.dtypes if output_format == "tsv" and not answer.verbatim else ())


def as_text(engine: Engine, answer: Answer, output_format: str) -> Iterator[bytes]:
    render = renderer(answer, output_format, with_header=False)
    chunks, present = engine.spool(answer.frame, summed(answer), render)
    answer.enter_left_out(present)
    around = Verbatim(render.header) if render else around_rows(answer, output_format)
    return chain([line(around.header)], chunks, [line(around.footer)])


def names_line(names: Sequence[str]) -> bytes:
    """The header that TSV has only as a single file."""
    return b"".join(printed_rows([tuple(names)], names, Writing()).text)


def printed_rows(rows: Sequence[tuple[str, ...]], names: Sequence[str], writing: Writing) -> Printed:
    """As `printed`, for a few rows of text that need no engine."""
    render = Renderer(writing.output_format or "tsv", names, with_header=True)
    batches = render(iter([pa.record_batch(list(map(list, zip(*rows, strict=True))), names=list(names))]))
    text = chain([writing.first_text.encode()], (line(each) for batch in batches for each in batch[0].to_pylist()))
    return Printed(text, [(name, "string") for name in names] if render.output_format == "tsv" else ())
