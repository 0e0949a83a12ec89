"""Seeded faults under random DML and DDL. A seed fixes what is done, and not how the processes interleave.

PENSTOCK_CHAOS_RUNS=N makes that many long runs for each source and consistency, in place of one short one.
"""

import contextlib
import json
import os
import random
import shutil
import signal
import time
from collections import Counter
from pathlib import Path

import pymysql
import pytest

from devtools.servers import BINLOG, Server, scratch_folder
from tests.chaos.faults import DIED_AT_FAILPOINT, MysqlFaults, OracleFaults
from tests.chaos.load import Auditor, MysqlDdl, OracleBank, OracleDdl
from tests.oracle.simulator import Simulator
from tests.oracle.support import workload as oracle_workload
from tests.oracle.support.server import Oracle
from tests.oracle.support.task import OracleTask
from tests.support.proxy import Proxy
from tests.support.task import Task
from tests.support.workload import Workload, is_outage

RUNS = int(os.environ.get("PENSTOCK_CHAOS_RUNS", "0"))
FAULTS_PER_RUN = 45 if RUNS else 6
TUNING = {"chunk_rows": 200, "copy_workers": 2, "change_log_mb": 16}

pytestmark = pytest.mark.long


class Tended:
    """A task that is started again after a death that the test has caused. Any other stop is a failure."""

    read_up_to = 0

    def tend(self):
        if self.process is None or self.process.poll() is not None:
            assert self.process is None or self.process.returncode in (-signal.SIGKILL, DIED_AT_FAILPOINT), self.log[
                -6000:
            ]
            self.start()

    def news(self):
        log, start = self.log, self.read_up_to
        self.read_up_to = len(log)
        return log[start:]


class TendedMysqlTask(Tended, Task):
    """MariaDB has died by itself under this load. To the task that is one more restart."""

    def tend(self):
        for server in (self.source, self.destination):
            if not server.is_running():
                print((server.folder / "server.log").read_text()[-6000:])
                server.start()
        super().tend()


class TendedOracleTask(Tended, OracleTask):
    pass


def set_up(stack, penstock, folder, source, seed):
    """The task, what makes its faults, and what writes to its source."""
    servers, luck = stack.enter_context(scratch_folder()), random.Random(seed)
    destination = stack.enter_context(Server("mysql" if source == "mysql" else "mariadb", Path(servers, "destination")))
    proxies = [stack.enter_context(contextlib.closing(Proxy(destination)))]
    if source == "oracle":
        oracle = stack.enter_context(Oracle(None, stack.enter_context(Simulator(late_redo=0.3))))
        task = TendedOracleTask(penstock, folder, oracle, destination, oracle.schema)
        writers = [
            oracle_workload.Workload(oracle, seed, rows=300, pause=0.03),
            OracleDdl(task, seed),
            OracleBank(task, seed),
        ]
        faults = OracleFaults(task, luck, proxies)
    else:
        server = stack.enter_context(Server(source, Path(servers, "source"), BINLOG))
        proxies.append(stack.enter_context(contextlib.closing(Proxy(server))))
        task = TendedMysqlTask(penstock, folder, server, destination, "shop")
        task.settings["source"] = proxies[1].url
        writers, faults = [Workload(task, seed, pause=0.02), MysqlDdl(task, seed)], MysqlFaults(task, luck, proxies)
    task.settings |= {"destination": proxies[0].url, "tuning": TUNING}
    stack.callback(task.kill)
    return task, faults, writers


def judge(task):
    task.assert_exact()
    task.assert_verified()
    assert "panicked" not in task.log


@pytest.mark.parametrize("source", ["mariadb", "mysql", "oracle"])
@pytest.mark.parametrize("consistency", ["transaction", "row"])
@pytest.mark.parametrize("seed", range(1, RUNS + 1) or [0])
def test_both_ends_are_equal_after_all_faults(penstock, tmp_path, record_property, source, consistency, seed):
    tally = Counter()
    with contextlib.ExitStack() as stack:
        task, faults, writers = set_up(stack, penstock, tmp_path, source, f"{source} {seed}")
        auditors = [Auditor(task, "bank" if source == "oracle" else "accounts")]
        if consistency == "row":
            # A reader may then see half of a transfer.
            auditors.clear()
            task.share_every_batch()
        with contextlib.ExitStack() as load:
            load.enter_context(writers[0])
            # A table that is dropped during the precheck fails it.
            task.start().await_log("Tables selected")
            for background in [*writers[1:], *auditors]:
                load.enter_context(background)
            while tally.total() < FAULTS_PER_RUN:
                task.tend()
                time.sleep(faults.luck.uniform(0, 0.8))
                fault = faults.luck.choice(faults.all())
                print(time.strftime("%X"), fault.__name__)
                try:
                    tally[fault.__name__.removeprefix("fault_")] += bool(fault())
                    # A task that is only ever killed would test nothing but its start.
                    if faults.luck.random() < 0.3:
                        task.await_mark()
                except pymysql.OperationalError as error:
                    if not is_outage(error):
                        raise
            task.await_running(lambda: all(auditor.audits for auditor in auditors), "an audit")
        task.tend()
        judge(task)
    record_property("faults", dict(tally))


@pytest.mark.parametrize("direction", ["behind", "ahead"])
def test_a_broken_checkpoint_is_caught(penstock, tmp_path, direction):
    """As if the position were not committed together with the rows."""
    with contextlib.ExitStack() as stack:
        task, _, (workload, _) = set_up(stack, penstock, tmp_path, "mariadb", 0)
        task.start()
        judge(task)
        [applied] = task.checkpoint("applied")
        if direction == "ahead":
            task.kill()
        with task.source.connect(task.database) as connection, connection.cursor() as cursor:
            for _ in range(30):
                workload.transact(connection, cursor)
        if direction == "ahead":
            applied["position"]["offset"] = task.source.execute("SHOW BINARY LOGS")[-1][1]
        else:
            task.await_mark()
            task.kill()
        shutil.rmtree(task.data_dir)
        with task.destination.connect() as connection, connection.cursor() as cursor:
            value = json.dumps({"applied": applied})
            cursor.execute("UPDATE penstock_meta.checkpoints SET value = %s WHERE name = 'applied'", [value])
        with pytest.raises(AssertionError):
            judge(task)
        assert task.differences()
