"""What the records of the MySQL family hold. Their values are proved by rebuilding the tables on another server."""

import base64
import json
import random
import struct
from collections import Counter, defaultdict
from datetime import datetime, timezone

import pytest

from tests.engine.test_values import KEY_TYPES, MARIADB_KEY_TYPES
from tests.support.comparison import differences
from tests.support.tracking import NONE, ROW_CHANGES

BOTH = pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
# By data type: its number, and its branch of the union.
KINDS = {
    **{it: (n, "Integer") for it, n in [("tinyint", 1), ("smallint", 2), ("int", 3), ("bigint", 8), ("mediumint", 9)]},
    "bit": (16, "Integer"),
    "decimal": (246, "Decimal"),
    "float": (4, "Float"),
    "double": (5, "Float"),
    "timestamp": (7, "Timestamp"),
    **{it: (n, "DateTime") for it, n in [("date", 10), ("time", 11), ("datetime", 12), ("year", 13)]},
    **dict.fromkeys(["varchar", "tinytext", "text", "mediumtext", "longtext"], (253, "Character")),
    **dict.fromkeys(["char", "uuid", "inet4", "inet6"], (254, "Character")),
    **{it: (n, "TextObject") for it, n in [("json", 245), ("enum", 247), ("set", 248)]},
    **dict.fromkeys(["binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"], (252, "BinaryObject")),
    **dict.fromkeys(["geometry", "point"], (255, "BinaryGeometry")),
}
# Beside the seeded values of the engine's tests.
EDGES = {
    "TINYINT": ["-128", "127"],
    "SMALLINT UNSIGNED": ["0", "65535"],
    "INT": ["-2147483648", "2147483647"],
    "BIGINT": ["-9223372036854775808", "9223372036854775807"],
    "BIT(1)": ["0", "1"],
    "DATE": ["'0000-00-00'", "'2031-00-09'"],
    "DATETIME(1)": ["'0000-00-00'", "'9999-12-31 23:59:59.9'"],
    "TIMESTAMP(6)": ["'0000-00-00'", "'2038-01-19 03:14:07.000001'"],
    "TIME(6)": ["'-00:00:00.000001'", "'-838:59:58.000001'"],
    "CHAR(4) CHARSET latin1": ["X'80819DFF'", "''"],
    "VARCHAR(4) CHARSET sjis": ["X'815F'", "X'5C'"],
    **{f"{size}TEXT": ["''", "'é😀 '"] for size in ("TINY", "", "MEDIUM", "LONG")},
    **{f"{size}BLOB": ["''", "X'00FF'"] for size in ("TINY", "", "MEDIUM", "LONG")},
    "ENUM('é', 'a,b') CHARSET latin1": ["1", "2"],
    "JSON": ["'null'", r"""'{"k\\"": [1, -0.5, 1e100, 18446744073709551615, null, true, "é\\n"], "o": {}}'"""],
    "GEOMETRY": ["ST_GeomFromText('POINT(12.5 48.25)', 4326)", "ST_GeomFromText('POLYGON((0 0,4 0,4 4,0 0))')"],
    "POINT": ["POINT(0.1, -1e-9)"],
}


def change_every_type(task):
    """Returns the data types by column."""
    rng, is_mariadb = random.Random(1), task.source.flavor == "mariadb"
    edges = EDGES | ({"INET4": ["'0.0.0.0'", "'192.0.2.1'"]} if is_mariadb else {})
    columns = list((KEY_TYPES | (MARIADB_KEY_TYPES if is_mariadb else {})).items())
    columns += [(kind, lambda rng, values=values: rng.choice(values)) for kind, values in edges.items()]

    def row():
        return [f"c{n} = {'NULL' if rng.random() < 0.1 else value(rng)}" for n, (_, value) in enumerate(columns)]

    task.at_source(
        "SET sql_mode = ''",
        f"CREATE TABLE every (id INT PRIMARY KEY, {', '.join(f'c{n} {it[0]} NULL' for n, it in enumerate(columns))})",
        *(f"INSERT INTO every SET id = {key}, {', '.join(row())}" for key in range(60)),
        *(f"UPDATE every SET id = -id, {', '.join(row()[key % 2 :: 2])} WHERE id = {key}" for key in range(1, 60, 3)),
        "DELETE FROM every WHERE id % 7 = 0",
    )
    where = "table_schema = DATABASE() AND table_name = 'every'"
    return dict(task.at_source(f"SELECT column_name, data_type FROM information_schema.columns WHERE {where}"))


