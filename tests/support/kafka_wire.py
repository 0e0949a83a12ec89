"""One connection that speaks Kafka's protocol and never retries, for seeing exactly what the server answers."""

import socket
import struct
from typing import NamedTuple

from kafka.protocol.consumer import FetchRequest, ListOffsetsRequest, OffsetCommitRequest, OffsetFetchRequest
from kafka.protocol.sasl import SaslAuthenticateRequest, SaslHandshakeRequest
from kafka.record import MemoryRecords

EARLIEST, LATEST = -2, -1
OFFSET_OUT_OF_RANGE, TOPIC_AUTHORIZATION_FAILED, GROUP_AUTHORIZATION_FAILED, SASL_AUTHENTICATION_FAILED = 1, 29, 30, 58


class Message(NamedTuple):
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes


def framed(body):
    return struct.pack(">i", len(body)) + body


class Wire:
    def __init__(self, port, topic, tls=None):
        self.topic = topic
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=90)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="localhost")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def read(self, size):
        data = bytearray()
        while len(data) < size:
            if not (part := self.socket.recv(size - len(data))):
                raise ConnectionResetError("the server has closed the connection")
            data += part
        return bytes(data)

    def read_frame(self):
        return self.read(*struct.unpack(">i", self.read(4)))

    def send(self, request):
        request.with_header(correlation_id=7)
        self.socket.sendall(request.encode(header=True, framed=True))

    def ask(self, request):
        self.send(request)
        return request.header.get_response_class().decode(self.read_frame(), header=True)

    def is_closed_within(self, seconds):
        """Without another byte having come."""
        self.socket.settimeout(seconds)
        try:
            return self.socket.recv(1) == b""
        except ConnectionError:
            return True
        except TimeoutError:
            return False

    def sign_in(self, user, password):
        """The error code."""
        assert self.ask(SaslHandshakeRequest[1](mechanism="PLAIN")).error_code == 0
        return self.ask(SaslAuthenticateRequest[1](auth_bytes=f"\0{user}\0{password}".encode())).error_code

    def fetch_request(self, offset, wait_ms=0, size=1 << 20):
        partition = FetchRequest.FetchTopic.FetchPartition(partition=0, fetch_offset=offset, partition_max_bytes=size)
        topics = [FetchRequest.FetchTopic(topic=self.topic, partitions=[partition])]
        limits = {"max_wait_ms": wait_ms, "min_bytes": 1, "max_bytes": size}
        return FetchRequest[4](replica_id=-1, isolation_level=0, topics=topics, **limits)

    def fetch(self, offset, **limits):
        """The error code, and the messages."""
        answer = self.ask(self.fetch_request(offset, **limits)).responses[0].partitions[0]
        batches, messages = MemoryRecords(answer.records or b""), []
        while batch := batches.next_batch():
            assert batch.validate_crc()
            messages += [Message(it.offset, it.timestamp, it.key, it.value) for it in batch if it.offset >= offset]
        return answer.error_code, messages

    def seek(self, time):
        """The error code, and the offset."""
        topic = ListOffsetsRequest.ListOffsetsTopic
        topics = [topic(name=self.topic, partitions=[topic.ListOffsetsPartition(partition_index=0, timestamp=time)])]
        answer = self.ask(ListOffsetsRequest[1](replica_id=-1, topics=topics)).topics[0].partitions[0]
        return answer.error_code, answer.offset

    def commit(self, group, offset, metadata=""):
        """As in assign mode. Returns the error code."""
        topic = OffsetCommitRequest.OffsetCommitRequestTopic
        position = {"partition_index": 0, "committed_offset": offset, "committed_metadata": metadata}
        topics = [topic(name=self.topic, partitions=[topic.OffsetCommitRequestPartition(**position)])]
        outsider = {"generation_id_or_member_epoch": -1, "member_id": "", "retention_time_ms": -1}
        answer = self.ask(OffsetCommitRequest[2](group_id=group, topics=topics, **outsider))
        return answer.topics[0].partitions[0].error_code

    def committed(self, group):
        """The error code, and the offset with its metadata if any was told."""
        topics = [OffsetFetchRequest.OffsetFetchRequestTopic(name=self.topic, partition_indexes=[0])]
        answer = self.ask(OffsetFetchRequest[3](group_id=group, topics=topics))
        partitions = [partition for topic in answer.topics for partition in topic.partitions]
        told = [(it.committed_offset, it.metadata) for it in partitions if it.committed_offset >= 0]
        return answer.error_code or partitions[0].error_code, told[0] if told else None
