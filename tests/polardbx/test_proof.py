"""The self-test, which verifies after each of its steps, with PolarDB-X at either end."""

import pytest

from tests.oracle.conftest import oracle, simulator_options
from tests.support.selftest import selftest
from tests.support.workload import fill

__all__ = ["oracle", "simulator_options"]

pytestmark = pytest.mark.long


@pytest.mark.parametrize("source", ["mariadb", "oracle", "polardbx"])
def test_the_selftest(request, penstock, tmp_path, servers, polardbx, database, source):
    if source == "oracle":
        server = request.getfixturevalue("oracle")
        writer = server.url.replace(server.user.replace("#", "%23"), server.schema)
        arguments = [server.url, polardbx.url, "--schema", server.schema, "--writer", writer]
    elif source == "polardbx":
        arguments = [polardbx.url, servers("mariadb", "destination").url, "--schema", database]
    else:
        arguments = [servers(source, "source").url, polardbx.url, "--schema", database]
    code, report = selftest(penstock, tmp_path, *arguments, "--destination-schema", database)
    assert (code, report.count("\npassed ")) == (0, 8), report


def test_a_repair(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9) CHARSET latin1)", "CREATE TABLE bag (v INT)")
    fill(task, "t", "n, 'é'", 1500)
    fill(task, "bag", "n % 3", 9)
    task.start().await_caught_up()
    task.at_destination("UPDATE t SET v = 'É' WHERE id = 1200", "DELETE FROM bag WHERE v = 1")
    code, found = task.verify("--repair")
    assert (code, found["tables"]["t"]["repaired"], found["tables"]["bag"]["repaired"]) == (0, 1, 3), found
    assert task.differences(schema=False) == []
