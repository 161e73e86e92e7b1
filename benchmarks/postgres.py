"""A real PostgreSQL server on loopback, in a temporary folder, for tests and benchmarks."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import psycopg

START_SECONDS = 60
# It stops the server when its input closes, so also when the process that started it is killed.
_KEEPER = """
import signal, subprocess, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
server = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
server.send_signal(int(sys.stdin.read() or signal.SIGQUIT))
server.wait()
"""


def programs() -> Path | None:
    """The folder of the server's programs, if it is installed."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = debian[-1] if debian else shutil.which("initdb")
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self, folder: Path, *, durable: bool) -> None:
        self.password = secrets.token_hex(8)
        self._folder, self._durable = folder, durable
        self._programs = programs() or sys.exit("This needs PostgreSQL's server: apt-get install postgresql.")
        self._keeper: subprocess.Popen[bytes] | None = None
        self._user: dict[str, Any] = {}
        (folder / "password").write_text(self.password)
        if os.geteuid() == 0:  # The server refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (folder, folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options = ["--no-sync", "--no-locale", "-E", "UTF8", "-U", "relay", "-A", "scram-sha-256", "--pwfile=password"]
        subprocess.run(
            [self._programs / "initdb", *options, "data"], cwd=folder, check=True, capture_output=True, **self._user
        )
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    @property
    def url(self) -> str:
        return f"postgresql://relay:{self.password}@127.0.0.1:{self.port}/postgres"

    def start(self) -> None:
        """Returns once it takes connections."""
        if self._keeper:
            return
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        settings |= {"max_connections": 200, "shared_buffers": "32MB", "fsync": self._durable}
        command = [str(self._programs / "postgres"), "-D", "data", *(f"--{n}={v}" for n, v in settings.items())]
        keeper = _KEEPER.replace("DEVNULL)", f"DEVNULL, **{self._user})")
        with (self._folder / "server.log").open("ab") as log:
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-c", keeper, *command],
                cwd=self._folder,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                self.run("SELECT")
                return
            except psycopg.OperationalError:
                if time.monotonic() > deadline:
                    raise RuntimeError((self._folder / "server.log").read_text()[-2000:]) from None
                time.sleep(0.05)

    def stop(self, *, crash: bool = False) -> None:
        """After a crash, the next start recovers from the write-ahead log."""
        if keeper := self._keeper:
            self._keeper = None
            keeper.communicate(b"%d" % (signal.SIGQUIT if crash else signal.SIGINT))

    def run(self, statements: str) -> list[Any]:
        """As the superuser. Gives the first statement's rows."""
        with psycopg.connect(self.url, autocommit=True) as db:
            cursor = db.execute(statements)
            return cursor.fetchall() if cursor.rownumber is not None else []


@contextmanager
def postgres(*, durable: bool = True) -> Iterator[Postgres]:
    """Unless `durable`, it does not sync the disk: quicker, and only a power cut would show it."""
    with tempfile.TemporaryDirectory(prefix="relay-postgres-") as folder:
        server = Postgres(Path(folder), durable=durable)
        try:
            server.start()
            yield server
        finally:
            server.stop(crash=True)


class Listening(Protocol):
    port: int

    @property
    def url(self) -> str: ...


class Wire:
    """A way to the server that can be cut or silenced. It has threads, since Relay reads on the event loop."""

    def __init__(self, server: Listening) -> None:
        self.flowing = threading.Event()
        """While it is clear, nothing passes and nothing closes."""
        self.flowing.set()
        self.loses_answer: Callable[[bytes], bool] = lambda sent: False
        """Such a message reaches the server, and the connection is cut when the answer comes."""
        self._port = server.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets: set[socket.socket] = set()
        self.url = server.url.replace(f":{server.port}/", f":{self._listener.getsockname()[1]}/")
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        """The connections that there are. New ones can be made."""
        _shut(*self._sockets)

    def reset(self) -> None:
        """As `cut`, but both ends get a TCP reset, and what was on its way is lost."""
        for each in list(self._sockets):
            self._sockets.discard(each)
            with suppress(OSError):
                each.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                each.shutdown(socket.SHUT_RD)  # It sends nothing, and has the thread that reads close it.

    def close(self) -> None:
        _shut(self._listener, *self._sockets)
        self._listener.close()
        self.flowing.set()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._connect, args=[self._listener.accept()[0]], daemon=True).start()

    def _connect(self, client: socket.socket) -> None:
        with client, suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as server:
            self._sockets |= {client, server}
            doomed = threading.Event()
            (back := threading.Thread(target=self._pass, args=(server, client, doomed, False), daemon=True)).start()
            self._pass(client, server, doomed, True)
            back.join()
            self._sockets -= {client, server}

    def _pass(self, source: socket.socket, target: socket.socket, doomed: threading.Event, asking: bool) -> None:
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(1 << 16)) and self.flowing.wait() and not doomed.is_set():
                if source not in self._sockets:
                    break
                if asking and self.loses_answer(data):
                    doomed.set()
                target.sendall(data)
        self.flowing.wait()
        _shut(*self._sockets & {source, target})


def _shut(*sockets: socket.socket) -> None:
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
