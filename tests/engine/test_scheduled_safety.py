"""A scheduled migration whose tables or task file the user changes between its runs, or in the middle of one."""

import pytest

from tests.support.runs import Runs

IN_PLACE = {"type": "same_database"}
SWAP = {"type": "same_database", "swap": True}
TIMESTAMP = {"type": "timestamp", "column": "changed"}
ITEMS = "SELECT id, label FROM items"
MINE = [(77, "mine")]


def create(name):
    changed = "changed TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP"
    return f"CREATE TABLE {name} (id INT PRIMARY KEY, label VARCHAR(40), {changed})"


def filled(name):
    rows = "(1, 'a', '2020-01-01'), (2, 'b', '2020-01-02'), (3, 'c', '2020-01-03')"
    return create(name), f"INSERT INTO {name} VALUES {rows}"


def mine(name):
    return f"DROP TABLE IF EXISTS {name}", create(name), f"INSERT INTO {name} VALUES (77, 'mine', NOW())"


@pytest.fixture
def shop(task):
    task.at_source("DROP TABLE marks", *filled("items"))
    task.settings["tuning"] = {"copy_workers": 1}
    return task


def spoil(shop):
    """Adds a table whose copy fails, after that of `items`."""
    shop.at_source(*filled("spoilt"), "UPDATE spoilt SET label = '订单', changed = changed WHERE id = 1")
    shop.settings["charset"] = "ascii"


def mend(shop):
    shop.at_source("UPDATE spoilt SET label = 'x' WHERE id = 1")


def drop_loaded(runs):
    (loaded,) = (name for name in runs.databases() if "_new_" in name)
    runs.task.destination.execute(f"DROP DATABASE {runs.task.database}{loaded}")


@pytest.mark.parametrize("is_loaded", [False, True])
def test_a_swap_spares_a_table_that_the_task_did_not_make(shop, is_loaded):
    runs = Runs(shop, SWAP)
    runs.succeed()
    shop.at_source(*filled("notes"))
    if is_loaded:
        runs.die_at("run-copied:1")
    shop.at_destination(*mine("notes"))
    assert "which this task did not make" in runs.fail("table-exists")
    assert (shop.at_destination("SELECT id, label FROM notes"), runs.databases()) == (MINE, [""])
    shop.at_destination("DROP TABLE notes")
    runs.die_at("tables-swapped:1")
    assert [runs.succeed()["rows"] for _ in range(2)] == [6, 6]


@pytest.mark.parametrize("failpoint", ["table-copied:1", "run-copied:1"])
def test_a_swap_loads_again_what_was_dropped_after_a_kill(shop, failpoint):
    runs = Runs(shop, SWAP)
    runs.succeed()
    shop.at_source("UPDATE items SET label = 'new'")
    runs.die_at(failpoint)
    drop_loaded(runs)
    runs.succeed()
    shop.assert_rows(ITEMS, ITEMS)


def test_a_half_loaded_table_that_leaves_the_task_is_not_swapped_in(shop):
    shop.at_source(*filled("notes"))
    runs = Runs(shop, SWAP)
    runs.succeed()
    runs.die_at("table-copied:1")
    shop.select({"name": "items"})
    runs.succeed()
    assert len(shop.at_destination("SELECT id FROM notes")) == 3


def test_without_the_schema_phase_a_missing_table_stays_the_users(shop):
    shop.settings |= {"phases": ["full"], "existing_tables": "proceed"}
    shop.at_destination(create("items"))
    runs = Runs(shop, TIMESTAMP)
    runs.succeed()
    shop.at_source(*filled("a"), *filled("b"))
    runs.fail("object-missing")
    shop.at_destination(*mine("a"))
    runs.fail("object-missing")
    assert shop.at_destination("SELECT id, label FROM a") == MINE


@pytest.mark.parametrize("method", [IN_PLACE, TIMESTAMP], ids=["in place", "timestamp"])
def test_a_table_that_the_user_made_after_a_kill_is_left_alone(shop, method):
    spoil(shop)
    runs = Runs(shop, method)
    runs.die_at("table-created:1")
    shop.at_destination(*mine("items"))
    runs.fail("table-exists")
    assert shop.at_destination(ITEMS) == MINE


def test_a_failed_run_drops_filled_tables_only_if_it_has_watched_them(shop):
    spoil(shop)
    runs = Runs(shop, IN_PLACE)
    runs.fail("value-changed")
    assert shop.at_destination("SHOW TABLES") == []
    runs.die_at("table-copied:1")
    shop.at_destination(*mine("items"))
    runs.fail("value-changed")
    assert (shop.at_destination("SHOW TABLES"), shop.at_destination(ITEMS)) == ([("items",)], MINE)


