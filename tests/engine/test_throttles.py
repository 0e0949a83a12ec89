"""Limits are shown by what has not arrived yet, which holds however slow the machine is."""

import datetime
import signal
import time

import pytest

from tests.support.workload import fill


def arrived(task, table):
    return (task.peek(f"SELECT COUNT(*) FROM {task.database}.{table}") or [[0]])[0][0]


def lift(task):
    task.settings["throttle"] = {}
    task.command("run")
    task.process.send_signal(signal.SIGHUP)


@pytest.mark.long
def test_each_limit_holds_rows_back_until_it_is_lifted(new_task, servers):
    # Each comes to 200 rows a second: a slice of 100 takes two queries, and a row has 5,000 bytes.
    limits = {"copy_rows": 200, "copy_queries": 4, "copy_mb": 1, "stream_rows": 200, "stream_mb": 1}
    for name, limit in limits.items():
        task = new_task(servers("mariadb", "source"), servers("mariadb", "destination"))
        task.at_source("CREATE TABLE t (id INT PRIMARY KEY, body BLOB)")
        if name.startswith("copy"):
            fill(task, "t", "n, REPEAT('x', 5000)", 1000)
        began = time.monotonic()
        task.start(throttle={f"{name}_per_second": limit}, tuning={"chunk_rows": 100, "copy_workers": 1})
        if name.startswith("stream"):
            task.await_caught_up()
            began = time.monotonic()
            batch = "INSERT INTO t SELECT {0} + seq, REPEAT('x', 5000) FROM seq_1_to_20"
            task.at_source(*map(batch.format, range(0, 1000, 20)))
        task.await_running(lambda task=task: arrived(task, "t") >= 400, "some rows")
        assert arrived(task, "t") <= 200 * (time.monotonic() - began + 0.5), name
        lift(task)
        task.assert_exact()
        task.kill()


def test_the_copy_keeps_to_its_hours_and_sessions(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY)")
    fill(task, "t", "n", 2000)
    now = datetime.datetime.now(datetime.UTC)
    hours = {"from": f"{(now.hour + 2) % 24:02}:00", "until": f"{(now.hour + 3) % 24:02}:00", "time_zone": "UTC"}
    task.start(throttle={"copy_hours": hours}, tuning={"chunk_rows": 100}).await_log("The copy waits for its hours")
    assert arrived(task, "t") == 0

    # One reader takes the slices in their order, and so leaves no gap.
    task.settings["throttle"] = {"source_sessions": 1, "copy_rows_per_second": 200}
    task.command("run")
    task.process.send_signal(signal.SIGHUP)
    dirty = "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED"
    while arrived(task, "t") < 300:
        assert task.process.poll() is None, task.log
        assert task.at_destination(dirty, "SELECT IFNULL(MAX(id), 0) - COUNT(*) FROM t") == [(0,)]
        time.sleep(0.05)
    lift(task)
    task.assert_exact()
