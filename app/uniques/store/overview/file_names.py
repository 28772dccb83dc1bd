"""What the report calls each loaded file. It gets passed on, so it tells of folders only what sets files apart."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from uniques.values.columns import fold


def base_name(path: str) -> str:
    return path.rpartition("/")[2]


def file_names(paths: Sequence[str], id_columns: Iterable[str]) -> list[str]:
    """A different name for each path. Files that no folder sets apart, as a rotated log's, are numbered in order."""
    id_keys = tuple(f"{fold(column)}=" for column in id_columns)
    namesakes = defaultdict(set)
    for path in paths:
        namesakes[base_name(path)].add(path)
    endings = {path: ending for group in namesakes.values() for path, ending in _endings(group, id_keys).items()}
    sizes, seen, names = Counter(endings[path] for path in paths), Counter[str](), []
    for path in paths:
        seen[name := endings[path]] += 1
        names.append(f"{name} #{seen[name]}" if sizes[name] > 1 else name)
    return names


def _endings(paths: set[str], id_keys: tuple[str, ...]) -> dict[str, str]:
    """Paths with one base name get their folders back, the innermost first, at each level that tells more apart."""
    # A folder such as `user=ann` would give away an id.
    folders = {path: [f for f in path.split("/")[-2::-1] if not fold(f).startswith(id_keys)] for path in paths}
    endings, between = {path: base_name(path) for path in paths}, "/"
    for level in range(max(map(len, folders.values()))):
        longer = {
            path: f"{folders[path][level]}{between}{ending}" if level < len(folders[path]) else ending
            for path, ending in endings.items()
        }
        if len(set(longer.values())) > len(set(endings.values())):
            endings, between = longer, "/"
        else:
            between = "/…/"
    return endings
