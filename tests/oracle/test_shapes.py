"""Other names, merges and fewer operations for Oracle's partial rows, and tables that are added later."""

from tests.oracle.support.workload import fill

MEMOS = "CREATE TABLE {} (id NUMBER(9) PRIMARY KEY, title VARCHAR2(20) UNIQUE, secret VARCHAR2(9), body CLOB)"


def test_renamed_merged_and_added_tables_follow_keys_that_collide_in_passing(task, oracle):
    for table in ["a", "b", "known", "late"]:
        task.at_source(MEMOS.format(table))
        fill(oracle, table, f"n, '标题' || n, 's', '{table} 正文 ' || n", 20)
    columns = [{"name": "ID", "rename": "number"}, {"name": "TITLE"}, {"name": "BODY"}]
    tables = [{"name": name, "rename": "memos", "merge": True, "columns": columns} for name in "AB"]
    tables += [{"name": "MARKS"}, {"name": "KNOWN", "operations": ["update", "delete"]}]
    objects = [{"database": task.database, "rename": f"{task.database}_all".lower(), "tables": tables}]
    task.start(objects=objects, charset="gbk", oracle={"name_case": "lower"}).await_caught_up()

    for table in ["a", "known"]:
        task.at_source(f"INSERT INTO {table} VALUES (50, 'new', 's', 'new')", f"UPDATE {table} SET id = id + 1")
    task.at_source("DELETE FROM b WHERE id > 3")
    task.await_mark()
    for table in "ab":
        query = f"SELECT number, title, body FROM memos WHERE penstock_source LIKE '%.{table}' ORDER BY 1"
        wanted = [(n + (table == "a"), f"标题{n}", f"{table} 正文 {n}") for n in range(1, 21 if table == "a" else 4)]
        assert task.at_destination(query) == wanted + [(51, "new", "new")] * (table == "a"), task.log
    assert task.at_destination("SELECT MIN(id), MAX(id), COUNT(body) FROM known") == [(2, 21, 20)]

    task.at_source("ALTER TABLE known ADD (extra VARCHAR2(9) DEFAULT '新')", "ALTER TABLE known DROP COLUMN secret")
    task.await_mark()
    assert task.at_destination("SELECT DISTINCT HEX(extra) FROM known") == [("D0C2",)]

    task.stop()
    tables.append({"name": "LATE"})
    task.at_source("TRUNCATE TABLE b", "UPDATE late SET id = -id")
    task.start().await_caught_up()
    task.at_source("DELETE FROM late WHERE id < -2")
    task.await_mark()
    assert task.at_destination("SELECT id FROM late ORDER BY 1") == [(-2,), (-1,)]
    assert task.at_destination("SELECT COUNT(*) FROM memos") == [(21,)]
    assert "will be copied again" not in task.log
