"""Nobody else can have Sail do anything. A second process tries the port of a run that the test has started."""

import os
import shutil
import subprocess
import sys

import pytest

pytest.importorskip("pysail")

# For each port on its input, it asks for a session and prints what came of that. It stays connected.
VISITOR = """
import os, sys, uuid, grpc
from pyspark.sql.connect.proto import ConfigRequest
from pyspark.sql.connect.proto.base_pb2_grpc import SparkConnectServiceStub
if os.geteuid() == 0:
    os.setgroups([]); os.setgid(54321); os.setuid(54321)
channels = []
for port in sys.stdin:
    channels.append(grpc.insecure_channel(f"127.0.0.1:{int(port)}", [("grpc.enable_http_proxy", 0)]))
    request = ConfigRequest(session_id=str(uuid.uuid4()))
    request.operation.get_all.SetInParent()
    try:
        SparkConnectServiceStub(channels[-1]).Config(request, timeout=1)
        print("served", flush=True)
    except grpc.RpcError as error:
        print("unanswered" if error.code() == grpc.StatusCode.DEADLINE_EXCEEDED else "refused", flush=True)
"""
# The command, with the visitor let in before so many of Sail's starts are made private, and after the last.
COMMAND = """
import subprocess, sys
from uniques.cli.main import main
from uniques.engines.sail import server
visitor = subprocess.Popen([sys.executable, "-c", sys.argv[1]], stdin=-1, stdout=-1, text=True)
early, make_private = [None] * int(sys.argv[2]), server.make_private
def visit(address):
    print(address[1], file=visitor.stdin, flush=True)
    print(visitor.stdout.readline().strip(), flush=True)
def visited(address, *more):
    if early:
        early.pop()
        visit(address)
    listener = make_private(address, *more)
    visit(address)
    return listener
server.make_private = visited
sys.exit(main(sys.argv[3:]))
"""


@pytest.fixture
def visited(write, tmp_path):
    def visited(early, *options):
        source = write("a.csv", "u\na\nb\n")
        command = [sys.executable, "-c", COMMAND, VISITOR, str(early), "count", source, "--id", "u", *options]
        # Sail needs no privilege, so root gives up the one to make a namespace.
        if os.geteuid() == 0 and shutil.which("setpriv"):
            command[:0] = ["setpriv", "--bounding-set", "-sys_admin,-net_admin"]
        env = {**os.environ, "JAVA_HOME": "/nowhere"}
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

    return visited


def test_a_disturbed_start_moves_to_a_new_port_that_answers_nobody_else(visited):
    assert visited(2).stdout.split("\n") == ["refused", "refused", "unanswered", "2\t2", ""]


@pytest.mark.parametrize(("engine", "cause"), [("auto", "Spark needs Java"), ("sail", "another process connected")])
def test_sail_is_given_up_if_every_start_is_disturbed(visited, engine, cause):
    done = visited(99, "--engine", engine)
    assert (done.returncode, set(done.stdout.split())) == (1, {"refused"})
    assert cause in done.stderr


def test_sail_gets_no_temporary_folder_that_it_would_misread(cli, examples, tmp_path):
    (odd := tmp_path / "临时[1]").mkdir()
    env = {"JAVA_HOME": "/nowhere", "TMPDIR": str(odd)}
    for engine, cause in (("auto", "Spark needs Java"), ("sail", "Set TMPDIR")):
        assert cause in cli("uv", examples / "track.log", "--engine", engine, env=env).stderr
