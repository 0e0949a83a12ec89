"""Tables are added, removed, changed and copied again between two runs, and the others are left alone."""

from tests.support.workload import fill


def test_only_the_changed_tables_are_copied(task):
    for table in ["kept", "removed", "added", "narrowed"]:
        task.at_source(f"CREATE TABLE {table} (id INT PRIMARY KEY, v INT)")
        fill(task, table, "n, n", 50)

    def restart(*tables, **settings):
        task.kill()
        for table in ["kept", "removed", "added", "narrowed"]:
            task.at_source(f"UPDATE {table} SET v = v + 1")
        listed = [{"name": "marks"}, {"name": "kept"}, *tables]
        return task.start(objects=[{"database": task.database, "tables": listed}], **settings)

    restart({"name": "removed"}, {"name": "narrowed"}).await_caught_up()
    task.at_destination("INSERT INTO kept VALUES (-1, 0)")
    now = [{"name": "added"}, {"name": "narrowed", "where": "id <= 5"}]
    restart(*now).await_caught_up()
    task.at_source("UPDATE added SET v = -v", "UPDATE removed SET v = 0")
    task.await_mark()
    task.assert_rows("SELECT * FROM added", "SELECT * FROM added")
    task.assert_rows("SELECT * FROM narrowed WHERE id <= 5", "SELECT * FROM narrowed")
    task.assert_rows("SELECT * FROM kept UNION SELECT -1, 0", "SELECT * FROM kept")
    task.assert_rows("SELECT id, id + 1 FROM removed", "SELECT * FROM removed")

    # A refused change leaves the task as it was.
    restart(*now, {"name": "removed"}).await_failure("table-exists")
    restart({"name": "narrowed", "where": "typo = 1"}).await_failure("settings-mismatch")
    restart(*now, recopy=[{"database": task.database, "table": "kept", "round": 1}]).await_caught_up()
    task.assert_rows("SELECT * FROM kept", "SELECT * FROM kept")
    restart(*now).await_caught_up()
    task.assert_rows("SELECT * FROM added", "SELECT * FROM added")
    assert task.log.count("will be copied again") == 2, task.log


def test_a_checkpoint_without_settings_goes_on(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY)", "CREATE TABLE gone (id INT)")
    tables = [{"name": name} for name in ["t", "marks", "gone"]]
    task.start(objects=[{"database": task.database, "tables": tables}]).await_caught_up()
    task.stop()
    # As the first release left it.
    older = (
        "JSON_REMOVE(CONVERT(value USING utf8mb4), '$.header.settings', '$.header.recopy', '$.counters[1].left_out')"
    )
    task.destination.execute(f"UPDATE penstock_meta.checkpoints SET value = {older} WHERE task = '{task.database}'")
    assert "settings" not in task.checkpoint("header")[0]
    next(task.data_dir.rglob("selection")).unlink()
    task.at_source("INSERT INTO t VALUES (1)", "DROP TABLE gone")
    task.start().assert_exact()
    assert "copied again" not in task.log


def test_foreign_keys_follow_removed_and_renamed_tables(task):
    child = "CREATE TABLE {0} (id INT PRIMARY KEY, CONSTRAINT to_{0} FOREIGN KEY (id) REFERENCES p (id) {1})"
    children = {"removed": "ON DELETE CASCADE", "moved": "ON DELETE CASCADE", "archive": ""}
    task.at_source("CREATE TABLE p (id INT PRIMARY KEY)", *[child.format(*pair) for pair in children.items()])
    for table in ["p", *children]:
        task.at_source(f"INSERT INTO {table} VALUES (1), (2)")
    task.start().await_caught_up()
    task.kill()
    tables = [{"name": "marks"}, {"name": "p"}, {"name": "moved", "rename": "anew"}]
    task.select(*tables, {"name": "archive", "operations": ["insert"]}, all_tables=False).start().await_caught_up()
    task.at_source("DELETE FROM archive", "DELETE FROM p WHERE id = 1")
    task.await_mark()
    counts = [task.at_destination(f"SELECT COUNT(*) FROM {table}")[0][0] for table in ["p", "anew", *children]]
    assert counts == [1, 1, 2, 2, 2]
