"""A backlog in the source's binlog, from the contender's start until all of it can be read at the destination."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass

from devtools.bench.delay import delayed
from devtools.bench.lab import MARK, Lab, await_mark, timed, url
from devtools.servers import PASSWORD, USER, Server

STREAMING = b"The stream has caught up with the copy."


def await_stream(lab: Lab, is_alive: Callable[[], bool]) -> None:
    while STREAMING not in (lab.folder / "penstock.log").read_bytes():
        if not is_alive():
            raise RuntimeError("the task has stopped")
        time.sleep(0.1)
    await_mark(lab.destination, lab.mark(), is_alive)


@dataclass
class Backlog:
    lab: Lab
    file: str
    offset: int
    changes: int
    mark: int

    @classmethod
    def build(cls, lab: Lab, change: Callable[[Server], int]) -> Backlog:
        lab.restore("empty")
        with lab.penstock() as process:
            await_stream(lab, lambda: process.poll() is None)
        lab.keep("copied")
        status = "SHOW BINARY LOG STATUS" if lab.source.flavor == "mysql" else "SHOW MASTER STATUS"
        file, offset, *_ = lab.source.execute(status)[0]
        return cls(lab, file, offset, change(lab.source), lab.mark())

    def replica(self, threads: int) -> float:
        lab, is_mysql = self.lab, self.lab.source.flavor == "mysql"
        lab.restore("copied")
        place = {"HOST": "127.0.0.1", "PORT": lab.source.port, "USER": USER, "PASSWORD": PASSWORD}
        place |= {"LOG_FILE": self.file, "LOG_POS": self.offset}
        settings = ", ".join(f"{'SOURCE' if is_mysql else 'MASTER'}_{name} = {it!r}" for name, it in place.items())
        if is_mysql:
            workers, change = "replica_parallel_workers", f"REPLICATION SOURCE TO {settings}, GET_SOURCE_PUBLIC_KEY = 1"
        else:
            workers, change = "slave_parallel_threads", f"MASTER TO {settings}, MASTER_USE_GTID = no"
        lab.destination.execute(f"SET GLOBAL {workers} = {threads}", f"CHANGE {change}")
        deadline = time.monotonic() + 600

        def catch_up() -> None:
            lab.destination.execute("START REPLICA")
            await_mark(lab.destination, self.mark, lambda: time.monotonic() < deadline)

        taken = timed(catch_up)
        lab.require_equal()
        return taken

    def penstock(self, consistency: str = "transaction", delay_ms: int = 0) -> float:
        lab = self.lab
        lab.restore("copied")
        with delayed(lab.destination.port, delay_ms) as port:
            began = time.monotonic()
            with lab.penstock(consistency=consistency, destination=url(port)) as process:
                await_mark(lab.destination, self.mark, lambda: process.poll() is None)
                await_checkpoint(lab, lambda: process.poll() is None)
                taken = time.monotonic() - began
        lab.require_equal()
        return taken


def await_checkpoint(lab: Lab, is_alive: Callable[[], bool]) -> None:
    """In `row` mode the mark can be visible before rows that precede it. The checkpoint counts it only after them."""
    counted = (
        "SELECT 1 FROM penstock_meta.checkpoints WHERE name = %s "
        "AND JSON_EXTRACT(CONVERT(value USING utf8mb4), '$.counters[1].updates') >= %s"
    )
    name = 'table/["{}","{}"]/counters'.format(*MARK.split("."))
    with lab.destination.connect() as connection, connection.cursor() as cursor:
        # The mark before this one was the first that the stream brought.
        while not cursor.execute(counted, (name, 2)):
            if not is_alive():
                raise RuntimeError("the task has stopped")
            time.sleep(0.005)
