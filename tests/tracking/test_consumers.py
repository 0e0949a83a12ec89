"""Stock clients against a running task."""

import contextlib
import os
import signal
import ssl
import subprocess
import sys

import pytest
from kafka import OffsetAndMetadata, TopicPartition
from kafka.protocol.metadata import FindCoordinatorRequest, MetadataRequest
from kafka.protocol.sasl import SaslHandshakeRequest

from tests.engine.test_tls import issue
from tests.support.kafka_wire import Wire, framed
from tests.support.proxy import Proxy
from tests.support.tracking import EXAMPLES, PASSWORD, USER, decode
from tests.support.workload import fill
from tests.tracking.clients import kcat, poll, python_consumer


def metadata(wire):
    return wire.ask(MetadataRequest[4](topics=None, allow_auto_topic_creation=False))


@pytest.mark.parametrize("mode", ["assign", "subscribe"])
@pytest.mark.parametrize("client", ["kcat", "python"])
def test_no_gap_through_a_kill_of_the_server_and_of_a_consumer(task, new_member, client, mode):
    def await_delivery():
        end = task.await_mark()
        return end, task.await_running(lambda: [it for it in members if it.has_reached(end)], "the records")[0]

    def await_roles():
        task.await_running(lambda: {it.role for it in members} == {"active", "standby"}, "a member and a standby")

    def deliveries(below):
        return sum(message.offset < below for member in members for message in member.messages)

    task.begin()
    members = [new_member(task, client, mode) for _ in range(2 if mode == "subscribe" else 1)]
    if mode == "subscribe":
        await_roles()
    fill(task, "t", "n, 'first'", 200)
    acknowledged, _ = await_delivery()
    task.await_running(lambda: (task.committed("g1") or [0])[0] >= acknowledged, "the commit")

    fill(task, "t", "200 + n, 'in flight'", 200)
    task.kill()
    fill(task, "t", "400 + n, 'while down'", 200)
    task.serve()
    await_delivery()
    if mode == "subscribe":
        await_roles()
    _, active = await_delivery()

    active.kill()
    delivered = deliveries(below=acknowledged)
    fill(task, "t", "600 + n, 'for the successor'", 200)
    if mode == "assign":
        members.append(new_member(task, client, mode))
    end, _ = await_delivery()
    assert deliveries(below=acknowledged) == delivered
    received = {message for member in members for message in member.messages if message.offset < end}
    assert sorted(received) == [it for it in task.messages if it.offset < end]
    assert sorted(task.inserted("t")) == list(range(1, 801))
    task.assert_unchanged()


def test_a_commit_outlives_a_kill_and_the_rest_comes_again(task):
    task.begin()
    fill(task, "t", "n, NULL", 20)
    task.await_mark()
    partition, served = TopicPartition(task.topic, 0), list(task.messages)
    position = OffsetAndMetadata(served[10].offset, "é\0" + "x" * 4093, -1)
    with task.sign_in("g1") as wire:
        cluster = metadata(wire).cluster_id
        assert wire.committed("g1") == (0, None)
    with python_consumer(task.address) as consumer:
        consumer.assign([partition])
        assert poll(task, consumer, len(served)) == served
        consumer.commit({partition: position})
        task.kill()

    task.serve()
    with task.sign_in("g1") as wire:
        assert cluster
        assert metadata(wire).cluster_id == cluster
        assert wire.commit("g1", served[11].offset, "x" * 4097) == 12, "OFFSET_METADATA_TOO_LARGE"
    assert task.committed("g2") is None
    with python_consumer(task.address) as consumer:
        consumer.assign([partition])
        assert consumer.committed(partition, metadata=True)[:2] == position[:2]
        assert poll(task, consumer, len(served) - 10) == served[10:]


