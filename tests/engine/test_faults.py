"""Faults are retried; what cannot be mended stops the task before its checkpoint moves."""

import pytest

from devtools.servers import BINLOG
from tests.support.waiting import wait_for
from tests.support.workload import Workload, fill


def test_cut_connections_never_show_part_of_a_transaction(task, to_source, to_destination):
    with Workload(task, seed=3) as workload:
        task.start().await_caught_up()
        with task.destination.connect(task.database) as connection, connection.cursor() as reader:
            for proxy in [to_source, to_destination] * 2:
                proxy.cut()
                goal = workload.transactions + 150
                while workload.transactions < goal and not workload.failure:
                    reader.execute("SELECT SUM(balance) FROM accounts")
                    assert reader.fetchone() == (0,)
                task.await_mark()
    task.assert_exact()
    assert "Retrying for up to 720 min" in task.log


def test_both_servers_restart(new_task, private_server):
    task = new_task(private_server("mariadb", *BINLOG), private_server("mariadb"))
    task.at_source("CREATE TABLE t (v INT)")
    task.start().await_caught_up()
    for server in [task.source, task.destination]:
        for stop in [server.shut_down, server.kill]:
            task.at_source("INSERT INTO t VALUES (1), (1)")
            stop()
            server.start()
            task.assert_exact()


def test_capture_goes_on_without_the_destination_so_a_purge_does_no_harm(new_task, private_server):
    task = new_task(private_server("mariadb", *BINLOG), private_server("mariadb"))
    task.start().await_caught_up()
    task.kill()
    task.destination.shut_down()
    task.at_source("CREATE TABLE t (v TEXT)", "INSERT INTO t VALUES ('first')", "FLUSH BINARY LOGS")
    task.at_source("INSERT INTO t VALUES ('in the last file')")
    task.start()

    def segments():
        return b"".join(path.read_bytes() for path in task.data_dir.glob("tasks/*/changelog/*.log"))

    task.await_running(lambda: b"in the last file" in segments(), "capture")
    task.stop()
    purge_all_but_the_last_binlog(task)
    task.destination.start()
    task.start().assert_exact()


def purge_all_but_the_last_binlog(task):
    def purged():
        task.source.execute(f"PURGE BINARY LOGS TO '{task.source.execute('SHOW BINARY LOGS')[-1][0]}'")
        return len(task.source.execute("SHOW BINARY LOGS")) == 1

    wait_for(purged, "the purge")


def test_a_purged_or_other_source_stops_the_task(new_task, private_server, servers):
    task = new_task(private_server("mariadb", *BINLOG), servers("mariadb", "destination"))
    task.start().await_caught_up()
    task.stop()
    task.at_source("INSERT INTO marks VALUES (-1)", "FLUSH BINARY LOGS")
    purge_all_but_the_last_binlog(task)
    task.start().await_failure("log-gone")
    task.start(source=servers("mariadb", "source").url).await_failure("source-changed")


@pytest.mark.long
def test_a_refused_statement_is_retried_then_fails_the_task_and_can_be_resumed(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, v INT)")
    task.start(retry={"other_minutes": 1}).await_caught_up()
    refuse, allow = "CREATE TRIGGER no BEFORE INSERT ON t FOR EACH ROW SIGNAL SQLSTATE '45000'", "DROP TRIGGER no"

    task.at_destination(refuse)
    task.at_source("INSERT INTO t VALUES (1, 10)")
    task.await_log("Retrying for up to 1 min")
    task.at_destination(allow)
    task.assert_exact()

    task.at_destination(refuse)
    task.at_source("INSERT INTO t VALUES (2, 20)")
    task.await_failure("destination-refused")
    assert f"Gave up after retrying for 1 min: Writing {task.database}.t" in task.log
    task.at_destination(allow)
    task.start().assert_exact()


def test_refused_ddl_runs_once_its_obstacle_is_gone(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, v INT)")
    task.start().await_caught_up()
    task.at_destination("ALTER TABLE t ADD INDEX by_v (id)")
    task.at_source("ALTER TABLE t ADD INDEX by_v (v)")
    task.await_log("Duplicate key name")
    task.at_destination("ALTER TABLE t DROP INDEX by_v")
    task.assert_exact()


@pytest.mark.parametrize(
    ("statements", "code"),
    [
        (["SET binlog_format = STATEMENT", "INSERT INTO t VALUES (2)"], "statement-logged"),
        (["CREATE VIEW v AS SELECT * FROM t", "SET binlog_format = MIXED", "INSERT v SET v = 2"], "statement-logged"),
        (["SET binlog_format = MIXED", "CREATE TEMPORARY TABLE t (v INT)", "TRUNCATE t"], "statement-logged"),
        (["ALTER TABLE t ADD SYSTEM VERSIONING"], "ddl-not-understood"),
        (
            ["SET sql_log_bin = 0", "ALTER TABLE t ADD w INT", "SET sql_log_bin = 1", "UPDATE t SET w = 1"],
            "log-unreadable",
        ),
        (
            ["SET sql_log_bin = 0", "CREATE TABLE u (v INT)", "SET sql_log_bin = 1", "INSERT u SET v = 1"],
            "log-unreadable",
        ),
    ],
)
def test_what_is_not_understood_stops_the_task_after_what_came_before(task, statements, code):
    task.at_source("CREATE TABLE t (v INT)")
    task.start().await_caught_up()
    task.at_source("INSERT INTO t VALUES (1)", *statements, "SET binlog_format = ROW", "INSERT INTO marks VALUES (-1)")
    task.await_failure(code)
    assert task.at_destination("SELECT * FROM t") == [(1,)]
    assert not task.at_destination("SELECT 1 FROM marks WHERE id = -1")


