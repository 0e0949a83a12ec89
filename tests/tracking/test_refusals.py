"""Each refusal is made of the test's own task, beside a consumer that must not notice it."""

import contextlib
import struct

from kafka.protocol.consumer import HeartbeatRequest, JoinGroupRequest, LeaveGroupRequest, SyncGroupRequest
from kafka.protocol.metadata import ApiVersionsRequest, MetadataRequest
from kafka.protocol.producer import ProduceRequest

from tests.support.kafka_wire import (
    GROUP_AUTHORIZATION_FAILED,
    LATEST,
    SASL_AUTHENTICATION_FAILED,
    TOPIC_AUTHORIZATION_FAILED,
    framed,
)
from tests.support.tracking import PASSWORD, USER
from tests.tracking.clients import run_kcat

# Less than the time to sign in, whose end would close the connection anyway.
SOON = 8


def header(key, version):
    return struct.pack(">hhih", key, version, 7, -1)


MALFORMED = {
    "an empty frame": framed(b""),
    "a negative size": struct.pack(">i", -1),
    "the largest size": struct.pack(">i", 2**31 - 1),
    "half a header": framed(b"\0\3\0"),
    "an unknown request": framed(header(9999, 0)),
    "a client id past the end": framed(struct.pack(">hhih", 3, 1, 7, 30_000)),
    "a short fetch": framed(header(1, 4) + b"\0\0"),
    "countless topics": framed(header(3, 1) + struct.pack(">i", 2**31 - 1)),
    "countless topics, compactly": framed(header(3, 9) + b"\0\xff\xff\xff\xff\x07"),
    "countless partitions": framed(header(2, 1) + struct.pack(">iih1si", -1, 1, 1, b"t", 2**31 - 1)),
    "endless bytes": framed(header(36, 1) + struct.pack(">i", 2**31 - 1)),
    "another protocol": b"GET / HTTP/1.1\r\n\r\n",
}


def wrong_accounts(task):
    for user, password in [
        (f"{USER}-g1", "wrong"),
        (f"{USER}-g1", ""),
        (f"{USER}-g2", "Own-4-pw"),
        ("stranger-g1", PASSWORD),
        (f"{USER}-unknown", PASSWORD),
        (USER, PASSWORD),
    ]:
        with task.connect() as wire:
            assert wire.sign_in(user, password) == SASL_AUTHENTICATION_FAILED, (user, password)
            assert wire.is_closed_within(SOON)
    with task.connect() as wire:
        wire.send(wire.fetch_request(0))
        assert wire.is_closed_within(SOON)


def another_group(task):
    with task.sign_in("g2") as owner:
        assert owner.commit("g2", 1, "its own") == 0
    with task.sign_in("g1") as wire:
        assert wire.commit("g2", 2) == GROUP_AUTHORIZATION_FAILED
        assert wire.committed("g2") == (GROUP_AUTHORIZATION_FAILED, None)
        member = {"group_id": "g2", "member_id": ""}
        protocols = [JoinGroupRequest.JoinGroupRequestProtocol(name="range", metadata=b"")]
        for request in [
            JoinGroupRequest[0](**member, session_timeout_ms=6000, protocol_type="consumer", protocols=protocols),
            SyncGroupRequest[0](**member, generation_id=1, assignments=[]),
            HeartbeatRequest[0](**member, generation_id=1),
            LeaveGroupRequest[0](**member),
        ]:
            assert wire.ask(request).error_code == GROUP_AUTHORIZATION_FAILED, request
    assert task.committed("g2") == (1, "its own")


def another_topic(task):
    with task.sign_in("g1") as wire:
        everything = wire.ask(MetadataRequest[1](topics=None))
        assert [(it.host, it.port) for it in everything.brokers] == [("127.0.0.1", task.port)]
        assert [(it.name, len(it.partitions)) for it in everything.topics] == [(task.topic, 1)]
        wire.topic = "other"
        (topic,) = wire.ask(MetadataRequest[1](topics=[MetadataRequest.MetadataRequestTopic(name="other")])).topics
        errors = [topic.error_code, wire.fetch(0)[0], wire.seek(LATEST)[0], wire.commit("g1", 0)]
        assert errors == [TOPIC_AUTHORIZATION_FAILED] * 4


