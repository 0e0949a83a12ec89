import csv
import json
import os
import signal
import subprocess

import pytest

from devtools.servers import BINLOG, PASSWORD, USER
from tests.support.runs import Job
from tests.support.waiting import wait_for

both_products = pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
THOUSAND = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT {} FROM n"
TYPES = {
    "BIGINT UNSIGNED": ["18446744073709551615", "0"],
    "MEDIUMINT": ["-8388608", "NULL"],
    "INT(5) ZEROFILL": ["7", "0"],
    "DECIMAL(65,30)": ["-" + "9" * 35 + "." + "1" * 30, "0"],
    "FLOAT": ["1.2345678e-30", "16777215"],
    "FLOAT(7,2)": ["1.15", "-9.99"],
    "REAL": ["1.7976931348623157e308", "0.1e0 + 0.2e0"],
    "BIT(1)": ["1", "0"],
    "BIT(64)": ["18446744073709551615", "49"],
    "YEAR": ["0", "2155"],
    "DATE": ["'0000-00-00'", "'9999-12-31'"],
    "TIME(6)": ["'-838:59:58.000001'", "'00:00:00'"],
    "DATETIME(6)": ["'1000-01-01 00:00:00.999999'", "'2020-02-00 00:00:00'"],
    "TIMESTAMP(3) NULL": ["'2021-11-07 14:30:00.123'", "0"],
    "CHAR(4) CHARACTER SET latin1": ["_latin1 X'81e9'", "''"],
    "VARCHAR(9) CHARACTER SET gbk": ["_gbk X'd55ca140'", "' '"],
    "TEXT CHARACTER SET utf16": ["'😀'", "'a'"],
    "LONGTEXT": [r"'it''s \\ \0 订单'", "REPEAT('x', 70000)"],
    "BINARY(3)": ["X'00ff'", "''"],
    "BLOB": ["X'5c2700fe'", "NULL"],
    "ENUM('2', '1', 'é')": ["'1'", "'no label'"],
    "SET('2', '1', 'c')": ["'1,c'", "''"],
    "JSON": ["""'{"a": [1, 1.10, 18446744073709551615, "é\\\\""], "b": 0.30000000000000004}'""", "'null'"],
    "POINT": ["ST_GeomFromText('POINT(1.1 -2)', 4326)", "NULL"],
    "GEOMETRY": ["ST_GeomFromText('POLYGON((0 0,0 1,1 1,0 0))')", "ST_GeomFromText('MULTIPOINT(0 0,1 1)')"],
}


@pytest.fixture
def job(task):
    table = "CREATE TABLE t (id INT PRIMARY KEY, label VARCHAR(8))"
    task.at_source(table, "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL)")
    task.at_destination(table)
    return Job(task)


def dirty_rows(job):
    with (job.task.folder / "job.dirty.csv").open(newline="") as file:
        return list(csv.reader(file))


@both_products
def test_a_dataworks_script_runs_with_the_fewest_privileges(task):
    task.at_source(
        "CREATE TABLE orders (id INT, total DECIMAL(8,2), created DATETIME)",
        "INSERT INTO orders " + THOUSAND.format("NULLIF(i, 500), i / 4, '2025-10-30' + INTERVAL i HOUR"),
    )
    task.at_destination(
        "CREATE TABLE orders (id INT, total DECIMAL(8,2), channel CHAR(3))", "INSERT INTO orders () VALUES ()"
    )
    job, user = Job(task, "polardbx20", "PolarDB-X 2.0"), f"{task.database}_job"
    for name, server, rights in [("from", task.source, "SELECT"), ("to", task.destination, "INSERT, UPDATE, DELETE")]:
        server.execute(
            f"CREATE USER {user} IDENTIFIED BY '{PASSWORD}'", f"GRANT {rights} ON {task.database}.orders TO {user}"
        )
        job.urls[name] = job.urls[name].replace(f"{USER}:{PASSWORD}", f"{user}:${{SECRET}}")
    job.reader = {
        "connection": [{"datasource": "from", "table": ["orders"]}],
        "column": ["id", "total", "'web'"],
        **{"where": "created>$bizdate", "splitPk": "id", "checkSlave": "true", "slaveDelayLimit": "300"},
    }
    job.writer |= {
        "table": "orders",
        "writeMode": "insert",
        "batchSize": 1024,
        "preSql": ["delete from orders;"],
        "postSql": [],
    }
    job.setting = {"errorLimit": {"record": "0"}, "speed": {"throttle": True, "concurrent": 4, "mbps": "12"}}
    log = job.run("--at", "2025-11-01T02:30:45", env=os.environ | {"SECRET": PASSWORD}).stderr
    assert "Rows written: 976. Dirty rows: 0." in log
    assert "checkSlave could not ask" in log
    assert PASSWORD not in log
    task.assert_rows("SELECT id, total, 'web' FROM orders WHERE created > '2025-10-31'", "SELECT * FROM orders")


