"""Whatever is killed and whenever, every committed change takes effect once."""

import copy
import shutil

import pytest

from tests.support.waiting import wait_for
from tests.support.workload import Workload, fill

both_flavors = pytest.mark.parametrize("flavor", ["mariadb", "mysql"])


def inserts_into(task, table):
    return f"INSERT INTO `{task.database}`.`{table}`".encode()


@both_flavors
@pytest.mark.parametrize(("table", "statement"), [("people", 3), ("visits", 1), ("orders", 1)])
def test_kill_during_the_copy_of_a_busy_source(task, to_destination, table, statement):
    with Workload(task, seed=statement) as workload:
        to_destination.hold_at(inserts_into(task, table), statement, deliver=True)
        task.start()
        to_destination.await_hold()
        workload.await_more()
        task.kill()
        to_destination.cut()
        task.start().await_caught_up()
        workload.await_more()
    task.assert_exact()


def test_a_restart_repeats_only_unfinished_slices(task, to_destination):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY by_v (v))")
    fill(task, "t", "n, n", 9500)
    to_destination.hold_at(b"(2500,2500)")
    task.start()
    wait_for(lambda: sum(name["table"] == "t" for name, _ in task.checkpoint("slice")) == 9, "all slices but one")
    assert not task.at_destination("SHOW INDEX FROM t WHERE key_name = 'by_v'")
    task.kill()
    to_destination.cut()
    to_destination.sent.clear()

    task.start().assert_exact()
    assert to_destination.sent.count(inserts_into(task, "t")) == 1
    assert task.counters("t")["rows_copied"] == 9500


def test_a_half_copied_keyless_table_starts_from_empty(task, to_destination):
    task.at_source("CREATE TABLE t (v INT, padding VARCHAR(500))")
    fill(task, "t", "n % 7, REPEAT('x', 500)", 9000)
    to_destination.hold_at(inserts_into(task, "t"), 5)
    task.start(tuning={"copy_workers": 1})
    to_destination.await_hold()
    assert 0 < task.at_destination("SELECT COUNT(*) FROM t")[0][0] < 9000
    task.kill()
    to_destination.cut()
    task.start().assert_exact()


@both_flavors
def test_kills_during_the_stream(task):
    with Workload(task, seed=7) as workload:
        task.start().await_caught_up()
        for _ in range(6):
            workload.await_more(40)
            task.kill()
            task.start().await_mark()
    task.assert_exact()


def test_a_commit_whose_reply_is_lost_is_not_repeated(task, to_destination):
    task.at_source("CREATE TABLE t (v INT)")
    task.start().await_caught_up()
    to_destination.hold_at(inserts_into(task, "t"))
    task.at_source("INSERT INTO t VALUES (1), (1)")
    to_destination.await_hold()
    insert_released = to_destination.released
    to_destination.hold_at(b"\x03COMMIT", deliver=True)
    insert_released.set()
    wait_for(lambda: task.at_destination("SELECT 1 FROM t"), "the commit")
    to_destination.cut()
    task.assert_exact()


@pytest.mark.parametrize("has_run", [False, True])
@pytest.mark.parametrize(
    ("ddl", "sent"),
    [
        ("ALTER TABLE a ADD INDEX (v), ADD w INT DEFAULT 3", b"ADD INDEX"),
        ("RENAME TABLE a TO c", b"RENAME TABLE"),
        ("RENAME TABLE a TO c, b TO a, c TO b", b"RENAME TABLE"),
    ],
)
def test_kill_between_ddl_and_its_checkpoint(task, to_destination, ddl, sent, has_run):
    task.at_source("CREATE TABLE a (id INT PRIMARY KEY, v INT)", "INSERT INTO a VALUES (1, 1)")
    task.start().await_caught_up()
    task.at_source("CREATE TABLE b (id INTEGER PRIMARY KEY, v INTEGER)")
    to_destination.hold_at(sent, deliver=has_run)
    task.at_source(ddl, "INSERT INTO b (id, v) VALUES (2, 2)")
    to_destination.await_hold()
    task.kill()
    to_destination.cut()
    task.start().assert_exact()


def test_the_checkpoint_alone_is_enough_to_resume(task):
    task.at_source("CREATE TABLE t (a INT, b INT)")
    task.start().await_caught_up()
    task.kill()
    shutil.rmtree(task.data_dir)
    task.at_source("INSERT INTO t VALUES (1, 2)", "ALTER TABLE t MODIFY b INT FIRST", "INSERT INTO t VALUES (3, 4)")
    task.start().assert_exact()


def test_a_second_runner_fences_off_the_first(task, tmp_path):
    task.at_source("CREATE TABLE t (v INT)")
    task.start().await_caught_up()
    second = copy.copy(task)
    second.folder, second.data_dir = tmp_path, tmp_path / "data"
    try:
        second.start().await_log("Applying changes")
        task.at_source("INSERT INTO t VALUES (1)")
        task.await_failure("fenced")
        second.assert_exact()
    finally:
        second.kill()


def test_a_runner_whose_task_was_deleted_does_not_begin_anew(task, to_destination):
    task.at_source("CREATE TABLE t (v INT)", "INSERT INTO t VALUES (1)")
    task.start(existing_tables="proceed").await_caught_up()
    for table in ("claims", "checkpoints"):
        task.destination.execute(f"DELETE FROM penstock_meta.{table} WHERE task = '{task.database}'")
    to_destination.cut()
    task.at_source("INSERT INTO t VALUES (2)")
    task.await_failure("fenced")
    assert task.at_destination("SELECT v FROM t") == [(1,)]


def test_a_fenced_runner_does_not_take_its_successors_work_for_drift(task, to_destination, tmp_path):
    task.at_source("CREATE TABLE t (v INT)", "INSERT INTO t VALUES (1)")
    task.start().await_caught_up()
    to_destination.hold_at(b"DELETE FROM `" + task.database.encode())
    task.at_source("DELETE FROM t")
    to_destination.await_hold()
    second = copy.copy(task)
    second.folder, second.data_dir = tmp_path, tmp_path / "data"
    try:
        second.start(source=task.source.url, destination=task.destination.url).assert_exact()
        to_destination.release()
        task.await_failure("fenced")
        assert "skip_rows" not in task.log
    finally:
        second.kill()


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_a_predecessor_that_vanished_inside_a_transaction(task, to_destination):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY)", "CREATE TABLE u (v INT)")
    task.start().await_caught_up()
    to_destination.hold_at(b"COMMIT")
    task.at_source("BEGIN", "INSERT INTO t VALUES (1)", "INSERT INTO u VALUES (1)", "COMMIT")
    to_destination.await_hold()
    task.kill()
    task.start(destination=task.destination.url).assert_exact()
    assert "1205" not in task.log


def test_a_predecessor_that_vanished_with_the_ddl_lock(task, to_destination):
    task.start().await_caught_up()
    to_destination.hold_at(b"CREATE TABLE `" + task.database.encode() + b"`.`t` (")
    task.at_source("CREATE TABLE t (v INT)")
    to_destination.await_hold()
    task.kill()
    task.start(destination=task.destination.url).assert_exact()
