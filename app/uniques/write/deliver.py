"""Computes an answer and publishes it, with its rejects, duplicates and ledger."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain

import pyarrow as pa

from uniques.engines.engine import EVERY_ROW, SUBFOLDER, Engine
from uniques.errors import UniquesError
from uniques.fs.filesystem import FileSystem
from uniques.write.answer import Answer, Facts, Verbatim
from uniques.write.outputs import Outputs
from uniques.write.render import Renderer
from uniques.write.verbatim import folder_code

_ENDINGS = {"tsv": "", "csv": ".csv", "jsonl": ".jsonl", "parquet": ".parquet"}
BOM = "\ufeff"
_MAX_REWRITTEN_PART = 32 << 20


def deliver(engine: Engine, outputs: Outputs, answer: Answer, as_text: bool = False) -> Iterator[bytes]:
    """Everything is computed before anything is published. With `as_text` and no `-o`, returns the rows' text."""
    output_format = answer.output_format or outputs.writing.output_format or "tsv"
    text: Iterator[bytes] = iter(())
    bom = BOM if outputs.writing.bom else ""
    with ExitStack() as stack:
        finished = {}
        # The result comes last: whoever sees it can rely on the rest.
        for name, folder in sorted(outputs.folders.items(), key=lambda item: item[0] == "output"):
            finished[name] = target = f"{stack.enter_context(folder.staging())}/result"
            if name == "output":
                _write(engine, folder.filesystem, target, answer, output_format, bom)
            elif name == "duplicates" and answer.duplicates is not None:
                _write(
                    engine,
                    folder.filesystem,
                    target,
                    Answer(answer.duplicates, verbatim=answer.verbatim),
                    output_format,
                    bom,
                )
            elif answer.rejects:
                _write(engine, folder.filesystem, target, Answer(answer.rejects()), "jsonl")
            else:
                folder.filesystem.make_folder(target)
        if as_text and answer.is_printed and "output" not in finished:
            text = chain([bom.encode()], _spool(engine, answer, "tsv" if output_format == "parquet" else output_format))
        ledger = answer.ledger.to_json()
        if outputs.ledger:
            outputs.ledger.write(ledger)
        for name, target in finished.items():
            outputs.folders[name].commit(target, ledger)
    return text


def text_of_facts(outputs: Outputs, facts: Facts) -> Iterator[bytes]:
    """As `deliver` gives it for standard output."""
    chosen, names = outputs.writing.output_format, [name for name, _ in facts.dtypes]
    render = Renderer("tsv" if chosen in (None, "parquet") else str(chosen), names, with_header=True)
    batches = render(iter([pa.record_batch(list(map(list, zip(*facts.rows, strict=True))), names=names)]))
    lines = (_line(line) for batch in batches for line in batch[0].to_pylist())
    return chain([BOM.encode() * outputs.writing.bom], lines)


def _spool(engine: Engine, answer: Answer, output_format: str) -> Iterator[bytes]:
    render = _renderer(answer, output_format, with_header=False)
    chunks, present = engine.spool(answer.frame, _summed(answer), render)
    answer.enter_left_out(present)
    around = Verbatim(render.header) if render else _around(answer, output_format)
    return chain([_line(around.header)], chunks, [_line(around.footer)])


def _renderer(answer: Answer, output_format: str, with_header: bool) -> Renderer | None:
    if output_format == "parquet" or (answer.verbatim and output_format == "tsv"):
        return None
    return Renderer(output_format, answer.frame.columns, answer.verbatim is None, with_header)


def _summed(answer: Answer) -> str | None:
    return (answer.left_out.weight or EVERY_ROW) if answer.left_out and answer.ledger.kept else None


def _around(answer: Answer, output_format: str) -> Verbatim:
    return answer.verbatim if answer.verbatim and output_format == "tsv" else Verbatim()


def _line(text: str) -> bytes:
    return f"{text}\n".encode() if text else b""


def _write(
    engine: Engine, filesystem: FileSystem, folder: str, answer: Answer, output_format: str, bom: str = ""
) -> None:
    """Fill a new folder with `part-00000` and on, and nothing else."""
    render = _renderer(answer, output_format, with_header=True)
    if render and render.header:
        # Each CSV part is a file of its own.
        render, bom = replace(render, bom=bom), ""
    file_format = "parquet" if output_format == "parquet" else "text"
    around = _around(answer, output_format)
    frame = answer.frame.toDF("line", SUBFOLDER) if around.folders else answer.frame
    answer.enter_left_out(engine.write(frame, filesystem.uri(folder), file_format, _summed(answer), render))
    if not around.folders:
        _finish_parts(filesystem, folder, around, render, _ENDINGS[output_format], bom * (file_format == "text"))
        return
    by_code = {f"{SUBFOLDER}={folder_code(name)}": f"{folder}/{name}" for name in around.folders}
    for entry in filesystem.children(folder):
        if target := by_code.get(entry.name):
            _finish_parts(filesystem, entry.path, around, None, "", bom)
            filesystem.make_folder(target.rpartition("/")[0])
            filesystem.rename(entry.path, target)
        elif entry.is_folder and entry.name.startswith(SUBFOLDER):
            raise UniquesError(f"{entry.path}: records were written for a folder that the input does not have.")
        else:
            filesystem.remove(entry.path)


def _finish_parts(
    filesystem: FileSystem, folder: str, around: Verbatim, render: Renderer | None, ending: str, bom: str
) -> None:
    """Add the header and footer, number the parts in their order, and remove all else."""
    entries = filesystem.children(folder) if filesystem.stat(folder) else []
    parts = sorted(
        (entry for entry in entries if entry.name.startswith("part-")), key=lambda entry: _number(entry.name)
    )
    if not parts:
        raise UniquesError(
            f"Spark's tasks did not write where this process can see ({folder}). Choose a place that they share, "
            "such as HDFS, and start Java under a UTF-8 locale."
        )
    for entry in entries:
        if entry not in parts:
            filesystem.remove(entry.path)

    paths = [part.path for part in parts]
    if render and not any(part.size for part in parts):
        around = Verbatim(render.header)
    if header := bom.encode() + _line(around.header):
        # In a small result the header joins the rows, so that the one part is a complete file.
        if parts[0].size <= _MAX_REWRITTEN_PART:
            with filesystem.open(paths[0]) as first:
                header += first.read()
            filesystem.remove(paths.pop(0))
        filesystem.write(f"{folder}/header", header)
        paths.insert(0, f"{folder}/header")
    if around.footer:
        filesystem.write(f"{folder}/footer", _line(around.footer))
        paths.append(f"{folder}/footer")
    width = max(5, len(str(len(paths))))
    for number, path in reversed(list(enumerate(paths))):
        if (name := f"part-{number:0{width}d}{ending}") != path.rpartition("/")[2]:
            filesystem.rename(path, f"{folder}/{name}")


def _number(name: str) -> int:
    return int(re.findall(r"\d+", name)[0])
