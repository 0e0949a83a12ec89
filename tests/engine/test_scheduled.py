import contextlib
import threading

import pytest

from devtools.servers import PASSWORD
from tests.support.runs import Runs

FIRST, SECOND, THIRD = (f"_203105{day:02}_02_30_00" for day in (9, 10, 11))
ITEMS = "SELECT id, label FROM items"
both_products = pytest.mark.parametrize("flavor", ["mariadb", "mysql"])


@pytest.fixture
def shop(task):
    task.at_source(
        "DROP TABLE marks",
        "CREATE TABLE items (id INT PRIMARY KEY, label VARCHAR(40), UNIQUE (label), "
        "changed TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP, KEY (changed))",
        "INSERT INTO items VALUES (1, 'a', '2020-01-01'), (2, 'b', '2020-01-02'), (3, 'c', '2020-01-03')",
        "CREATE VIEW labels AS SELECT label FROM items",
        "CREATE TRIGGER keep_label BEFORE INSERT ON items FOR EACH ROW SET NEW.label = NEW.label",
    )
    return task


def test_each_time_makes_a_database_and_only_the_tasks_own_old_ones_go(shop):
    runs = Runs(shop, {"type": "new_database", "keep": 2})
    shop.destination.execute(f"CREATE DATABASE {shop.database}_20200101_00_00_00")
    shop.start().await_log("The next run is at 2031-05-09 02:30 +08:00")
    for number, day in enumerate((9, 10, 11), 1):
        shop.at_source(f"UPDATE items SET label = 'day {day}' WHERE id = 1")
        runs.clock.set(f"2031-05-{day:02}T02:30:05+08:00")
        shop.await_log(f"Run {number} has ended. Rows written: 3.")
    assert runs.databases() == ["_20200101_00_00_00", SECOND, THIRD]
    for stamp, label in [(SECOND, "day 10"), (THIRD, "day 11")]:
        assert (label,) in shop.destination.execute(f"SELECT * FROM {shop.database}{stamp}.labels")
    assert shop.destination.execute(f"SHOW TRIGGERS FROM {shop.database}{THIRD}")


@pytest.mark.parametrize(("missed", "made"), [("run_once", [THIRD]), ("skip", [])])
def test_a_schedule_outlives_a_kill_and_missed_times_are_made_up_once_or_skipped(shop, missed, made):
    runs = Runs(shop, {"type": "new_database"}, missed=missed)
    shop.start().await_log("The next run is at")
    shop.kill()
    runs.clock.set("2031-05-11T09:00+08:00")
    shop.start().await_log("The next run is at 2031-05-12 02:30")
    assert runs.databases() == made
    assert [run["outcome"] for run in runs.history] == ["missed", "missed", "succeeded" if made else "missed"]


def test_a_time_that_comes_during_a_run_waits_for_its_end(shop):
    runs = Runs(shop, {"type": "new_database"})
    shop.start().await_log("The next run is at")
    with shop.source.connect(shop.database) as locker:
        locker.query("LOCK TABLES items WRITE")
        runs.clock.set("2031-05-09T02:30+08:00")
        shop.await_log("Run 1 has begun")
        runs.clock.set("2031-05-10T02:31:30+08:00")
        assert "Another process runs this task" in runs.now().stderr
        assert len(runs.history) == 1
    shop.await_log("Run 2 has ended")
    assert shop.log.index("Run 1 has ended") < shop.log.index("Run 2 has begun")
    assert (runs.databases(), runs.history[1]["trigger"]) == ([FIRST, SECOND], "made_up")


@pytest.mark.parametrize("failpoint", ["table-created:1", "table-copied:1", "run-copied:1", "run-ended:1"])
def test_a_killed_run_goes_on_into_the_same_database(shop, failpoint):
    runs = Runs(shop, {"type": "new_database", "keep": 1})
    runs.die_at(failpoint)
    runs.clock.set("2031-05-09T01:00+08:00")
    assert runs.succeed() == {"rows": 3, "dirty_rows": 0, "databases": [f"{shop.database}_20310509_00_00_00"]}
    assert (runs.databases(), len(runs.history)) == (["_20310509_00_00_00"], 1)
    assert shop.destination.execute(f"SELECT COUNT(*) FROM {shop.database}_20310509_00_00_00.labels") == [(3,)]


def test_a_failed_run_leaves_no_database_and_costs_no_older_one(shop):
    runs = Runs(shop, {"type": "new_database", "keep": 1})
    shop.settings["charset"] = "ascii"
    runs.succeed()
    shop.at_source("UPDATE items SET label = '订单' WHERE id = 1")
    runs.clock.set("2031-05-09T01:00+08:00")
    runs.fail("value-changed")
    shop.destination.execute(f"CREATE DATABASE {shop.database}_20310509_01_00_00")
    assert "which this task did not make" in runs.fail("table-exists")
    assert runs.databases() == ["_20310509_00_00_00", "_20310509_01_00_00"]


