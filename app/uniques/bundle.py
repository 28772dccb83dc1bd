"""Builds the zip for `--py-files`: this package and its pure-Python dependencies. `python -m uniques.bundle FILE`"""

import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("uniques", "filetype", "sqlglot", "wcwidth")


def write_bundle(target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle:
        for package in PACKAGES:
            spec = find_spec(package)
            if spec is None or spec.origin is None:
                raise ModuleNotFoundError(package)
            root = Path(spec.origin).parent
            for source in sorted(root.rglob("*.py")):
                bundle.write(source, source.relative_to(root.parent))
    return target


if __name__ == "__main__":
    write_bundle(Path(sys.argv[1]))
