"""`penstock verify` finds every difference, and none where there is none."""

import pytest

from tests.support.workload import Workload, fill

both_flavors = pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
ONCE = {"phases": ["schema", "full"]}


def counts(table):
    return table["missing"], table["surplus"], table["changed"]


def copy_subtle_tables(task):
    task.at_source(
        "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9) COLLATE utf8mb4_general_ci, f FLOAT, b BLOB, u INT UNIQUE)",
        "CREATE TABLE named (name VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY)",
        "CREATE TABLE bag (s VARCHAR(9) COLLATE utf8mb4_general_ci, f FLOAT)",
        "INSERT INTO named VALUES ('a'), ('b')",
        "INSERT INTO bag VALUES ('twice', 0.1), ('twice', 0.1), ('x', NULL), ('X', NULL)",
    )
    fill(task, "t", "n, 'a', 1, x'00ff275c0d0a', n", 2500)
    task.at_source("UPDATE t SET s = NULL WHERE id = 3")
    assert task.start(**ONCE).await_exit() == 0
    task.assert_verified()
    task.at_destination(
        "UPDATE t SET s = 'A' WHERE id = 1",
        "UPDATE t SET s = 'a ' WHERE id = 2",
        "UPDATE t SET s = '' WHERE id = 3",
        "UPDATE t SET f = 1.00000012 WHERE id = 4",
        "DELETE FROM t WHERE id = 2000",
        "INSERT INTO t (id, u) VALUES (9999, 2000)",
        "UPDATE named SET name = 'A' WHERE name = 'a'",
        "DELETE FROM bag WHERE s = 'twice'",
        "INSERT INTO bag VALUES ('pair', 0.1), ('pair', 0.1)",
        "UPDATE bag SET s = 'x' WHERE s = 'x'",
    )


@both_flavors
def test_subtle_differences_are_shown_and_repaired(task):
    copy_subtle_tables(task)
    code, found = task.verify()
    assert (code, found["verdict"], found["rows_compared"]) == (1, "different", 2506)
    tables = found["tables"]
    assert [counts(tables[it]) for it in ("t", "named", "bag", "marks")] == [(1, 1, 4), (1, 1, 0), (3, 3, 0), (0, 0, 0)]
    changed = [
        (it["key"], at, it["source"][at], it["destination"][at])
        for it in tables["t"]["samples"]
        for at in it["differing"]
    ]
    assert sorted(changed) == [
        ("id = 1", 1, "a", "A"),
        ("id = 2", 1, "a", "a "),
        ("id = 3", 1, None, ""),
        ("id = 4", 2, "1", "1.0000001"),
    ]
    assert 'id = 2: s is "a" at the source, "a " at the destination' in task.call("verify").stdout
    assert task.differences()

    code, found = task.verify("--repair")
    assert (code, sum(table["repaired"] for table in found["tables"].values())) == (0, 14)
    assert task.differences() == []


@both_flavors
def test_the_exported_sql_repairs(task):
    copy_subtle_tables(task)
    assert task.verify("--sql", "repair.sql")[0] == 1
    task.destination.run_script((task.folder / "repair.sql").read_text(), "mysql")
    assert task.differences() == []


def test_schema_differences(task):
    task.at_source(*(f"CREATE TABLE {name} (id INT PRIMARY KEY, v VARCHAR(9), UNIQUE KEY k (v))" for name in "abcd"))
    assert task.start(**ONCE).await_exit() == 0
    task.at_destination(
        "DROP TABLE a", "ALTER TABLE b DROP v", "ALTER TABLE c MODIFY v VARCHAR(5)", "DROP INDEX k ON d"
    )
    code, found = task.verify("--repair")
    said = {name: " ".join(table["schema_differences"]) for name, table in found["tables"].items()}
    assert (code, said["marks"]) == (1, "")
    for table, cause in {"a": "no such table", "b": "column v", "c": "varchar(5)", "d": "(v)"}.items():
        assert cause in said[table].lower()


