"""A change-tracking task, and what it serves."""

import contextlib
import io
import itertools
import json
from pathlib import Path

import fastavro

from devtools.servers import unused_port
from tests.support.kafka_wire import EARLIEST, LATEST, Wire
from tests.support.task import Task

EXAMPLES = Path(__file__).parents[2] / "examples"
SCHEMA = fastavro.parse_schema(json.loads((EXAMPLES / "record.avsc").read_text()))
USER, PASSWORD = "reader", "Weir-3-pw"
ROW_CHANGES = ("INSERT", "UPDATE", "DELETE")
NONE = ("EmptyObject", "NONE")
# Of one length, and unlike any other value, so that a message's bytes show whether it has one.
MARKS = itertools.count(770_000_001)


def decode(message):
    """An Avro record. In its `before` and `after`, a column is None, or the union's branch and its value."""
    data = io.BytesIO(message.value)
    record = fastavro.schemaless_reader(data, SCHEMA, return_record_name=True)
    assert data.read() == b""
    for side in ("before", "after"):
        image = record[f"{side}Images"]
        if isinstance(image, list):
            record[side] = {field["name"]: branch(it) for field, it in zip(record["fields"], image, strict=True)}
    return record


def branch(value):
    if isinstance(value, str):
        return "EmptyObject", value
    return value and (value[0].rpartition(".")[2], value[1])


def assert_well_formed(messages):
    """Offsets are consecutive, transactions are whole, and each record agrees with its message."""
    assert [it.offset for it in messages] == list(range(messages[0].offset, messages[-1].offset + 1))
    begin = None
    for message in messages:
        record = decode(message)
        operation = record["operation"]
        assert (message.key, record["id"], record["bornTimestamp"]) == (None, message.offset, message.timestamp)
        assert record["sourceTimestamp"] == message.timestamp // 1000
        assert (begin is None) == (operation in ("BEGIN", "DDL", "HEARTBEAT")), record
        assert ("before" in record) == (operation in ("UPDATE", "DELETE")), record
        assert ("after" in record) == (operation in ("UPDATE", "INSERT")), record
        if operation == "BEGIN":
            begin = record
        if begin:
            assert record["sourceTxid"] == str(begin["id"])
            assert record["bornTimestamp"] == begin["bornTimestamp"]
            assert record["sourcePosition"] == record["safeSourcePosition"] == begin["sourcePosition"]
        if operation == "COMMIT":
            begin = None
    assert begin is None


class Tracking(Task):
    """`penstock run` with a subscription. `messages` is all that the group `probe` has read so far."""

    def __init__(self, program, folder, source, database):
        super().__init__(program, folder, source, source, database)
        self.port, self.topic, self.tls = unused_port(), database.lower(), None
        self.address = f"127.0.0.1:{self.port}"
        groups = [{"id": it, "user": USER, "password": PASSWORD} for it in ("probe", "g1", "g2")]
        self.subscription = {"topic": self.topic, "listen": self.address, "groups": groups}
        self.settings |= {"destination": {"subscription": self.subscription}, "phases": ["incremental"]}
        del self.settings["tuning"]
        self.messages = []

    def connect(self):
        return Wire(self.port, self.topic, self.tls)

    def sign_in(self, group="probe"):
        wire = self.connect()
        assert wire.sign_in(f"{USER}-{group}", PASSWORD) == 0
        return wire

    def is_serving(self):
        with contextlib.suppress(ConnectionError), self.connect() as wire:
            return wire.sign_in(f"{USER}-probe", PASSWORD) == 0 and wire.seek(LATEST)[0] == 0
        return False

    def serve(self, **subscription):
        self.subscription |= subscription
        self.start().await_running(self.is_serving, "the port")
        return self

    def begin(self, **subscription):
        """Returns once the stream has begun, which a mark shows by arriving."""
        self.serve(**subscription)
        first = len(self.messages)
        self.await_running(lambda: self.mark() and len(self.read(wait_ms=200)) > first, "the stream to begin")
        self.await_mark()
        return self

    def data_range(self):
        with self.sign_in() as wire:
            return wire.seek(EARLIEST)[1], wire.seek(LATEST)[1]

    def committed(self, group):
        with self.sign_in(group) as wire:
            return wire.committed(group)[1]

    def read(self, wait_ms=0):
        with self.sign_in() as wire:
            offset = self.messages[-1].offset + 1 if self.messages else wire.seek(EARLIEST)[1]
            while True:
                error, messages = wire.fetch(offset, wait_ms=wait_ms)
                assert error == 0, self.log
                if not messages:
                    return self.messages
                self.messages += messages
                offset, wait_ms = messages[-1].offset + 1, 0

    def assert_unchanged(self):
        """What has been served is served again byte for byte, at the same offsets."""
        served, self.messages = self.messages, []
        assert self.read()[: len(served)] == served

    def mark(self):
        mark = next(MARKS)
        has_rows = self.subscription.get("dml", True)
        self.at_source(f"INSERT INTO marks VALUES ({mark})" if has_rows else f"ALTER TABLE marks COMMENT '{mark}'")
        return str(mark).encode()

    def await_mark(self):
        """Reads all that the source has committed so far, and returns the offset that follows the mark's records."""
        first, mark = len(self.messages), self.mark()
        following = 2 if self.subscription.get("dml", True) else 1

        def end():
            found = [it.offset + following for it in self.read()[first:] if mark in it.value]
            return found and found[0] <= self.messages[-1].offset + 1 and found[0]

        return self.await_running(end, "the mark")

    def records(self, *operations):
        """Up to a new mark, and without the rows of marks."""
        end = self.await_mark()
        messages = [it for it in self.messages if it.offset < end]
        assert_well_formed(messages)
        records = (it for it in map(decode, messages) if it["operation"] in operations)
        return [it for it in records if not (it["objectName"] or "").lower().endswith(".marks")]

    def inserted(self, table, column="id"):
        """An integer column of the rows that were inserted into a table, in their order."""
        rows = [it["after"] for it in self.records("INSERT") if it["objectName"].partition(".")[2] == table]
        return [int(row[column][1]["value"]) for row in rows]
