"""Limits are shown by what has not arrived yet, which holds however slow the machine is."""

import datetime
import signal
import time

from tests.support.workload import fill


def arrived(task, table):
    return (task.peek(f"SELECT COUNT(*) FROM {task.database}.{table}") or [[0]])[0][0]


def lift(task):
    task.settings["throttle"] = {}
    task.command("run")
    task.process.send_signal(signal.SIGHUP)


def test_each_limit_holds_rows_back_until_it_is_lifted(new_task, servers):
    limits = [
        ("copy_rows_per_second", 20, 20),
        ("copy_queries_per_second", 1, 10),
        ("copy_mb_per_second", 1, 10),
        ("stream_rows_per_second", 20, 20),
        ("stream_mb_per_second", 1, 10),
    ]
    for name, limit, rows_per_second in limits:
        task = new_task(servers("mariadb", "source"), servers("mariadb", "destination"))
        task.at_source("CREATE TABLE t (id INT PRIMARY KEY, body MEDIUMBLOB)")
        body = f"REPEAT('x', {100_000 if '_mb_' in name else 1})"
        if name.startswith("copy"):
            fill(task, "t", f"n, {body}", 200)
        began = time.monotonic()
        task.start(throttle={name: limit}, tuning={"chunk_rows": 10})
        if name.startswith("stream"):
            task.await_caught_up()
            began = time.monotonic()
            task.at_source(*[f"INSERT INTO t VALUES ({n}, {body})" for n in range(200)])
        count = task.await_running(lambda task=task: arrived(task, "t"), "the first rows")
        assert count <= rows_per_second * (time.monotonic() - began + 1), name
        lift(task)
        task.assert_exact()
        task.kill()


def test_the_copy_keeps_to_its_hours_and_sessions(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY)")
    fill(task, "t", "n", 2000)
    now = datetime.datetime.now(datetime.UTC)
    hours = {"from": f"{(now.hour + 2) % 24:02}:00", "until": f"{(now.hour + 3) % 24:02}:00", "time_zone": "UTC"}
    task.start(throttle={"copy_hours": hours}, tuning={"chunk_rows": 50}).await_log("The copy waits for its hours")
    assert arrived(task, "t") == 0

    # One reader takes the slices in their order, and so leaves no gap.
    task.settings["throttle"] = {"source_sessions": 1, "copy_rows_per_second": 100}
    task.command("run")
    task.process.send_signal(signal.SIGHUP)
    task.await_running(lambda: arrived(task, "t") >= 150, "three slices")
    assert task.at_destination("SELECT MAX(id) = COUNT(*) FROM t") == [(1,)]
    lift(task)
    task.assert_exact()