@both_products
@pytest.mark.parametrize("query", [False, True])
def test_every_type_passes_exactly(task, query):
    table = f"CREATE TABLE t ({', '.join(f'c{place} {kind}' for place, kind in enumerate(TYPES))})"
    rows = ", ".join(f"({', '.join(values)})" for values in zip(*TYPES.values(), strict=True))
    task.at_source("SET sql_mode = ''", table, f"INSERT INTO t VALUES {rows}")
    task.at_destination(table)
    job = Job(task)
    if query:
        job.reader = {"datasource": "from", "querySql": "SELECT * FROM t ORDER BY c0;"}
    job.run()
    exact = {
        "FLOAT": "{} * 1e0",
        "REAL": "{} * 1e0",
        "TIMESTAMP": "UNIX_TIMESTAMP({})",
        "ENUM": "{} + 0",
        "SET": "{} + 0",
    }
    forms = [exact.get(kind.split("(")[0], "HEX(CAST({} AS BINARY))") for kind in TYPES]
    stored = f"SELECT {', '.join(form.format(f'c{place}') for place, form in enumerate(forms))} FROM t ORDER BY c0"
    assert task.at_destination(stored) == task.at_source(stored)


@both_products
def test_columns_go_by_position_from_names_constants_and_expressions(task):
    task.at_source(
        "CREATE TABLE base (`order` INT, f FLOAT, b BIT(4), e ENUM('x', 'y'), at TIMESTAMP NULL)",
        "INSERT INTO base VALUES (1, 1.1, 9, 'y', '2024-03-01 01:00:00'), (2, 0, 0, 'x', '2024-02-29 23:00:00')",
        "CREATE VIEW t AS SELECT * FROM base",
    )
    task.at_destination(
        "CREATE TABLE t (a INT, b TEXT, c TEXT, d DECIMAL(3,1), e ENUM('y', 'x'), f INT, g TEXT, "
        "h DATETIME, i TIMESTAMP NULL, "
        "j TIMESTAMP NULL, k TEXT, l TEXT, made DATETIME DEFAULT CURRENT_TIMESTAMP)"
    )
    job = Job(task)
    job.reader["column"] = ["order", "'null'", "null", "IFNULL(f, f) AS x, e", "IFNULL(b, b)", "at", "at", "at"]
    job.reader["column"] += ["CAST('2024-01-01' AS DATETIME)", " ", "CONCAT(${n}, ',', true)"]
    job.reader["where"] = "at >= '${day}' -- the server's own midnight"
    job.writer["column"] = list("abcdefghijkl")
    job.run("--param", "day=$[yyyy-mm-dd]", "--param", "n=7", "--at", "2024-03-01", "--time-zone", "Asia/Shanghai")
    is_recent = "made > NOW() - INTERVAL 1 HOUR AND made <= NOW()"
    shown = f"SELECT CONCAT_WS('|', a, b, IFNULL(c, '-'), d, e, f, g, h, i, j, k, l, {is_recent}) FROM t"
    local = "2024-03-01 01:00:00"
    assert job.written(shown) == [(f"1|null|-|1.1|y|9|{local}|{local}|2024-02-29 12:00:00|2024-01-01 00:00:00||7,1|1",)]


