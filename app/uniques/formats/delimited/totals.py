"""Finds what a report puts among and under its records: subtotals, totals, and notes below a total."""

import re
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pyarrow as pa

from uniques.formats.delimited.quotes import QUOTE
from uniques.formats.delimited.rows import Rows
from uniques.formats.delimited.sums import AMOUNT, IS_AMOUNT, Sums
from uniques.formats.lines import looked_up
from uniques.formats.placeholders import NO_RESULT
from uniques.formats.records import Reason
from uniques.values.arrays import Bytes, Flags, Ints, matches
from uniques.values.columns import fold

# Signs, which add up over a file: it has a total; it has a row that is a subtotal only if its amounts are sums.
TOTALS, DOUBTFUL_TOTALS = "totals", "doubtful totals"
MAX_NOTES = 100
# As in `Made by: Ann`.
LABELLED = re.compile(r"：|[^\W\d]:(?: |\Z)")

_SPACE = "[ \t\u3000\xa0]*"
_CHINESE = f"(?:[小合总總]{_SPACE}[计計])"
_SUMMARY = f"(?:[汇匯彙]{_SPACE}[总總])"
_ENGLISH = "(?:(?:Sub|SUB|Grand|GRAND)[- ]?(?:[Tt]otals?|TOTALS?))"
# Also the name of a company, and of a toothpaste.
_TOTAL = "(?:Totals?|TOTALS?)"
# Rarer labels. Only its amounts make such a row a total.
_SUM = f"(?:共{_SPACE}[计計]|[总總]和|{_CHINESE})[^\\x00-\\x7f]*|Sum|SUM|Total [Aa]mount"
# WeChat Pay ends a bill with a small table of sums, which starts so.
_SUMS_HEADER = "总交易单数"
_LABEL_COLUMNS = 3


def _table(pairs: list[bytes]) -> Flags:
    found = np.zeros((256, 256), bool)
    found[[pair[0] for pair in pairs], [pair[1] for pair in pairs]] = True
    return found


# A regular expression is slow, so it sees only the rows that start as a label does, or in which one of the first cells
# ends as one does. The tables are by the outermost byte, and then by the one next to it.
_STARTS = _table([word.encode() for word in ("To", "TO", "Su", "SU", "共", "小", "合", "总", "總")])
_ENDS = _table(
    [word.encode()[::-1] for word in ("al", "AL", "ls", "LS", "计", "計", "总", "總", "：", "\u3000", "\xa0")]
)
_ENDS[list(b": \t")] = True


@dataclass(frozen=True)
class _Patterns:
    # A total wherever it stands; one if nothing but notes follows; and one if its amounts are sums.
    sure: str
    last: str
    doubtful: str


@cache
def _patterns(separator: str) -> _Patterns:
    sep = rf"\x{ord(separator):02x}"

    def cell(text: str) -> str:
        return rf'{_SPACE}(?:"{_SPACE}(?:{text}){_SPACE}"|(?:{text})){_SPACE}'

    def row(label: str, groups: int = 0) -> str:
        labelled = cell(f"(?:{label}){_SPACE}[:：]?")
        # A label in merged cells stands in each of them.
        amount = cell(rf"`?共?{AMOUNT}|[-—/]+|{NO_RESULT}|(?:{label})[:：]?")
        rest = f"(?:{sep}{amount})" + ("+" if groups else "*")
        return rf'\A(?:{cell("")}{sep})*(?:(?:"[^"]*"|[^"{sep}]*){sep}){{0,{groups}}}{labelled}{rest}\s*\z'

    name, remark = f'[^"{sep}]+', f'(?:{_SPACE}[:：(（][^"{sep}]*)?'
    sure = row(f"{_SUMMARY}|{_ENGLISH}|{name}{_CHINESE}") + "|" + row(_CHINESE, _LABEL_COLUMNS - 1)
    doubtful = row(f"(?:{name} )?(?:{_TOTAL}|{_ENGLISH})|(?:{name})?(?:{_SUMMARY}|{_CHINESE})", _LABEL_COLUMNS - 1)
    # No record starts with one of these, whatever follows it.
    first = rf"\A(?:{cell('')}{sep})*{cell(f'{_CHINESE}{remark}|{_SUMS_HEADER}')}(?:{sep}|\z)"
    last = row(_TOTAL + remark)
    return _Patterns(f"{sure}|{first}", last, f"{doubtful}|{last}|{row(_SUM)}")


