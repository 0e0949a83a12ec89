"""These get a source of their own: once MariaDB has committed an XA transaction, the copy takes brief locks there."""

import contextlib
import threading

import pytest

from devtools.servers import BINLOG


@pytest.fixture
def task(new_task, private_server, servers, flavor):
    return new_task(private_server(flavor, *BINLOG), servers(flavor, "destination"))


@contextlib.contextmanager
def prepared(task, statement, xid="'global', 'branch', 7"):
    """Commits when the block ends."""
    with task.source.connect(task.database) as connection, connection.cursor() as cursor:
        for step in [f"XA START {xid}", statement, f"XA END {xid}", f"XA PREPARE {xid}"]:
            cursor.execute(step)
        yield
        cursor.execute(f"XA COMMIT {xid}")


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_prepared_across_a_kill(task):
    task.at_source("CREATE TABLE t (v INT)", "CREATE TABLE u (v INT)")
    task.start().await_caught_up()
    with prepared(task, "INSERT INTO t VALUES (1)"):
        task.at_source("INSERT INTO u VALUES (2)", "ALTER TABLE u ADD w INT", "INSERT INTO t VALUES (2)")
        task.assert_exact()
        task.kill()
        task.start().await_mark()
    task.assert_exact()
    assert "copied again" not in task.log


def test_prepared_before_the_start(task):
    task.at_source("CREATE TABLE t (v INT)")
    with prepared(task, "INSERT INTO t VALUES (1)"):
        task.start().await_caught_up()
    task.assert_exact()


def test_commits_while_snapshots_open(task):
    tables = [f"t{number}" for number in range(30)]
    task.at_source(*(f"CREATE TABLE {table} (v INT)" for table in tables))
    task.at_source("CREATE PROCEDURE put() BEGIN " + "".join(f"INSERT {table} SET v = 1;" for table in tables) + " END")
    stopping = threading.Event()

    def write(xid):
        while not stopping.is_set():
            with prepared(task, "CALL put()", xid):
                pass

    writers = [threading.Thread(target=write, args=(f"'{number}'",)) for number in range(4)]
    for writer in writers:
        writer.start()
    try:
        task.start().await_log("The copy has ended")
    finally:
        stopping.set()
        for writer in writers:
            writer.join()
    task.assert_exact()