def producing(task):
    topic = ProduceRequest.TopicProduceData
    topics = [topic(name=task.topic, partition_data=[topic.PartitionProduceData(index=0, records=b"forged")])]
    with task.sign_in("g1") as wire:
        answer = wire.ask(ProduceRequest[3](transactional_id=None, acks=1, timeout_ms=1000, topic_data=topics))
        assert answer.responses[0].partition_responses[0].error_code == TOPIC_AUTHORIZATION_FAILED
    result = run_kcat(task.address, "g1", "-P", "-t", task.topic, "-p", 0, stdin=b"forged\n")
    assert b"Topic authorization failed" in result.stderr
    assert not any(b"forged" in it.value for it in task.read())


def oversized_frames(task):
    for connect, limit in [(task.connect, 4 << 10), (task.sign_in, 1 << 20)]:
        with connect() as wire:
            wire.socket.sendall(struct.pack(">i", limit + 1))
            assert wire.is_closed_within(SOON), limit
    with task.sign_in() as wire:
        names = [MetadataRequest.MetadataRequestTopic(name=f"{number:0200}") for number in range(30)]
        assert len(wire.ask(MetadataRequest[1](topics=names)).topics) == 30


def malformed_frames(task):
    for name, frame in MALFORMED.items():
        for connect in (task.connect, task.sign_in):
            with connect() as wire:
                wire.socket.sendall(frame)
                assert wire.is_closed_within(SOON), name


def too_many_of_a_group(task):
    def is_admitted(stack):
        error = stack.enter_context(task.connect()).sign_in(f"{USER}-crowd", "Own-4-pw")
        assert error in (0, SASL_AUTHENTICATION_FAILED)
        return error == 0

    with contextlib.ExitStack() as stack:
        assert [is_admitted(stack) for _ in range(33)] == [True] * 32 + [False]
        task.await_mark()
        stack.close()
        task.await_running(lambda: is_admitted(stack), "room in the group")


def too_many_strangers(task):
    with contextlib.ExitStack() as stack:
        strangers = []
        for _ in range(129):
            strangers.append(stack.enter_context(task.connect()))
            # The answer shows that the server has counted it.
            assert strangers[-1].ask(ApiVersionsRequest[0]()).error_code == 0
        assert strangers[0].is_closed_within(SOON)
        assert strangers[-1].sign_in(f"{USER}-g1", PASSWORD) == 0
        task.await_mark()


def test_no_refusal_harms_another_consumer(task, new_member):
    task.subscription["groups"] += [
        {"id": "crowd", "user": USER, "password": "Own-4-pw"},
        {"id": "bystander", "user": USER, "password": PASSWORD},
    ]
    task.begin()
    member = new_member(task, "kcat", "assign", "bystander")
    # Unlike kcat, this one would not hide a lost connection.
    with task.sign_in("bystander") as bystander:
        for refusal in [
            wrong_accounts,
            another_group,
            another_topic,
            producing,
            oversized_frames,
            malformed_frames,
            too_many_of_a_group,
            too_many_strangers,
        ]:
            refusal(task)
            end = task.await_mark()
            assert bystander.fetch(end - 1)[1][0] in task.messages, refusal.__name__
    task.await_running(lambda: member.has_reached(end), "kcat")
    assert [it for it in member.messages if it.offset < end] == [it for it in task.messages if it.offset < end]
    assert "panicked" not in task.log
    assert PASSWORD not in task.log


def test_task_files_that_cannot_be_served(task):
    def refusal(**settings):
        task.settings = usual | settings
        result = task.call("precheck", timeout=90)
        assert result.returncode != 0, settings
        return result.stderr

    usual, group = task.settings, task.subscription["groups"][0]
    for word, fields in [
        ("subscription.topic", {"topic": "two words"}),
        ("listen", {"listen": "18001"}),
        ("retention", {"retention_hours": 0}),
        ("retention", {"retention_hours": 8761}),
        ("groups[0].user", {"groups": [group | {"user": "a-b"}]}),
        ("subscription.groups", {"groups": [group | {"id": f"g{number}"} for number in range(21)]}),
    ]:
        assert word in refusal(destination={"subscription": task.subscription | fields})
    assert "objects[0]" in refusal(objects=[{"database": task.database, "rename": "other"}])
    assert "objects[0]" in refusal(objects=[{"database": task.database, "tables": [{"name": "t", "where": "id > 1"}]}])