def assert_rebuilt(task, server, ddl, changes):
    """`changes` are the rows before and after as SQL literals. Each before image must be a row that is there."""
    rows = Counter()
    for before, after in changes:
        if before:
            assert rows[before] > 0, before
            rows[before] -= 1
        if after:
            rows[after] += 1
    server.execute(f"CREATE DATABASE {task.database}")
    inserts = (f"INSERT INTO every VALUES ({', '.join(row)})" for row in rows.elements())
    server.execute("SET sql_mode = '', time_zone = '+00:00'", ddl, *inserts, database=task.database)
    task.at_source("DROP TABLE marks, t")
    assert differences(task.source, server, task.database) == []


def text_literal(data, charset="utf8mb4"):
    return f"CONVERT(X'{data.hex()}' USING {charset})"


def geometry_literal(srid, wkb):
    return f"X'{(struct.pack('<I', srid) + wkb).hex()}'"


def time_literal(data_type, parts):
    if data_type == "year":
        return str(parts["year"])
    date = "{year:04}-{month:02}-{day:02}".format(**parts) if data_type != "time" else ""
    if data_type == "date":
        return f"'{date}'"
    clock = [parts[it] or 0 for it in ("hour", "minute", "second", "millis")]
    assert min(clock) >= 0 or max(clock) <= 0, parts
    return "'" + "{} {}{}:{}:{}.{:06}".format(date, "-" * (min(clock) < 0), *map(abs, clock)).strip() + "'"


def avro_literal(data_type, column, srid):
    if column is None:
        return "NULL"
    branch, value = column
    assert branch == KINDS[data_type][1]
    match branch:
        case "Integer" | "Decimal":
            return value["value"]
        case "Float":
            return f"{value['value']:.17e}"
        case "Timestamp" if value["timestamp"] == 0:
            return "0"
        case "Timestamp":
            return f"'{datetime.fromtimestamp(value['timestamp'], timezone.utc):%F %T}.{value['millis']:06}'"
        case "DateTime":
            return time_literal(data_type, value)
        case "Character":
            return text_literal(value["value"], value["charset"])
        case "TextObject":
            assert value["type"] == data_type.upper()
            return text_literal(value["value"].encode())
        case "BinaryObject":
            assert value["type"] in ("BINARY", "BLOB")
            return f"X'{value['value'].hex()}'"
    assert value["type"] == "GEOMETRY"
    return geometry_literal(int(srid), value["value"])


def json_literal(data_type, value):
    branch = KINDS[data_type][1]
    if value is None:
        return "NULL"
    if branch == "Integer" or data_type == "year":
        return f"{value:d}"
    if branch == "Float":
        return f"{value:.17e}"
    if branch == "BinaryObject":
        return f"X'{base64.b64decode(value).hex()}'"
    if branch == "BinaryGeometry":
        return geometry_literal(value["srid"] or 0, base64.b64decode(value["wkb"]))
    if isinstance(value, dict):
        return text_literal(base64.b64decode(value["base64"]), value["charset"])
    if branch == "Timestamp":
        assert value.endswith("Z")
        value = value[:-1]
    return text_literal(value.encode())


@BOTH
def test_avro_rebuilds_every_type(task, servers, flavor):
    def literals(record, side):
        columns = record.get(side, {}).items()
        return tuple(
            avro_literal(types[it], value, record["tags"].get(f"srid.{side}.{it}", 0)) for it, value in columns
        )

    types = change_every_type(task.begin())
    ddl, *rows = task.records("DDL", *ROW_CHANGES)
    assert {it["name"]: it["dataTypeNumber"] for it in rows[0]["fields"]} == {
        c: KINDS[it][0] for c, it in types.items()
    }
    changes = [(literals(it, "before"), literals(it, "after")) for it in rows]
    assert_rebuilt(task, servers(flavor, "destination"), ddl["afterImages"], changes)


def test_json_rebuilds_every_type(task, servers):
    def literals(row):
        return tuple(json_literal(types[name], value) for name, value in (row or {}).items())

    types = change_every_type(task.begin(format="json"))
    task.at_source("CREATE TABLE keyless (price DECIMAL(4, 2), at DATETIME(1), span TIME(6))")
    task.at_source(
        "INSERT INTO keyless VALUES (9.9, '2031-05-09 14:00:00.5', '-838:59:58.000001')", "DROP TABLE keyless"
    )
    task.await_mark()
    rows, statements, transaction = defaultdict(list), [], None
    for message in task.messages:
        event = json.loads(message.value)
        assert event["ts_ms"] == message.timestamp
        if event.get("status") == "BEGIN":
            assert transaction is None
            transaction = {"id": str(message.offset), "total_order": 0}
            assert event["id"] == transaction["id"]
        elif event.get("status") == "END":
            assert (event["id"], event["event_count"]) == tuple(transaction.values())
            transaction = None
        elif "op" in event:
            transaction["total_order"] += 1
            assert event["transaction"] == transaction
            source, row = event["source"], event["after"] or event["before"]
            assert (source["connector"], source["name"], source["db"]) == ("mysql", task.topic, task.database)
            assert (bool(event["before"]), bool(event["after"])) == (event["op"] in "ud", event["op"] in "cu")
            assert (message.key and json.loads(message.key)) == ({"id": row["id"]} if "id" in row else None)
            rows[source["table"]].append(event)
        elif "ddl" in event:
            assert event["databaseName"] == task.database
            statements.append(event["ddl"])
        else:
            assert list(event) == ["ts_ms"]
    assert rows["keyless"][0]["after"] == {"price": "9.90", "at": "2031-05-09T14:00:00.5", "span": "-838:59:58.000001"}
    changes = [(literals(it["before"]), literals(it["after"])) for it in rows["every"]]
    assert_rebuilt(task, servers("mariadb", "destination"), statements[0], changes)


