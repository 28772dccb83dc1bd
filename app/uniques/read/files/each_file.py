"""Runs a function over the bytes of whole files, and brings back one small answer for each."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import IO, Any

import pyarrow as pa

from uniques.engines.engine import Engine
from uniques.engines.machine import core_count
from uniques.errors import UniquesError
from uniques.read.account import Fault
from uniques.read.files.feed import over_files
from uniques.read.files.listing import InputFile
from uniques.read.files.splits import Split
from uniques.read.files.window import Window
from uniques.read.threads import in_threads

# Takes a file's path and its bytes, and returns something that JSON can carry.
Work = Callable[[str, IO[bytes]], Any]
_SCHEMA = pa.schema({"answer": pa.string()})


def each_file(engine: Engine, files: Sequence[InputFile], work: Work, worth_a_job: int = 16 << 20) -> list[Any]:
    """Local files of fewer bytes than `worth_a_job` are read here, in less time than tasks take to start."""
    are_local = all(file.filesystem.is_direct for file in files)
    if are_local and (engine.runs_tasks_here or sum(file.entry.size for file in files) < worth_a_job):
        splits = (Split(number, number, file.entry.path, file.entry.size) for number, file in enumerate(files))
        texts = in_threads([map(_here, [work], [split]) for split in splits], core_count())
    else:
        frame = over_files(engine, files, partial(_in_task, work), _SCHEMA)
        texts = [row[0] for row in frame.collect()]
    answers = {answer["file"]: answer for answer in map(json.loads, texts)}
    for number, file in enumerate(files):
        answer = answers.get(number, {"fault": {"message": "Spark passed it over. Give it a plainer name."}})
        if "fault" in answer:
            raise Fault(**answer["fault"]).error(file.name)
    return [answers[number]["value"] for number in range(len(files))]


def _here(work: Work, split: Split) -> str:
    with Window(split) as window:
        return _answer(work, split, window)  # type: ignore[arg-type]


def _in_task(work: Work, splits: Iterator[tuple[Split, IO[bytes]]]) -> Iterator[pa.RecordBatch]:
    if answers := [_answer(work, split, stream) for split, stream in splits]:
        yield pa.record_batch([answers], schema=_SCHEMA)


def _answer(work: Work, split: Split, stream: IO[bytes]) -> str:
    try:
        return json.dumps({"file": split.file, "value": work(split.path, stream)})
    except UniquesError as error:
        return json.dumps({"file": split.file, "fault": vars(Fault.of(error))})
