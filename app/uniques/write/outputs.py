"""The places that one run writes to, and the order in which it publishes there."""

from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import combinations
from operator import or_

from uniques.engines.choice import Needs
from uniques.engines.engine import Engine
from uniques.errors import UsageError
from uniques.fs.locate import FileSystems
from uniques.options import flag
from uniques.write.answer import Answer
from uniques.write.options import Accounting, Writing
from uniques.write.printed import Printed, printed
from uniques.write.publish import LedgerFile, overlaps, refuse_overlap
from uniques.write.requirements import Requirements
from uniques.write.sinks.folder import FolderSink
from uniques.write.sinks.kind import Sink
from uniques.write.sinks.registry import sink_for

_NO_REJECTS = "path string, line long, reason string, record string"


@dataclass(frozen=True)
class Outputs:
    filesystems: FileSystems
    writing: Writing
    accounting: Accounting
    duplicates: str | None = None
    requirements: Requirements = field(default_factory=Requirements)
    # Inputs that wait to be compared with outputs that only an engine reaches.
    _unchecked: set[str] = field(default_factory=set)

    def through(self, engine: Engine, origins: Callable[[FileSystems], set[str]], lists_more: bool) -> "Outputs":
        """`origins` gives the places of inputs that were listed with no engine to ask.

        With inputs still to list, the checks wait for those: an overlap with one is the better thing to name.
        """
        outputs = replace(self, filesystems=self.filesystems.through(engine))
        found = origins(outputs.filesystems) if self.sinks or self.accounting.ledger else ()
        if found or (self.needs != Needs() and not lists_more):
            outputs.keep_clear_of(found)
        return outputs

    @property
    def described(self) -> list[str]:
        lines = [f"the {'result' if name == 'output' else name} to {sink}" for name, sink in self.sinks.items()]
        lines += [f"the ledger to {self.accounting.ledger}"] if self.accounting.ledger else []
        lines += [f"nothing unless {sql}" for sql in self.accounting.require]
        return lines if self.writing.output else [*lines, "the result to standard output"]

    @cached_property
    def sinks(self) -> dict[str, Sink]:
        """By option, in the order of publishing. The result comes last: whoever sees it can rely on the rest."""
        found: dict[str, Sink] = {}
        # A rerun replaces the folders that go with its result.
        overwrite = self.writing.overwrite or self.writing.replace_periods
        if self.accounting.rejects:
            as_json = Writing(output_format="jsonl", overwrite=overwrite)
            found["rejects"] = FolderSink(self.accounting.rejects, as_json, self.filesystems)
        if self.duplicates:
            alike = replace(self.writing, overwrite=overwrite, replace_periods=False)
            found["duplicates"] = FolderSink(self.duplicates, alike, self.filesystems)
        if self.writing.output:
            found["output"] = sink_for(self.writing.output, self.writing, self.filesystems)
        return found

    @property
    def needs(self) -> Needs:
        ledger = Needs(remote_paths=not self.filesystems.reaches(self.accounting.ledger or "-"))
        return reduce(or_, (sink.needs for sink in self.sinks.values()), ledger)

    def keep_clear_of(self, inputs: Collection[str]) -> None:
        """Refuse outputs that are taken, or that touch each other or any of these resolved paths."""
        if self.filesystems.engine is None and self.needs != Needs():
            self._unchecked.update(inputs)
            return
        inputs = {*inputs, *self._unchecked}
        for name, sink in self.sinks.items():
            sink.keep_clear_of(inputs, flag(name))
        places = {name: place for name, sink in self.sinks.items() if (place := sink.place)}
        if self._ledger:
            refuse_overlap("--ledger", self._ledger.given, self._ledger.path, inputs)
            places["ledger"] = self._ledger.path
        for one, other in combinations(places, 2):
            if overlaps(places[one], places[other]):
                raise UsageError(f"{flag(one)} and {flag(other)} overlap. Give each a place of its own.")
        for sink in self.sinks.values():
            sink.check()
        if self._ledger:
            self._ledger.check()

    def deliver(self, engine: Engine, answer: Answer, prints: bool) -> Printed | None:
        """Everything is computed before anything is published. With `prints`, rows that have no sink come back."""
        output = self.sinks.get("output")
        if output and output.is_typed and answer.verbatim and answer.verbatim.format:
            raise UsageError(f"dedup --key leaves records of text unchanged, and {output} needs columns.")
        with ExitStack() as stack:
            sinks = self.sinks.items()
            staged = [stack.enter_context(sink.staged(engine, _rows_for(name, answer, engine))) for name, sink in sinks]
            is_printed = prints and answer.is_printed and "output" not in self.sinks
            text = printed(engine, answer, self.writing) if is_printed else None
            assert not ((output or is_printed) and answer.left_out), "a sink must call enter_left_out"
            if self._ledger:
                self._ledger.write(answer.ledger.to_json())
            for publish in staged:
                publish(answer.ledger)
        return text

    @cached_property
    def _ledger(self) -> LedgerFile | None:
        path = self.accounting.ledger
        return LedgerFile(self.filesystems.of(path), path) if path else None


def _rows_for(option: str, answer: Answer, engine: Engine) -> Answer:
    if option == "rejects":
        return Answer(answer.rejects() if answer.rejects else engine.spark.createDataFrame([], _NO_REJECTS))
    if option == "duplicates" and answer.duplicates is not None:
        return replace(answer, frame=answer.duplicates, left_out=None)
    return answer
