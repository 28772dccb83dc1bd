"""Pythons as a cluster's machines have them: without uniques, and with only some libraries."""

import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

NATIVE = ("pyarrow", "pandas", "lxml")


def installed_paths(*names):
    """The files and folders in site-packages that make up these libraries and all that they need."""
    paths = set()
    for distribution in map(metadata.distribution, names):
        tops = {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}
        paths |= {Path(distribution.locate_file(top)) for top in tops}
        needs = map(Requirement, distribution.requires or ())
        paths |= installed_paths(*(n.name for n in needs if not n.marker or n.marker.evaluate({"extra": ""})))
    return paths


def python_with(folder, *libraries):
    venv.create(folder, symlinks=True)
    site_packages = next(folder.glob("lib/python*/site-packages"))
    for path in installed_paths(*libraries):
        (site_packages / path.name).symlink_to(path)
    return folder / "bin/python"
