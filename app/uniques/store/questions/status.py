"""What a store holds, from its manifest alone."""

from typing import Any

from uniques.store.table.days import day_text, gaps, span_text
from uniques.store.table.manifest import IDS, Manifest

# The options that take several values with commas between them. The others are repeated.
_WITH_COMMAS = ("id", "by", "normalize")


def status(manifest: Manifest) -> dict[str, Any]:
    loaded = manifest.loaded_days
    missing = list(gaps(loaded, loaded[0], loaded[-1])) if loaded else []
    definitions = {
        # `format` is the store's own.
        "input_format" if name == "format" else name: ",".join(value) if name in _WITH_COMMAS else value
        for name, value in manifest.definitions.items()
        if value
    }
    dropped = {} if manifest.horizon is None else {"dropped_before": day_text(manifest.horizon)}
    return {
        **definitions,
        "first_day": day_text(loaded[0]) if loaded else None,
        "last_day": day_text(loaded[-1]) if loaded else None,
        "missing_days": sum(last - first + 1 for first, last in missing),
        "gap": [span_text(*ends) for ends in missing],
        "partial_day": [day_text(day) for day in sorted(manifest.partial_days)],
        **dropped,
        "ids": sum(part.rows for part in manifest.table(IDS)),
        "forgotten": len(manifest.forgotten),
        "files": sum(bool(source.digest) for source in manifest.sources),
        "bytes": sum(part.size for part in manifest.parts),
        "format": manifest.format,
        "last_change": f"{manifest.history[-1].at} {manifest.history[-1].command}" if manifest.history else None,
    }


def status_rows(manifest: Manifest) -> list[tuple[str, str]]:
    """A key and a value for each fact, and for each item of a list."""
    return [
        (key, "" if one is None else str(one).encode(errors="backslashreplace").decode())
        for key, value in status(manifest).items()
        for one in (value if isinstance(value, list) else [value])
    ]
