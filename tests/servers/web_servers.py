"""Debian's nginx and Apache, each on a loopback port with its files in one folder, and a client for them."""

import base64
import shutil
import socket
from contextlib import contextmanager
from dataclasses import dataclass

from cluster.components.processes import LOOPBACK, listens, serving

# The address from which nginx, as a proxy, comes to the server behind it.
PROXY = "127.0.0.200"


@dataclass(frozen=True)
class Request:
    # The loopback address to come from.
    client: str
    line: bytes = b"GET / HTTP/1.1"
    agent: bytes | None = None
    referer: bytes | None = None
    user: bytes | None = None
    uid: bytes | None = None
    forwarded_for: bytes | None = None

    def send(self, port):
        """The status of the answer."""
        headers = {
            b"Host": b"shop.example",
            b"Connection": b"close",
            b"User-Agent": self.agent,
            b"Referer": self.referer,
            b"Authorization": None if self.user is None else b"Basic " + base64.b64encode(self.user + b":x"),
            b"Cookie": self.uid and b"other=1; uid=" + self.uid,
            b"X-Forwarded-For": self.forwarded_for,
        }
        lines = [self.line, *(name + b": " + value for name, value in headers.items() if value), b"", b""]
        with socket.create_connection((LOOPBACK, port), 10, (self.client, 0)) as connection:
            connection.sendall(b"\r\n".join(lines))
            with connection.makefile("rb") as answer:
                return answer.read().split()[1].decode()


@contextmanager
def nginx(folder, port, directives, behind=None):
    """Answers every request itself, or passes it to the port `behind`."""
    answer = "return 200 ok;"
    if behind:
        answer = f"""proxy_pass http://{LOOPBACK}:{behind}; proxy_bind {PROXY};
            proxy_set_header Host $host; proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;"""
    temporary = "".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    folder.mkdir(exist_ok=True)
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            {temporary}
            {directives}
            server {{ listen {LOOPBACK}:{port}; server_name shop.example; location / {{ {answer} }} }}
        }}
    """)
    with _started("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder, port):
        yield


@contextmanager
def apache(folder, port, directives):
    """It logs a user's name only where it asks for one, which is below /private."""
    modules = ("mpm_prefork", "authn_core", "authn_file", "authz_core", "authz_user", "auth_basic")
    loads = "\n".join(f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so" for name in modules)
    folder.mkdir(exist_ok=True)
    (folder / "apache.conf").write_text(f"""
        {loads}
        Listen {LOOPBACK}:{port}
        ServerName shop.example
        User nobody
        Group nogroup
        PidFile apache.pid
        DefaultRuntimeDir .
        DocumentRoot .
        ErrorLog errors.txt
        <Location /private>
            AuthType Basic
            AuthName private
            AuthUserFile /dev/null
            Require valid-user
        </Location>
        {directives}
    """)
    with _started("apache2", ["-X", "-d", folder, "-f", "apache.conf"], folder, port):
        yield


@contextmanager
def _started(name, arguments, folder, port):
    program = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    assert program, f"{name} is missing. Run: apt-get install nginx apache2-bin"
    with serving([program, *arguments], folder / "output.txt") as server:
        server.wait_until(lambda: listens(port), 30)
        yield
