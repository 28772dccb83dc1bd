"""What a name alone says about a file or folder."""


def is_housekeeping(name: str) -> bool:
    """Names that are passed over inside folders and archives."""
    return name.startswith(".") or name in ("_SUCCESS", "_ledger.json", "_temporary") or name.endswith("._COPYING_")
