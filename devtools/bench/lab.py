"""The servers of one measurement, and a destination that every contender finds in the same state."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from devtools.console import BINARY
from devtools.servers import BINLOG, PASSWORD, USER, Flavor, Server

DATABASE = "bench"
OPTIONS = ("--innodb-buffer-pool-size=1G", "--max-connections=500")
# One row, which tells that everything before it has arrived.
MARK = f"{DATABASE}.mark"


def run(*command: str, **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-1000:]}{done.stderr[-2000:]}")
    return str(done.stdout)


def sign_in(server: Server) -> list[str]:
    return ["--host=127.0.0.1", f"--port={server.port}", f"--user={USER}", f"--password={PASSWORD}"]


def url(port: int) -> str:
    """Without TLS, as the peers connect."""
    return f"mysql://{USER}:{PASSWORD}@127.0.0.1:{port}?ssl-mode=disabled"


def timed(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def contents(server: Server) -> list[tuple[Any, ...]]:
    """Each table's checksum, indexes and foreign keys."""
    names = [f"{DATABASE}.{name}" for (name,) in server.execute(f"SHOW TABLES FROM {DATABASE}")]
    lists = (
        "table_name, index_name, non_unique, column_name FROM information_schema.statistics WHERE table_schema",
        "table_name, constraint_name FROM information_schema.referential_constraints WHERE constraint_schema",
    )
    keys = [row for columns in lists for row in sorted(server.execute(f"SELECT {columns} = '{DATABASE}'"))]
    return server.execute(f"CHECKSUM TABLE {', '.join(sorted(names))}") + keys


def await_mark(server: Server, mark: int, is_alive: Callable[[], bool]) -> None:
    with server.connect() as connection, connection.cursor() as cursor:
        while not cursor.execute(f"SELECT 1 FROM {MARK} WHERE n >= {mark}"):
            if not is_alive():
                raise RuntimeError("the contender has stopped")
            time.sleep(0.01)


@dataclass
class Lab:
    folder: Path
    source: Server
    destination: Server
    expected: list[tuple[Any, ...]] | None = None

    def mark(self) -> int:
        """Ends a series of changes to the source."""
        self.expected = None
        return int(self.source.execute(f"UPDATE {MARK} SET n = n + 1", f"SELECT n FROM {MARK}")[0][0])

    def require_equal(self) -> None:
        self.expected = self.expected or contents(self.source)
        if contents(self.destination) != self.expected:
            raise RuntimeError("the destination differs from the source")

    def keep(self, name: str) -> None:
        """Sets aside the destination's files and Penstock's."""
        self.destination.shut_down()
        self._copy(self.destination.folder, self.folder / name)
        self.destination.start()

    def restore(self, name: str) -> None:
        """With the tables in the server's cache, and nothing left for the disk to do."""
        self.destination.kill()
        self._copy(self.folder / name, self.destination.folder)
        self.destination.start()
        indexes = "SELECT DISTINCT table_name, index_name FROM information_schema.statistics"
        for table, index in self.destination.execute(f"{indexes} WHERE table_schema = '{DATABASE}'"):
            self.destination.execute(f"SELECT COUNT(*) FROM {DATABASE}.{table} FORCE INDEX (`{index}`)")
        os.sync()

    @staticmethod
    def _copy(origin: Path, target: Path) -> None:
        for part in ("data", "penstock"):
            shutil.rmtree(target / part, ignore_errors=True)
            if (origin / part).exists():
                shutil.copytree(origin / part, target / part)

    @contextlib.contextmanager
    def penstock(self, **fields: object) -> Iterator[subprocess.Popen[bytes]]:
        """Runs a task with the default settings, apart from `fields`."""
        ends = {"source": url(self.source.port), "destination": url(self.destination.port)}
        task, log = self.folder / "task.json", self.folder / "penstock.log"
        task.write_text(json.dumps({"name": "bench", **ends, "objects": [{"database": DATABASE}], **fields}))
        command = [str(BINARY), "run", str(task), f"--data-dir={self.destination.folder}/penstock", "--ignore-alerts"]
        with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
            try:
                yield process
            except RuntimeError as error:
                raise RuntimeError(f"{error}:\n{log.read_text()[-2000:]}") from None
            finally:
                process.terminate()


@contextlib.contextmanager
def lab(flavor: Flavor) -> Iterator[Lab]:
    """On the disk. Only the destination has to be durable, and it has the server's defaults for that."""
    with (
        tempfile.TemporaryDirectory(prefix="penstock-bench-") as name,
        Server(flavor, Path(name, "source"), (*BINLOG, *OPTIONS)) as source,
        Server(flavor, Path(name, "destination"), OPTIONS, durable=True) as destination,
    ):
        made = Lab(Path(name), source, destination)
        made.keep("empty")
        source.execute(
            f"CREATE DATABASE {DATABASE}",
            f"CREATE TABLE {MARK} (id INT PRIMARY KEY, n INT NOT NULL)",
            f"INSERT INTO {MARK} VALUES (1, 0)",
        )
        yield made
