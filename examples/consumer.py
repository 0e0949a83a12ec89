"""Prints a tracking task's records, one a line, and commits after each transaction or DDL.

pip install "kafka-python>=2.1" fastavro
PASSWORD=... python consumer.py 127.0.0.1:18001 TOPIC USER GROUP
"""

import argparse
import contextlib
import io
import json
import os
from pathlib import Path
from typing import Any

import fastavro
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition

SCHEMA = fastavro.parse_schema(json.loads(Path(__file__).with_name("record.avsc").read_text()))


def plain(value: Any) -> Any:
    """NULL is None, and a column that the log leaves out is "NONE". A time keeps its parts."""
    if not isinstance(value, dict):
        return value
    if value.get("charset", "").lower().startswith(("utf8", "utf-8", "ascii")):
        return value["value"].decode(errors="replace")
    if "value" in value and "timezone" not in value:
        return value["value"]
    return {part: plain(it) for part, it in value.items() if it is not None}


def describe(record: Any) -> str:
    parts = [record["id"], record["operation"], record["objectName"]]
    for image in (record["beforeImages"], record["afterImages"]):
        if isinstance(image, list):
            parts.append({field["name"]: plain(value) for field, value in zip(record["fields"], image, strict=True)})
        elif image is not None:
            parts.append(repr(image))
    return " ".join(str(part) for part in parts if part is not None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("address", "topic", "user", "group"):
        parser.add_argument(name)
    arguments = parser.parse_args()
    if "PASSWORD" not in os.environ:
        parser.error("put the group's password in PASSWORD")
    consumer = KafkaConsumer(
        arguments.topic,
        bootstrap_servers=arguments.address,
        group_id=arguments.group,
        security_protocol="SASL_PLAINTEXT",
        sasl_mechanism="PLAIN",
        sasl_plain_username=f"{arguments.user}-{arguments.group}",
        sasl_plain_password=os.environ["PASSWORD"],
        auto_offset_reset="earliest",
        enable_auto_commit=False,
    )
    with contextlib.closing(consumer), contextlib.suppress(KeyboardInterrupt):
        for message in consumer:
            record: Any = fastavro.schemaless_reader(io.BytesIO(message.value), SCHEMA)
            if record["operation"] != "HEARTBEAT":
                print(describe(record), flush=True)
            # Only between transactions, so that a restart never begins inside one.
            if record["operation"] in ("COMMIT", "DDL"):
                consumer.commit({TopicPartition(message.topic, 0): OffsetAndMetadata(message.offset + 1, "", -1)})


if __name__ == "__main__":
    main()
