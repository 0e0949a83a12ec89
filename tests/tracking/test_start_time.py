"""A stream that begins at a time. Sessions date their own transactions, so nothing waits for the clock."""

from datetime import UTC, datetime

import pytest

pytestmark = pytest.mark.parametrize("flavor", ["mariadb", "mysql"])


def written(second):
    return datetime.fromtimestamp(second, UTC).isoformat()


def now(task):
    ((second,),) = task.at_source("SELECT UNIX_TIMESTAMP()")
    return second


def test_it_begins_with_the_first_commit_of_that_second(task):
    start = now(task) + 50

    def at(seconds, statement):
        return f"SET timestamp = {start + seconds}", statement

    task.at_source(
        *at(-50, "FLUSH BINARY LOGS"),
        *at(-2, "INSERT INTO t (id) VALUES (1)"),
        *at(-50, "FLUSH BINARY LOGS"),
        *at(-1, "INSERT INTO t (id) VALUES (2)"),
        *at(-9, "BEGIN"),
        *at(-8, "INSERT INTO t (id) VALUES (3)"),
        *at(0, "COMMIT"),
        *at(-3, "INSERT INTO t (id) VALUES (4)"),
        *at(0, "FLUSH BINARY LOGS"),
        *at(1, "INSERT INTO t (id) VALUES (5)"),
        "SET timestamp = DEFAULT",
    )
    task.settings["binlog_time"] = written(start)
    assert task.serve().inserted("t") == [3, 4, 5]
    task.kill()
    assert task.serve().inserted("t") == [3, 4, 5]


def test_a_time_that_the_binlog_lacks_fails_the_precheck(task):
    for second, cause in [(10**9, "does not reach back to"), (now(task) + 3600, "has not reached")]:
        finding = task.precheck(binlog_time=written(second))["binlog-retention"]
        assert finding["outcome"] == "failed"
        assert cause in str(finding)
