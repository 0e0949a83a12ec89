"""A job that cannot do what its script says changes nothing, and one that can stores no other value than it read."""

import pytest

from devtools.servers import PASSWORD, USER
from tests.support.runs import Job

pytestmark = pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
TABLE = "CREATE TABLE t (id INT PRIMARY KEY, d DOUBLE)"
ROWS = [(1, 0.1 + 0.2), (2, 2), (3, 3)]
DIRTY = None
# The reader's type, the writer's, and each value with what is stored.
CONVERSIONS = [
    ("FLOAT(12,2)", "DECIMAL(12,2)", {"1234567.25": "1234567.25", "131072.31": "131072.31"}),
    ("FLOAT(12,2)", "VARCHAR(20)", {"1234567.25": "1234567.25"}),
    ("FLOAT(12,2)", "FLOAT(12,2)", {"1234567.13": "1234567.12"}),
    ("FLOAT(12,2)", "DOUBLE(12,1)", {"1234567.25": DIRTY, "1.5": "1.5"}),
    ("FLOAT", "DECIMAL(20,2)", {"1234567.25": "1234567.25", "1.1": "1.10", "12345678848": "12345678848.00"}),
    ("VARBINARY(9)", "INT", {"'1.5'": DIRTY, "'12'": "12"}),
    ("VARBINARY(9)", "ENUM('a', 'b')", {"'2'": DIRTY, "'b'": "b"}),
    ("VARBINARY(30)", "DATETIME", {"'2020-01-01 10:00:00.7'": DIRTY, "'2020-01-01 10:00'": "2020-01-01 10:00:00"}),
    ("VARBINARY(30)", "FLOAT", {"'1.23456789012'": DIRTY, "'1.25'": "1.25"}),
    ("VARBINARY(9)", "JSON", {"'{}'": "{}", "'{x'": DIRTY, "X'22ff22'": DIRTY}),
    ("VARCHAR(9)", "JSON", {"'{x'": DIRTY, "''": DIRTY}),
    ("TIME", "DATE", {"'03:04:05'": DIRTY}),
    ("TIME", "TIMESTAMP NULL", {"'10:11:12'": DIRTY}),
    ("VARCHAR(9)", "DATETIME", {"'03:04:05'": DIRTY}),
    ("VARCHAR(9)", "TIME", {"''": DIRTY, "'03:04:05'": "03:04:05"}),
    ("DATETIME", "TIMESTAMP NOT NULL DEFAULT NOW()", {"NULL": DIRTY}),
    ("INT", "YEAR", {"5": DIRTY, "0": "0000", "1999": "1999"}),
    ("VARCHAR(9)", "YEAR", {"'0'": DIRTY, "'99'": DIRTY, "'0000'": "0000", "'1999'": "1999"}),
    ("INT", "BIT(64)", {"-1": DIRTY, "65": "\0" * 7 + "A"}),
]


@pytest.fixture
def job(task):
    task.at_source(TABLE, "INSERT INTO t VALUES (1, 0.1e0 + 0.2e0), (2, 2), (3, 3)")
    task.at_destination(TABLE, "INSERT INTO t VALUES (9, 9)")
    job = Job(task)
    job.writer["preSql"] = ["DELETE FROM t"]
    return job


def test_a_value_is_stored_as_it_is_or_its_row_is_dirty(task):
    job = Job(task)
    job.setting["errorLimit"] = {"record": ""}
    for number, (read, written, values) in enumerate(CONVERSIONS):
        table = job.writer["table"] = job.reader["connection"][0]["table"] = f"t{number}"
        rows = ", ".join(f"({place}, {value})" for place, value in enumerate(values))
        task.at_source(f"CREATE TABLE {table} (id INT, v {read})", f"INSERT INTO {table} VALUES {rows}")
        task.at_destination(f"CREATE TABLE {table} (id INT, v {written})")
        job.run()
        kept = [(place, value.encode()) for place, value in enumerate(values.values()) if value is not DIRTY]
        assert job.written(f"SELECT id, CAST(v AS BINARY) FROM {table} ORDER BY id") == kept, (read, written)


def test_a_mistake_is_found_before_the_first_statement_runs(job):
    reader, writer = job.reader, job.writer
    job.setting["speed"] = {"concurrent": 4}
    for read, written, code, words in [
        ({"where": "id > 0 order by id", "splitPk": "id"}, {}, 1, "Take ORDER BY"),
        ({"where": "id = '$day'"}, {}, 2, "day has no value"),
        ({"column": ["t.*"]}, {}, 1, "stands for several"),
        ({"querySql": "select id, id x from t limit 10 ofset 1"}, {}, 1, "then run the job again"),
        ({"querySql": "select id, id x from t for update"}, {}, 2, "FOR UPDATE"),
        ({}, {"postSql": ["update t set d = (1"]}, 1, "postSql[0]"),
        ({}, {"preSql": ["delete from t", "update t set d = 'x"]}, 1, "preSql[1]"),
        ({}, {"preSql": ["delete from t; updat t set d = 1; do 1"]}, 1, "preSql[0]"),
    ]:
        job.reader, job.writer = reader | read, writer | written
        assert words in job.run(code=code).stderr
        assert job.written() == [(9, 9)]
    job.reader, job.writer = reader, writer
    for path in ("missing/dirty.csv", "."):
        job.fail("disk", "--dirty-rows", path)
    assert job.written() == [(9, 9)]
    job.run()
    assert not list(job.task.folder.glob("*.csv"))


def test_a_column_that_needs_a_value_is_listed_unless_a_trigger_may_fill_it(job):
    task, user = job.task, f"{job.task.database}_job"
    task.at_destination("ALTER TABLE t ADD n INT NOT NULL")
    job.writer["column"] = ["id", "d"]
    assert "n is NOT NULL" in job.fail("job-invalid")
    assert job.written() == [(9, 9, 0)]
    task.at_destination("CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 7")
    job.run()
    task.at_destination(f"CREATE USER {user} IDENTIFIED BY '{PASSWORD}'", f"GRANT INSERT, DELETE ON t TO {user}")
    job.urls["to"] = job.urls["to"].replace(f"{USER}:", f"{user}:")
    assert "n is NOT NULL" in job.run().stderr
    assert job.written() == [(*row, 7) for row in ROWS]


def test_the_statements_take_effect_whatever_they_and_the_session_set(job):
    job.reader |= {"session": ["set names latin1"], "column": ["id", "char_length('订单')"]}
    compound = "drop procedure if exists p; create procedure p() begin do 1; update t set d = d * 10; end; call p()"
    job.writer |= {
        "session": ["set autocommit = 0", "set names latin1", "set @n = char_length('é')"],
        "postSql": [compound, "set names latin1", "begin", "update t set d = d + @n + char_length('é')"],
    }
    job.run()
    assert job.written() == [(1, 22), (2, 22), (3, 22)]


def test_lists_aliases_and_repeated_names_are_read_as_datax_reads_them(job):
    job.task.at_source("CREATE TABLE u LIKE t", "INSERT INTO u VALUES (4, 4)")
    job.reader = {"datasource": "from", "table": ["t,u"], "column": ["id", "d x"]}
    job.writer["column"] = ["id, `d`"]
    job.run()
    assert job.written() == [*ROWS, (4, 4)]
    query = "with w as (select * from t) select a.id d, b.d from t a join w b using (id) order by 1"
    job.reader = {"datasource": "from", "querySql": query}
    job.run()
    assert job.written() == ROWS
