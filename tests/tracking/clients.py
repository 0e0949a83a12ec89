"""kcat and kafka-python, set up for a task. As a program, this is kafka-python with kcat's output."""

import re
import subprocess
import sys
from pathlib import Path

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition

from tests.support.kafka_wire import Message
from tests.support.tracking import PASSWORD, USER

# Short, so that a standby takes over soon. A session that lapses on a busy machine only repeats records.
TIMES = {
    "session.timeout.ms": 1500,
    "heartbeat.interval.ms": 200,
    "auto.commit.interval.ms": 100,
    "reconnect.backoff.ms": 20,
    "reconnect.backoff.max.ms": 100,
}
# kafka-python 3 forgets a rebalance that new metadata has begun, if a poll ends in the middle of it.
POLL_MS = 30_000
HEAD = re.compile(rb"(\d+) (\d+) (\d+) ")


def kcat_command(address, group, *arguments, **settings):
    account = {"sasl.mechanism": "PLAIN", "sasl.username": f"{USER}-{group}", "sasl.password": PASSWORD}
    usual = {"security.protocol": "SASL_PLAINTEXT", "broker.address.family": "v4", "fetch.wait.max.ms": 100}
    settings = account | usual | TIMES | {name.replace("_", "."): it for name, it in settings.items()}
    return ["kcat", "-b", address, *(f"-X{name}={it}" for name, it in settings.items()), *map(str, arguments)]


def parse(output):
    """The whole messages among what was printed as `%o %T %S %s`."""
    messages, at = [], 0
    while (head := HEAD.match(output, at)) and (at := head.end() + int(head[3])) <= len(output):
        messages.append(Message(int(head[1]), int(head[2]), None, output[head.end() : at]))
    return messages


def run_kcat(address, group, *arguments, stdin=b"", **settings):
    command = kcat_command(address, group, *arguments, **settings)
    return subprocess.run(command, input=stdin, capture_output=True, timeout=90, check=False)


def kcat(task, start, count, address=None, **settings):
    arguments = ["-C", "-t", task.topic, "-p", 0, "-o", start, "-c", count, "-f", "%o %T %S %s"]
    result = run_kcat(address or task.address, "g1", *arguments, check_crcs="true", **settings)
    assert result.returncode == 0, result.stderr
    return parse(result.stdout)


def python_consumer(address, group="g1", **settings):
    account = {"sasl_mechanism": "PLAIN", "sasl_plain_username": f"{USER}-{group}", "sasl_plain_password": PASSWORD}
    usual = {"security_protocol": "SASL_PLAINTEXT", "auto_offset_reset": "earliest", "enable_auto_commit": False}
    times = {name.replace(".", "_"): it for name, it in TIMES.items()} | {"fetch_max_wait_ms": 100}
    return KafkaConsumer(bootstrap_servers=address, group_id=group, **account | usual | times | settings)


def poll(task, consumer, count):
    messages = []

    def has_all():
        for batch in consumer.poll(POLL_MS, max_records=count - len(messages)).values():
            messages.extend(Message(it.offset, it.timestamp, it.key, it.value) for it in batch)
        return len(messages) == count

    task.await_running(has_all, f"{count} messages")
    return messages


class Member:
    """A consumer in a process of its own, which commits what it has printed."""

    def __init__(self, folder, task, client, mode, group):
        self.output, self.errors = folder / "output", folder / "errors"
        if client == "kcat":
            settings = {"group_id": group, "auto_offset_reset": "earliest", "topic_auto_commit_interval_ms": 100}
            ways = {"assign": ["-C", "-p", 0, "-o", "stored", "-t"], "subscribe": ["-G", group]}
            arguments = ["-E", "-u", "-f", "%o %T %S %s", *ways[mode], task.topic]
            command = kcat_command(task.address, group, *arguments, **settings)
        else:
            command = [sys.executable, "-m", "tests.tracking.clients", task.address, group, task.topic, mode]
        with self.output.open("wb") as output, self.errors.open("wb") as errors:
            self.process = subprocess.Popen(command, stdout=output, stderr=errors, cwd=Path(__file__).parents[2])
        self.is_killed = False

    def kill(self):
        self.is_killed = True
        self.process.kill()
        self.process.wait()

    @property
    def messages(self):
        assert self.is_killed or self.process.poll() is None, self.errors.read_text()
        return parse(self.output.read_bytes())

    def has_reached(self, end):
        return any(it.offset == end - 1 for it in self.messages)

    @property
    def role(self):
        """What the latest rebalance has made of it."""
        assert self.process.poll() is None, self.errors.read_text()
        event, partitions = [("", ""), *re.findall(r"(assigned|revoked): (.*)\n", self.errors.read_text())][-1]
        return "joining" if event != "assigned" else "active" if partitions else "standby"


class Announcer(ConsumerRebalanceListener):
    def on_partitions_assigned(self, assigned):
        print("assigned:", " ".join(it.topic for it in assigned), file=sys.stderr, flush=True)

    def on_partitions_revoked(self, revoked):
        print("revoked:", " ".join(it.topic for it in revoked), file=sys.stderr, flush=True)


def main(address, group, topic, mode):
    consumer = python_consumer(address, group)
    if mode == "assign":
        consumer.assign([TopicPartition(topic, 0)])
    else:
        consumer.subscribe([topic], listener=Announcer())
    while True:
        for batch in consumer.poll(POLL_MS).values():
            for it in batch:
                sys.stdout.buffer.write(b"%d %d %d %s" % (it.offset, it.timestamp, len(it.value), it.value))
            sys.stdout.flush()
            consumer.commit_async()


if __name__ == "__main__":
    main(*sys.argv[1:])
