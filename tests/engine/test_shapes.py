"""Other names, fewer columns, fewer operations and another character set."""

import pytest

from tests.support.workload import Workload

BOTH = pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
HOSTILE = "<img src=x onerror=alert(1)>'; --"
COPIED_AGAIN = "will be copied again"


def renamed(*pairs):
    return {"all_columns": True, "columns": [{"name": old, "rename": new} for old, new in pairs]}


def only(*names):
    return {"columns": [{"name": name} for name in names]}


def shown(task, table):
    return task.at_destination(f"SHOW CREATE TABLE {table}")[0][1]


def test_a_busy_database_arrives_under_other_names_through_a_kill(task):
    task.select(
        {"name": "people", "rename": HOSTILE, "columns": [{"name": "id", "rename": "who"}, {"name": "login"}]},
        {"name": "visits", **only("page")},
        {"name": "orders", "rename": "sales", "columns": [{"name": "id", "rename": "number"}]},
        {"name": "items", "where": "account > 1500", **renamed(("order_id", "sale"))},
        rename=f"{task.database}_new",
    )
    with Workload(task, seed=5) as workload:
        task.start().await_log("Copying rows")
        workload.await_more()
        task.kill()
        task.start().await_caught_up()
        workload.await_more(100)
    task.await_caught_up()
    task.assert_rows("SELECT id, login FROM people", f"SELECT * FROM `{HOSTILE}`")
    task.assert_rows("SELECT page FROM visits", "SELECT * FROM visits")
    task.assert_rows("SELECT id FROM orders", "SELECT number FROM sales")
    task.assert_rows("SELECT * FROM items WHERE account > 1500", "SELECT id, sale, account FROM items")
    task.assert_rows("SELECT * FROM accounts", "SELECT * FROM accounts")
    assert "FOREIGN KEY (`sale`) REFERENCES `sales` (`number`) ON DELETE CASCADE" in shown(task, "items")
    assert not task.destination.execute(f"SHOW DATABASES LIKE '{task.database}'")
    assert [name for name, counters in task.checkpoint("counters") if counters["conflicts"]] == []


@BOTH
def test_ddl_follows_the_names_and_columns(task):
    task.at_source(
        "CREATE TABLE t (id INT PRIMARY KEY, a INT, secret TEXT, KEY by_secret (secret(5)), CHECK (a < 99))",
        "CREATE TABLE u (id INT PRIMARY KEY, a INT, twice INT AS (a * 2)) PARTITION BY KEY (id) PARTITIONS 2",
        "INSERT INTO t VALUES (1, 1, 'x')",
        "INSERT INTO u (id, a) VALUES (1, 1)",
        "CREATE TABLE plain (id INT)",
        f"CREATE VIEW fine AS SELECT id FROM {task.database}.plain",
        "CREATE VIEW doubtful AS SELECT a FROM t",
    )
    t = {"name": "t", "rename": "things", "columns": [{"name": "id"}, {"name": "a", "rename": "b"}]}
    u = {"name": "u", **renamed(("id", "n"), ("a", "amount"))}
    task.select(t, u, rename=f"{task.database}_new").start().await_caught_up()
    task.at_source(
        "ALTER TABLE t ADD unseen INT AFTER secret, MODIFY a BIGINT, DROP KEY by_secret, ADD KEY by_a (a)",
        "ALTER TABLE t DROP secret, ALGORITHM=COPY",
        "INSERT INTO t VALUES (2, 2, 2)",
        "ALTER TABLE u ADD c INT DEFAULT 7 AFTER a, ADD UNIQUE KEY pair (a, id)",
        "INSERT INTO u (id, a, c) VALUES (2, 5, 6)",
        # As gh-ost does it.
        "CREATE TABLE _t_gho LIKE t",
        "ALTER TABLE _t_gho ADD more INT",
        "INSERT INTO _t_gho SELECT *, 0 FROM t",
        "RENAME TABLE t TO _t_del, _t_gho TO t",
        "DROP TABLE _t_del",
        "UPDATE t SET a = a + 10",
        "CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES t (id))",
    )
    task.await_caught_up()
    task.assert_rows("SELECT id, a FROM t", "SELECT * FROM things")
    task.assert_rows("SELECT id, a, c, twice FROM u", "SELECT n, amount, c, twice FROM u")
    assert "KEY `by_a` (`b`)" in shown(task, "things")
    assert "REFERENCES `things`" in shown(task, "child")
    assert task.at_destination("SELECT COUNT(*) FROM fine") == [(0,)]
    assert "it uses t, whose name or columns the task changes" in task.log
    assert COPIED_AGAIN not in task.log

    task.at_source("ALTER TABLE t RENAME COLUMN id TO code", "INSERT INTO t (code, a) VALUES (3, 3)")
    task.await_failure("settings-mismatch")
    assert "name column id, which the source has replaced with code" in task.log
    t["columns"][0]["name"] = "code"
    task.start().await_caught_up()
    task.assert_rows("SELECT code, a FROM t", "SELECT code, b FROM things")


