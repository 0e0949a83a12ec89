"""Oracle as the source."""

import math
import re
import struct
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import zip_longest

import pytest

from tests.oracle.conftest import oracle, simulator_options  # noqa: F401
from tests.oracle.support.comparison import source_expression, source_tables, source_value
from tests.oracle.support.task import OracleTask
from tests.oracle.test_precheck import mend
from tests.oracle.test_values import EDGES, NANOSECONDS
from tests.support.tracking import NONE, ROW_CHANGES, Tracking

# By data type without its sizes: its number, and its branch of the union.
KINDS = {
    **dict.fromkeys(["NUMBER", "FLOAT"], (2, "Decimal")),
    "BINARY_FLOAT": (100, "Float"),
    "BINARY_DOUBLE": (101, "Float"),
    **dict.fromkeys(["VARCHAR2", "NVARCHAR2"], (1, "Character")),
    **dict.fromkeys(["CHAR", "NCHAR"], (96, "Character")),
    **dict.fromkeys(["CLOB", "NCLOB"], (112, "Character")),
    "LONG": (8, "Character"),
    "XMLTYPE": (58, "Character"),
    "DATE": (12, "DateTime"),
    "TIMESTAMP": (180, "DateTime"),
    "TIMESTAMP WITH TIME ZONE": (181, "TimestampWithTimeZone"),
    "TIMESTAMP WITH LOCAL TIME ZONE": (231, "TimestampWithTimeZone"),
    "INTERVAL YEAR TO MONTH": (182, "DateTime"),
    "INTERVAL DAY TO SECOND": (183, "DateTime"),
    "RAW": (23, "BinaryObject"),
    "LONG RAW": (24, "BinaryObject"),
    "BLOB": (113, "BinaryObject"),
    "ROWID": (69, "TextObject"),
}
# No destination's types limit a record.
BEYOND = {"NUMBER": ["1 / 3", "-1e125"], "TIMESTAMP(9)": [NANOSECONDS], "BINARY_DOUBLE": ["TO_BINARY_DOUBLE('-Inf')"]}
CLOCK = ("year", "month", "day", "hour", "minute", "second")


class OracleTracking(Tracking, OracleTask):
    pass


@pytest.fixture
def task(oracle, new_task):  # noqa: F811
    return new_task(oracle, oracle.schema, OracleTracking)


def kind(data_type):
    return KINDS[re.sub(r"\(\d+\)", "", data_type)]


def stored(value, data_type):
    """As the comparison reads it, but for an interval, which becomes its signed parts."""
    if value is None or not data_type.startswith("INTERVAL"):
        return source_value(value, data_type)
    whole, _, fraction = value.partition(".")
    parts = re.findall(r"\d+", whole) + [fraction.ljust(9, "0")] * ("DAY" in data_type)
    return [int(it) * (-1 if value.startswith("-") else 1) for it in parts]


def recorded(column, data_type):
    if column is None:
        return None
    branch, value = column
    assert branch == kind(data_type)[1]
    if data_type.startswith("INTERVAL"):
        return [value[it] for it in ([*CLOCK[2:], "millis"] if "DAY" in data_type else CLOCK[:2])]
    if branch in ("DateTime", "TimestampWithTimeZone"):
        parts, zone = value.get("value", value), value.get("timezone", "+00:00")
        offset = timedelta(hours=int(zone[:3]), minutes=int(zone[0] + zone[4:]))
        return f"{(datetime(*(parts[it] for it in CLOCK)) - offset).isoformat(' ')}.{parts['millis'] or 0:09}"
    if data_type == "BINARY_FLOAT":
        return struct.unpack("f", struct.pack("f", value["value"]))[0]
    return {"Decimal": Decimal, "Character": bytes.decode}.get(branch, lambda it: it)(value["value"])


