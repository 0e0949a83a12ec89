"""A row that the destination refuses is named, and is left out only if the user says so."""

import csv
import json

import pytest

from tests.support.workload import fill


def skipped(task):
    rows = csv.DictReader(task.call("skipped").stdout.splitlines())
    return sorted((row["table"], row["operation"], row["key"]) for row in rows)


def advised_skip(task):
    return json.loads(task.log.rsplit("list first:\n", 1)[1].splitlines()[0])


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_in_the_copy_and_in_the_stream(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, v INT)")
    fill(task, "t", "n, n", 1500)
    task.at_source("UPDATE t SET v = -1 WHERE id IN (7, 1200)")
    task.at_destination("CREATE TABLE t (id INT PRIMARY KEY, v INT, CONSTRAINT positive CHECK (v > 0))")
    skips = [{"database": task.database, "table": "t", "key": f"id = {key}"} for key in (7, 1200, 9)]
    task.start(existing_tables="proceed", skip_rows=skips).await_caught_up()
    task.at_source("UPDATE t SET v = IF(id = 9, -9, v + 1) WHERE id BETWEEN 8 AND 100")
    task.await_mark()
    assert skipped(task) == [("t", "write", "id = 1200"), ("t", "write", "id = 7"), ("t", "write", "id = 9")]
    task.assert_rows("SELECT id, ABS(v) FROM t WHERE id NOT IN (7, 1200)", "SELECT id, v FROM t")
    assert task.verify()[1]["tables"]["t"]["missing"] == 2

    task.at_source("UPDATE t SET v = -v WHERE id = 11")
    task.await_log("positive")
    task.await_log("Retrying")
    task.at_source("UPDATE t SET v = 1 WHERE id IN (7, 9, 11, 1200)")
    task.at_destination("ALTER TABLE t DROP CONSTRAINT positive")
    task.assert_equal(schema=False)


def test_the_stop_names_the_row_and_the_entry_that_skips_it(task):
    task.at_source(
        "CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB)", "CREATE TABLE bag (v INT)", "INSERT INTO bag VALUES (1)"
    )
    task.start().await_caught_up()
    task.at_source("INSERT INTO t VALUES (1, 'x'), (2, REPEAT('x', 17000000)), (3, 'y')")
    task.await_failure("row-too-large")
    assert "max_allowed_packet" in task.log
    assert task.at_destination("SELECT id FROM t") == []
    too_large = advised_skip(task)
    assert too_large == {"database": task.database, "table": "t", "key": "id = 2"}

    task.start(skip_rows=[too_large]).await_mark()
    task.at_destination("DELETE FROM bag")
    task.at_source("DELETE FROM bag")
    task.await_failure("row-missing")
    task.start(skip_rows=[too_large, advised_skip(task)]).await_mark()
    assert task.at_destination("SELECT id FROM t") == [(1,), (3,)]
    assert skipped(task) == [("bag", "delete", "v = 1"), ("t", "write", "id = 2")]