@BOTH
def test_ddl_names_keys_and_partial_images(task):
    task.begin()
    create = "CREATE TABLE `a.b` (id INT PRIMARY KEY, a INT, v INT, UNIQUE KEY uk (a))"
    alter, truncate = "ALTER TABLE `a.b` DROP KEY uk, DROP PRIMARY KEY, ADD w INT FIRST", "TRUNCATE TABLE `a.b`"
    task.at_source(
        create,
        *["BEGIN", "INSERT INTO `a.b` VALUES (9, 9, 9)", "ROLLBACK"],
        "INSERT INTO `a.b` VALUES (1, 2, 3)",
        "SET binlog_row_image = MINIMAL",
        "UPDATE `a.b` SET v = NULL",
        "SET binlog_row_image = FULL",
        alter,
        "DELETE FROM `a.b`",
        truncate,
    )
    records = task.records("DDL", *ROW_CHANGES)
    assert [it["operation"] for it in records] == ["DDL", "INSERT", "UPDATE", "DDL", "DELETE", "DDL"]
    statements = [(it["objectName"], it["fields"], it["afterImages"]) for it in records if it["operation"] == "DDL"]
    assert statements == [(task.database, None, it) for it in (create, alter, truncate)]
    _, insert, update, _, delete, _ = records
    assert insert["objectName"] == f"{task.database}.a\\u002Eb"
    assert insert["source"]["sourceType"] == "MySQL"
    assert task.at_source("SELECT VERSION()")[0][0].partition("-")[0] in insert["source"]["version"]
    assert json.loads(insert["tags"]["pk_uk_info"]) == {"PRIMARY": ["id"], "uk": ["a"]}
    assert (update["before"]["v"], update["after"]["a"], update["after"]["v"]) == (NONE, NONE, None)
    assert (list(delete["before"]), delete["tags"]["pk_uk_info"]) == (["w", "id", "a", "v"], "{}")


@pytest.mark.parametrize("choice", ["dml", "ddl"])
def test_only_the_chosen_tables_and_kinds(task, choice):
    task.at_source("CREATE TABLE other (id INT)")
    task.select({"name": "t"}, {"name": "marks"}, all_tables=False)
    task.begin(dml=choice == "dml", ddl=choice == "ddl")
    for table in ("other", "t"):
        task.at_source(f"ALTER TABLE {table} ADD v INT", f"INSERT INTO {table} (id, v) VALUES (1, 2)")
    if choice == "dml":
        assert [it["objectName"] for it in task.records("DDL", *ROW_CHANGES)] == [f"{task.database}.t"]
        assert task.inserted("t", "v") == [2]
    else:
        statements = [it["afterImages"] for it in task.records("DDL", "BEGIN", "COMMIT", *ROW_CHANGES)]
        assert [it for it in statements if not it.startswith("ALTER TABLE marks")] == ["ALTER TABLE t ADD v INT"]


@BOTH
def test_odd_labels_a_false_clock_and_a_new_cascade(task):
    task.at_source("CREATE TABLE moods (m ENUM('a', '😀') CHARACTER SET utf8mb4)")
    assert task.precheck()["column-types"]["outcome"] == "alert"
    task.at_source("DROP TABLE moods")
    task.begin().at_source(
        "CREATE TABLE odd (e ENUM(0x41, x'42', b'1000011', 'd'), id INT, "
        "FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)",
        "SET timestamp = UNIX_TIMESTAMP() + 40 * 86400",
        "INSERT INTO odd (e) VALUES (1), (2), (3), (4)",
    )
    rows, [(now,)] = task.records("INSERT"), task.at_source("SELECT UNIX_TIMESTAMP()")
    assert [it["after"]["e"][1]["value"] for it in rows] == ["A", "B", "C", "d"]
    assert rows[0]["sourceTimestamp"] <= now
    task.await_log("odd now has a foreign key that cascades")
