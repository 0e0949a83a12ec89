"""Every combination of phases, with and without tables at the destination."""

import pytest

from tests.support.workload import fill

TABLES = [
    """CREATE TABLE parent (id INT PRIMARY KEY AUTO_INCREMENT, code CHAR(5) NOT NULL, body TEXT, place POINT NOT NULL,
       UNIQUE KEY (code), FULLTEXT KEY (body), SPATIAL KEY (place), CONSTRAINT positive CHECK (body <> ''))
       AUTO_INCREMENT = 500 COMMENT 'it''s (a), table'""",
    """CREATE TABLE child (id INT PRIMARY KEY, code CHAR(5), v INT, KEY (v DESC),
       FOREIGN KEY (code) REFERENCES parent (code) ON UPDATE NO ACTION ON DELETE RESTRICT)""",
]
ROWS = ["INSERT INTO parent VALUES (1, 'a', 'text', POINT(1, 1))", "INSERT INTO child VALUES (1, 'a', 1)"]
MARKS = "CREATE TABLE marks (id INT PRIMARY KEY)"


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
@pytest.mark.parametrize(
    "phases", ["schema", "full", "incremental", "schema full", "schema incremental", "full incremental"]
)
def test_each_phase_does_its_part(task, phases):
    phases = phases.split()
    task.at_source(*TABLES, *ROWS)
    if "schema" not in phases:
        task.at_destination(*TABLES, MARKS)
    task.start(phases=phases)
    if "incremental" in phases:
        task.await_log("Applying changes")
        task.at_source("INSERT INTO child VALUES (2, NULL, 2)")
        task.await_caught_up()
    else:
        assert task.await_exit() == 0, task.log
        assert task.start().await_exit() == 0, "a finished task has nothing left to do"

    expected = [(1,)] * ("full" in phases) + [(2,)] * ("incremental" in phases)
    assert task.at_destination("SELECT id FROM child ORDER BY id") == expected
    assert [line for line in task.differences() if "full" in phases or not line.startswith("rows of")] == []
    assert "AUTO_INCREMENT=500" in task.at_destination("SHOW CREATE TABLE parent")[0][1]


def test_a_migration_needs_no_binlog(new_task, servers):
    task = new_task(servers("mariadb", "destination"), servers("mariadb", "source"))
    task.at_source(*TABLES, *ROWS, "CREATE TABLE keyless SELECT 1 AS one")
    assert task.start(phases=["schema", "full"]).await_exit() == 0, task.log
    assert task.differences() == []


def test_non_transactional_tables_arrive_as_innodb(task):
    task.at_source(
        "CREATE TABLE a (id INT PRIMARY KEY) ENGINE = Aria", "CREATE TABLE m (v INT) ENGINE = MyISAM ROW_FORMAT = FIXED"
    )
    fill(task, "m", "n % 3")
    task.start().await_caught_up()
    task.at_source(
        "CREATE TABLE later (v INT) ENGINE = MyISAM", "ALTER TABLE marks ENGINE = Aria", "DELETE FROM m LIMIT 5"
    )
    task.assert_exact()
    assert {row[1] for row in task.at_destination("SHOW TABLE STATUS")} == {"InnoDB"}


def test_with_existing_tables_the_copy_keeps_rows_and_the_stream_overwrites_them(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9) CHARSET latin1)")
    task.at_source("INSERT INTO t VALUES (1, 'é'), (2, 'é'), (3, 'é')")
    task.at_destination("CREATE TABLE t (extra INT DEFAULT 7, v TEXT, id BIGINT PRIMARY KEY)")
    task.at_destination("INSERT INTO t VALUES (0, 'mine', 1), (0, 'mine', 2), (0, 'mine', 9)")
    task.start(existing_tables="proceed").await_caught_up()
    task.at_source("UPDATE t SET v = 'ü' WHERE id = 2")
    task.await_mark()
    rows = task.at_destination("SELECT id, v, extra FROM t ORDER BY id")
    assert rows == [(1, "mine", 0), (2, "ü", 0), (3, "é", 7), (9, "mine", 0)]
    assert task.counters("t")["rows_kept"] == 2


def test_a_value_that_the_destination_would_round_stops_the_task(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, v DECIMAL(6, 3))", "INSERT INTO t VALUES (1, 1.5), (2, 1.234)")
    task.at_destination("CREATE TABLE t (id INT PRIMARY KEY, v DECIMAL(6, 2))")
    task.start(existing_tables="proceed").await_failure("value-changed")
    assert not task.at_destination("SELECT 1 FROM t")


def test_a_task_keeps_its_objects_and_phases(task):
    task.start().await_caught_up()
    task.stop()
    task.start(phases=["incremental"]).await_failure("task-changed")


@pytest.mark.parametrize(("origin", "target"), [("mariadb", "mysql"), ("mysql", "mariadb")])
def test_from_one_product_to_the_other(new_task, servers, origin, target):
    task = new_task(servers(origin, "source"), servers(target, "destination"))
    task.at_source("ALTER DATABASE COLLATE utf8mb4_unicode_ci", "ALTER TABLE marks COLLATE utf8mb4_unicode_ci")
    task.at_source(*TABLES, *ROWS, "CREATE TABLE j (id INT PRIMARY KEY, doc JSON, at TIMESTAMP(3) NULL DEFAULT NOW(3))")
    task.at_source("""INSERT INTO j (id, doc) VALUES (1, '{"a": [1, 2.5]}')""")
    task.start().await_caught_up()
    task.at_source("ALTER TABLE j ADD note TEXT", """INSERT INTO j (id, doc, note) VALUES (2, '["é"]', '😀')""")
    task.at_source("CREATE TABLE n (id INT PRIMARY KEY, name CHAR(9) UNIQUE) CHARSET utf8", "INSERT n VALUES (1, 'ß')")
    if origin == "mariadb":
        task.at_source("ALTER TABLE n CONVERT TO CHARSET utf8mb4")
    task.at_source("INSERT n VALUES (2, 'ss')")
    task.assert_equal(schema=False)


def test_ids_that_were_used_are_not_handed_out_again(task, to_destination):
    task.at_source("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY)")
    to_destination.hold_at(b"CREATE TABLE `" + task.database.encode())
    task.start(phases=["schema", "full"])
    to_destination.await_hold()
    task.at_source("INSERT INTO t VALUES (41)", "DELETE FROM t")
    to_destination.release()
    assert task.await_exit() == 0, task.log
    assert task.at_destination("INSERT INTO t VALUES ()", "SELECT id FROM t") == [(42,)]


def test_a_myisam_counter_in_the_second_part_of_a_key(task):
    task.at_source("CREATE TABLE t (g INT, id INT AUTO_INCREMENT, PRIMARY KEY (g, id)) ENGINE = MyISAM")
    task.at_source("INSERT INTO t (g) VALUES (1), (2)")
    task.start().assert_equal(schema=False)
