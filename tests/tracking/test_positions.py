"""Times, heartbeats and the data range."""

import os
from datetime import datetime, timedelta, timezone

import pytest
from kafka import TopicPartition
from kafka.errors import OffsetOutOfRangeError

from tests.support.clock import Clock
from tests.support.kafka_wire import OFFSET_OUT_OF_RANGE
from tests.support.tracking import PASSWORD, USER, decode
from tests.support.workload import fill
from tests.tracking.clients import kcat, poll, python_consumer

LAGGARD = {"id": "laggard", "user": USER, "password": PASSWORD}


def source_time(task):
    return task.at_source("SELECT UNIX_TIMESTAMP()")[0][0]


def await_second_after(task, second):
    task.await_running(lambda: source_time(task) > second, "the source's clock")


@pytest.mark.long
def test_heartbeats_and_seeking_by_time(task):
    task.begin()
    # It shares this test's waiting.
    with task.connect() as silent:
        with task.source.connect(task.database) as connection:
            connection.begin()
            connection.query("INSERT INTO t VALUES (1, 'early in a long transaction')")
            await_second_after(task, written := source_time(task))
            connection.query("INSERT INTO t VALUES (2, NULL)")
            connection.commit()
        assert all(written < it["sourceTimestamp"] <= source_time(task) for it in task.records("INSERT"))

        await_second_after(task, source_time(task))
        task.at_source("ALTER TABLE t ADD v INT")
        await_heartbeat_after(task, source_time(task))
        task.at_source("DELETE FROM t")
        task.await_mark()
        await_heartbeat_after(task, source_time(task))
        assert_every_time_is_found(task)
        assert silent.is_closed_within(90), "it has never signed in"


def await_heartbeat_after(task, second):
    task.await_running(lambda: task.read()[-1].timestamp // 1000 > second, "a heartbeat")
    assert decode(task.messages[-1])["operation"] == "HEARTBEAT"


def assert_every_time_is_found(task):
    partition, records = TopicPartition(task.topic, 0), list(map(decode, task.messages))
    starts = [it for it in records if it["operation"] in ("BEGIN", "DDL")]
    heartbeats = [it for it in records if it["operation"] == "HEARTBEAT"]
    assert not [it for beat in heartbeats for it in starts if it["id"] > beat["id"] and is_earlier(it, beat)]

    def wanted(milliseconds):
        # A commit's time is in whole seconds, so one that follows a heartbeat can seem to be earlier.
        reached = next(
            it["id"]
            for it in records
            if it["bornTimestamp"] >= milliseconds or it["bornTimestamp"] == milliseconds // 1000 * 1000
        )
        return next(it["id"] for it in starts + heartbeats if it["id"] >= reached)

    first, last = records[0]["sourceTimestamp"], records[-1]["sourceTimestamp"]
    with python_consumer(task.address) as consumer:

        def found(time):
            return consumer.offsets_for_times({partition: time})[partition]

        for second in range(first - 1, last + 1):
            assert found(second).offset == found(second * 1000).offset == wanted(second * 1000)
        for second in range(first, last):
            assert found(second * 1000 + 1).offset == wanted(second * 1000 + 1)
        assert found(last + 86_400) is found((last + 86_400) * 1000) is None
        # The last time in seconds, and the first in milliseconds.
        assert found(10**10 - 1) is None
        assert found(10**10).offset == starts[0]["id"]
    (ddl,) = (it for it in starts if it["operation"] == "DDL")
    assert [it.offset for it in kcat(task, f"s@{ddl['bornTimestamp']}", 1)] == [ddl["id"]]


def is_earlier(record, other):
    return record["sourceTimestamp"] < other["sourceTimestamp"]


def assert_expired(task, message):
    with task.sign_in() as wire:
        assert wire.fetch(message.offset) == (OFFSET_OUT_OF_RANGE, [])
        assert wire.seek(message.timestamp)[0] == wire.seek(message.timestamp // 1000)[0] == OFFSET_OUT_OF_RANGE


def test_retention_by_size_waits_for_nobody(task, stack):
    task.subscription["groups"].append(LAGGARD)
    task.begin(retention_mb=16)
    oldest = task.messages[0]
    await_second_after(task, source_time(task))
    stuck = stack.enter_context(task.sign_in("laggard"))
    assert stuck.commit("laggard", oldest.offset) == 0
    for number in range(24):
        task.at_source(f"INSERT INTO t VALUES ({number}, REPEAT(RANDOM_BYTES(1024), 1100))")
        task.await_mark()
        # It reads none of the answers, which soon fill its socket.
        stuck.send(stuck.fetch_request(task.messages[-6].offset, size=8 << 20))
    task.await_running(lambda: task.data_range()[0] > oldest.offset, "the oldest records to go")
    task.await_log("laggard")
    assert task.inserted("t") == list(range(24))
    assert_expired(task, oldest)

    partition = TopicPartition(task.topic, 0)
    with python_consumer(task.address, "laggard", auto_offset_reset="none") as consumer:
        consumer.assign([partition])
        with pytest.raises(OffsetOutOfRangeError):
            poll(task, consumer, 1)
    # The range may still be shrinking.
    with task.sign_in() as wire:
        task.await_running(lambda: wire.seek(0) == (0, task.data_range()[0]), "time 0 to be the oldest record")
        assert wire.fetch(task.data_range()[1] + 1000) == (OFFSET_OUT_OF_RANGE, [])
    (first,) = kcat(task, "beginning", 1, auto_offset_reset="earliest")
    assert first in task.read()
    assert sum(len(it.value) for it in task.messages if it.offset >= first.offset) > 8 << 20


def test_retention_by_time(task):
    now = datetime.now(timezone.utc)
    clock = Clock(task.folder, now.isoformat())
    task.environment = os.environ | clock.environment
    task.subscription["groups"].append(LAGGARD)
    task.begin(retention_hours=10)
    fill(task, "t", "n, NULL", 20)
    end, oldest = task.await_mark(), task.messages[0]
    with task.sign_in("laggard") as wire:
        assert wire.commit("laggard", oldest.offset, "kept") == 0
    assert "laggard" not in task.log

    # Records age from the closing of their segment, which only the next one's file shows.
    files = set(task.data_dir.glob("**/feed/*"))
    clock.set((now := now + timedelta(hours=2)).isoformat())
    task.await_running(lambda: set(task.data_dir.glob("**/feed/*")) - files, "the segment to be closed")
    clock.set((now := now + timedelta(hours=9)).isoformat())
    task.await_log("laggard")
    task.assert_unchanged()

    def has_expired():
        # A segment is closed at one look of the keeper, and goes at a later one.
        nonlocal now
        now += timedelta(hours=12)
        clock.set(now.isoformat())
        return task.data_range()[0] >= end

    task.await_running(has_expired, "the records to expire")
    assert_expired(task, oldest)

    # Offsets go on from where they were, even if no record is left.
    _, end = task.data_range()
    task.kill()
    task.environment, task.messages = None, []
    task.serve()
    assert task.await_mark() >= end + 3
    assert task.inserted("t") == []
    assert task.committed("laggard") == (oldest.offset, "kept")
