"""Penstock's peak memory under three loads, each at its full size and at a tenth, on private MariaDB servers."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pymysql

from devtools.servers import BINLOG, Server, scratch_folder

LIMIT_MB = 256
MARKS = "SELECT COUNT(*) FROM d.marks"
TABLE = "CREATE TABLE t (id INT PRIMARY KEY, code INT UNIQUE, note CHAR(100))"


class Bench:
    def __init__(self, folder: Path, source: Server, destination: Server) -> None:
        self.folder, self.source, self.destination = folder, source, destination
        self.process: subprocess.Popen[bytes] | None = None
        task = {"name": "t", "source": source.url, "destination": destination.url, "objects": [{"database": "d"}]}
        (folder / "task.json").write_text(json.dumps(task))
        source.execute("CREATE DATABASE d", "USE d", TABLE, "CREATE TABLE marks (id INT PRIMARY KEY)")

    def start(self, verb: str, *flags: str) -> subprocess.Popen[bytes]:
        command = [os.environ["PENSTOCK_BINARY"], verb, "task.json", "--data-dir=data", *flags]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        return self.process

    def run(self) -> None:
        self.start("run", "--ignore-alerts")
        self.catch_up()

    def fill(self, first: int, last: int, *settings: str) -> None:
        rows = f"SELECT seq, seq, SHA2(seq, 384) FROM seq_{first}_to_{last}"
        self.source.execute(*settings, f"INSERT INTO t {rows}", database="d")

    def wait(self, condition: Callable[[], object]) -> None:
        while True:
            if self.process is None or self.process.poll() is not None:
                sys.exit((self.folder / "log").read_text())
            with contextlib.suppress(pymysql.MySQLError):
                if condition():
                    return
            time.sleep(0.5)

    def catch_up(self) -> None:
        # The first mark can arrive with the copy.
        for _ in range(2):
            self.source.execute("INSERT INTO d.marks SELECT COUNT(*) FROM d.marks")
            self.wait(lambda: self.destination.execute(MARKS) == self.source.execute(MARKS))

    def end(self) -> float:
        """The process's peak, in MB. It must have succeeded."""
        assert self.process is not None
        _, status, usage = os.wait4(self.process.pid, 0)
        self.process.returncode = status
        if status != 0:
            sys.exit((self.folder / "log").read_text())
        return usage.ru_maxrss / 1024

    def measure(self, load: Callable[[Bench, int], None], rows: int) -> tuple[float, float]:
        """Of the task, and of the verification that then finds both ends equal."""
        try:
            load(self, rows)
            self.catch_up()
            assert self.process is not None
            self.process.terminate()
            task = self.end()
            self.start("verify")
            return task, self.end()
        finally:
            if self.process is not None:
                self.process.kill()


def one_transaction(bench: Bench, rows: int) -> None:
    bench.run()
    bench.fill(1, rows)


def one_table(bench: Bench, rows: int) -> None:
    for first in range(1, rows, 100_000):
        bench.fill(first, first + 99_999, "SET sql_log_bin = 0")
    bench.run()


def destination_down(bench: Bench, rows: int) -> None:
    bench.run()
    bench.destination.shut_down()
    for first in range(1, rows, 1000):
        bench.fill(first, first + 999)
    bench.source.execute("INSERT INTO d.t VALUES (0, 0, 'the last row')")

    def is_captured() -> bool:
        return b"the last row" in max(bench.folder.glob("data/tasks/*/changelog/*.log")).read_bytes()[-100_000:]

    bench.wait(is_captured)
    bench.destination.start()


def measure(load: Callable[[Bench, int], None], rows: int) -> tuple[float, float]:
    with (
        scratch_folder() as folder,
        Server("mariadb", Path(folder, "source"), BINLOG) as source,
        Server("mariadb", Path(folder, "destination")) as destination,
    ):
        return Bench(Path(folder), source, destination).measure(load, rows)


def main() -> None:
    highest = 0.0
    for load, rows in ((one_transaction, 2_000_000), (one_table, 10_000_000), (destination_down, 2_000_000)):
        tenth, whole = measure(load, rows // 10), measure(load, rows)
        for what, small, large in zip(("task", "verify"), tenth, whole, strict=True):
            print(f"{load.__name__:<17}{what:<7}{large:4.0f} MB, {small:4.0f} MB at a tenth: {large / small:.2f}")
        highest = max(highest, *whole)
    sys.exit(highest >= LIMIT_MB)


if __name__ == "__main__":
    main()