def test_an_integer_split_key_shares_the_read_and_any_other_falls_back(task):
    task.at_source(
        "CREATE TABLE t (k BIGINT UNSIGNED, name VARCHAR(9))",
        "INSERT INTO t " + THOUSAND.format("IF(i % 7 = 0, NULL, ~0 DIV i), i"),
    )
    task.at_destination("CREATE TABLE t (k BIGINT UNSIGNED, name VARCHAR(9), channel INT)")
    job = Job(task)
    job.reader["column"], job.writer["preSql"], job.setting["speed"] = (
        ["*", "CONNECTION_ID()"],
        "TRUNCATE t",
        {"concurrent": 3},
    )
    for key, channels in [("k", 3), ("name", 1), (" ", 1)]:
        job.reader["splitPk"] = key
        assert ("is no integer" in job.run().stderr) == (key == "name")
        task.assert_rows("SELECT * FROM t", "SELECT k, name FROM t")
        assert job.written("SELECT COUNT(DISTINCT channel) FROM t") == [(channels,)]


@both_products
@pytest.mark.parametrize(
    ("mode", "first", "dirty"), [("insert", ("old", 7), 1), ("replace", ("a", None), 0), ("update", ("a", 7), 0)]
)
def test_a_write_mode_decides_about_a_key_that_is_taken(job, mode, first, dirty):
    job.task.at_destination("ALTER TABLE t ADD own INT", "INSERT INTO t VALUES (1, 'old', 7)")
    job.writer |= {"writeMode": mode, "column": ["id", "`label`"]}
    job.setting["errorLimit"] = {"record": 1}
    assert f"Rows written: {3 - dirty}. Dirty rows: {dirty}." in job.run().stderr
    assert job.written() == [(1, *first), (2, "b", None), (3, None, None)]


@both_products
def test_dirty_rows_are_counted_exactly_and_kept_with_their_reasons(task):
    task.at_source(
        "CREATE TABLE t (id INT, label VARCHAR(9), amount DOUBLE, at DATETIME(3))",
        "INSERT INTO t " + THOUSAND.format("IF(i = 40, 41, i), 'fine', i, '2024-01-01'"),
        "UPDATE t SET label = '=too long' WHERE id % 100 = 0",
        "UPDATE t SET label = NULL WHERE id = 7",
        "UPDATE t SET amount = 0.5 WHERE id = 8",
        "UPDATE t SET at = '2024-01-01 00:00:00.6' WHERE id = 9",
    )
    task.at_destination("CREATE TABLE t (id INT PRIMARY KEY, label VARCHAR(4) NOT NULL, amount INT, at DATETIME)")
    job = Job(task)
    job.reader["splitPk"], job.setting = "id", {"speed": {"concurrent": 3}, "errorLimit": {"record": 14}}
    job.writer |= {
        "preSql": ["DELETE FROM t"],
        "postSql": ["DELETE FROM t WHERE id = 1"],
        "session": ["SET sql_mode = 'ANSI'"],
    }
    assert "Rows written: 986. Dirty rows: 14." in job.run().stderr
    header, *rows = dirty_rows(job)
    reasons = {int(row[1]): row[0] for row in rows}
    assert (header, len(rows), job.written("SELECT COUNT(*) FROM t")) == (
        ["reason", "id", "label", "amount", "at"],
        14,
        [(985,)],
    )
    for key, words in {41: "Duplicate", 300: "too long", 7: "null", 8: "a fraction", 9: "decimal places"}.items():
        assert words in reasons[key]
    assert {row[2] for row in rows} == {"fine", "'=too long", "\\N"}
    for limit in ({"record": 13}, {"percentage": 0.01}, {}):
        job.setting["errorLimit"] = limit
        log, [(count, first)] = job.fail("dirty-rows"), job.written("SELECT COUNT(*), MIN(id) FROM t")
        assert f"Rows written: {count}. Dirty rows: {len(dirty_rows(job)) - 1}." in log
        assert first == 1 or not limit


