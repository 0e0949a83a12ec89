"""Several tasks around one server: one-to-many, cascade, and many-to-one with merged tables."""

import copy

from devtools.servers import BINLOG
from tests.support.workload import Workload, fill

ORDERS = "CREATE TABLE {} (id INT AUTO_INCREMENT PRIMARY KEY, code CHAR(9) UNIQUE, total INT NOT NULL)"


def onward(task, name, source, destination):
    """Another task for the same database."""
    other = copy.copy(task)
    other.source, other.destination, other.folder = source, destination, task.folder / name
    other.folder.mkdir()
    other.settings = task.settings | {
        "name": task.database + name,
        "source": source.url,
        "destination": destination.url,
    }
    return other


def test_one_source_feeds_two_destinations_and_one_of_them_a_third(new_task, servers, private_server):
    source, middle = servers("mariadb", "source"), private_server("mariadb", *BINLOG)
    first = new_task(source, middle)
    second = onward(first, "b", middle, servers("mariadb", "destination"))
    beside = onward(first, "c", source, source).select(rename=f"{first.database}_beside")
    beside.marks, second.marks = 1000, 2000
    try:
        with Workload(first, seed=8) as workload:
            for task in [first, beside]:
                task.start()
            first.await_caught_up()
            second.start().await_log("The stream has caught up")
            # On a table with foreign keys, the ALTER and the workload can wait for each other until one times out.
            first.at_source("ALTER TABLE people ADD note TEXT", "CREATE TABLE later (id INT)")
            workload.await_more(100)
        beside.await_caught_up()
        first.assert_exact()
        second.await_running(lambda: second.differences() == [], "the end of the cascade")
        for table in ["accounts", "people", "visits", "orders", "items"]:
            beside.assert_rows(f"SELECT * FROM {table}", f"SELECT * FROM {table}")
    finally:
        second.kill()
        beside.kill()


def test_merged_tables_keep_their_sources_apart(new_task, servers):
    destination = servers("mysql", "destination")
    east, west = (new_task(servers(flavor, "source"), destination) for flavor in ["mariadb", "mysql"])
    everything = f"{east.database}_all"
    west.marks = 1000
    shards = [(east, "orders_1"), (east, "orders_2"), (west, "orders")]
    for task, table in shards:
        task.at_source(ORDERS.format(table) + " COLLATE utf8mb4_bin")
        fill(task, table, f"n, n, n * {len(table)}", 30)
    for task, label in [(east, "east"), (west, "west")]:
        tables = [{"name": table, "rename": "orders", "merge": True} for owner, table in shards if owner is task]
        task.select(*tables, {"name": "marks", "merge": True}, rename=everything)
        task.start(merge={"label": label}).await_caught_up()

    def assert_share(task, table, columns="id, code, total"):
        task.await_caught_up()
        label = f"{task.settings['merge']['label']}/{task.database}.{table}"
        task.assert_rows(
            f"SELECT {columns} FROM {table}", f"SELECT {columns} FROM orders WHERE penstock_source = '{label}'"
        )

    east.at_source("UPDATE orders_1 SET total = 0, id = -id WHERE id < 9", "DELETE FROM orders_2 WHERE id > 20")
    west.at_source("TRUNCATE orders", "INSERT INTO orders VALUES (1, 'w', 5)", "ALTER TABLE orders ADD KEY (total)")
    for shard in shards:
        assert_share(*shard)
    assert "copied again" not in east.log + west.log

    east.at_source("DROP TABLE orders_2", "ALTER TABLE orders_1 ADD note CHAR(3) NOT NULL DEFAULT 'new'")
    assert_share(east, "orders_1", "id, code, total, note")
    west.at_source("INSERT INTO orders VALUES (2, 'x', 6)")
    assert_share(west, "orders")
    assert west.at_destination("SELECT COUNT(*) FROM orders") == [(32,)]

    west.at_source("ALTER TABLE orders DROP total")
    assert_share(west, "orders", "id, code")

    again = west.precheck(name="another")["destination-tables"]
    assert (again["outcome"], "this task's label" in again["found"]) == ("failed", True), again