def test_operations_that_are_left_out(task):
    for table in ["archive", "frozen", "known"]:
        task.at_source(
            f"CREATE TABLE {table} (id INT PRIMARY KEY, v INT)", f"INSERT INTO {table} VALUES (1, 0), (2, 0)"
        )
    task.select(
        {"name": "archive", "operations": ["insert", "update"], "ddl_operations": ["alter"]},
        {"name": "frozen", "operations": ["insert", "delete"]},
        {"name": "known", "operations": ["update", "delete"]},
        ddl_operations=["alter", "truncate", "drop"],
    )
    task.start().await_caught_up()
    for table in ["archive", "frozen", "known"]:
        changes = "INSERT INTO {0} VALUES (3, 0), (4, 0); UPDATE {0} SET v = 1; DELETE FROM {0} WHERE id IN (2, 4)"
        task.at_source(*changes.format(table).split("; "))
    task.at_source("TRUNCATE archive", "ALTER TABLE archive ADD w INT", "CREATE TABLE later (id INT)")
    task.await_mark()
    assert task.at_destination("SELECT * FROM archive") == [(n, 1, None) for n in range(1, 5)]
    assert task.at_destination("SELECT * FROM frozen") == [(1, 0), (3, 0)]
    assert task.at_destination("SELECT * FROM known") == [(1, 1)]
    counted = {table: task.counters(table) for table in ["archive", "frozen", "known"]}
    assert [(it["left_out"], it["conflicts"]) for it in counted.values()] == [(2, 0), (4, 0), (2, 0)]

    task.at_source("INSERT INTO later VALUES (1)", "DROP TABLE archive, frozen")
    task.await_mark()
    assert task.at_destination("SHOW TABLES") == [("archive",), ("known",), ("marks",)]


@BOTH
def test_text_is_written_in_the_chosen_character_set_or_not_at_all(task):
    task.at_source(
        """CREATE TABLE t (code VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY, note TEXT, old CHAR(3) CHARSET latin1,
           mood ENUM('好', 'ß')) CHARSET utf8mb4""",
        "INSERT INTO t VALUES ('a', '数据', 'é', 'ß'), ('A', NULL, NULL, NULL)",
        "CREATE TABLE loose (note VARCHAR(9)) CHARSET utf8mb4",
        "INSERT INTO loose VALUES ('同步'), ('迁移')",
    )
    task.start(charset="gbk").await_caught_up()
    task.at_source(
        "ALTER TABLE t ADD more VARCHAR(9) CHARACTER SET utf8mb4 DEFAULT '库'",
        "UPDATE t SET note = '表' WHERE code = 'A'",
        "DELETE FROM loose WHERE note = '同步'",
    )
    task.await_mark()
    task.assert_rows("SELECT * FROM t", "SELECT * FROM t")
    task.assert_rows("SELECT * FROM loose", "SELECT * FROM loose")
    assert task.at_destination("SELECT HEX(note), HEX(more) FROM t WHERE code = 'a'") == [("CAFDBEDD", "BFE2")]

    task.at_source("UPDATE t SET note = '🙂'")
    task.await_failure("value-changed")
    task.assert_rows("SELECT '数据' UNION SELECT '表'", "SELECT note FROM t")


