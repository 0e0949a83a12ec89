"""What a console with many idle tasks costs."""

from __future__ import annotations

import json
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from devtools.bench.lab import Lab, timed, url
from devtools.console import Console
from devtools.servers import unused_port

TASKS = 50
SECONDS = 20


def wait(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError("a task did not start")
        time.sleep(0.05)


def start_task(lab: Lab, console: Console, name: str) -> None:
    lab.source.execute(f"CREATE DATABASE {name}", f"CREATE TABLE {name}.t (id INT PRIMARY KEY)")
    ends = {"source": url(lab.source.port), "destination": url(lab.destination.port)}
    file = {"name": name, **ends, "objects": [{"database": name}], "tuning": {"change_log_mb": 16}}
    task = console.call("import_task", text=json.dumps(file))
    console.call("start_precheck", id=task)
    wait(lambda: console.call("read_setup", id=task)["precheck"]["ended_at_ms"])
    for finding in console.call("read_setup", id=task)["precheck"]["findings"]:
        if finding["outcome"] == "alert":
            console.call("ignore_alert", id=task, check=finding["check"], ignored=True)
    console.call("command_task", id=task, command="start")
    wait(lambda: console.call("read_task", id=task, query={"search": "", "page": 0})["summary"]["stage"] == "stream")


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure(lab: Lab, rounds: int) -> tuple[list[float], list[float]]:
    """The server's share of one core in percent, and the milliseconds that the task list takes."""
    shares, answers = [], []
    with Console(lab.folder / "console", unused_port()) as console:
        for number in range(TASKS):
            start_task(lab, console, f"idle{number}")
        for _ in range(rounds):
            before = processor_seconds(console.pid)
            time.sleep(SECONDS)
            shares.append(100 * (processor_seconds(console.pid) - before) / SECONDS)
            pages = [timed(lambda: console.http.open(console.url).read()) for _ in range(10)]
            answers.append(1000 * statistics.median(pages))
    return shares, answers