@dataclass
class Totals:
    """Reads the blocks of a table that has a header, in order."""

    width: int
    signs: dict[str, int]
    # Given once the whole file has shown both signs. One task then reads it, from its start.
    sums: Sums | None = None
    _doubtful: Ints = field(init=False)

    def mark(self, rows: Rows, reasons: Bytes, last: bool) -> int:
        """Gives totals and notes their reasons. Returns how many rows are settled; the others wait for more rows."""
        likely, patterns = _likely(rows, reasons), _patterns(rows.dialect.sep)
        if not len(likely):
            self._doubtful = likely
            return len(rows)
        texts = rows.whole(likely).view(pa.string())
        is_sure = matches(texts, patterns.sure)
        sure, doubtful, settled = likely[is_sure], likely[matches(texts, patterns.doubtful) & ~is_sure], len(rows)
        reasons[sure] = Reason.TOTAL_ROW
        # Only the last doubtful row can be one under which the file ends.
        for total in sorted([*sure.tolist(), *doubtful[-1:].tolist()]):
            is_doubtful = reasons[total] == Reason.KEPT
            notes, end = self._notes_below(rows, reasons, total, is_doubtful)
            if end == len(rows) and not last:
                settled = total
                break
            if end is None or (is_doubtful and end < len(rows)):
                continue
            self.signs[TOTALS] = 1
            if not is_doubtful or matches(rows.whole(doubtful[-1:]).view(pa.string()), patterns.last)[0]:
                reasons[total] = Reason.HEADER if _heads_sums(rows, total) else Reason.TOTAL_ROW
                reasons[notes] = Reason.HEADER
        if len(sure):
            self.signs[TOTALS] = 1
        self._doubtful = doubtful
        return settled

    def add_up(self, rows: Rows, reasons: Bytes) -> None:
        """Follows `mark`, with the reasons of the rows that do not wait for the next block."""
        doubtful = self._doubtful[self._doubtful < len(reasons)]
        if len(doubtful := doubtful[reasons[doubtful] == Reason.KEPT]):
            self.signs[DOUBTFUL_TOTALS] = 1
        if self.sums:
            self.sums.mark(rows, reasons, doubtful)

    def _notes_below(self, rows: Rows, reasons: Bytes, total: int, is_strict: bool) -> tuple[list[int], int | None]:
        """The notes, and the header or the block's end that follows them; None for that if a record does."""
        notes: list[int] = []
        after_gap = False
        for row in range(total + 1, len(rows)):
            if reasons[row] == Reason.BLANK:
                after_gap = True
            elif reasons[row] == Reason.HEADER:
                if not is_strict:
                    return notes, row
            elif reasons[row] == Reason.KEPT and len(notes) < MAX_NOTES:
                if not (_heads_sums(rows, total) or self._is_note(rows.cells(row), is_strict and not after_gap)):
                    return [], None
                notes.append(row)
            else:
                return [], None
        return notes, len(rows)

    def _is_note(self, cells: list[str], must_be_prose: bool) -> bool:
        """`Made by: Ann` is a note. So is a row with no amount that fills few of the table's cells."""
        filled = list(dict.fromkeys(filter(None, map(fold, cells))))
        if not filled or LABELLED.search(filled[0]):
            return True
        if must_be_prose and len(cells) == self.width and " " not in filled[0]:
            return False
        is_sparse = 2 * len(filled) <= self.width or len(cells) < self.width
        return is_sparse and not any(map(IS_AMOUNT.fullmatch, filled))


def _heads_sums(rows: Rows, row: int) -> bool:
    return _SUMS_HEADER in rows.text(row)[: len(_SUMS_HEADER) + 2]


def _likely(rows: Rows, reasons: Bytes) -> Ints:
    """The rows that may be totals."""
    buffer, sep = rows.buffer, ord(rows.dialect.sep)
    # Behind blank cells, a label may stand in any column.
    likely = rows.initials == sep
    likely[likely] = buffer.take(rows.starts[likely] + 1, mode="clip") == sep
    edges = [(_STARTS, rows.starts, 1)]
    edges += [(_ENDS, ends - 1, -1) for ends in rows.cell_ends(range(min(_LABEL_COLUMNS, rows.widest)))]
    for table, edge, inwards in edges:
        outermost = rows.initials if edge is rows.starts else buffer.take(edge)
        places = edge
        if rows.quoting and (is_quoted := outermost == QUOTE).any():
            places = edge + is_quoted if inwards > 0 else edge - is_quoted
            outermost = buffer.take(places, mode="clip")
        if len(some := np.flatnonzero(looked_up(outermost, np.logical_or.reduce(table, axis=1)))):
            likely[some[table[outermost[some], buffer.take(places[some] + inwards, mode="clip")]]] = True
    found = np.flatnonzero(likely & (reasons == Reason.KEPT))
    return found[matches(rows.whole(found).view(pa.string()), "otal|OTAL|Sum|SUM|[计計总總]")] if len(found) else found
