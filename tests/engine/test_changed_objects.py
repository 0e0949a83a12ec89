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