def test_the_precheck_covers_the_name_the_space_and_grants_for_every_run(shop):
    Runs(shop, {"type": "new_database", "keep": 6})
    found = shop.precheck()
    assert found["run-databases"]["outcome"] == "passed"
    assert "7 copies" in found["destination-space"]["found"]
    user = f"{shop.database}_writer"
    shop.destination.execute(f"CREATE USER {user} IDENTIFIED BY '{PASSWORD}'")
    shop.settings["destination"] = shop.destination.url.replace("penstock:", f"{user}:")
    grants = shop.precheck()["destination-privileges"]["sql"]
    assert f"`{shop.database}\\_%`.*" in grants
    shop.destination.execute(*grants.splitlines())
    assert shop.precheck()["destination-privileges"]["outcome"] == "passed"
    shop.settings["objects"][0]["rename"] = "n" * 47
    assert "at most 46" in shop.precheck()["run-databases"]["remedy"]


def test_the_same_database_has_to_be_cleared_between_runs(shop):
    runs = Runs(shop, {"type": "same_database"})
    runs.succeed()
    shop.at_source("DELETE FROM items WHERE id = 1")
    assert "has not been cleared" in runs.fail("table-exists")
    assert len(shop.at_destination(ITEMS)) == 3
    for clearing in ("TRUNCATE items", f"DROP DATABASE {shop.database}"):
        shop.at_destination(clearing)
        assert runs.succeed()["rows"] == 2
        shop.assert_rows("SELECT * FROM labels", "SELECT * FROM labels")


@both_products
def test_a_swap_never_shows_readers_an_empty_table(shop):
    shop.at_source(
        "CREATE TABLE parts (id INT PRIMARY KEY, item INT, "
        "CONSTRAINT of_item FOREIGN KEY (item) REFERENCES items (id))",
        "INSERT INTO parts VALUES (1, 2)",
    )
    runs, seen, done = Runs(shop, {"type": "same_database", "swap": True}), set(), threading.Event()
    runs.succeed()

    def read():
        with shop.destination.connect(shop.database) as connection, connection.cursor() as cursor:
            while not done.wait(0.002):
                try:
                    cursor.execute("SELECT (SELECT COUNT(*) FROM labels), (SELECT COUNT(*) FROM parts)")
                    seen.add(cursor.fetchone())
                except Exception as error:
                    seen.add(str(error))

    reader = threading.Thread(target=read)
    reader.start()
    with contextlib.ExitStack() as stack:
        stack.callback(reader.join)
        stack.callback(done.set)
        shop.at_source("DELETE FROM items WHERE id = 1", "INSERT INTO parts VALUES (2, 3)")
        runs.die_at("run-copied:1")
        runs.die_at("tables-swapped:1")
        runs.succeed()
    assert seen == {(3, 1), (2, 2)}
    assert runs.databases() == [""]
    assert "REFERENCES `items`" in shop.at_destination("SHOW CREATE TABLE parts")[0][1]


def test_a_swap_refuses_to_take_a_strangers_foreign_key_along(shop):
    shop.at_destination("CREATE TABLE items (id INT PRIMARY KEY)", "INSERT INTO items VALUES (7)")
    runs = Runs(shop, {"type": "same_database", "swap": True})
    assert shop.precheck()["destination-tables"]["risk"] == "Their rows are lost."
    runs.succeed()
    shop.at_destination("CREATE TABLE notes (item INT, FOREIGN KEY (item) REFERENCES items (id))")
    assert shop.precheck()["swap"]["outcome"] == "failed"
    assert "notes has the foreign key" in runs.fail("table-mismatch")
    assert (runs.databases(), len(shop.at_destination(ITEMS))) == ([""], 3)


@both_products
def test_differentials_bring_what_moved_and_no_deletes(shop):
    runs = Runs(shop, {"type": "timestamp", "column": "changed"})
    shop.at_source("INSERT INTO items VALUES (9, 'far', '2037-01-01')")
    assert runs.succeed()["rows"] == 4
    shop.at_source(
        "INSERT INTO items VALUES (4, 'equal', '2020-01-03'), (5, 'none', NULL)",
        "UPDATE items SET label = 'unseen', changed = changed WHERE id = 1",
        "DELETE FROM items WHERE id = 2",
        "CREATE TABLE later (id INT PRIMARY KEY, changed DATETIME NOT NULL)",
        "INSERT INTO later VALUES (1, NOW())",
    )
    assert runs.succeed()["rows"] == 5
    expected = {1: "a", 2: "b", 3: "c", 4: "equal", 5: "none", 9: "far"}
    assert dict(shop.at_destination(ITEMS)) == expected
    shop.at_source(
        "UPDATE items SET label = 'swapping' WHERE id = 3",
        "UPDATE items SET label = 'c' WHERE id = 4",
        "UPDATE items SET label = 'equal' WHERE id = 3",
        "SET sql_mode = ''",
        "INSERT INTO later VALUES (2, 0), (3, NOW())",
    )
    runs.succeed()
    assert dict(shop.at_destination(ITEMS)) == expected | {3: "equal", 4: "c"}
    shop.assert_rows("SELECT * FROM later", "SELECT * FROM later")


