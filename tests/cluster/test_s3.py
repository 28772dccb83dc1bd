"""S3 through s3a://, from a standalone cluster."""

import os

import pytest
from pyarrow.fs import FileSelector, copy_files

from cluster.components.s3 import BUCKET, s3
from cluster.components.spark import standalone, submit
from cluster.jobs import MANY_JOBS, as_arguments, every_job, outcomes
from support import text_of

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture
def store(tmp_path_factory):
    with s3(tmp_path_factory.mktemp("s3")) as running:
        yield running


def test_every_job_equals_the_laptop_and_overwrite_is_refused(store, machine, bundle, inputs, on_a_laptop, tmp_path):
    client = store.client()
    for source in filter(lambda path: path.is_file(), inputs.rglob("*")):
        with client.open_output_stream(f"{BUCKET}/in/{source.relative_to(inputs)}") as target:
            target.write(source.read_bytes())
    for name in ("10:00 北京.log", "a[1]"):
        with client.open_output_stream(f"{BUCKET}/odd/{name}") as target:
            target.write(f"{name}\n".encode())
    more = [
        ["dedup", f"{store.url}/odd/*", "-o", f"{store.url}/out/odd"],
        ["dedup", f"{store.url}/odd/a[1]", "-o", f"{store.url}/single/北京.tsv"],
        ["dedup", f"{store.url}/odd/*", "-o", f"{store.url}/single/北京.tsv", "--overwrite"],
        ["dedup", f"{store.url}/odd", "-o", f"{store.url}/out/dedup", "--overwrite"],
    ]
    jobs = [*every_job(f"{store.url}/in", f"{store.url}/out"), *as_arguments(more)]
    with standalone(tmp_path / "cluster", machine) as cluster:
        arguments = ["--py-files", bundle, MANY_JOBS, *jobs]
        done = submit(cluster.url, *arguments, env=machine, cwd=tmp_path, settings=store.spark_settings())
    assert done.returncode == 1, done.stderr[-6000:]
    assert "--overwrite is refused" in done.stderr

    fetched = tmp_path / "fetched"
    fetched.mkdir()
    copy_files(f"{BUCKET}/out", str(fetched), source_filesystem=client)
    assert outcomes(fetched, f"{store.url}/in") == on_a_laptop
    assert text_of(fetched / "odd") == "10:00 北京.log\na[1]\n"
    with client.open_input_stream(f"{BUCKET}/single/北京.tsv") as single:
        assert single.read().decode() == text_of(fetched / "odd")
    left = client.get_file_info(FileSelector(f"{BUCKET}/out", recursive=True))
    assert not [found.path for found in left if found.is_file and ".uniques-" in found.path]