@pytest.mark.parametrize("method", [IN_PLACE, TIMESTAMP], ids=["in place", "timestamp"])
@pytest.mark.parametrize(("failpoint", "clearing"), [("table-copied:1", "TRUNCATE"), ("run-copied:1", "DROP TABLE")])
def test_a_table_that_is_cleared_after_a_kill_is_copied_again(shop, method, failpoint, clearing):
    runs = Runs(shop, method)
    runs.die_at(failpoint)
    shop.at_destination(f"{clearing} items")
    assert runs.succeed()["rows"] == 3
    shop.assert_rows(ITEMS, ITEMS)


@pytest.mark.parametrize("clearing", ["TRUNCATE items", "DROP TABLE spoilt"])
def test_a_failed_first_copy_is_completed_whatever_was_cleared(shop, clearing):
    spoil(shop)
    runs = Runs(shop, TIMESTAMP)
    runs.die_at("table-copied:1")
    runs.fail("value-changed")
    mend(shop)
    shop.at_destination("INSERT INTO items VALUES (77, 'mine', NOW())", clearing)
    runs.succeed()
    assert shop.at_destination(ITEMS) == shop.at_source(ITEMS) + (MINE if "DROP" in clearing else [])
    rows = "SELECT id, label, UNIX_TIMESTAMP(changed) FROM spoilt"
    assert shop.at_destination(rows) == shop.at_source(rows)


def test_a_first_copy_that_is_given_up_keeps_no_watermark_for_half_a_table(shop):
    shop.at_source("INSERT INTO items SELECT seq, seq, '2019-01-01' FROM seq_10_to_400", "ANALYZE TABLE items")
    shop.settings["tuning"] |= {"chunk_rows": 100}
    runs = Runs(shop, TIMESTAMP)
    runs.die_at("slice-committed:1")
    shop.select({"name": "items", "where": "id > 0"})
    runs.die_at("run-copied:1")
    assert [mark["moment"] for _, mark in runs.watermarks] == [None]
    runs.succeed()
    shop.assert_rows(ITEMS, ITEMS)


def test_an_emptied_table_loses_its_watermark_before_a_row_is_written(shop):
    runs = Runs(shop, TIMESTAMP)
    runs.succeed()
    runs.die_at("run-copied:1")
    shop.at_destination("TRUNCATE items")
    runs.die_at("difference-committed:1")
    assert [mark["moment"] for _, mark in runs.watermarks] == [None]
    runs.succeed()
    shop.assert_rows(ITEMS, ITEMS)


@pytest.mark.parametrize(
    ("method", "clearing"), [(IN_PLACE, "TRUNCATE items"), (TIMESTAMP, "DO 0")], ids=["in place", "timestamp"]
)
def test_a_unique_key_that_the_source_has_dropped_fails_the_run(shop, method, clearing):
    shop.at_source("ALTER TABLE items ADD UNIQUE (label)")
    runs = Runs(shop, method)
    runs.succeed()
    shop.at_destination(clearing)
    shop.at_source("ALTER TABLE items DROP KEY label", "INSERT INTO items (id, label) VALUES (4, 'a')")
    assert "unique key" in runs.fail("table-mismatch")
    shop.at_destination("ALTER TABLE items DROP KEY label", clearing)
    runs.succeed()
    shop.assert_rows(ITEMS, ITEMS)


def test_another_method_or_name_is_refused_and_changes_nothing(shop):
    runs = Runs(shop, IN_PLACE)
    runs.die_at("table-copied:1")
    shop.at_destination(*mine("goods"))
    begun, whole = dict(shop.settings), {"database": shop.database}
    for change in (
        {"method": SWAP},
        {"method": TIMESTAMP},
        {"objects": [whole | {"rename": f"{shop.database}_other"}]},
        {"objects": [whole | {"tables": [{"name": "items", "rename": "goods"}]}]},
    ):
        shop.settings = begun | change
        runs.fail("task-changed")
    assert (shop.at_destination("SELECT id, label FROM goods"), runs.databases()) == (MINE, [""])
    shop.assert_rows(ITEMS, ITEMS)


def test_local_times_are_read_again_after_the_sources_clocks_have_gone_back(shop):
    shop.at_source("ALTER TABLE items MODIFY changed DATETIME")
    runs = Runs(shop, TIMESTAMP)
    runs.succeed()
    ((_, mark),) = runs.watermarks
    # The server is shared, so its past changes instead of its zone.
    now, earlier = (f'"utc_offset_minutes":{mark["utc_offset_minutes"] + more}' for more in (0, 60))
    shop.destination.execute(
        f"UPDATE penstock_meta.checkpoints SET value = REPLACE(value, '{now}', '{earlier}') "
        f"WHERE task = '{shop.settings['name']}/runs'"
    )
    shop.at_source("INSERT INTO items VALUES (4, 'again', '2020-01-02 23:10')")
    runs.succeed()
    shop.assert_rows(ITEMS, ITEMS)


def test_a_failed_first_copy_ends_once_the_source_has_dropped_its_table(shop):
    spoil(shop)
    runs = Runs(shop, TIMESTAMP)
    runs.fail("value-changed")
    shop.at_source("DROP TABLE spoilt")
    runs.succeed()
    shop.assert_rows(ITEMS, ITEMS)