@both_products
def test_a_transaction_that_commits_late_is_not_lost(shop):
    runs = Runs(shop, {"type": "timestamp", "column": "changed", "overlap_seconds": 1})
    with shop.source.connect(shop.database) as late:
        late.query("BEGIN")
        late.query("INSERT INTO items (id, label) VALUES (4, 'late')")
        # Longer than the overlap and its rounding, so that only the transaction's age can cover it.
        shop.at_source("DO SLEEP(4.1)", "INSERT INTO items (id, label) VALUES (5, 'prompt')")
        assert runs.succeed()["rows"] == 4
        late.commit()
    assert runs.succeed()["rows"] == 2
    shop.assert_rows(ITEMS, ITEMS)


@pytest.mark.parametrize("failpoint", ["difference-committed:1", "differences-written:1"])
def test_a_kill_loses_no_difference_and_leaves_the_watermark(shop, failpoint):
    runs = Runs(shop, {"type": "timestamp", "column": "changed"})
    runs.succeed()
    before = runs.watermarks
    shop.at_source("INSERT INTO items SELECT seq, seq, '2021-01-01' + INTERVAL seq DAY FROM seq_10_to_99")
    shop.settings["throttle"] = {"copy_rows_per_second": 200}
    runs.die_at(failpoint)
    assert runs.watermarks == before
    runs.succeed()
    shop.assert_rows(ITEMS, ITEMS)
    assert runs.watermarks != before
    assert runs.succeed()["rows"] == 1


def test_a_failed_run_leaves_the_watermark_and_a_changed_table_is_read_whole(shop):
    runs = Runs(shop, {"type": "timestamp", "column": "changed"})
    shop.select({"name": "items", "rename": "goods", "where": "id > 1"})
    runs.succeed()
    before = runs.watermarks
    shop.at_source("ALTER TABLE items ADD price INT DEFAULT 5", "INSERT INTO items (id) VALUES (4)")
    assert "lacks column price" in runs.fail("table-mismatch")
    assert runs.watermarks == before
    shop.at_destination("ALTER TABLE goods ADD price INT")
    runs.succeed()
    shop.assert_rows("SELECT id, price FROM items WHERE id > 1", "SELECT id, price FROM goods")
    shop.at_destination("TRUNCATE goods")
    assert runs.succeed()["rows"] == 3


def test_differentials_take_over_a_table_only_if_told_to(shop):
    runs = Runs(shop, {"type": "timestamp", "column": "changed"})
    shop.at_destination(shop.at_source("SHOW CREATE TABLE items")[0][1], "INSERT INTO items VALUES (1, 'stale', NOW())")
    assert shop.precheck()["destination-tables"]["outcome"] == "failed"
    shop.settings["existing_tables"] = "proceed"
    runs.succeed()
    shop.assert_rows(ITEMS, ITEMS)


def test_the_precheck_of_differentials_needs_the_column_a_key_and_no_foreign_key(shop):
    shop.at_source(
        "CREATE TABLE keyless (changed DATETIME)",
        "CREATE TABLE child (id INT PRIMARY KEY, changed DATETIME, FOREIGN KEY (id) REFERENCES items (id))",
        "CREATE TABLE timeless (id INT PRIMARY KEY)",
        "CREATE TABLE numeric_time (id INT PRIMARY KEY, changed INT)",
        "CREATE TABLE other (id INT PRIMARY KEY, at DATETIME)",
    )
    own = [{"database": shop.database, "table": "other", "column": "AT"}]
    Runs(shop, {"type": "timestamp", "column": "changed", "tables": own})
    found = shop.precheck()
    faults = [detail.removeprefix(f"{shop.database}.")[:28] for detail in found["timestamp-columns"]["details"]]
    assert faults == [
        "child has the foreign key ch",
        "keyless has no primary key, ",
        "numeric_time.changed is int(",
        "timeless has no column chang",
    ]
    assert found["late-commits"]["outcome"] == "passed"
    user = f"{shop.database}_reader"
    shop.source.execute(
        f"CREATE USER {user} IDENTIFIED BY '{PASSWORD}'", f"GRANT SELECT ON {shop.database}.* TO {user}"
    )
    assert shop.precheck(source=shop.source.url.replace("penstock:", f"{user}:"))["late-commits"]["outcome"] == "alert"
