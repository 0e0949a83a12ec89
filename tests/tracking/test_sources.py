"""Crashes, replicas, failovers, neighbours and gaps, on the MySQL family."""

import contextlib
import itertools
import threading

import pytest

from devtools.servers import BINLOG
from tests.engine.test_failover import GTIDS, promote, replicate
from tests.engine.test_xa import prepared
from tests.polardbx.conftest import data_node, database, polardbx  # noqa: F401
from tests.polardbx.support import FromPolardbx
from tests.support.proxy import Proxy
from tests.support.task import Task
from tests.support.tracking import ROW_CHANGES, Tracking
from tests.support.waiting import wait_for
from tests.support.workload import fill


@contextlib.contextmanager
def writing(task):
    """Inserts ever higher ids into `t`, two a transaction."""
    stopping = threading.Event()

    def write():
        with task.source.connect(task.database) as connection:
            for number in itertools.count(1, 2):
                connection.query(f"INSERT INTO t (id) VALUES ({number}), ({number + 1})")
                if stopping.wait(0.005):
                    return

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def ids(task):
    found = [number for (number,) in task.at_source("SELECT id FROM t ORDER BY id")]
    assert found
    return found


def test_kills_under_load_beside_a_sync_task(task, penstock, servers, tmp_path, stack):
    sync = Task(penstock, tmp_path, task.source, servers("mariadb", "destination"), f"{task.database}_synced")
    stack.callback(sync.kill)
    sync.at_source("CREATE TABLE t (id INT PRIMARY KEY)")
    task.settings["objects"].append({"database": sync.database})
    sync.start()
    task.begin()
    with writing(sync):
        sync.await_caught_up()
        for _ in range(3):
            task.await_mark()
            task.kill()
            task.serve().assert_unchanged()
        assert sync.log.count("Applying changes") == 1
        sync.kill()
        sync.start().await_mark()
    sync.assert_exact()
    assert task.inserted("t") == ids(sync)
    task.stop()
    task.serve().assert_unchanged()


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_a_replica_as_the_source_and_a_failover(new_task, private_server, stack, flavor):
    primary, replica = (private_server(flavor, *BINLOG, *GTIDS[flavor]) for _ in range(2))
    replicate(primary, replica)
    task, on_replica = new_task(primary), new_task(primary)
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY)")
    wait_for(lambda: replica.execute(f"SHOW DATABASES LIKE '{on_replica.database}'"), "the replica")
    wait_for(lambda: replica.execute(f"SHOW TABLES FROM {task.database} LIKE 't'"), "the replica")
    address = stack.enter_context(contextlib.closing(Proxy(primary)))
    task.settings["source"] = address.url
    on_replica.settings |= {"source": replica.url, "objects": on_replica.settings["objects"] + task.settings["objects"]}
    task.begin()
    on_replica.begin()
    with writing(task):
        task.await_mark()
        # What follows reaches the task only through the replica.
        address.server = None
        address.cut()
        on_replica.await_mark()
    task.at_source("ALTER TABLE t ADD note INT", "INSERT INTO t VALUES (1000000, 1)")
    promote(primary, replica)
    primary.kill()
    task.source = on_replica.source = address.server = replica
    task.at_source("INSERT INTO t VALUES (1000001, 2)")
    assert task.inserted("t") == on_replica.inserted("t") == ids(task)
    assert [it["afterImages"] for it in task.records("DDL")] == ["ALTER TABLE t ADD note INT"]

    task.kill()
    if flavor == "mariadb":
        replica.shut_down()
        replica.start()
    task.at_source("INSERT INTO t VALUES (1000002, 3)")
    task.serve().assert_unchanged()
    assert task.inserted("t") == on_replica.inserted("t") == ids(task)


