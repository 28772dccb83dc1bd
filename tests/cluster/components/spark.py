"""Spark's standalone cluster, its Connect server and spark-submit, all from the pyspark package."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from .downloads import SPARK_HOME
from .hadoop import QUICK_JVM
from .processes import LOOPBACK, Server, free_ports, listens, serving

SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.driver.host": LOOPBACK,
    "spark.locality.wait": "0",
    # Every executor takes part from the first task on.
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
    "spark.driver.extraJavaOptions": " ".join(QUICK_JVM),
    "spark.executor.extraJavaOptions": " ".join(QUICK_JVM),
}


@dataclass(frozen=True)
class Standalone:
    url: str
    workers: list[Server]


def environment(python):
    """For a machine of the cluster, where `python` is the only Python."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PYSPARK"))}
    return {
        **inherited,
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_DAEMON_JAVA_OPTS": " ".join(QUICK_JVM),
        "PYSPARK_PYTHON": str(python),
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def submit_command(master, *arguments, settings=None):
    settings = {**({"spark.cores.max": 2} if master.startswith("spark:") else {}), **(settings or {})}
    options = [f"--conf={name}={value}" for name, value in {**SETTINGS, **settings}.items()]
    return [str(part) for part in (SPARK_HOME / "bin/spark-submit", "--master", master, *options, *arguments)]


def submit(master, *arguments, env, cwd, settings=None):
    command = submit_command(master, *arguments, settings=settings)
    return subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=900)


@contextmanager
def standalone(folder, env, second_worker_prefix=()):
    """A master and two workers of one core each. The prefix is a command that wraps the second worker."""
    (port,) = free_ports(1)
    url = f"spark://{LOOPBACK}:{port}"
    env = {**env, "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}

    def daemon(name, host):
        return [SPARK_HOME / "bin/spark-class", f"org.apache.spark.deploy.{name}", "--host", host, "--webui-port", 0]

    with ExitStack() as stack:
        command = [*daemon("master.Master", LOOPBACK), "--port", port]
        master = stack.enter_context(serving(command, folder / "master.log", env))
        master.wait_until(lambda: listens(port))
        workers = []
        # Two names, because Spark runs a speculative copy of a task only on another host.
        for host, prefix in ((LOOPBACK, ()), ("localhost", second_worker_prefix)):
            home = folder / f"worker-{len(workers) + 1}"
            command = [*prefix, *daemon("worker.Worker", host), "--cores", 1, "--memory", "2g", "--work-dir", home, url]
            workers.append(stack.enter_context(serving(command, home / "worker.log", env)))
        master.wait_until(lambda: master.said().count("Registering worker") >= len(workers))
        yield Standalone(url, workers)


@contextmanager
def connect_server(folder, env):
    (port,) = free_ports(1)
    settings = {"spark.connect.grpc.binding.address": LOOPBACK, "spark.connect.grpc.binding.port": port}
    main = "org.apache.spark.sql.connect.service.SparkConnectServer"
    command = submit_command("local[2]", "--class", main, "spark-internal", settings=settings)
    with serving(command, folder / "connect.log", env) as server:
        server.wait_until(lambda: listens(port))
        yield f"sc://{LOOPBACK}:{port}"
