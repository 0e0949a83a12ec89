"""Several writers share a backlog, and every change still takes effect once."""

import json
import os
import shutil

import pytest

from tests.support.workload import fill

ROWS = 1500
BACKLOG = [
    "UPDATE plain SET v = v + 1",
    "DELETE FROM plain WHERE id % 5 = 0",
    "UPDATE plain SET id = -id WHERE id % 7 = 0",
    "UPDATE coded SET v = v + 1",
    "UPDATE coded SET code = CONCAT('old ', code) WHERE id % 10 = 0",
    "UPDATE coded SET code = CONCAT('C', id + 1) WHERE id % 10 = 9",
    "INSERT INTO keyless SELECT id % 3 FROM coded",
]


@pytest.fixture
def interrupt(task):
    """Lets a backlog build up, and has the task die when so many of its writers have committed."""
    task.at_source(
        "CREATE TABLE plain (id INT PRIMARY KEY, v INT)",
        "CREATE TABLE coded (id INT PRIMARY KEY, code VARCHAR(20) UNIQUE, v INT)",
        "CREATE TABLE keyless (v INT)",
    )
    fill(task, "plain", "n, 0", ROWS)
    fill(task, "coded", "n, CONCAT('c', n), 0", ROWS)

    def run(writers=1, drift=()):
        task.start(consistency="row").await_caught_up()
        task.stop()
        task.at_source("BEGIN", *BACKLOG, "COMMIT")
        task.at_destination("DO 1", *drift)
        [applied] = task.checkpoint("applied")
        task.environment = os.environ | {"PENSTOCK_FAILPOINT": f"share-committed:{writers}"}
        assert task.start().await_exit() == 86, task.log
        task.environment = None
        assert len(task.checkpoint("writer")) >= writers
        assert task.checkpoint("applied") == [applied]

    return run


@pytest.mark.parametrize(
    ("flavor", "writers", "consistency", "keeps_log"),
    [("mariadb", 1, "row", True), ("mysql", 2, "row", False), ("mariadb", 4, "transaction", True)],
)
def test_an_interrupted_batch_is_finished_exactly_once(task, interrupt, writers, consistency, keeps_log):
    interrupt(writers)
    if not keeps_log:
        shutil.rmtree(task.data_dir)
    task.start(consistency=consistency).assert_exact()
    assert (task.counters("keyless")["inserts"], task.counters("plain")["deletes"]) == (ROWS, ROWS // 5)
    assert task.checkpoint("writer") == []
    assert "copied again" not in task.log


def test_changes_that_a_filter_leaves_out_keep_their_places_in_the_marks(task, interrupt):
    task.select({"name": "plain", "where": "id % 3 <> 1"})
    interrupt()
    task.start().await_caught_up()
    task.assert_rows("SELECT * FROM plain WHERE id % 3 <> 1", "SELECT * FROM plain")
    assert task.counters("plain")["conflicts"] == 0


def test_conflicts_are_counted_once(task, interrupt):
    interrupt(2, drift=["DELETE FROM coded WHERE id % 10 = 1"])
    task.start().assert_equal()
    assert task.counters("coded")["conflicts"] == ROWS // 10


def test_a_table_whose_marks_do_not_fit_the_log_is_copied_again(task, interrupt):
    interrupt(4)
    number, mark = task.checkpoint("writer")[0]
    table, done = mark["done"][0]
    mark["done"][0] = table, done + "1"
    with task.destination.connect() as connection, connection.cursor() as cursor:
        update = "UPDATE penstock_meta.checkpoints SET value = %s WHERE task = %s AND name = %s"
        cursor.execute(update, [json.dumps({"writer": [number, mark]}), task.database, f"writer/{number}"])
    task.start().await_log(f"{table['table']} will be copied again because of an interrupted batch")
    task.assert_exact()


def test_a_share_that_loses_a_deadlock_is_written_again_without_a_fault(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, v INT)", "CREATE TABLE ballast (id INT PRIMARY KEY)")
    fill(task, "t", "n, 0", ROWS)
    task.start(consistency="row").await_caught_up()
    waiting = "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'INSERT INTO `%s`.`t`%%' AND time_ms > 300"
    with task.destination.connect(task.database) as connection, connection.cursor() as cursor:
        # The server rolls back the lighter transaction.
        cursor.execute("BEGIN")
        cursor.execute("INSERT INTO ballast SELECT seq FROM seq_1_to_5000")
        cursor.execute(f"SELECT * FROM t WHERE id = {ROWS} FOR UPDATE")
        task.at_source("UPDATE t SET v = 1")
        task.await_running(lambda: task.peek(waiting % task.database), "a writer that waits")
        cursor.execute("SELECT * FROM t FOR UPDATE")
        cursor.execute("ROLLBACK")
    task.assert_exact()
    assert "Deadlock" not in task.log
