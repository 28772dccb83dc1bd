"""HDFS and YARN, from Hadoop's own mini cluster."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from .downloads import HADOOP_SOURCES, SPARK_HOME, hadoop_jars
from .processes import serving

SPARK_JARS = f"{SPARK_HOME}/jars/*"
# These JVMs live for minutes at most, so a quick start is worth more than the best compiler.
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


@dataclass(frozen=True)
class Hadoop:
    """`url` is like hdfs://127.0.0.1:9000. As HADOOP_CONF_DIR, `conf` makes it the default file system."""

    url: str
    conf: Path

    def dfs(self, *arguments):
        """Run `hdfs dfs` with these arguments, and return what it prints."""
        classes = os.pathsep.join([str(self.conf), SPARK_JARS])
        command = ["java", *QUICK_JVM, "-cp", classes, "org.apache.hadoop.fs.FsShell", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, env={**os.environ, "LC_ALL": "C.UTF-8"})
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout


@contextmanager
def hdfs(folder):
    with _mini_cluster("hdfs", folder) as site:
        (folder / "conf").mkdir()
        shutil.copy(site, folder / "conf/core-site.xml")
        yield Hadoop(ElementTree.parse(site).findtext("property[name='fs.defaultFS']/value"), folder / "conf")


@contextmanager
def yarn(folder, storage, env):
    """YARN beside a running HDFS. Containers inherit from `env`."""
    with _mini_cluster("yarn", folder, env) as site:
        shutil.copytree(storage.conf, folder / "conf")
        shutil.copy(site, folder / "conf/yarn-site.xml")
        yield Hadoop(storage.url, folder / "conf")


@contextmanager
def _mini_cluster(kind, folder, env=None):
    classes = os.pathsep.join([f"{hadoop_jars('minicluster')}/*", SPARK_JARS])
    options = ["-Xmx1g", "--add-opens=java.base/java.lang=ALL-UNNAMED", f"-Djava.io.tmpdir={folder}"]
    # HDFS serves a benchmark too, and checksums need the full compiler.
    options += QUICK_JVM if kind == "yarn" else []
    command = ["java", *options, "-cp", classes, HADOOP_SOURCES / "MiniCluster.java", kind, folder]
    with serving(command, folder / f"{kind}.log", env) as server:
        server.wait_until((folder / "site.xml").exists)
        yield folder / "site.xml"
