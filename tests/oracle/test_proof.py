"""Verification, cutover and the self-test, from Oracle."""

import json

import pytest

from tests.oracle.support.workload import Workload
from tests.support.selftest import selftest

pytestmark = pytest.mark.long


def test_verification_while_the_source_is_written_to(task, oracle):
    with Workload(oracle, seed=4, rows=150) as workload:
        task.start().await_caught_up()
        task.assert_verified()
        task.at_destination("INSERT INTO ACCOUNTS (ID, BALANCE) VALUES (-1, 0)", "DELETE FROM MARKS WHERE ID = 1")
        code, found = task.verify("--repair")
        assert (code, {name for name, table in found["tables"].items() if table["repaired"]}) == (
            0,
            {"accounts", "marks"},
        )
        workload.await_more(10)
    task.assert_exact()


def test_cutover(task):
    task.at_source(
        "CREATE TABLE bag (v CHAR(5))",
        "INSERT INTO bag SELECT 'a' FROM dual CONNECT BY LEVEL <= 3",
        "CREATE SEQUENCE ids START WITH 700 NOCACHE",
        "CREATE TABLE counted (id NUMBER(9) DEFAULT ids.NEXTVAL PRIMARY KEY, v NUMBER(9))",
    )
    result = task.call("cutover", "--writes-stopped", "--ignore-alerts", "--json")
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["handover"]["without_helpers"] == [f"{task.database}.BAG"]
    assert report["handover"]["counters"] == [[f"{task.database}.COUNTED", 700]]
    assert report["no_way_back"] == "Oracle can only be a source."
    task.assert_verified()
    task.at_destination("DELETE FROM BAG LIMIT 2")
    assert task.verify("--sql", "repair.sql")[1]["tables"]["bag"]["missing"] == 2
    task.destination.run_script((task.folder / "repair.sql").read_text(), "mysql")
    assert task.differences() == []


def test_the_selftest(penstock, tmp_path, oracle, servers):
    writer, destination = (
        oracle.url.replace(oracle.user.replace("#", "%23"), oracle.schema),
        servers("mariadb", "destination"),
    )
    code, report = selftest(
        penstock, tmp_path, oracle.url, destination.url, "--schema", oracle.schema, "--writer", writer
    )
    assert (code, report.count("\npassed ")) == (0, 8), report
    assert oracle.password not in report
    assert oracle.execute("SELECT table_name FROM user_tables") == []
    assert destination.execute(f"SHOW DATABASES LIKE '{oracle.schema.lower()}'") == []