def test_a_client_of_0_11(task):
    task.begin()
    fill(task, "t", "n, NULL", 20)
    end, partition = task.await_mark(), TopicPartition(task.topic, 0)
    with task.connect() as wire:
        assert wire.ask(SaslHandshakeRequest[0](mechanism="PLAIN")).error_code == 0
        wire.socket.sendall(framed(f"\0{USER}-g1\0{PASSWORD}".encode()))
        assert wire.read_frame() == b""
        assert wire.fetch(end - 1)[1][0] in task.messages

    with python_consumer(task.address, api_version=(0, 11), session_timeout_ms=20_000) as consumer:
        consumer.subscribe([task.topic])
        assert poll(task, consumer, len(task.messages)) == task.messages
        consumer.commit({partition: OffsetAndMetadata(end, "1936072800", -1)})
        assert consumer.offsets_for_times({partition: 0})[partition].offset < end
        with task.sign_in("g1") as outsider:
            assert outsider.commit("g1", 0) != 0, "the group has a member"
    assert task.committed("g1") == (end, "1936072800")
    with task.sign_in("g1") as outsider:
        task.await_running(lambda: outsider.commit("g1", end - 1) == 0, "the group to be empty")


def test_tls_behind_an_advertised_address(task, tmp_path, stack):
    ca = tmp_path / "ca.pem"
    issue(tmp_path, "ca")
    signed = ["-CA", ca, "-CAkey", tmp_path / "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    issue(tmp_path, "server", *signed, "-addext", "subjectAltName=DNS:localhost")
    nat = stack.enter_context(contextlib.closing(Proxy(task)))
    port, address = nat.listener.getsockname()[1], f"localhost:{task.port}"
    task.tls = ssl.create_default_context(cafile=ca)
    files = {"cert": str(tmp_path / "server.pem"), "key": str(tmp_path / "server.key")}
    task.begin(tls=files, advertised=f"localhost:{port}")

    with task.sign_in("g1") as wire:
        coordinator = wire.ask(FindCoordinatorRequest[1](key="g1", key_type=0))
        assert [(it.host, it.port) for it in [*metadata(wire).brokers, coordinator]] == [("localhost", port)] * 2
    count = len(task.messages)
    assert kcat(task, "beginning", count, address, security_protocol="SASL_SSL", ssl_ca_location=ca) == task.messages
    with python_consumer(address, security_protocol="SASL_SSL", ssl_cafile=str(ca)) as consumer:
        consumer.subscribe([task.topic])
        assert poll(task, consumer, count) == task.messages
    assert nat.sent
    assert PASSWORD.encode() not in nat.sent

    with Wire(task.port, task.topic) as in_clear, pytest.raises(ConnectionError):
        in_clear.sign_in(f"{USER}-g1", PASSWORD)


def test_the_example(task, stack):
    def run_until_committed(end):
        """Returns the lines, without their offsets."""
        # A background job inherits an ignored SIGINT.
        command = ["env", "--default-signal=INT", sys.executable, EXAMPLES / "consumer.py"]
        command += [task.address, task.topic, USER, "g1"]
        environment = os.environ | {"PASSWORD": PASSWORD}
        process = stack.enter_context(subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        task.await_running(lambda: process.poll() is not None or task.committed("g1") == (end, ""), "the commit")
        process.send_signal(signal.SIGINT)
        lines = process.communicate(timeout=90)[0].splitlines()
        assert process.returncode == 0
        return [tuple(line.split(" ", 1)) for line in lines]

    task.environment = os.environ | {"READER_PASSWORD": PASSWORD}
    task.subscription["groups"][1]["password"] = "${READER_PASSWORD}"
    task.begin()
    task.at_source(
        "CREATE TABLE orders (id INT PRIMARY KEY,\n note TEXT, due DATE)",
        "INSERT INTO orders VALUES (7, 'é', NULL)",
        "UPDATE orders SET due = '2031-05-09'",
    )
    end = task.await_mark()
    lines = run_until_committed(end)
    offsets = [it["id"] for it in map(decode, task.messages) if it["operation"] != "HEARTBEAT"]
    assert [int(offset) for offset, _ in lines] == offsets
    before = {"id": "7", "note": "é", "due": None}
    after = before | {"due": {"year": 2031, "month": 5, "day": 9}}
    assert [text for _, text in lines[-10:-3]] == [
        f"DDL {task.database} 'CREATE TABLE orders (id INT PRIMARY KEY,\\n note TEXT, due DATE)'",
        *["BEGIN", f"INSERT {task.database}.orders {before}", "COMMIT", "BEGIN"],
        f"UPDATE {task.database}.orders {before} {after}",
        "COMMIT",
    ]
    assert [text.split()[0] for _, text in run_until_committed(task.await_mark())] == ["BEGIN", "INSERT", "COMMIT"]
