"""Sources on Sail, which needs a process of its own."""

import gzip
import json
import subprocess
import sys

import pytest
from deltalake import write_deltalake

from read.visits import OPTIONS, as_arrow, expected, visits, write_files
from support import text_of

pytest.importorskip("pysail")

COUNT_EACH = """
import json, sys, uniques
options, found = json.loads(sys.argv[1]), []
for source in sys.argv[2:]:
    result = uniques.run("count", source, engine="sail", **options)
    ledger = result.ledger
    found.append([result.frame.collect(), {"kept": ledger.kept, **ledger.skipped, **ledger.rejected}])
print(json.dumps(found))
"""


def test_files_and_a_delta_table_equal_python_sets(tmp_path):
    table = visits(3)
    write_deltalake(tmp_path / "delta", as_arrow(visits(4)))
    write_deltalake(tmp_path / "delta", as_arrow(table), mode="overwrite")
    command = [sys.executable, "-c", COUNT_EACH, json.dumps(OPTIONS), *write_files(table, tmp_path), tmp_path / "delta"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    answer, ledger = json.loads(json.dumps(expected(table)))
    assert found == [[answer, ledger | {"header": 1}], [answer, ledger], [answer, ledger]]


def test_standard_input_is_read_in_any_compression_and_leaves_no_copy(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-m", "uniques", "count", "-", "--id", "u", "--by", "g", "--engine", "sail"]
    data = gzip.compress("u,g\na,北京\na,北京\nb\n".encode())
    done = subprocess.run([*command, "--output-format", "csv", "--bom"], input=data, capture_output=True, check=True)
    assert done.stdout.decode() == "\ufeffg,uniques,records\n北京,1,2\n"
    assert b"-:4: field_count" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_dedup_keeps_text_in_its_folders(cli, write, tmp_path):
    write("in/dt=2/a.csv", "k\nb\nc\n")
    write("in/dt=1/a.csv", "k\na\nb\na\n")
    assert cli("dedup", "in", "--key", "k", "-o", "out", "--engine", "sail").returncode == 0
    assert [text_of(tmp_path / "out" / name) for name in ("dt=1", "dt=2")] == ["k\na\nb\n", "k\nc\n"]