def test_records_rebuild_every_type(task):
    # Apart, because a table can have one LONG.
    large = [it for it in EDGES if re.search("LOB|LONG|XML", it)]
    rows = {}
    for number, kinds in enumerate([[it for it in EDGES if it not in large], *([it] for it in large)]):
        columns = ", ".join(f"c{n} {it}" for n, it in enumerate(kinds))
        task.at_source(
            f"CREATE TABLE t{number} (id NUMBER(4) PRIMARY KEY, {columns})",
            f"ALTER TABLE t{number} ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS",
        )
        values = (["NULL", *EDGES[it], *BEYOND.get(it, [])] for it in kinds)
        rows[f"t{number}"] = list(zip_longest(*values, fillvalue="NULL"))
    task.begin()
    for table, values in rows.items():
        for first in (0, 100):
            task.at_source(
                *(f"INSERT INTO {table} VALUES ({n}, {', '.join(it)})" for n, it in enumerate(values, first))
            )
    task.await_mark()
    task.kill()
    for table, values in rows.items():
        assignments = (", ".join(f"c{n} = {it}" for n, it in enumerate(row)) for row in [*values[1:], values[0]])
        task.at_source(*(f"UPDATE {table} SET {it} WHERE id = {key}" for key, it in enumerate(assignments)))
        task.at_source(f"UPDATE {table} SET id = 200 WHERE id = 101", f"DELETE FROM {table} WHERE id = 100")
    task.serve().assert_unchanged()

    tables = source_tables(task.source)
    del tables["MARKS"]
    rebuilt = {table: {} for table in tables}
    for record in task.records(*ROW_CHANGES):
        table = record["objectName"].removeprefix(f"{task.database}.")
        types = tables[table]
        assert {it["name"]: it["dataTypeNumber"] for it in record["fields"]} == {c: kind(types[c])[0] for c in types}
        before, after = (
            {name: recorded(it, types[name]) for name, it in record.get(side, {}).items() if it != NONE}
            for side in ("before", "after")
        )
        row = rebuilt[table].pop(before["ID"]) if before else {}
        assert row | before == row
        if after:
            rebuilt[table][after["ID"]] = row | after
    for table, types in tables.items():
        found = task.at_source(f"SELECT {', '.join(source_expression(*it) for it in types.items())} FROM {table} t")
        assert rebuilt[table] == {it[0]: dict(zip(types, map(stored, it, types.values()), strict=True)) for it in found}


def test_an_unlogged_column_is_none_and_never_null(task):
    task.at_source(
        "CREATE TABLE t (id NUMBER(9) PRIMARY KEY, a NUMBER(9), b NUMBER(9), c BINARY_DOUBLE, twice AS (id * 2))",
        "INSERT INTO t (id, a, b, c) VALUES (1, 1, NULL, TO_BINARY_DOUBLE('NaN'))",
    )
    finding = task.precheck()["supplemental-logging"]
    assert finding["outcome"] == "alert"
    assert "(ALL) COLUMNS" in finding["sql"]
    task.begin()
    task.at_source("UPDATE t SET a = NULL")
    statement = "ALTER TABLE t ADD note VARCHAR2(9)"
    task.at_source(statement)
    mend(task, finding)
    task.at_source("UPDATE t SET note = 'new'")
    assert task.precheck()["supplemental-logging"]["outcome"] == "passed"

    waived, logged = task.records(*ROW_CHANGES)
    assert waived["source"]["sourceType"] == "Oracle"
    assert int(waived["sourcePosition"]) < int(logged["sourcePosition"])
    assert [waived["after"][it] for it in "ABC"] == [None, NONE, NONE]
    assert list(logged["after"]) == ["ID", "A", "B", "C", "NOTE"]
    assert [logged["after"][it] for it in "AB"] == [None, None]
    assert math.isnan(logged["after"]["C"][1]["value"])
    ddl = task.records("DDL")[0]
    assert (ddl["objectName"], ddl["afterImages"].rstrip("; ")) == (task.database, statement)
    assert waived["id"] < ddl["id"] < logged["id"]


@pytest.mark.simulator_only
def test_from_an_earlier_scn_to_redo_that_cannot_be_decoded(task):
    task.at_source("CREATE TABLE t (id NUMBER(9) PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    task.settings["oracle"] = {"start": {"scn": task.source.simulator.scn + 1}}
    task.at_source("INSERT INTO t VALUES (2)")
    assert task.serve().inserted("T", "ID") == [2]

    task.source.simulator.inject_redo(255, "Unsupported", table=(task.database, "T"))
    task.at_source("INSERT INTO t VALUES (3)")
    task.await_failure("gap")
    known = len(task.log)
    task.serve(allow_gaps=True).await_mark()
    assert f"{task.database}.T" in task.log[known:]
    task.at_source("INSERT INTO t VALUES (4)")
    assert task.inserted("T", "ID") == [2, 3, 4]