def test_the_statements_run_in_order_outside_a_transaction_and_batches_have_their_size(job):
    job.task.at_destination(
        "CREATE TABLE log (n INT AUTO_INCREMENT PRIMARY KEY, what TEXT)",
        "ALTER TABLE t ADD statement_time DATETIME(6) DEFAULT NOW(6)",
    )
    note = "INSERT INTO log (what) SELECT CONCAT('{} ', COUNT(*), ' ', @@in_transaction) FROM @table"
    job.writer |= {"preSql": [note.format("a"), "ROLLBACK", note.format("b")], "postSql": [note.format("c")]}
    job.writer |= {"batchSize": "2", "column": ["id", "label"]}
    job.run()
    assert [what[:3] for (what,) in job.written("SELECT what FROM log ORDER BY n")] == ["a 0", "b 0", "c 3"]
    assert job.written("SELECT COUNT(*) FROM t GROUP BY statement_time ORDER BY 1") == [(1,), (2,)]


@pytest.mark.parametrize(
    ("side", "fault", "words"),
    [
        ("reader", {"column": ["id"]}, "count is 1 (id), and the writer's is 2 (id, label)"),
        ("reader", {"column": ["id", "lable"]}, "lable"),
        ("reader", {"where": "id >"}, "Reading t"),
        ("reader", {"splitPk": "nothing"}, "nothing"),
        ("writer", {"column": ["id", "lable"]}, "has no column lable"),
        ("writer", {"postSql": ["DELEET FROM t"]}, "postSql[0]"),
    ],
)
def test_no_statement_runs_unless_the_whole_job_is_valid(job, side, fault, words):
    job.task.at_destination("INSERT INTO t VALUES (9, 'kept')")
    job.writer["preSql"] = ["DELETE FROM t"]
    assert "4 passed" in job.run("--check").stdout
    getattr(job, side).update(fault)
    assert words in job.run(code=1).stderr
    assert words in job.run("--check", code=1).stdout
    assert job.written() == [(9, "kept")]


def test_a_writer_that_may_not_insert_deletes_nothing(job):
    task, user = job.task, f"{job.task.database}_job"
    task.at_destination("INSERT INTO t VALUES (9, 'kept')", f"CREATE USER {user} IDENTIFIED BY '{PASSWORD}'")
    task.at_destination(f"GRANT SELECT, DELETE ON t TO {user}")
    job.urls["to"], job.writer["preSql"] = job.urls["to"].replace(f"{USER}:", f"{user}:"), ["DELETE FROM t"]
    job.fail("access-denied")
    assert job.written() == [(9, "kept")]


@both_products
def test_a_replica_that_lags_fails_the_job(new_task, private_server, servers, flavor):
    primary, replica = (
        private_server("mariadb", *BINLOG) if flavor == "mariadb" else servers(flavor, "source"),
        private_server(flavor),
    )
    task = new_task(replica, servers(flavor, "destination"))
    job, is_mysql = Job(task), flavor == "mysql"
    job.reader["connection"][0]["table"], job.types, job.writer = ["marks"], ("mysql", "stream"), {}
    file, position, *_ = primary.execute("SHOW BINARY LOG STATUS" if is_mysql else "SHOW MASTER STATUS")[0]
    link = f"HOST = '127.0.0.1', X_PORT = {primary.port}, X_USER = '{USER}', X_PASSWORD = '{PASSWORD}', X_DELAY = 9999"
    link = f"X_{link}, X_LOG_FILE = '{file}', X_LOG_POS = {position}".replace(
        "X_", "SOURCE_" if is_mysql else "MASTER_"
    )
    replica.execute(
        f"CHANGE REPLICATION SOURCE TO {link}, GET_SOURCE_PUBLIC_KEY = 1" if is_mysql else f"CHANGE MASTER TO {link}"
    )
    assert "has stopped" in job.fail("replica-behind")
    replica.execute("START REPLICA")
    primary.execute("SET timestamp = UNIX_TIMESTAMP() - 100", f"CREATE DATABASE {task.database}_old")
    wait_for(
        lambda: (
            "lags by 1"
            in subprocess.run(job.command(), capture_output=True, text=True, cwd=task.folder, check=False).stderr
        ),
        "the lag",
    )
    job.reader["slaveDelayLimit"] = 3000
    job.run()
    job.reader |= {"slaveDelayLimit": 1, "checkSlave": False}
    job.run()


