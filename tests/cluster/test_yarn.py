"""YARN over HDFS. Paths are bare, so they are on the cluster's default file system."""

import pytest

from cluster.components import hadoop
from cluster.components.spark import submit
from cluster.jobs import MANY_JOBS, assert_succeeded, every_job, outcomes


@pytest.fixture(scope="module")
def yarn(hdfs, machine, inputs, tmp_path_factory):
    hdfs.dfs("-put", inputs, "/inputs")
    with hadoop.yarn(tmp_path_factory.mktemp("yarn"), hdfs, machine) as running:
        yield running


@pytest.mark.parametrize("mode", ["client", "cluster"])
def test_every_job_equals_the_laptop(yarn, machine, bundle, on_a_laptop, tmp_path, mode):
    settings = {
        "spark.yarn.jars": f"local:{hadoop.SPARK_JARS}",
        "spark.executor.instances": 1,
        "spark.executor.cores": 2,
        "spark.yarn.appMasterEnv.PYSPARK_PYTHON": machine["PYSPARK_PYTHON"],
    }
    # A relative path starts at the user's home folder on HDFS.
    arguments = ["--deploy-mode", mode, "--py-files", bundle, MANY_JOBS, *every_job("/inputs", mode)]
    env = {**machine, "HADOOP_CONF_DIR": str(yarn.conf)}
    assert_succeeded(submit("yarn", *arguments, env=env, cwd=tmp_path, settings=settings))
    yarn.dfs("-get", mode, tmp_path / "fetched")
    assert outcomes(tmp_path / "fetched", f"{yarn.url}/inputs") == on_a_laptop


def test_the_command_follows_the_default_file_system(hdfs, cli, write):
    hdfs.dfs("-put", write("local.txt", "b\na\n"), "/bare.txt")
    local = write("local.txt", "c\n")
    done = cli("dedup", "/bare.txt", local.as_uri(), env={"HADOOP_CONF_DIR": str(hdfs.conf)})
    assert (done.returncode, done.stdout) == (0, "a\nb\nc\n"), done.stderr
