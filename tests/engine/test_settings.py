"""Nothing depends on the servers' defaults."""

import pytest

from devtools.servers import BINLOG
from tests.support.workload import Workload

AWKWARD = ["--sql-mode=ANSI,NO_BACKSLASH_ESCAPES,TRADITIONAL", "--completion-type=CHAIN", "--binlog-row-metadata=FULL"]
OWN = {
    "mariadb": ["--binlog-checksum=NONE", "--explicit-defaults-for-timestamp=OFF"],
    "mysql": ["--gtid-mode=ON", "--enforce-gtid-consistency", "--binlog-rows-query-log-events"],
}


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_awkward_defaults_at_both_ends(new_task, private_server, flavor):
    task = new_task(*(private_server(flavor, *BINLOG, *AWKWARD, *OWN[flavor]) for _ in range(2)))
    with Workload(task, seed=5) as workload:
        task.start(tuning={"chunk_rows": 200, "copy_workers": 1}).await_caught_up()
        task.at_source("""CREATE TABLE "t" (v TEXT, at TIMESTAMP, d CHAR(2) DEFAULT 'a\\')""", "INSERT t SET v = 'b\\'")
        workload.await_more()
    task.assert_exact()


def test_ddl_under_daylight_saving_uses_the_offset_of_its_dates(new_task, private_server, servers, monkeypatch):
    destination = servers("mariadb", "destination")
    with monkeypatch.context() as environment:
        environment.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        task = new_task(private_server("mariadb", *BINLOG), destination)
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    task.start().await_caught_up()
    add = "ADD {} TIMESTAMP NOT NULL DEFAULT '2020-{}-01 12:00:00'".format
    task.at_source(f"ALTER TABLE t {add('summer', '07')}", f"ALTER TABLE t {add('winter', '01')}")
    task.assert_exact()
    assert "copied again" not in task.log
    task.at_source(f"ALTER TABLE t {add('a', '07')}, {add('b', '01')}")
    task.assert_exact()
