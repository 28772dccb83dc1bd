"""Writes an answer's rows as the `part-*` files of a new folder."""

import re
from dataclasses import replace

from pyspark.sql import DataFrame

from uniques.engines.engine import EVERY_ROW, SUBFOLDER, Engine
from uniques.errors import UniquesError
from uniques.fs.filesystem import FileSystem
from uniques.write.answer import Answer, Partitions, Verbatim
from uniques.write.render import Renderer
from uniques.write.verbatim import folder_code

_ENDINGS = {"tsv": "", "csv": ".csv", "jsonl": ".jsonl", "parquet": ".parquet"}
_MAX_REWRITTEN_PART = 32 << 20


def renderer(answer: Answer, output_format: str, with_header: bool) -> Renderer | None:
    if output_format == "parquet" or (answer.verbatim and output_format == "tsv"):
        return None
    names, is_table = answer.frame.columns, answer.chart is not None
    return Renderer(output_format, names, answer.verbatim is None, with_header, has_measures=is_table)


def summed(answer: Answer) -> str | None:
    return (answer.left_out.weight or EVERY_ROW) if answer.left_out and answer.ledger.kept else None


def around_rows(answer: Answer, output_format: str) -> Verbatim:
    return answer.verbatim if answer.verbatim and output_format == "tsv" else Verbatim()


def line(text: str) -> bytes:
    return f"{text}\n".encode() if text else b""


def write_parts(
    engine: Engine, filesystem: FileSystem, folder: str, answer: Answer, output_format: str, bom: str = ""
) -> None:
    """Fill a new folder with `part-00000` and on, and nothing else."""
    render = renderer(answer, output_format, with_header=True)
    if render and render.header:
        # Each CSV part is a file of its own.
        render, bom = replace(render, bom=bom), ""
    file_format = "parquet" if output_format == "parquet" else "text"
    around = around_rows(answer, output_format)
    frame = answer.frame.toDF("line", SUBFOLDER) if around.folders else answer.frame
    folders, ending, bom = around.folders, _ENDINGS[output_format], bom * (file_format == "text")
    if answer.partitions:
        frame, folders = _for_folders(frame, answer.partitions), answer.partitions.folders
    answer.enter_left_out(engine.write(frame, filesystem.uri(folder), file_format, summed(answer), render))
    if not folders:
        _finish_parts(filesystem, folder, around, render, ending, bom)
        return
    by_code = {f"{SUBFOLDER}={folder_code(name)}": f"{folder}/{name}" for name in folders}
    for entry in filesystem.children(folder):
        if target := by_code.get(entry.name):
            _finish_parts(filesystem, entry.path, around, None, ending, bom)
            filesystem.make_folder(target.rpartition("/")[0])
            filesystem.rename(entry.path, target)
        elif entry.is_folder and entry.name.startswith(SUBFOLDER):
            raise UniquesError(f"{entry.path}: records were written for a folder that the input does not have.")
        else:
            filesystem.remove(entry.path)


def _for_folders(frame: DataFrame, partitions: Partitions) -> DataFrame:
    """By position, because a user's name for a column may hold dots and quotes."""
    names = frame.columns[:-1]
    plain = frame.toDF(*(f"c{place}" for place in range(len(names))), SUBFOLDER)
    others = (f"c{place}" for place in range(len(names)) if place not in partitions.in_files)
    return plain.drop(*others).toDF(*(names[place] for place in partitions.in_files), SUBFOLDER)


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
    if header := bom.encode() + line(around.header):
        # In a small result the header joins the rows, so that the one part is a complete file.
        if parts[0].size <= _MAX_REWRITTEN_PART:
            with filesystem.open(paths[0]) as first:
                header += first.read()
            filesystem.remove(paths.pop(0))
        filesystem.write(f"{folder}/header", header)
        paths.insert(0, f"{folder}/header")
    if around.footer:
        filesystem.write(f"{folder}/footer", line(around.footer))
        paths.append(f"{folder}/footer")
    width = max(5, len(str(len(paths))))
    for number, path in reversed(list(enumerate(paths))):
        if (name := f"part-{number:0{width}d}{ending}") != path.rpartition("/")[2]:
            filesystem.rename(path, f"{folder}/{name}")


def _number(name: str) -> int:
    return int(re.findall(r"\d+", name)[0])
