"""The accounts of a run: `read = kept + sum(skipped) + sum(rejected)`."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

SKIP_REASONS = ("blank", "header", "missing_id", "filtered", "duplicate")
LEDGER_FILE = "_ledger.json"
_SHOWN_REJECTS = 5


class ResultLayout(NamedTuple):
    """What the ledger says of a result in TSV or CSV, so that it can be read back with its names and values."""

    format: str
    columns: Sequence[str]
    # CSV has an apostrophe before text that a spreadsheet would run.
    guards_formulas: bool

    @classmethod
    def in_ledger(cls, text: bytes) -> "ResultLayout | None":
        try:
            found = json.loads(text)["layout"]
            return cls(found["format"], tuple(found["columns"]), found["guards_formulas"])
        except (ValueError, KeyError, TypeError):
            return None


class Ledger(dict[str, Any]):
    """The content of `_ledger.json`. Its keys are attributes too: `ledger.read` is `ledger["read"]`."""

    def __init__(self, content: Mapping[str, Any] | None = None) -> None:
        super().__init__({"read": 0, "kept": 0, "skipped": {}, "rejected": {}, "files": [], **(content or {})})

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(key) from None

    def add(self, reason: str, count: int) -> None:
        """Enter records that were read, as kept or under a reason."""
        self["read"] += count
        self["kept"] += count
        if reason != "kept":
            self.set_aside(reason, count)

    def set_aside(self, reason: str, count: int) -> None:
        """Move kept records under a reason."""
        if count:
            side = "skipped" if reason in SKIP_REASONS else "rejected"
            self["kept"] -= count
            self[side] = dict(sorted({**self[side], reason: self[side].get(reason, 0) + count}.items()))

    def plus(self, other: "Ledger") -> "Ledger":
        """That of two inputs together."""
        both = Ledger(_added(self, other))
        # Both have looked records up in the same input.
        for name in self.get("lookups", {}).keys() & other.get("lookups", {}).keys():
            both["lookups"][name] = Ledger({**self["lookups"][name], "unmatched": both["lookups"][name]["unmatched"]})
        return both

    @property
    def had_no_records(self) -> bool:
        """Whether input was read, and held nothing but headers and blank rows."""
        others: int = self["read"] - sum(self["skipped"].get(reason, 0) for reason in ("header", "blank"))
        return bool(self["files"]) and not others and not self.get("pruned")

    def to_json(self) -> bytes:
        # A file name that is not UTF-8 holds surrogates, which become JSON escapes here.
        return (json.dumps(self, ensure_ascii=False, indent=2) + "\n").encode(errors="backslashreplace")

    def summary(self) -> list[str]:
        """A few readable lines."""
        files = len(self["files"])
        read = f"{self['read']:,} record{'s' * (self['read'] != 1)} in {files:,} file{'s' * (files != 1)}"
        lines = [f"read {read}; kept {self['kept']:,}"]
        for side in ("skipped", "rejected"):
            if reasons := self[side]:
                parts = ", ".join(f"{reason} {count:,}" for reason, count in reasons.items())
                lines.append(f"{side} {sum(reasons.values()):,}: {parts}")
        lines += [f"  {describe_reject(reject)}" for reject in self.get("reject_samples", [])[:_SHOWN_REJECTS]]
        if passed := self.get("passed_over"):
            lines.append(f"passed over {len(passed):,}: {', '.join(passed[:3])}{', …' * (len(passed) > 3)}")
        if pruned := self.get("pruned"):
            lines.append(f"left {pruned:,} folder{'s' * (pruned != 1)} unopened, which --where rules out")
        if linked := self.get("linked"):
            lines.append(f"linked {linked:,} to the id of their device")
        if largest := self.get("largest_group"):
            lines.append(f"the largest group of duplicates has {largest:,} record{'s' * (largest != 1)}")
        if against := self.get("against"):
            first, *rest = Ledger(against).summary()
            lines += [f"against: {first}", *(f"  {line}" for line in rest)]
        lines += self.lookup_lines()
        if approx := self.get("approx"):
            lines.append(f"estimated: 95% of counts are within {approx['error_bound']:.1%} of the true one")
        return lines

    def lookup_lines(self) -> list[str]:
        lines = []
        for name, lookup in self.get("lookups", {}).items():
            first, *rest = Ledger(lookup).summary()
            unmatched = f"{lookup['unmatched']:,} record{' has' if lookup['unmatched'] == 1 else 's have'} no match"
            lines += [f"lookup {name}: {unmatched}; {first}", *(f"  {line}" for line in rest)]
        return lines


def _added(one: Any, other: Any) -> Any:
    """Counts are summed and lists are joined, at any depth."""
    if not isinstance(one, Mapping):
        return one + other
    return {**one, **other} | {key: _added(one[key], other[key]) for key in one if key in other}


def describe_reject(reject: Mapping[str, Any]) -> str:
    place = f"{reject['path']}:{reject['line']}: {reject['reason']}"
    return f"{place}: {reject['record']!r}" if "record" in reject else place
