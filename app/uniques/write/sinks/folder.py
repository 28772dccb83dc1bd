"""A folder of `part-*` files, with the ledger and `_SUCCESS`."""

from collections.abc import Iterator
from contextlib import contextmanager

from uniques.engines.engine import Engine
from uniques.ledger import Ledger, ResultLayout
from uniques.write.answer import Answer
from uniques.write.parts import renderer, write_parts
from uniques.write.publish import ResultFolder
from uniques.write.sinks.kind import Publish, Sink


class FolderSink(Sink):
    @classmethod
    def takes(cls, given: str) -> bool:
        return True

    def __str__(self) -> str:
        return f"the folder {self.given}"

    def check(self) -> None:
        self._folder.check()

    @contextmanager
    def staged(self, engine: Engine, answer: Answer) -> Iterator[Publish]:
        folder, output_format = self._folder, answer.output_format or self.writing.output_format or "tsv"
        if answer.ledger.had_no_records and folder.has_rows():
            raise self.no_records()
        extra = {}
        if output_format in ("tsv", "csv") and (render := renderer(answer, output_format, with_header=True)):
            extra["layout"] = ResultLayout(output_format, render.names, render.guards_formulas)._asdict()
        with folder.staging() as staging:
            target = f"{staging}/result"
            write_parts(engine, folder.filesystem, target, answer, output_format, self.writing.first_text)
            yield lambda ledger: folder.commit(target, Ledger(ledger | extra).to_json())

    @property
    def _folder(self) -> ResultFolder:
        return ResultFolder(self.filesystems.of(self.given), self.given, self.writing.overwrite)
