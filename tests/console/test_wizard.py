import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from devtools.console import Refused, connection_form
from tests.console import steps
from tests.console.steps import button, expect_heading, fill_connection, region, wait_until_saved
from tests.support.comparison import differences, quote


@contextmanager
def busy(source, database):
    def write():
        while not done.wait(0.02):
            source.execute(
                "BEGIN",
                "INSERT INTO items (label) VALUES ('new')",
                "UPDATE items SET label = UUID() WHERE id = 1",
                "INSERT INTO visits VALUES (NOW(6))",
                "COMMIT",
                database=database,
            )

    done = threading.Event()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            yield
        finally:
            done.set()
        writing.result()


@pytest.fixture
def statement_format(source):
    source.execute("SET GLOBAL binlog_format = 'STATEMENT'")
    yield
    source.execute("SET GLOBAL binlog_format = 'ROW'")


@pytest.mark.usefixtures("statement_format")
def test_from_the_wizard_to_equal_ends(page, console, source, destination, database):
    source.execute("CREATE TABLE visits (at DATETIME(6))", "INSERT INTO visits VALUES (NOW())", database=database)
    page.goto("/")
    button(page, "New task").click()
    expect(page.get_by_label("Task name")).to_have_value(re.compile(r"sync-\d{8}-\d{6}"))
    page.get_by_label("Task name").fill("Shop to reporting")
    fill_connection(region(page, "Source"), source)
    fill_connection(region(page, "Destination"), destination)
    button(page, "Test connectivity and proceed").click()

    for phase in ("Schema", "Full copy", "Incremental stream"):
        expect(page.get_by_label(phase, exact=True)).to_be_checked()
    steps.pick_database(page, database)
    expect(page.get_by_role("group", name="Selected")).to_contain_text("2 tables")
    console.call("save_draft", id=page.url.split("/")[-3], part={"settings": steps.SMALL_LOG})
    button(page, "Next: Advanced settings").click()
    page.get_by_label("Environment tag").select_option(label="Staging")
    button(page, "Next: Precheck").click()

    failed = page.get_by_role("listitem", name="Binlog format is ROW")
    expect(page.get_by_text("Mend 1 failed item")).to_be_visible()
    expect(failed).to_contain_text("Failed")
    expect(button(failed, "Ignore")).to_have_count(0)
    expect(button(page, "Next: Review")).to_be_disabled()
    button(failed, "View details").click()
    source.run_script(failed.locator("pre").inner_text(), database)
    button(page, "Precheck again").click()
    expect(page.get_by_text("Mend or ignore 1 alert")).to_be_visible()
    expect(failed).to_contain_text("Passed")

    expect(button(page, "Next: Review")).to_be_disabled()
    button(page.get_by_role("listitem", name="Tables without a key"), "Ignore").click()
    expect(page.get_by_role("dialog")).to_contain_text("The risk")
    button(page, "Accept the risk and ignore").click()
    expect(page.get_by_role("group", name="Success rate")).to_contain_text("100%")
    button(page, "Next: Review").click()

    expect(page.get_by_text("Nothing else should write to the destination's tables")).to_be_visible()
    expect(region(page, "Settings")).to_contain_text("Tables without a key")
    with busy(source, database):
        button(page, "Start task").click()
        expect_heading(page, "Shop to reporting")
        expect(page.get_by_role("group", name="Changes applied")).to_have_text(re.compile(r"[1-9]"))
        expect(page.get_by_role("row", name=f"{database}.visits")).to_contain_text("Streaming")
    expect(region(page, "Events")).to_contain_text('Ignored the alert "Tables without a key"')

    page.get_by_role("link", name="Tasks", exact=True).click()
    row = page.get_by_role("row", name="Shop to reporting")
    expect(row).to_contain_text(re.compile(r"Staging.*Running.*Schema100%Copy100%StreamIn step"))
    steps.wait_until_equal(source, destination, database)
    assert differences(source, destination, database) == []


def test_a_half_filled_draft_survives_a_reload(page, console, source, destination, database):
    page.goto("/")
    button(page, "New task").click()
    page.get_by_label("Task name").fill("half done")
    fill_connection(region(page, "Source"), source)
    region(page, "Destination").get_by_label("Port").fill("33o6")
    wait_until_saved(page)
    page.reload()
    expect(page.get_by_label("Task name")).to_have_value("half done")
    expect(region(page, "Destination").get_by_label("Port")).to_have_value("33o6")
    expect(region(page, "Source").get_by_label("Password")).to_have_value("")

    fill_connection(region(page, "Destination"), destination)
    button(page, "Test connectivity and proceed").click()
    page.get_by_label("Search databases and tables").fill(f"{database}.ITE")
    page.get_by_role("checkbox", name="items").check()
    page.get_by_label("Full copy", exact=True).uncheck()
    page.get_by_label("Ignore errors and proceed").check()
    wait_until_saved(page)
    page.reload()
    expect(page.get_by_text("The stream has no baseline.")).to_be_visible()
    expect(page.get_by_label("Ignore errors and proceed")).to_be_checked()
    expect(button(page, "Remove items")).to_be_visible()

    page.goto("/")
    page.get_by_role("link", name="Continue the setup").click()
    expect_heading(page, "Objects")


