"""A task follows its source's GTIDs to a replica that has taken over, or says why it cannot."""

import shutil

import pytest

from devtools.servers import BINLOG, PASSWORD, USER
from tests.support.waiting import wait_for
from tests.support.workload import Workload

GTIDS = {"mariadb": ["--log-slave-updates"], "mysql": ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]}

pytestmark = pytest.mark.long


def replicate(primary, replica):
    account = f"HOST='127.0.0.1', X_PORT={primary.port}, X_USER='{USER}', X_PASSWORD='{PASSWORD}'"
    if primary.flavor == "mariadb":
        change = f"CHANGE MASTER TO X_{account}, X_USE_GTID=slave_pos".replace("X_", "MASTER_")
    else:
        change = f"CHANGE REPLICATION SOURCE TO X_{account}, X_AUTO_POSITION=1, X_SSL=1".replace("X_", "SOURCE_")
    # So that the two servers' files and offsets have nothing in common.
    replica.execute("FLUSH LOCAL BINARY LOGS", "FLUSH LOCAL BINARY LOGS", change, "START REPLICA")


def promote(primary, replica):
    query = "SELECT @@gtid_binlog_pos" if primary.flavor == "mariadb" else "SELECT @@GLOBAL.gtid_executed"
    wait_for(lambda: primary.execute(query) == replica.execute(query), "the replica")
    replica.execute("STOP REPLICA")


@pytest.fixture
def replica(private_server, flavor):
    return private_server(flavor, *BINLOG, *GTIDS[flavor])


@pytest.fixture
def task(new_task, private_server, servers, flavor, replica):
    primary = private_server(flavor, *BINLOG, *GTIDS[flavor])
    replicate(primary, replica)
    return new_task(primary, servers(flavor, "destination"))


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_a_running_task_follows_and_resumes_there(task, replica, to_source):
    workload = Workload(task, seed=11)
    with workload:
        task.start().await_caught_up()
        workload.await_more()
        # What follows reaches the task only through the replica.
        to_source.server = None
        to_source.cut()
        workload.await_more()
    task.at_source("ALTER TABLE accounts ADD note INT")
    promote(task.source, replica)
    task.source.kill()
    task.source = to_source.server = replica
    task.at_source("INSERT INTO visits VALUES (1, 'after')")
    task.assert_exact()
    assert "The source has failed over" in task.log
    assert "copied again" not in task.log
    task.assert_verified()

    task.kill()
    shutil.rmtree(task.data_dir)
    task.at_source("INSERT INTO visits VALUES (1, 'later')", "CREATE TABLE late (v INT)")
    task.start().assert_exact()


def test_a_stopped_task_follows_from_its_checkpoint_alone(task, replica):
    task.at_source("CREATE TABLE t (v INT)", "INSERT INTO t VALUES (1)")
    task.start().await_caught_up()
    task.kill()
    shutil.rmtree(task.data_dir)
    task.at_source("INSERT INTO t VALUES (2)")
    promote(task.source, replica)
    task.source = replica
    task.at_source("INSERT INTO t VALUES (3)")
    task.start(source=replica.url).assert_exact()


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_a_replica_that_lacks_what_the_task_has_applied_is_refused(task, replica):
    task.at_source("CREATE TABLE t (v INT)")
    task.start().await_caught_up()
    promote(task.source, replica)
    task.at_source("INSERT INTO t VALUES (1)")
    task.await_mark()
    task.stop()
    replica.execute(*[f"INSERT INTO {task.database}.t VALUES (2)"] * 5)
    task.start(source=replica.url).await_failure("source-changed")
    assert "If the failover has lost transactions" in task.log
    assert task.at_destination("SELECT v FROM t") == [(1,)]