def test_it_cannot_tell_without_a_server_or_before_the_copy_has_ended(task, to_destination):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (77)")
    to_destination.hold_at(b"(77)")
    task.start(**ONCE)
    to_destination.await_hold()
    code, found = task.verify()
    assert (code, found["tables"]["t"]["problem"]["code"]) == (2, "undecided")
    to_destination.close()
    code, found = task.verify()
    assert (code, found["problem"]["code"]) == (2, "connection")


def test_under_renames_filters_scripts_and_merges(task):
    for name in ("t", "north", "south", "archive"):
        task.at_source(f"CREATE TABLE {name} (id INT PRIMARY KEY, s VARCHAR(20) CHARSET latin1, secret INT)")
        fill(task, name, "n, CONCAT('é', n), n", 50)
    columns = [{"name": "id", "rename": "number"}, {"name": "s"}]
    task.select(
        {"name": "t", "rename": "u", "where": "id % 2 = 0", "columns": columns},
        *({"name": name, "rename": "both", "merge": True} for name in ("north", "south")),
        {"name": "archive", "operations": ["insert", "update"]},
        rename=f"{task.database}_copy",
    )
    task.start(etl="e_set(`s`, str_upper(`s`), `seen`, dt_now())", charset="utf8mb4").await_caught_up()
    task.at_source(
        "DELETE FROM archive WHERE id < 9", "UPDATE t SET id = 101 WHERE id = 2", "DELETE FROM north WHERE id = 1"
    )
    task.assert_verified()
    task.at_destination(
        "INSERT INTO u (number) VALUES (3)",
        "DELETE FROM `both` WHERE id = 7",
        "UPDATE archive SET secret = 0 WHERE id = 9",
    )
    code, found = task.verify("--repair")
    assert [counts(found["tables"][it]) for it in ("t", "north", "south", "archive")] == [
        (0, 1, 0),
        (1, 0, 0),
        (1, 0, 0),
        (0, 0, 1),
    ]
    assert code == 0
    assert task.at_destination("SELECT s FROM `both` WHERE id = 7") == [("É7",)] * 2
    assert task.at_destination("SELECT COUNT(*) FROM archive") == [(50,)]


@pytest.mark.parametrize(("flavor", "shares"), [("mariadb", False), ("mysql", False), ("mariadb", True)])
def test_while_the_source_is_written_to(task, shares):
    if shares:
        task.share_every_batch()
    workload = Workload(task, seed=5)
    task.at_source("CREATE TABLE hot (id INT PRIMARY KEY, n INT)", "INSERT INTO hot VALUES (1, 0)")
    statements = workload.statements
    workload.statements = lambda: [*statements(), "UPDATE hot SET n = n + 1"]
    with workload:
        task.start().await_caught_up()
        task.assert_verified()
        task.at_destination("INSERT INTO accounts VALUES (-1, 0)", "INSERT INTO visits VALUES (-1, 'x')")
        task.at_source("SET sql_log_bin = 0", "INSERT INTO people VALUES (-1, 'unlogged', 0)")
        code, found = task.verify("--repair")
        differing = {name: counts(table) for name, table in found["tables"].items() if any(counts(table))}
        assert (code, differing) == (0, {"accounts": (0, 1, 0), "visits": (0, 1, 0), "people": (1, 0, 0)})
    task.assert_exact()


def test_a_stopped_task_is_not_repaired_ahead_of_its_stream(task):
    task.at_source("CREATE TABLE bag (v INT)", "CREATE TABLE still (v INT)", "INSERT INTO still VALUES (1)")
    task.start().await_caught_up()
    task.stop()
    task.at_source("INSERT INTO bag VALUES (1)")
    task.at_destination("DELETE FROM still")
    code, found = task.verify("--repair")
    assert (code, found["tables"]["bag"]["repaired"], found["tables"]["still"]["repaired"]) == (1, 0, 1)
    task.start().assert_exact()