def test_precheck_refuses_settings_that_would_give_wrong_rows(task):
    task.at_source(
        "CREATE TABLE p (id INT PRIMARY KEY, v INT, w INT AS (v + 1), UNIQUE KEY by_v (v))",
        "CREATE TABLE c (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE)",
    )
    for table, cause in [
        ({"rename": "c"}, "would both be written to"),
        (only("v"), "column id identifies its rows"),
        (only("id", "w"), "column w depends on v"),
        (only("id", "x"), "has no column x"),
        (renamed(("v", "ID")), "two columns would be named ID"),
        ({"where": "v > 0"}, "cannot leave out rows"),
        ({"operations": ["insert"]}, "cannot leave out operations"),
    ]:
        finding = task.select({"name": "p", **table}).precheck()["object-settings"]
        assert (finding["outcome"], cause in finding["found"]) == ("failed", True), finding
    finding = task.select({"name": "p", **only("id")}).precheck()["object-settings"]
    assert (finding["outcome"], finding["details"]) == ("alert", [f"{task.database}.p: by_v is left out"])


GHOST = [
    "CREATE TABLE _t_gho LIKE t",
    "ALTER TABLE _t_gho CHANGE email mail TEXT",
    "INSERT INTO _t_gho SELECT * FROM t",
    "RENAME TABLE t TO _t_20310509140000_del, _t_gho TO t",
]
RENAME = ["ALTER TABLE t CHANGE email mail TEXT"]


@pytest.mark.parametrize(
    ("statements", "settings"),
    [
        (GHOST, {"all_tables": False}),
        (["ALTER TABLE t ADD u CHAR(36) DEFAULT (UUID())", *RENAME], {}),
        (RENAME, {"ddl_operations": []}),
        (["ALTER TABLE t DROP is_private"], {}),
    ],
)
def test_ddl_lets_no_column_slip_out_of_its_mask(task, statements, settings):
    task.at_source(
        "CREATE TABLE t (id INT PRIMARY KEY, email TEXT, is_private INT)", "INSERT INTO t VALUES (1, 'secret', 1)"
    )
    task.select({"name": "t"}, {"name": "marks"}, **settings)
    task.start(etl="e_if(`is_private` == 1, e_set(`email`, 'masked'))").await_caught_up()
    task.at_source(*statements)
    task.await_failure("settings-mismatch")
    assert "secret" not in str(task.peek(f"SELECT * FROM {task.database}.t"))


def test_a_renamed_column_is_followed_in_a_table_that_cannot_be_copied(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, email TEXT, secret TEXT)")
    task.at_destination("CREATE TABLE t (id INT PRIMARY KEY, email TEXT)")
    task.select({"name": "t", **only("id", "email")}).start(existing_tables="proceed").await_caught_up()
    task.at_source("INSERT INTO t VALUES (1, 'a', 's')", *RENAME, "INSERT INTO t VALUES (2, 'b', 's')")
    task.await_failure("settings-mismatch")
    task.select({"name": "t", **only("id", "mail")}).start().await_caught_up()
    task.assert_rows("SELECT id, mail FROM t", "SELECT id, mail FROM t")


def test_the_rows_that_an_archive_keeps_go_only_on_request(task):
    task.at_source(
        "CREATE TABLE t (id INT PRIMARY KEY, email TEXT) PARTITION BY HASH (id) PARTITIONS 2",
        "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')",
    )
    t = {"name": "t", "where": "id < 9", "operations": ["insert", "update"], "ddl_operations": ["alter", "rename"]}
    task.select(t).start().await_caught_up()
    task.at_source("UPDATE t SET id = 9 WHERE id = 1", "ALTER TABLE t TRUNCATE PARTITION p0", "CREATE TABLE bak LIKE t")
    task.await_mark()
    task.kill()
    task.select(t | {"where": "id < 8"}).start().await_failure("copy-needed")
    task.select(t).start().await_mark()
    task.at_source(*GHOST)
    task.await_exit()
    assert task.log.count("[copy-needed]") == 2, task.log
    assert task.at_destination("SELECT id FROM t ORDER BY id") == [(1,), (2,), (3,)]
    task.start(recopy=[{"database": task.database, "table": "t", "round": 1}]).await_caught_up()
    assert task.at_destination("SELECT id, mail FROM t") == [(3, "c")]
