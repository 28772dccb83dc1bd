import shutil

import pytest

import uniques
from cluster.components import hadoop, pythons
from cluster.components.spark import environment
from cluster.jobs import JOBS, command, outcomes
from support import track
from uniques.cli.arguments import parse
from uniques.engines.bundle import write_bundle


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    """One HDFS for all tests. The suite's `spark` reaches it by `hdfs.url`."""
    with hadoop.hdfs(tmp_path_factory.mktemp("hdfs")) as running:
        yield running


@pytest.fixture
def hdfs_folder(hdfs, tmp_path):
    """The URL of a folder that does not exist yet."""
    return f"{hdfs.url}/tests/{tmp_path.name}"


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    return write_bundle(tmp_path_factory.mktemp("dist") / "uniques.zip")


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    """The environment of a machine whose Python has pyarrow, pandas and lxml, and no uniques."""
    return environment(pythons.python_with(tmp_path_factory.mktemp("python"), *pythons.NATIVE))


@pytest.fixture(scope="session")
def inputs(real_data, tmp_path_factory):
    """The real files, and a track log, of which there is no public one."""
    folder = tmp_path_factory.mktemp("inputs") / "in"
    shutil.copytree(real_data, folder, copy_function=shutil.copyfile)
    for copied in (folder, *filter(lambda path: path.is_dir(), folder.iterdir())):
        copied.chmod(0o755)
    lines = (track(f"g{n * n % 977}" if n % 50 else "", str(n % 7), fields=40 if n % 97 else 30) for n in range(5000))
    (folder / "track.log").write_text("".join(lines))
    return folder


@pytest.fixture(scope="session")
def on_a_laptop(spark, inputs, tmp_path_factory):
    outputs = tmp_path_factory.mktemp("laptop")
    for name in JOBS:
        job, paths, options = parse(command(name, inputs, outputs))
        uniques.run(job, *paths, spark=spark, **{**options, "partitions": None})
    found = outcomes(outputs, inputs)
    assert found["product-kinds"][0] == (inputs / "expected/product-kinds.tsv").read_text()
    assert all(text and ledger["kept"] for text, ledger in found.values())
    return found
