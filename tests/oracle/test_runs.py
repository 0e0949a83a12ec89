from decimal import Decimal

import pytest

from tests.support.runs import Job, Runs

ITEMS = "SELECT id, label FROM items"


@pytest.fixture
def shop(task):
    task.at_source(
        "DROP TABLE marks",
        "CREATE TABLE items (id NUMBER(9) PRIMARY KEY, label VARCHAR2(20), changed TIMESTAMP(6))",
        "INSERT INTO items VALUES (1, 'a', TIMESTAMP '2020-01-01 00:00:00')",
        "INSERT INTO items VALUES (2, 'b', TIMESTAMP '2020-01-02 00:00:00.5')",
    )
    task.settings["oracle"] = {"name_case": "lower"}
    return task


def test_new_databases_and_swaps_take_the_names_letter_case(shop):
    runs = Runs(shop, {"type": "new_database"})
    (made,) = runs.succeed()["databases"]
    assert made == f"{shop.database.lower()}_20310509_00_00_00"
    assert shop.destination.execute(ITEMS, database=made) == shop.at_source(ITEMS)
    shop.settings["name"] += "_swap"
    runs = Runs(shop, {"type": "same_database", "swap": True})
    for change in ("UPDATE items SET label = 'x'", "DELETE FROM items WHERE id = 1"):
        shop.at_source(change)
        runs.succeed()
        shop.assert_rows(ITEMS, ITEMS)


def test_differentials_bring_equal_timestamps_and_late_commits(shop):
    runs = Runs(shop, {"type": "timestamp", "column": "CHANGED", "overlap_seconds": 1})
    assert {
        it["outcome"] for check, it in shop.precheck().items() if check in ("timestamp-columns", "late-commits")
    } == {"passed"}
    runs.succeed()
    shop.at_source("INSERT INTO items VALUES (3, 'equal', TIMESTAMP '2020-01-02 00:00:00.5')")
    with shop.source.connect() as late:
        late.cursor().execute("INSERT INTO items VALUES (4, 'late', SYSDATE)")
        # Longer than the overlap and its rounding, so that only the transaction's age can cover it.
        shop.destination.execute("DO SLEEP(4.1)")
        shop.at_source("INSERT INTO items VALUES (5, 'prompt', SYSDATE)", "INSERT INTO items VALUES (6, 'none', NULL)")
        assert runs.succeed()["rows"] == 4
        late.commit()
    assert runs.succeed()["rows"] == 3
    shop.assert_rows(ITEMS, ITEMS)


def test_a_job_reads_oracle_by_ranges_and_exactly(task):
    task.at_source(
        "CREATE TABLE t (id NUMBER, amount NUMBER(30,10), code CHAR(4), born DATE, seen TIMESTAMP(9) WITH TIME ZONE, "
        "ratio BINARY_DOUBLE, note CLOB, data RAW(4))",
        "INSERT INTO t (id) SELECT NULLIF(LEVEL, 9) FROM DUAL CONNECT BY LEVEL <= 50",
        "INSERT INTO t VALUES (60.5, 12345678901234567890.0123456789, 'ab', TO_DATE('1999-12-31 23:59:58', "
        "'YYYY-MM-DD HH24:MI:SS'), TIMESTAMP '2024-01-01 08:00:00.25 +08:00', 0.1d, '订单', HEXTORAW('00FF'))",
        "INSERT INTO t (id, seen) VALUES (70, TIMESTAMP '2024-01-01 00:00:00.123456789 +00:00')",
    )
    task.at_destination(
        "CREATE TABLE t (id DECIMAL(4,1), amount DECIMAL(30,10), code VARCHAR(4), born DATETIME, "
        "seen TIMESTAMP(6) NULL, ratio DOUBLE, note TEXT, data BLOB, origin TEXT)"
    )
    job = Job(task, "oracle")
    job.reader = {
        "datasource": "from",
        "table": f"{task.database}.t",
        "column": ["*", "'erp'"],
        "splitPk": "id",
        "where": "1 = 1 OR id = 0",
    }
    job.setting = {"speed": {"concurrent": 2}, "errorLimit": {"record": 1}}
    assert "Rows written: 51. Dirty rows: 1." in job.run().stderr
    shown = "SELECT amount, code, CONCAT(born), UNIX_TIMESTAMP(seen), ratio, note, data, origin FROM t WHERE id = 60.5"
    amount, seen = Decimal("12345678901234567890.0123456789"), Decimal("1704067200.25")
    assert job.written(shown) == [(amount, "ab", "1999-12-31 23:59:58", seen, 0.1, "订单", b"\0\xff", "erp")]

    oracle = task.source
    job.types, job.writer = ("oraclereader", "streamwriter"), {"fieldDelimiter": ","}
    job.reader = {"username": oracle.user, "password": oracle.password}
    url, query = (
        f"jdbc:oracle:thin:@//{oracle.host}:{oracle.port}/{oracle.service}",
        f"select id, born from {task.database}.t where id = 60.5;",
    )
    job.reader["connection"] = [{"jdbcUrl": [url], "querySql": [query]}]
    assert job.run().stdout == "60.5,1999-12-31 23:59:58\n"
