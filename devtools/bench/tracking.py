"""One kcat drains a tracking task's backlog: the inserts that fill sysbench's tables."""

from __future__ import annotations

import resource
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

from devtools.bench.idling import processor_seconds
from devtools.bench.lab import MARK, Lab
from devtools.bench.sysbench import Sysbench
from devtools.servers import PASSWORD, USER, unused_port

TOPIC = "bench"
SETTINGS = {
    "security.protocol": "SASL_PLAINTEXT",
    "sasl.mechanism": "PLAIN",
    "sasl.username": f"{USER}-g1",
    "sasl.password": PASSWORD,
    # librdkafka stops fetching for up to a second whenever its queue is full.
    "queued.min.messages": 10_000_000,
    "queued.max.messages.kbytes": 2_000_000,
}


@dataclass
class Drain:
    records: int
    seconds: float
    server_cpu_seconds: float
    client_cpu_seconds: float


def kcat(address: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    settings = [f"-X{name}={value}" for name, value in SETTINGS.items()]
    command = ["kcat", "-b", address, *settings, "-C", "-q", "-t", TOPIC, "-p", "0", *arguments]
    return subprocess.run(command, capture_output=True, timeout=600, check=False)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def drain(address: str, pid: int, records: int) -> Drain:
    server, client, began = processor_seconds(pid), children_seconds(), time.monotonic()
    done = kcat(address, "-o", "beginning", "-c", str(records), "-f", r"%o\n")
    taken = Drain(records, time.monotonic() - began, processor_seconds(pid) - server, children_seconds() - client)
    if list(map(int, done.stdout.split())) != list(range(records)):
        raise RuntimeError(f"kcat did not get every offset: {done.stderr.decode()[-1000:]}")
    return taken


def measure(lab: Lab, workload: Sysbench, rounds: int) -> list[Drain]:
    def wait(condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 600
        while not condition():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("the task has stopped")
            time.sleep(0.5)

    def ends_with_mark() -> bool:
        # Its COMMIT and a heartbeat may follow it.
        return MARK.encode() in kcat(address, "-o", "-3", "-e").stdout

    lab.restore("empty")
    address = f"127.0.0.1:{unused_port()}"
    subscription = {"topic": TOPIC, "listen": address, "groups": [{"id": "g1", "user": USER, "password": PASSWORD}]}
    with lab.penstock(destination={"subscription": subscription}, phases=["incremental"]) as process:
        wait(lambda: lab.mark() and ends_with_mark())
        rows = workload.fill(lab.source)
        wait(lambda: not ends_with_mark())
        wait(lambda: lab.mark() and ends_with_mark())
        records = int(kcat(address, "-o", "-1", "-c", "1", "-f", "%o").stdout) + 1
        if records < rows:
            raise RuntimeError(f"{rows} rows have made only {records} records")
        return [drain(address, process.pid, records) for _ in range(rounds)]
