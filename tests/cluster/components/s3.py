"""An S3 server: SeaweedFS, with its own endpoint and static keys."""

import json
import secrets
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from pyarrow.fs import S3FileSystem

from .downloads import conda_program, hadoop_jars
from .processes import LOOPBACK, free_ports, listens, serving

BUCKET = "bucket"
_PORTS = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


@dataclass(frozen=True)
class S3:
    endpoint: str
    key: str
    secret: str
    url = f"s3a://{BUCKET}"

    def client(self):
        return S3FileSystem(
            access_key=self.key,
            secret_key=self.secret,
            endpoint_override=self.endpoint,
            region="us-east-1",
            allow_bucket_creation=True,
        )

    def spark_settings(self):
        hadoop = {
            "endpoint": self.endpoint,
            "endpoint.region": "us-east-1",
            "path.style.access": "true",
            "access.key": self.key,
            "secret.key": self.secret,
            # The only provider, so that no instance metadata is ever asked for.
            "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        }
        jars = f"{hadoop_jars('s3a')}/*"
        return {
            **{f"spark.hadoop.fs.s3a.{name}": value for name, value in hadoop.items()},
            "spark.driver.extraClassPath": jars,
            "spark.executor.extraClassPath": jars,
        }


@contextmanager
def s3(folder):
    ports = dict(zip(_PORTS, free_ports(len(_PORTS)), strict=True))
    store = S3(f"http://{LOOPBACK}:{ports['-s3.port']}", "tests", secrets.token_hex(16))
    keys = [{"accessKey": store.key, "secretKey": store.secret}]
    identity = {"name": "tests", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = [
        *(conda_program("weed", "seaweedfs"), "server", "-s3", f"-dir={folder}", f"-s3.config={folder}/s3.json"),
        *(f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", "-s3.port.iceberg=0", "-master.telemetry=false"),
        *("-master.volumeSizeLimitMB=64", "-volume.max=32", "-master.electionTimeout=1s"),
        *(f"{option}={port}" for option, port in ports.items()),
    ]
    with serving(command, folder / "weed.log") as server:
        server.wait_until(lambda: listens(ports["-s3.port"]))
        store.client().create_dir(BUCKET)
        yield store


@contextmanager
def ignoring_conditions(store):
    """The endpoint of a proxy in front of the server, through which every conditional write succeeds.

    The header is signed, and so cannot be dropped. Removing the object first has the same effect.
    """
    client = store.client()

    class Proxy(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.command == "PUT" and "If-None-Match" in self.headers:
                with suppress(FileNotFoundError):
                    client.delete_file(unquote(self.path[1:]))
            server = HTTPConnection(store.endpoint.removeprefix("http://"))
            server.request(self.command, self.path, body, dict(self.headers))
            answer = server.getresponse()
            content = answer.read()
            server.close()
            headers = {name: value for name, value in answer.getheaders() if name != "Transfer-Encoding"}
            self.send_response_only(answer.status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    with ThreadingHTTPServer((LOOPBACK, 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{proxy.server_port}"
        finally:
            proxy.shutdown()