def test_a_damaged_binlog_event_stops_the_task(new_task, private_server, servers):
    task = new_task(private_server("mariadb", *BINLOG), servers("mariadb", "destination"))
    task.at_source("CREATE TABLE t (v TEXT)")
    task.start().await_caught_up()
    task.stop()
    task.at_source("INSERT INTO t VALUES ('pristine')", "FLUSH BINARY LOGS")
    binlog = task.source.folder / "data" / "binlog.000001"
    binlog.write_bytes(binlog.read_bytes().replace(b"pristine", b"tampered"))
    task.start().await_failure("log-unreadable")
    assert not task.at_destination("SELECT 1 FROM t")


def test_a_keyless_change_without_its_row_stops_the_task(task):
    task.at_source("CREATE TABLE t (v INT)", "INSERT INTO t VALUES (1)")
    task.start().await_caught_up()
    task.at_destination("DELETE FROM t")
    task.at_source("UPDATE t SET v = 2")
    task.await_failure("row-missing")
    task.at_destination("INSERT INTO t VALUES (1)")
    task.start().assert_exact()


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_conflicts_are_overwritten_and_counted(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE, v INT)")
    fill(task, "t", "n, n, n", 10)
    task.start().await_caught_up()
    task.at_destination("DELETE FROM t WHERE id IN (1, 2)", "INSERT INTO t VALUES (11, 0, 0), (12, -1, 0), (99, 12, 0)")
    task.at_source("UPDATE t SET v = -v WHERE id IN (1, 3, 4)", "DELETE FROM t WHERE id = 2")
    task.at_source("INSERT INTO t VALUES (11, 11, 11), (12, 12, 12), (13, 13, 13)")
    task.assert_equal()
    assert task.counters("t")["conflicts"] == 5
    assert "missing or already there" in task.log


def test_a_value_larger_than_the_destinations_packet_stops_the_task(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB)", "INSERT INTO t VALUES (1, REPEAT('x', 17000000))")
    task.start().await_failure("row-too-large")
    assert f"{task.database}.t.b" in task.log


def test_capture_waits_at_the_cap_and_the_log_is_cut_back(task, to_destination):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, b LONGBLOB)")
    task.start(tuning={"change_log_mb": 1}).await_caught_up()
    to_destination.hold_at(b"INSERT INTO")
    task.at_source(*["INSERT INTO t (b) VALUES (REPEAT('x', 200000))"] * 40)
    task.await_log("at its cap")

    def log_bytes():
        return sum(path.stat().st_size for path in task.data_dir.glob("tasks/*/changelog/*.log"))

    assert log_bytes() < 2_000_000
    to_destination.release()
    task.assert_exact()
    task.stop()
    assert log_bytes() < 500_000


@pytest.mark.long
def test_a_stalled_connection_is_given_up_and_a_slow_statement_is_not(task, to_destination, new_task):
    slow = new_task(task.source, task.destination)
    for it in (task, slow):
        it.at_source("CREATE TABLE t (v INT)")
        it.start().await_caught_up()
    with slow.destination.connect(slow.database) as blocker:
        blocker.query("LOCK TABLES t WRITE")
        slow.at_source("INSERT INTO t VALUES (1)")
        to_destination.hold_at(b"\x03COMMIT", deliver=True)
        task.at_source("INSERT INTO t VALUES (1)")
        to_destination.await_hold()
        # Only the connection that is held stays so.
        to_destination.trap = None
        task.await_log("the connection has stalled")
        task.assert_exact()
    slow.assert_exact()
    assert "stalled" not in slow.log


def test_columns_that_swap_names_survive_a_restart_of_mysql(new_task, private_server, servers):
    task = new_task(servers("mariadb", "source"), private_server("mysql"))
    task.at_source("CREATE TABLE t (a INT, b VARBINARY(9), KEY (a))", "INSERT INTO t VALUES (2, 'x')")
    task.start().await_caught_up()
    task.at_source(
        "ALTER TABLE t ADD z INT", "ALTER TABLE t ADD UNIQUE (b), RENAME COLUMN a TO b, RENAME COLUMN b TO a"
    )
    task.await_mark()
    task.destination.kill()
    task.destination.start()
    assert task.at_destination("SELECT b, a FROM t") == [(2, b"x")]
    assert "copied again" not in task.log
