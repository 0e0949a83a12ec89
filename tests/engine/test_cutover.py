"""`penstock cutover` ends a task only when the writes have stopped and both ends are equal."""

import json
import os
import subprocess

import pytest

from devtools.servers import BINLOG, PASSWORD
from tests.support.workload import Workload

ASKS = "Stop every write"


def begin(task, *flags):
    command = task.command("cutover", "--data-dir", task.data_dir, "--ignore-alerts", "--json", *flags)
    with (task.folder / "log").open("ab") as log:
        task.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, cwd=task.folder
        )


def confirm(task, times=1):
    task.await_log(ASKS, times)
    task.process.stdin.write(b"yes\n")
    task.process.stdin.flush()


def end(task):
    output, _ = task.process.communicate(timeout=180)
    assert task.process.returncode == 0, task.log
    return json.loads(output)


@pytest.mark.long
@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_there_and_back(new_task, private_server, servers, flavor):
    task = new_task(servers(flavor, "source"), private_server(flavor, *BINLOG))
    task.at_source(
        "CREATE TABLE counted (id INT AUTO_INCREMENT PRIMARY KEY, v INT)",
        "CREATE TRIGGER twice BEFORE INSERT ON counted FOR EACH ROW SET NEW.v = NEW.v * 2",
    )
    with Workload(task, seed=2):
        begin(task, "--reverse", "back.json")
        confirm(task)
        task.await_log("[still-written]")
    task.at_source("INSERT INTO counted VALUES (500, 1), (1, 1)", "DELETE FROM counted WHERE id = 500")
    confirm(task, 2)
    report = end(task)
    checks, handover = report["checks"], report["handover"]
    assert (checks["full"]["verdict"], checks["changed"]["verdict"], checks["written_late"]) == ("equal", "equal", [])
    assert checks["changed"]["rows"] < checks["full"]["rows"]
    assert handover["counters"] == [[f"{task.database}.counted", 501]]
    assert handover["triggers"] == [f"trigger {task.database}.twice"]
    assert task.differences() == []
    assert task.verify("--repair")[0] == 2

    task.at_destination(
        "INSERT INTO counted (v) VALUES (4)", "DELETE FROM orders WHERE id < 9", "INSERT INTO visits VALUES (0, 'new')"
    )
    assert task.at_destination("SELECT * FROM counted") == [(1, 2), (501, 8)]
    task.at_source("DROP TRIGGER twice")
    text = (task.folder / "back.json").read_text()
    assert PASSWORD not in text
    task.source, task.destination, task.settings = task.destination, task.source, json.loads(text)
    task.environment = os.environ | {"SOURCE_PASSWORD": PASSWORD, "DESTINATION_PASSWORD": PASSWORD}
    task.start().assert_exact()


def test_only_the_rows_changed_since_are_verified_again(task):
    task.at_source(
        "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)", "INSERT INTO t VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3)"
    )
    begin(task)
    task.await_log(ASKS)
    task.at_source("UPDATE t SET a = 0 WHERE id = 2")
    task.await_mark()
    task.at_destination("UPDATE t SET b = 0 WHERE id = 2")
    confirm(task)
    task.await_log("[not-equal]")
    assert task.checkpoint("handover") == []
    task.at_destination("UPDATE t SET b = 2 WHERE id = 2")
    confirm(task, 2)
    report = end(task)
    assert (report["checks"]["changed"]["rows"], report["handover"]["destination_position"]) == (2, None)
    assert "no binlog position" in report["no_way_back"]


@pytest.mark.parametrize(
    ("flag", "verdict", "rows"), [("--repair", "equal", [(1,)]), ("--accept-differences", "different", [])]
)
def test_differences_hold_it_up(task, flag, verdict, rows):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    task.start().await_caught_up()
    task.stop()
    task.at_destination("DELETE FROM t")
    assert task.call("cutover", "--writes-stopped").returncode == 1
    assert task.checkpoint("handover") == []
    begin(task, "--writes-stopped", flag)
    assert end(task)["checks"]["full"]["verdict"] == verdict
    assert task.at_destination("SELECT * FROM t") == rows


def test_a_cutover_that_is_killed_is_completed_by_the_next_run(task):
    task.at_source("CREATE TABLE t (v INT)", "CREATE TRIGGER late BEFORE INSERT ON t FOR EACH ROW SET NEW.v = 1")
    killed = task.call(
        "cutover", "--writes-stopped", "--ignore-alerts", env=os.environ | {"PENSTOCK_FAILPOINT": "finished:1"}
    )
    assert (killed.returncode, task.at_destination("SHOW TRIGGERS")) == (86, [])
    assert f"Triggers created         trigger {task.database}.late" in task.call("cutover").stdout
