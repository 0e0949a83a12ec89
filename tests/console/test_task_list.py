import json
import re

import pytest
from playwright.sync_api import expect

from devtools.console import Refused
from devtools.servers import PASSWORD
from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.imports import another_database, imported, streaming, task_file
from tests.console.steps import button, expect_heading, fill_connection, region

HOSTILE = "<img src=x onerror=alert(1)>'; --"


def test_tasks_are_found_sorted_and_steered_together(page, console, source, destination, database):
    source.execute("CREATE TABLE keyless (n INT)", "INSERT INTO keyless VALUES (1)", database=database)
    streaming(console, source, destination, database, "orders", group="Retail", environment="production")
    streaming(console, source, destination, another_database(source, database), "carts", group="Retail", tags=["a&b"])
    imported(console, source, destination, database, HOSTILE, tags=["a&b"])
    names = page.locator("tbody tr td a:first-child.font-medium")
    page.goto("/")
    expect(names).to_have_text([HOSTILE, "carts", "orders"])
    expect(region(page, "Summary")).to_contain_text("Nothing needs attention")

    button(page, "Task").click()
    button(page, "Task").click()
    page.get_by_label("Filter by tag").select_option("a&b")
    expect(names).to_have_text(["carts", HOSTILE])
    page.get_by_label("Search tasks").press_sequentially("<IMG 100%")
    expect(page.get_by_text("No task matches")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Search tasks")).to_have_value("<IMG 100%")
    page.get_by_label("Search tasks").fill("<IMG")
    expect(names).to_have_text([HOSTILE])
    button(page, "Clear filters").click()
    expect(names).to_have_text(["orders", "carts", HOSTILE])

    destination.execute("DELETE FROM keyless", database=database)
    source.execute("UPDATE keyless SET n = 2", database=database)
    expect(region(page, "Summary")).to_contain_text(re.compile("1 task needs attention.*1 failed"))
    button(page, "Show").click()
    expect(names).to_have_text(["orders"])
    assert page.url.endswith("/?status=attention&sort=-name")
    destination.execute("INSERT INTO keyless VALUES (1)", database=database)

    page.goto("/?tag=%00&sort=size")
    button(page, "Clear filters").click()
    batch = page.get_by_role("group", name="Batch actions")
    page.get_by_label("Select all shown tasks").check()
    button(batch, "Pause 1").click()
    expect(button(batch, "Resume 2")).to_be_enabled()
    assert_accessible(page)
    button(batch, "Resume 2").click()
    expect(button(batch, "Pause 2")).to_be_enabled()
    steps.wait_until_equal(source, destination, database)

    # The draft stays ticked, but a task that the filter hides is never deleted.
    page.get_by_label("Filter by resource group").select_option("Retail")
    button(batch, "Delete 2").click()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text([re.compile("carts"), re.compile("orders")])
    assert_accessible(page)
    button(page, "Delete tasks").click()
    expect(page.get_by_text("No task matches")).to_be_visible()
    assert [task["name"] for task in console.call("list_tasks")] == [HOSTILE]
    expect(page.locator("main img")).to_have_count(0)


def test_a_file_is_imported_cloned_and_exported(page, console, source, destination, database, tmp_path):
    objects = [{"database": database, "tables": [{"name": "items"}]}]
    text = task_file(source, destination, database, "shop", objects=objects, tags=["eu"])
    with pytest.raises(Refused, match="not valid JSON"):
        console.call("import_task", text="x" * (4 << 20))
    page.goto("/")
    button(page, "Import").click()
    page.get_by_label("Or paste its text").fill(text.replace('"tags"', '"tag"'))
    button(page, "Import as a draft").click()
    expect(page.get_by_role("dialog")).to_contain_text("unknown field")
    assert_accessible(page)
    (tmp_path / "shop.json").write_text(text)
    page.get_by_label("Task file").set_input_files(tmp_path / "shop.json")
    expect(page.get_by_label("Or paste its text")).to_have_value(text)
    button(page, "Import as a draft").click()
    expect(page.get_by_label("Task name")).to_have_value("shop")

    page.goto("/")
    button(page, "Clone").click()
    expect(page.get_by_label("Task name")).to_have_value("shop (copy)")
    clone = steps.start(console, page.url.split("/")[-3])
    steps.wait_until_equal(source, destination, database)

    page.goto(f"/tasks/{clone}")
    expect(button(page, "Pause")).to_be_enabled()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export task file").click()
    exported = download.value.path().read_text()
    assert PASSWORD not in exported + console.log.read_text()
    fields = json.loads(exported)
    assert (fields["objects"], fields["tags"], fields.get("id")) == (objects, ["eu"], None)
    assert fields["source"] == source.url.replace(PASSWORD, "${SOURCE_PASSWORD}")


def test_saved_connections_are_tested_edited_and_traced(page, console, source, destination, database):
    source.execute(f"CREATE USER {database}@'127.0.0.1' IDENTIFIED BY 'first'")
    imported(console, source, destination, database, "nightly")
    page.goto("/connections")
    button(page, "New connection").click()
    dialog, row = page.get_by_role("dialog"), page.get_by_role("row", name=HOSTILE)
    dialog.get_by_label("Name").fill(HOSTILE)
    fill_connection(dialog, source, user=database, password="first")
    button(page, "Test and save").click()
    expect(row).to_contain_text("No task")
    button(row, "Test connection").click()
    expect(page.get_by_text("Connected to MariaDB")).to_be_visible()
    source.execute(f"ALTER USER {database}@'127.0.0.1' IDENTIFIED BY 'second'")
    button(row, "Test connection").click()
    expect(page.get_by_role("alert")).to_contain_text("Access denied")
    assert_accessible(page)

    button(row, "Edit").click()
    dialog.get_by_label("User").fill("someone-else")
    button(page, "Test and save").click()
    expect(dialog).to_contain_text("Enter the password again")
    fill_connection(dialog, source)
    button(page, "Test and save").click()
    expect(row.get_by_role("link")).to_have_text(["nightly"])
    expect(page.get_by_role("alert")).to_have_count(0)
    button(row, "Test connection").click()
    expect(page.get_by_text("Connected to MariaDB")).to_be_visible()


def test_the_keyboard_skips_the_side_bar_and_the_language_is_kept(page):
    page.goto("/")
    expect(button(page, "New task")).to_be_enabled()
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(button(page, "Import")).to_be_focused()
    button(page, "中文").click()
    expect_heading(page, "任务")
    page.goto("/topology")
    expect(page.get_by_text("还没有可绘制的拓扑")).to_be_visible()
    button(page, "English").click()
    expect_heading(page, "Topology")
