"""Headers of several rows, as a spreadsheet's merged cells make them:

    city   amount              city   amount  amount
           gross   net         city   gross   net

A workbook gives each of the merged cells their value, and a CSV file only the first. Both name city, gross and net.
"""

import re
from collections import Counter

from uniques.formats.delimited.head import NUMBER_OR_DATE, Sample
from uniques.values.columns import fold

_MAX_ROWS = 4
_YEAR = re.compile(r"(?:19|20)\d\d")


def header_at(sample: Sample, place: int) -> tuple[list[str], int]:
    """The columns' names if a header starts with this row, and how many rows it has."""
    names, height = sample.cells(place), 1
    while height < _MAX_ROWS and place + height < len(sample.filled):
        is_adjacent = sample.filled[place + height] == sample.filled[place] + height
        if not is_adjacent or not (joined := _joined(names, sample, place + height)):
            break
        names, height = joined, height + 1
    return names, height


def _joined(above: list[str], sample: Sample, place: int) -> list[str] | None:
    """The names that those above and this row give together, or None if it is a record."""
    below = sample.cells(place)
    if len(above) != len(below) or (len(set(above)) == len(above) and all(above) and not set(above) & set(below)):
        return None
    upper, lower = list(map(fold, above)), list(map(fold, below))
    # For each column, the cell above that covers it.
    covering = [0]
    for index, name in enumerate(upper[1:], 1):
        covering.append(covering[-1] if name in ("", upper[covering[-1]]) else index)
    parts = Counter(cell for cell, name in zip(covering, lower, strict=True) if name and upper[cell] not in ("", name))
    divided = {cell for cell, count in parts.items() if count > 1 and lower[cell] != lower[cell + 1]}
    single = [index for index, cell in enumerate(covering) if cell not in divided and upper[index]]
    repeated = sum(lower[index] == upper[index] for index in single)
    if upper == lower or not (repeated or any(not lower[index] for index in single)):
        return None
    has_values = any(NUMBER_OR_DATE.fullmatch(name) and not _YEAR.fullmatch(name) for name in lower)
    if divided:
        is_header = repeated or not has_values
    else:
        # Such a row gives units or translations, unless it is a record whose value happens to be its column's name.
        is_header = repeated and not has_values and (repeated > 1 or _stands_above_numbers(lower, sample, place))
    if not is_header:
        return None
    # Where the lower row has one name under several headings, as `net` under each month, the heading tells them apart.
    uses = Counter(name or upper[index] for index, name in enumerate(lower))
    return [
        (above[index] if upper[index] else below[index])
        if cell not in divided or not lower[index]
        else (below[index] if uses[lower[index]] == 1 else f"{above[cell].strip()} {below[index].strip()}")
        for index, cell in enumerate(covering)
    ]


def _stands_above_numbers(words: list[str], sample: Sample, place: int) -> bool:
    values = sample.cells(place + 1) if place + 1 < len(sample.filled) else []
    return any(word and NUMBER_OR_DATE.fullmatch(value.strip()) for word, value in zip(words, values, strict=False))