def test_a_stream_can_begin_in_the_past(task):
    task.at_source("INSERT INTO t VALUES (1, NULL)")
    file, offset, *_ = task.at_source("SHOW MASTER STATUS")[0]
    task.at_source("INSERT INTO t VALUES (2, NULL)")
    file_then, end, *_ = task.at_source("SHOW MASTER STATUS")[0]
    task.settings["binlog_start"] = {"file": file, "offset": offset, "server": str(task.source.port)}
    assert task.serve().inserted("t") == [2]
    if file_then == file:
        assert task.records("INSERT")[0]["sourcePosition"] == f"{end}@{int(file.partition('.')[2])}"
    task.kill()
    assert task.serve().inserted("t") == [2]


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_tables_from_outside_the_selection(task):
    outside = f"{task.database}_outside"
    task.at_source(f"CREATE DATABASE {outside}", *(f"CREATE TABLE {outside}.{it} (id INT, v INT)" for it in "abc"))
    task.begin()
    task.at_source(f"RENAME TABLE {outside}.a TO a", "INSERT INTO a VALUES (1, 1)", "INSERT INTO a VALUES (2, 2)")
    assert task.inserted("a") == [1, 2]

    task.stop()
    task.at_source(f"RENAME TABLE {outside}.b TO b", "INSERT INTO b VALUES (1, 1)")
    assert task.serve().inserted("b") == [1]

    task.stop()
    task.at_source(f"RENAME TABLE {outside}.c TO c", "INSERT INTO c VALUES (1, 100)")
    task.at_source("ALTER TABLE c MODIFY v INT FIRST", "INSERT INTO c (id, v) VALUES (2, 200)")
    task.at_source("INSERT INTO t VALUES (1, 'later')")
    for times in (1, 2):
        task.start().await_failure("gap")
        assert task.log.count("[gap]") >= times
    known = len(task.log)
    task.serve(allow_gaps=True)
    task.at_source("INSERT INTO c (id, v) VALUES (3, 300)")
    # The first row would be 100, if it were read by the later definition.
    assert task.inserted("c") in ([2, 3], [3])
    assert task.inserted("t") == [1]
    assert f"{task.database}.c" in task.log[known:].replace("`", "")
    task.assert_unchanged()


def test_xa_prepared_before_the_task_began(new_task, private_server):
    task = new_task(private_server("mariadb", *BINLOG))
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY)")
    with prepared(task, "INSERT INTO t VALUES (1)"):
        task.begin()
    task.await_failure("gap")
    task.serve(allow_gaps=True)
    with prepared(task, "INSERT INTO t VALUES (2)"):
        assert task.inserted("t") == []
        task.kill()
        task.serve().await_mark()
    assert task.inserted("t") == [2]


def test_a_cascade_raises_an_alert(task):
    def alerts():
        return [it for it in task.precheck().values() if it["outcome"] != "passed" and "children" in str(it)]

    task.at_source("CREATE TABLE children (id INT PRIMARY KEY, CONSTRAINT up FOREIGN KEY (id) REFERENCES t (id))")
    assert alerts() == []
    task.at_source(
        "ALTER TABLE children DROP FOREIGN KEY up",
        "ALTER TABLE children ADD FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE",
    )
    assert [it["outcome"] for it in alerts()] == ["alert"]


class PolardbxTracking(Tracking, FromPolardbx):
    pass


def test_polardbx(polardbx, database, new_task):  # noqa: F811
    task = new_task(polardbx, database, PolardbxTracking)
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY KEY(id)")
    task.begin()
    fill(task, "t", "n", 3)
    task.at_source("ALTER TABLE t ADD note VARCHAR(9)", "UPDATE t SET note = 'new' WHERE id = 3")
    *inserts, ddl, update = task.records("DDL", *ROW_CHANGES)
    assert sorted(it["after"]["id"][1]["value"] for it in inserts) == ["1", "2", "3"]
    assert "ADD note VARCHAR(9)" in ddl["afterImages"]
    assert (update["source"]["sourceType"], update["after"]["note"][1]["value"]) == ("MySQL", b"new")
