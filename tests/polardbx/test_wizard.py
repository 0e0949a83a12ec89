"""PolarDB-X in the console."""

from playwright.sync_api import expect

from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.steps import button, fill_connection, region
from tests.console.test_oracle_wizard import oracle_draft
from tests.oracle.conftest import oracle, simulator_options
from tests.support.waiting import wait_for

__all__ = ["oracle", "simulator_options"]


def test_the_type_is_checked_and_a_distribution_is_chosen(page, console, task, proxy):
    task.at_source("CREATE TABLE orders (id INT PRIMARY KEY, customer INT, day DATE)")
    page.goto("/")
    button(page, "New task").click()
    source, destination = region(page, "Source"), region(page, "Destination")
    source.get_by_label("Database type").select_option(label="PolarDB-X 2.0")
    fill_connection(source, task.source)
    fill_connection(destination, proxy)
    button(page, "Test connectivity and proceed").click()
    expect(source).to_contain_text("This server is MariaDB")
    expect(destination).to_contain_text("This server is PolarDB-X 2.0 (5.4.19)")
    assert_accessible(page)
    source.get_by_label("Database type").select_option(label="MySQL or MariaDB")
    destination.get_by_label("Database type").select_option(label="PolarDB-X 2.0")
    button(page, "Test connectivity and proceed").click()

    steps.pick_database(page, task.database)
    identifier = page.url.split("/")[-3]
    console.call("save_draft", id=identifier, part={"settings": steps.SMALL_LOG})
    button(page, "Next: Advanced settings").click()
    tables = region(page, "PolarDB-X tables")
    for number, name in enumerate(["gone", "orders"]):
        button(tables, "Choose for a table").click()
        tables.get_by_label("Table").nth(number).fill(name)
    tables.get_by_label("Distribution").last.select_option(label="Partitioned by key")
    button(page, "Next: Precheck").click()
    expect(tables.locator("[data-error]")).to_have_text("Name 1 to 5 columns to partition by.")
    assert_accessible(page)
    tables.get_by_label("Key columns").press_sequentially("customer, day")
    button(tables, "Remove").first.click()
    expect(tables.get_by_label("Key columns")).to_have_value("customer, day")
    button(page, "Next: Precheck").click()

    wait_for(lambda: (console.call("read_setup", id=identifier)["precheck"] or {}).get("ended_at_ms"), "the precheck")
    steps.start(console, identifier)
    wait_for(lambda: task.peek(f"SHOW CREATE TABLE {task.database}.orders"), "the table")
    assert "PARTITION BY KEY(customer, day)" in task.destination.shown(task.database, "orders")


def test_finishing_waits_for_a_binlog_that_trails(console, task_from, proxy):
    task = steps.streaming_task(console, proxy, task_from.destination, task_from.database)
    proxy.cdc.trail = 2
    task_from.at_source("INSERT INTO marks VALUES (7)")
    console.call("command_task", id=task, command="finish")
    wait_for(lambda: steps.summary(console, task)["state"] == "finished", "the end")
    assert task_from.at_destination("SELECT id FROM marks") == [(7,)]


def test_finishing_drops_the_rowid_of_a_keyless_oracle_table(console, oracle, polardbx, proxy):
    oracle.execute("CREATE TABLE visits (page VARCHAR2(9))", "INSERT INTO visits VALUES ('home')")
    task = steps.start(console, oracle_draft(console, oracle, proxy))
    wait_for(lambda: steps.summary(console, task)["stage"] == "stream", "the stream")
    oracle.execute("UPDATE visits SET page = 'cart'")
    console.call("command_task", id=task, command="finish")
    wait_for(lambda: steps.summary(console, task)["state"] == "finished", "the end")
    assert polardbx.execute(f"SELECT * FROM {oracle.schema}.visits") == [("cart",)]
    polardbx.execute(f"DROP DATABASE {oracle.schema}")
