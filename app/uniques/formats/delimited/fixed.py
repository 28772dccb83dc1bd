"""Delimited formats whose columns are known beforehand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from uniques.errors import DataError
from uniques.formats.delimited.head import Head, Sample
from uniques.formats.delimited.layout import MAX_TITLE_ROWS, Layout, named_header, under_header
from uniques.formats.delimited.stacked import header_at
from uniques.formats.records import Reason
from uniques.values.columns import find_column, fold, is_position

# More rows than this that fill the table but have no digit are more likely records in another order than titles.
_MAX_FULL_TITLES = 20


@dataclass(frozen=True, eq=False)
class Fixed:
    name: str
    columns: tuple[str, ...]
    # A row is data, not a title or header, if one of these columns has a digit.
    numeric: tuple[str, ...]
    may_be_wider: bool = False
    # Other names under which a header may give a column.
    aliases: dict[str, str] = field(default_factory=dict)

    @cache  # noqa: B019 - the three instances live for ever
    def index(self, column: str) -> int:
        if self.may_be_wider and is_position(column) and int(column) > 0:
            return int(column) - 1
        return find_column(self.canonical(column) if fold(column) in self.aliases else column, self.columns)

    def canonical(self, name: str) -> str:
        return self.aliases.get(fold(name), fold(name))

    def names_of(self, index: int) -> list[str]:
        """What a header may call a column."""
        names = [fold(column) for column in self.columns[index : index + 1]]
        return [*names, *(alias for alias, name in self.aliases.items() if name in names)]

    def fits(self, width: int) -> bool:
        return width >= len(self.columns) if self.may_be_wider else width == len(self.columns)

    def looks_like_data(self, cells: Sequence[str]) -> bool:
        places = [self.columns.index(column) for column in self.numeric]
        return any(re.search(r"\d", cells[place]) for place in places if place < len(cells))


TRACK_LOG = Fixed(
    "track-log",
    tuple(
        """id url referer keyword type guid pageId moduleId linkId attachedInfo sessionId trackerU trackerType ip
        trackerSrc cookie orderCode trackTime endUserId firstLink sessionViewNo productId curMerchantId provinceId
        cityId fee edmActivity edmEmail edmJobId ieVersion platform internalKeyword resultSum currentPage
        linkPosition buttonPosition""".split()
    ),
    numeric=("id", "trackTime"),
    may_be_wider=True,
)
_PRODUCT_NAMES = {
    "product": "产品 产品名称 农产品 品名 品种 商品 名称",
    "price": "价格 单价 批发价 批发价格",
    "date": "日期 时间 采集时间",
    "market": "市场 市场名称 批发市场",
    "province": "省份 省",
    "city": "城市 市",
}
PRODUCTS = Fixed(
    "products",
    tuple(_PRODUCT_NAMES),
    numeric=("price", "date"),
    aliases={alias: column for column, aliases in _PRODUCT_NAMES.items() for alias in aliases.split()},
)
KEY_VALUE = Fixed("key-value", ("key", "value"), numeric=("key", "value"), aliases={"citing": "key", "cited": "value"})
FIXED = {fixed.name: fixed for fixed in (TRACK_LOG, PRODUCTS, KEY_VALUE)}


def fixed_layout(fixed: Fixed, head: Head, columns: Sequence[str]) -> Layout:
    indexes = [fixed.index(column) for column in columns]
    samples = []
    for sample in head.samples():
        samples.append(sample)
        if all(map(fixed.fits, set(sample.widths))):
            break
    best = max(samples, key=lambda sample: (not sample.filled, sum(map(fixed.fits, sample.widths))))
    width = len(fixed.columns)
    least, most = max([width, *(index + 1 for index in indexes)]), None if fixed.may_be_wider else width
    layout = Layout(best.rows.dialect, indexes, least, most, most or max(least, best.usual_width))
    if not best.filled or _is_data(fixed, best, 0):
        return layout
    return _by_header(fixed, samples, layout) or _below_titles(fixed, best, samples, layout)


def _is_data(fixed: Fixed, sample: Sample, place: int) -> bool:
    return fixed.fits(sample.widths[place]) and fixed.looks_like_data(sample.cells(place))


def _is_data_above_header(fixed: Fixed, sample: Sample, place: int) -> bool:
    """A title with a year in it looks like a row of `key,value`, unless both cells must be numbers."""
    numbers = fixed is not KEY_VALUE or all(cell.strip().isdigit() for cell in sample.cells(place))
    return numbers and _is_data(fixed, sample, place)


def _by_header(fixed: Fixed, samples: Sequence[Sample], layout: Layout) -> Layout | None:
    """A header that names the wanted columns says where they are, in whatever order."""
    if not layout.indexes or max(layout.indexes) >= len(fixed.columns):
        return None
    wanted = [fold(fixed.columns[index]) for index in layout.indexes]
    found = named_header(samples, wanted, layout.dialect.sep, fixed.canonical)
    if not found or any(_is_data_above_header(fixed, found[0], above) for above in range(found[1] + 1)):
        return None
    sample, place = found
    names = header_at(sample, place)[0]
    indexes = [find_column(column, [fixed.canonical(name) for name in names]) for column in wanted]
    mapped = under_header(sample, place, indexes, names)
    if fixed.may_be_wider:
        return replace(
            mapped,
            min_width=max(min(len(names), layout.min_width), max(indexes) + 1),
            max_width=None,
            trailing_sep=False,
        )
    return mapped


def _below_titles(fixed: Fixed, sample: Sample, samples: Sequence[Sample], layout: Layout) -> Layout:
    expected = f"{fixed.name} has {len(fixed.columns)}{' or more' if fixed.may_be_wider else ''}"
    if not any(map(fixed.fits, sample.widths)):
        widest = max(samples, key=lambda sample: sample.usual_width)
        raise DataError(
            f"its rows have {widest.usual_width} field(s), and {expected}. Check the job, --format and --sep. "
            f"It starts: {widest.text(0)[:80]!r}"
        )
    places = range(len(sample.filled))
    first_data = next((place for place in places if _is_data(fixed, sample, place)), len(places))
    above = [sample.cells(place) for place in range(first_data)]
    titles = [place for place, cells in enumerate(above) if not fixed.looks_like_data(cells)]
    full = [
        place
        for place in titles
        if fixed.fits(len(above[place])) and 2 * sum(map(bool, above[place])) > len(above[place])
    ]
    no_data = first_data == len(places) and len({tuple(above[place]) for place in full}) > 1
    if (
        no_data
        or len(full) > _MAX_FULL_TITLES
        or any(fixed.fits(len(above[place])) for place in titles[MAX_TITLE_ROWS:])
    ):
        raise DataError(
            f"its first rows have no digit in {' or '.join(fixed.numeric)}, so none can be told from a header. "
            f"The columns of {fixed.name} are, in order: {', '.join(fixed.columns)}."
        )
    titles = titles[:MAX_TITLE_ROWS]
    layout = replace(
        layout,
        preamble=[Reason.HEADER if place in titles else Reason.FIELD_COUNT for place in range(first_data)],
        titles=[above[place] for place in titles],
    )
    if not full:
        return layout
    _refuse_moved_columns(fixed, above[full[-1]], layout.indexes)
    place = full[-1]
    return replace(
        layout, names=above[place], header=sample.text(place), header_place=place, header_row=sample.filled[place] + 1
    )


def _refuse_moved_columns(fixed: Fixed, header: Sequence[str], indexes: Sequence[int]) -> None:
    known = [fold(column) for column in fixed.columns]
    for place, name in enumerate(map(fixed.canonical, header)):
        if name in known and known.index(name) != place and {place, known.index(name)} & set(indexes):
            raise DataError(
                f"its header has {header[place]!r} as field {place + 1}, but does not name every column that the job "
                f"needs. Use the names or the order of {fixed.name}: {', '.join(fixed.columns)}."
            )
