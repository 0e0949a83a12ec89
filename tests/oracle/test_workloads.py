"""Seeded workloads during the copy and after it, with faults, end equal."""

import os
import random
import time

import pytest

from tests.oracle.support.workload import Workload

# PENSTOCK_TEST_SEEDS=40 runs longer than CI does.
SEEDS = range(int(os.environ.get("PENSTOCK_TEST_SEEDS", "1")))
SMALL_SLICES = {"chunk_rows": 100, "copy_workers": 2}
COPIED_AGAIN = "will be copied again"

pytestmark = pytest.mark.long


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_writes_during_and_after_the_copy(task, oracle):
    with Workload(oracle, seed=7) as workload:
        workload.await_more(10)
        task.start(tuning=SMALL_SLICES).await_log("Applying changes")
        workload.await_more(200)
    task.assert_exact()
    assert COPIED_AGAIN not in task.log
    assert all(workload.counts[it] for it in ("rollbacks", "savepoint rollbacks", "failed statements", "log switches"))


@pytest.mark.parametrize(
    "_",
    [
        pytest.param(None, id="cluster", marks=pytest.mark.simulator_only(threads=2, archive_lag=0.3)),
        pytest.param(None, id="container", marks=pytest.mark.simulator_only(container=True)),
        pytest.param(None, id="11g", marks=pytest.mark.simulator_only(dictionary=11.2, late_redo=0.9)),
        pytest.param(None, id="10g", marks=pytest.mark.simulator_only(dictionary=10.2)),
    ],
)
def test_other_kinds_of_database(task, oracle, _):
    with Workload(oracle, seed=3, rows=150) as workload:
        task.start().await_log("Applying changes")
        workload.await_more(100)
    task.assert_exact()
    assert COPIED_AGAIN not in task.log


@pytest.mark.simulator_only
@pytest.mark.parametrize("seed", SEEDS)
def test_kills_and_lost_undo(task, oracle, seed):
    simulator, luck = oracle.simulator, random.Random(seed)

    def disturb_the_copy(_):
        time.sleep(0.03)
        if luck.random() < 0.15:
            simulator.expire_undo()

    simulator.before(r"AS OF SCN .* t\.ROWID [<>]", disturb_the_copy, times=None)
    with Workload(oracle, seed) as workload:
        task.start(tuning=SMALL_SLICES)
        task.await_running(lambda: task.checkpoint("slice"), "a slice")
        for _ in range(5):
            time.sleep(luck.uniform(0.2, 1.5))
            task.kill()
            task.start()
        task.await_running(task.is_settled, "every table to be live")
        workload.await_more(50)
        simulator.drop_connections(oracle.user)
        workload.await_more(50)
    task.assert_exact()
    assert "goes on at a newer position" in task.log
