"""Private MariaDB and MySQL servers that live in a folder and listen on loopback."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pymysql

Flavor = Literal["mariadb", "mysql"]

USER = "penstock"
PASSWORD = "Turbine-7-pw"
BINLOG = ("--log-bin=binlog", "--binlog-format=ROW", "--sync-binlog=0")
TOOLS = Path(os.environ.get("PENSTOCK_TOOLS", Path.home() / ".cache" / "penstock"))
# Above 10080, the last port that browsers refuse, and below those that outgoing connections draw on.
PORTS = range(10_081, 30_000)
# These servers are thrown away, so their data has to outlive only a killed process, and not the machine.
CARELESS = {
    "mariadb": ("--innodb-doublewrite=0", "--innodb-flush-method=nosync", "--debug-no-sync"),
    "mysql": ("--innodb-doublewrite=OFF", "--innodb-flush-method=nosync", "--innodb-log-writer-threads=OFF"),
}


def next_port() -> int:
    """In turn across processes, so that no two are given a port on which neither listens yet."""
    TOOLS.mkdir(parents=True, exist_ok=True)
    with open(TOOLS / "ports-given", "a+") as counter:
        fcntl.flock(counter, fcntl.LOCK_EX)
        counter.seek(0)
        given = int(counter.read() or 0)
        counter.truncate(0)
        counter.write(str(given + 1))
    return PORTS[given % len(PORTS)]


def unused_port() -> int:
    while True:
        port = next_port()
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def program(flavor: Flavor, name: str) -> str:
    search = str(TOOLS / "mysql" / "bin") if flavor == "mysql" else f"{os.environ['PATH']}:/usr/sbin"
    found = shutil.which(name, path=search)
    if found is None:
        raise FileNotFoundError(f"{name} is not installed; run `make setup`")
    return found


def server_program(flavor: Flavor) -> str:
    return program(flavor, "mysqld" if flavor == "mysql" else "mariadbd")


def storage_options(folder: Path) -> list[str]:
    as_root = ["--user=root"] if os.geteuid() == 0 else []
    return ["--no-defaults", f"--datadir={folder / 'data'}", f"--tmpdir={folder}", *as_root]


def blank_data(flavor: Flavor) -> Path:
    """A data directory to copy, since making one takes seconds. It is made again when the server is upgraded."""
    folder, build = TOOLS / "blank" / flavor, os.stat(server_program(flavor))
    stamp = folder / f"made-by-{build.st_size}-{build.st_mtime_ns}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            if flavor == "mysql":
                command = [server_program(flavor), *storage_options(folder), "--initialize-insecure"]
            else:
                command = [program(flavor, "mariadb-install-db"), *storage_options(folder)]
                command += ["--auth-root-authentication-method=normal", "--skip-test-db"]
            subprocess.run(command, check=True, capture_output=True)
            # Each copy makes up a UUID of its own.
            (folder / "data" / "auto.cnf").unlink(missing_ok=True)
            stamp.touch()
    return folder / "data"


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """For servers: in memory if there is plenty, and with a path that is short enough for a socket."""
    memory = "/dev/shm"
    is_roomy = os.access(memory, os.W_OK) and shutil.disk_usage(memory).free > 12 << 30
    return tempfile.TemporaryDirectory(prefix="penstock-", dir=memory if is_roomy else None)


class Server:
    """A server with an all-powerful TCP account for Penstock; this class itself signs in as root, by socket."""

    def __init__(self, flavor: Flavor, folder: Path, options: Sequence[str] = (), *, durable: bool = False) -> None:
        self.flavor = flavor
        self.folder = folder
        self.options = list(options)
        self.durable = durable
        self.port = unused_port()
        self.socket = folder / "socket"
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return f"mysql://{USER}:{PASSWORD}@127.0.0.1:{self.port}"

    def __enter__(self) -> Server:
        self.folder.mkdir(parents=True)
        shutil.copytree(blank_data(self.flavor), self.folder / "data")
        self.start()
        self.execute(
            "SET sql_log_bin = 0",
            f"CREATE USER {USER}@'%' IDENTIFIED BY '{PASSWORD}'",
            f"GRANT ALL ON *.* TO {USER}@'%'",
        )
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        command = [
            server_program(self.flavor),
            *storage_options(self.folder),
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            f"--socket={self.socket}",
            f"--server-id={self.port}",
            "--skip-name-resolve",
            "--character-set-server=utf8mb4",
            "--max-allowed-packet=64M",
            "--innodb-buffer-pool-size=512M",
            *([] if self.durable else ["--innodb-flush-log-at-trx-commit=2", *CARELESS[self.flavor]]),
            *(["--mysqlx=OFF", "--performance-schema=OFF"] if self.flavor == "mysql" else []),
            *self.options,
        ]
        log = self.folder / "server.log"
        with log.open("ab") as output:
            # Its own session, so that Ctrl-C reaches only the owner, which then stops things in order.
            self._process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
        deadline = time.monotonic() + 120
        while True:
            try:
                self.connect().close()
                return
            except pymysql.OperationalError:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    self.kill()
                    raise RuntimeError(f"{self.flavor} did not start:\n{log.read_text()[-2000:]}") from None
                time.sleep(0.1)

    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    def shut_down(self) -> None:
        if self._process is not None:
            self._process.terminate()
            self._process.wait()

    def connect(self, database: str | None = None) -> pymysql.Connection[pymysql.cursors.Cursor]:
        return pymysql.connect(
            unix_socket=str(self.socket), user="root", database=database, autocommit=True, ssl_disabled=True
        )

    def execute(self, *statements: str, database: str | None = None) -> list[tuple[Any, ...]]:
        """Runs the statements in one session and returns the rows of the last."""
        with self.connect(database) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall())

    def run_script(self, script: str, database: str) -> None:
        """Runs a script through the server's own client, which knows DELIMITER and character set changes."""
        command = [program(self.flavor, self.flavor), "--no-defaults", f"--socket={self.socket}", "--user=root"]
        command += ["--comments", "--default-character-set=utf8mb4", database]
        result = subprocess.run(command, input=script.encode(), capture_output=True, check=False)
        if result.returncode != 0:
            raise RuntimeError(result.stderr.decode(errors="replace")[-2000:])