def test_the_throttle_holds_a_job_back_and_a_stop_skips_its_last_statements(job):
    job.types, job.reader = ("stream", "mysql"), {"column": [{"value": "x" * 8}], "sliceRecordCount": 5000}
    job.task.at_destination("ALTER TABLE t MODIFY id INT AUTO_INCREMENT")
    job.writer |= {"column": ["label"], "batchSize": 10, "postSql": ["DROP TABLE t"]}
    job.setting["speed"] = {"mbps": 0.001}
    with subprocess.Popen(job.command(), stderr=subprocess.PIPE, text=True, cwd=job.task.folder) as process:
        wait_for(job.written, "the first rows")
        process.send_signal(signal.SIGTERM)
        log = process.stderr.read()
    assert process.returncode == 1
    assert "[interrupted]" in log
    assert f"Rows written: {len(job.written())}." in log
    assert len(job.written()) < 5000
    job.setting["speed"]["throttle"], job.writer["batchSize"] = "false", 1000
    assert "Rows written: 5000." in job.run().stderr


def test_datax_jobs_run_with_their_own_accounts(job):
    task, account = job.task, {"username": USER, "password": "${secret}"}
    url = "jdbc:mysql://127.0.0.1:{}/" + task.database + "?useUnicode=true&characterEncoding=gbk"

    def run(reader, writer, code=0):
        content = [
            {
                role: dict(zip(("name", "parameter"), it, strict=True))
                for role, it in [("reader", reader), ("writer", writer)]
            }
        ]
        text = json.dumps({"job": {"setting": {"speed": {"channel": 2}}, "content": content}}, indent=1)
        return job.run("--param", f"secret={PASSWORD}", text="\ufeff// 说明\r\n" + text, code=code)

    urls = ["jdbc:mysql://127.0.0.1:bad_port/x", url.format(1), url.format(task.source.port)]
    query = account | {"connection": [{"querySql": ["select * from t where id > 1;"], "jdbcUrl": urls}]}
    assert run(("mysqlreader", query), ("streamwriter", {"print": True})).stdout == "2\tb\n3\tnull\n"
    assert run(("mysqlreader", query), ("streamwriter", {"print": False})).stdout == ""

    kinds = {
        "string": "DataX",
        "long": 19880808,
        "date": "1988-08-08 08:08:08",
        "bool": True,
        "bytes": "b",
        "double": 0.1,
    }
    columns = [{"type": kind, "value": value} for kind, value in kinds.items()] + [{"type": "long", "random": "3, 4"}]
    stream = ("streamreader", {"column": columns, "sliceRecordCount": 40})
    task.at_destination("CREATE TABLE wide (a TEXT, b INT, c DATETIME, d BIT, e BLOB, f DOUBLE, g INT)")
    writer = account | {
        "column": ["*"],
        "connection": [{"jdbcUrl": url.format(task.destination.port), "table": ["wide"]}],
    }
    run(stream, ("mysqlwriter", writer))
    shown = "SELECT CONCAT_WS('|', a, b, c, d + 0, e, f), COUNT(*), MIN(g), MAX(g) FROM wide GROUP BY 1"
    assert job.written(shown) == [(b"DataX|19880808|1988-08-08 08:08:08|1|b|0.1", 80, 3, 4)]
    assert "count is 7" in run(stream, ("mysqlwriter", writer | {"column": ["a", "b"]}), code=1).stderr
    assert "no writer oraclewriter" in run(stream, ("oraclewriter", writer), code=2).stderr


def test_numbered_tables_of_different_types_go_into_one(job):
    job.task.at_source(
        "CREATE TABLE t_09 (id BIGINT, label CHAR(4) CHARACTER SET gbk) SELECT 9 id, '订单' label",
        "CREATE TABLE t_10 (id DECIMAL(4), label INT) SELECT 10 id, 7 label",
    )
    job.reader["connection"][0]["table"] = ["t_[09-10]"]
    job.run()
    assert job.written() == [(9, "订单"), (10, "7")]
