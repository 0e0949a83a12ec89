"""Verification, skipped rows and the guided cutover, in the browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from devtools.console import Refused
from devtools.servers import BINLOG, Server, scratch_folder
from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.steps import button, region
from tests.support.comparison import differences
from tests.support.waiting import wait_for

MARKUP = "<img src=x onerror=alert(1)>"


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return Path(started.value.path()).read_text()


def test_differences_are_shown_exported_and_repaired(page, console, source, destination, database):
    task = steps.streaming_task(console, source, destination, database)
    page.goto(f"/tasks/{task}")
    page.get_by_role("link", name="Verification").click()
    expect(page.get_by_text("Not verified yet")).to_be_visible()
    destination.execute(
        f"UPDATE items SET label = '{MARKUP}' WHERE id = 1",
        "UPDATE items SET label = 'item 2  ' WHERE id = 2",
        "UPDATE items SET label = NULL WHERE id = 3",
        "DELETE FROM items WHERE id = 4",
        "INSERT INTO items VALUES (500, '')",
        database=database,
    )
    button(page, "Verify").click()
    verdict = page.get_by_role("status", name="Verdict")
    expect(verdict).to_have_text("Different")
    row = region(page, f"{database}.items").get_by_role("row").filter(has_text="id = 1")
    expect(row.get_by_role("cell")).to_have_text(["Changed id = 1", "label", "item 1", MARKUP])
    assert_accessible(page)
    assert "item 4" in download(page, "Export the SQL")

    button(page, "Repair…").click()
    steps.confirm(page, "Verify and repair")
    expect(verdict).to_have_text("Equal")
    assert differences(source, destination, database) == []
    page.reload()
    expect(region(page, "Outcome")).to_contain_text("Rows repaired5")


def test_a_refused_row_is_skipped_into_a_list_while_other_tasks_go_on(page, console, source, destination, database):
    source.execute(f"CREATE DATABASE {database}_b", f"CREATE TABLE {database}_b.t (v INT)")
    task, _ = (steps.streaming_task(console, source, destination, it) for it in (database, f"{database}_b"))
    destination.execute(f"ALTER TABLE {database}.items PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (500))")
    source.execute("INSERT INTO items VALUES (101, 'fine'), (900, 'high'), (103, 'fine')", database=database)
    page.goto(f"/tasks/{task}")
    steps.expect_status(page, "Retrying")
    expect(page.get_by_text(f"The row of {database}.items with")).to_contain_text("id = 900")
    source.execute(f"INSERT INTO {database}_b.t VALUES (1)")
    steps.wait_for_rows(destination, f"SELECT v FROM {database}_b.t", [(1,)])

    button(page, "Skip this row…").click()
    assert_accessible(page)
    steps.confirm(page, "Skip and resume")
    steps.wait_for_rows(destination, f"SELECT id FROM {database}.items WHERE id > 100", [(101,), (103,)])
    steps.expect_status(page, "Running")
    assert ',items,write,id = 900,"id = 900, label = high",' in download(page, "Download the list")


@pytest.mark.long
def test_the_cutover_and_the_way_back(page, console, source, database):
    with scratch_folder() as folder, Server("mariadb", Path(folder, "destination"), BINLOG) as destination:
        task = steps.streaming_task(console, source, destination, database)
        destination.execute(f"DELETE FROM {database}.items WHERE id = 1")
        page.goto(f"/tasks/{task}/cutover")
        first, second = (page.get_by_role("listitem", name=it) for it in ("Verify in full", "Stop the writes"))
        button(first, "Verify in full").click()
        expect(first).to_contain_text("Different")
        second.get_by_label("The writes have stopped").check()
        expect(button(second, "Cut over")).to_be_disabled()
        assert_accessible(page)
        first.get_by_label("Repair rows that differ").check()
        button(first, "Verify in full").click()
        expect(first).to_contain_text("Equal")

        source.execute(f"UPDATE {database}.items SET label = 'late' WHERE id < 4")
        button(second, "Cut over").click()
        report = region(page, "Report")
        expect(report).to_contain_text("Equal: 3 rows in 1 table")
        assert_accessible(page)
        assert f"{database}.items: " in download(page, "Download the report")
        assert differences(source, destination, database) == []

        destination.execute(f"INSERT INTO {database}.items (label) VALUES ('from the new home')")
        button(page, "Create the reverse task").click()
        page.wait_for_url("**/setup/connections")
        reverse = page.url.split("/")[-3]
        console.call("save_draft", id=reverse, part={"settings": steps.SMALL_LOG})
        for step in ("connections", "objects", "settings"):
            console.call("complete_step", id=reverse, step=step)
        steps.start(console, reverse)
        steps.wait_until_equal(destination, source, database)


def test_a_pause_ends_the_cutover_that_had_begun(console, source, destination, database):
    task = steps.streaming_task(console, source, destination, database)
    console.call("begin_cutover", id=task, repair=False)
    wait_for(lambda: console.call("read_cutover", id=task)["step"] == "verified", "the verification")
    for command in ("pause", "resume"):
        console.call("command_task", id=task, command=command)
    with pytest.raises(Refused, match="not been verified"):
        console.call("complete_cutover", id=task, accepts_differences=True)
