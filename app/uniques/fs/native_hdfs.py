"""Reads HDFS from Python, with the `hdfs-native` library. It is only ever a faster way beside the JVM's."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from uniques.fs.names import ROOT

# A setting of Spark. With "false", all bytes pass through the JVM.
SWITCH = "spark.uniques.hdfs.native"
# What a client needs to find the name nodes and data nodes, so that executors need no copy of Hadoop's XML.
_PREFIXES = ("dfs.ha.namenodes.", "dfs.namenode.rpc-address.", "dfs.client.failover.", "dfs.client.use.datanode.")


@dataclass(frozen=True)
class NativeHdfs:
    url: str
    settings: tuple[tuple[str, str], ...]

    def open(self, path: str) -> Any:
        """The library's `FileReader`. Raises whatever the library does, or ImportError."""
        return _client(self).read(ROOT.sub("", path, count=1))


def native_hdfs(jvm: Any, files: Any) -> NativeHdfs | None:
    """For the JVM's `DistributedFileSystem`. Only the JVM has the job's Kerberos tokens and its way to the keys."""
    if jvm.org.apache.hadoop.security.UserGroupInformation.isSecurityEnabled() or files.getKeyProviderUri():
        return None
    found = ((prefix, files.getConf().getPropsWithPrefix(prefix)) for prefix in _PREFIXES)
    settings = tuple((prefix + key, value) for prefix, values in found for key, value in values.items())
    # An address with its port, or "ha-hdfs:" and the name of several name nodes.
    return NativeHdfs(f"hdfs://{files.getCanonicalServiceName().removeprefix('ha-hdfs:')}", settings)


@cache
def _client(hdfs: NativeHdfs) -> Any:
    from hdfs_native import Client  # noqa: PLC0415 - an extra

    return Client(hdfs.url, dict(hdfs.settings))