def test_errors_stand_by_their_fields(page, console, source, destination, database):
    task = steps.draft(console, source, destination, database)
    page.goto(f"/tasks/{task}/setup/settings")
    page.get_by_label("Failed connections").fill("10")
    button(page, "Next: Precheck").click()
    expect(page.get_by_label("Other issues")).to_have_accessible_description(re.compile("less than the retry time"))

    page.goto(f"/tasks/{task}/setup/objects")
    button(page, "Clear").click()
    button(page, "Next: Advanced settings").click()
    expect(region(page, "Databases and tables")).to_contain_text("Choose at least one database or table.")

    page.goto(f"/tasks/{task}/setup/connections")
    port = region(page, "Source").get_by_label("Port")
    port.fill("70000")
    button(page, "Test connectivity and proceed").click()
    expect(port).to_have_accessible_description("Enter a number from 1 to 65535.")
    fill_connection(region(page, "Source"), source, password="wrong")
    button(page, "Test connectivity and proceed").click()
    expect(region(page, "Source").get_by_role("alert")).to_contain_text("Access denied")
    expect(region(page, "Destination")).to_contain_text("Connected to MariaDB")


def test_a_step_cannot_be_skipped(page, console):
    page.goto(f"/tasks/{console.call('create_draft')}/setup/review")
    expect_heading(page, "Source and destination")


def test_saved_connections(page, console, source, destination):
    console.call("save_connection", name="reporting", form=connection_form(destination))
    page.goto("/")
    button(page, "New task").click()
    fill_connection(region(page, "Source"), source)
    button(region(page, "Source"), "Save as…").click()
    page.get_by_role("dialog").get_by_label("Name").fill("reporting")
    button(page, "Test and save").click()
    expect(page.get_by_role("dialog")).to_contain_text("A saved connection has this name.")
    page.get_by_role("dialog").get_by_label("Name").fill("shop")
    button(page, "Test and save").click()
    region(page, "Source").get_by_label("Saved connection").select_option(label="shop")
    region(page, "Destination").get_by_label("Saved connection").select_option(label="reporting")
    button(page, "Test connectivity and proceed").click()
    expect_heading(page, "Objects")
    task = page.url.split("/")[-3]

    page.get_by_role("link", name="Connections", exact=True).click()
    button(page.get_by_role("row", name="shop"), "Delete").click()
    button(page, "Delete connection").click()
    expect(page.get_by_role("row", name="shop")).to_have_count(0)
    assert "Ok" in console.call("test_connectivity", id=task)["source"]


def test_an_ignored_alert_is_kept_and_can_be_undone(page, console, source, destination, database):
    source.execute("CREATE TABLE keyless (n INT)", database=database)
    task = steps.draft(console, source, destination, database)
    steps.precheck(console, task)
    console.call("ignore_alert", id=task, check="table-keys", ignored=True)
    console.stop()
    console.start()
    page.goto(f"/tasks/{task}/setup/precheck")
    alert = page.get_by_role("listitem", name="Tables without a key")
    expect(alert).to_contain_text("Ignored")
    expect(button(page, "Next: Review")).to_be_enabled()
    button(alert, "Undo").click()
    expect(button(page, "Next: Review")).to_be_disabled()


def test_the_server_refuses_a_start_that_the_precheck_has_not_cleared(console, source, destination, database):
    def refused(code):
        with pytest.raises(Refused, match=code):
            console.call("command_task", id=task, command="start")

    source.execute("CREATE TABLE keyless (n INT)", database=database)
    task = steps.draft(console, source, destination, database)
    refused("precheck-needed")
    steps.precheck(console, task)
    refused("precheck-blocks")
    console.call("ignore_alert", id=task, check="table-keys", ignored=True)
    console.call("save_draft", id=task, part={"settings": {"other_minutes": "5"}})
    refused("precheck-needed")

    destination.execute(f"CREATE DATABASE {database}", f"CREATE TABLE {database}.items (id INT PRIMARY KEY)")
    assert steps.precheck(console, task)["destination-tables"]["outcome"] == "failed"
    with pytest.raises(Refused, match="not-an-alert"):
        console.call("ignore_alert", id=task, check="destination-tables", ignored=True)
    refused("precheck-blocks")


def test_names_stay_text(page, console, source, destination, database):
    hostile = "</script></title><img src=x onerror=alert(1)>'; --"
    source.execute(f"CREATE TABLE {quote(hostile)} (n INT)", database=database)
    task = steps.draft(console, source, destination, database, name=hostile)

    def shows_it_as_text(scope):
        expect(scope).to_contain_text(hostile)
        expect(page.locator("main img")).to_have_count(0)

    page.goto(f"/tasks/{task}/setup/objects")
    page.get_by_label("Search databases and tables").fill(database)
    page.get_by_role("checkbox", name="items").uncheck()
    shows_it_as_text(page.get_by_role("group", name="Selected"))
    wait_until_saved(page)
    page.goto(f"/tasks/{task}/setup/precheck")
    expect(page.get_by_text("Mend or ignore 1 alert")).to_be_visible()
    alert = page.get_by_role("listitem", name="Tables without a key")
    button(alert, "View details").click()
    shows_it_as_text(alert)
    steps.start(console, task)
    page.goto(f"/tasks/{task}")
    shows_it_as_text(region(page, "Tables"))
    page.reload()
    shows_it_as_text(region(page, "Settings"))
    expect(page).to_have_title(f"{hostile} · Penstock")
    assert "<img src=x" not in page.request.get(page.url).text()
    expect(button(page, "Pause")).to_be_enabled()
