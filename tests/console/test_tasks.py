import re

import pytest
from playwright.sync_api import expect

from devtools.console import Refused, connection_form
from devtools.servers import PASSWORD, Server
from tests.console import steps
from tests.console.steps import button, expect_heading, expect_status, region
from tests.support.comparison import differences
from tests.support.waiting import wait_for


def add_row(source, database):
    source.execute("INSERT INTO items (label) VALUES ('later')", database=database)


def files_of_tasks(console):
    return [path for path in console.data_dir.rglob("*") if path.is_file() and path.parent != console.data_dir]


def test_pause_resume_finish_and_delete(page, console, source, destination, database):
    task = steps.streaming_task(console, source, destination, database)
    page.goto(f"/tasks/{task}")
    button(page, "Pause").click()
    expect(button(page, "Resume")).to_be_enabled()
    expect_status(page, "Paused")
    add_row(source, database)
    page.reload()
    expect(page.get_by_role("group", name="Rows copied")).to_contain_text("100")
    assert differences(source, destination, database)

    button(page, "Resume").click()
    expect_status(page, "Running")
    steps.wait_until_equal(source, destination, database)

    add_row(source, database)
    button(page, "Finish").click()
    button(page, "Finish task").click()
    expect_status(page, "Finished")
    assert differences(source, destination, database) == []
    expect(region(page, "Events")).to_contain_text(re.compile(r"Finished\..*Resumed\..*Paused\..*Started\.", re.S))

    button(page, "Delete").click()
    button(page, "Delete task").click()
    expect(page.get_by_text("No tasks yet")).to_be_visible()
    assert differences(source, destination, database) == []
    assert files_of_tasks(console) == []


def test_the_list_is_live_and_steers_its_tasks(page, console, source, destination, database):
    page.goto("/")
    expect(page.get_by_text("No tasks yet")).to_be_visible()
    steps.streaming_task(console, source, destination, database, name="nightly")
    row = page.get_by_role("row", name="nightly")
    expect(row).to_contain_text(re.compile(r"Running.*In step.*\d m?s"))
    button(row, "Pause").click()
    expect(row).to_contain_text("Paused")
    button(row, "Resume").click()
    button(row, "Delete").click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(row).to_contain_text("Running")
    button(row, "Delete").click()
    button(page, "Delete task").click()
    expect(page.get_by_text("No tasks yet")).to_be_visible()


def test_a_paused_task_catches_up_before_it_finishes(console, source, destination, database):
    task = steps.streaming_task(console, source, destination, database)
    console.call("command_task", id=task, command="pause")
    add_row(source, database)
    console.call("command_task", id=task, command="finish")
    wait_for(lambda: steps.summary(console, task)["state"] == "finished", "the finish")
    assert differences(source, destination, database) == []
    with pytest.raises(Refused, match="wrong-state"):
        console.call("command_task", id=task, command="resume")


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_running_tasks_go_on_after_a_restart_and_paused_ones_wait(console, source, destination, database, ending):
    source.execute(f"CREATE DATABASE {database}_b", f"CREATE TABLE {database}_b.t (id INT PRIMARY KEY)")
    running = steps.streaming_task(console, source, destination, database)
    paused = steps.streaming_task(console, source, destination, f"{database}_b")
    console.call("command_task", id=paused, command="pause")
    assert getattr(console, ending)() in (None, 0)
    add_row(source, database)
    console.start()
    steps.wait_until_equal(source, destination, database)
    assert [steps.summary(console, task)["state"] for task in (running, paused)] == ["running", "paused"]
    assert steps.summary(console, paused)["stage"] == "stream"


def test_a_failed_task_shows_its_remedy_and_can_be_resumed(page, console, source, destination, database):
    source.execute("CREATE TABLE keyless (n INT)", "INSERT INTO keyless VALUES (1)", database=database)
    task = steps.streaming_task(console, source, destination, database)
    destination.execute("DELETE FROM keyless", database=database)
    source.execute("UPDATE keyless SET n = 2", database=database)
    page.goto(f"/tasks/{task}")
    expect_status(page, "Failed")
    problem = steps.summary(console, task)["problem"]
    assert "keyless" in problem["message"]
    expect(page.get_by_role("alert")).to_contain_text(problem["remedy"])

    destination.execute("INSERT INTO keyless VALUES (1)", database=database)
    button(page, "Resume").click()
    expect_status(page, "Running")
    steps.wait_until_equal(source, destination, database)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_lost_key_file_fails_the_task_until_its_passwords_are_entered(page, console, source, destination, database):
    task = steps.streaming_task(console, source, destination, database)
    console.stop()
    (console.data_dir / "secret.key").unlink()
    add_row(source, database)
    console.start()
    page.goto(f"/tasks/{task}")
    expect(page.get_by_role("alert")).to_contain_text("Enter the password again.")
    page.get_by_role("link", name="Edit connections").click()
    for side in ("Source", "Destination"):
        region(page, side).get_by_label("Password").fill(PASSWORD)
    button(page, "Test connectivity and save").click()
    button(page, "Resume").click()
    steps.wait_until_equal(source, destination, database)


def test_a_started_task_cannot_be_pointed_at_other_servers(console, source, destination, database):
    task = steps.streaming_task(console, source, destination, database)
    form = {"name": "moved", "source": connection_form(source), "destination": connection_form(source)}
    with pytest.raises(Refused, match="not-stopped"):
        console.call("reconnect_task", id=task, form=form)
    console.call("command_task", id=task, command="pause")
    with pytest.raises(Refused, match="no checkpoint"):
        console.call("reconnect_task", id=task, form=form)
    form = {"name": "moved", "source": connection_form(destination), "destination": connection_form(destination)}
    with pytest.raises(Refused, match="same server"):
        console.call("reconnect_task", id=task, form=form)
    kept = steps.summary(console, task)
    assert [kept["source"], kept["destination"]] == [f"127.0.0.1:{server.port}" for server in (source, destination)]

    form["source"] = {**connection_form(source), "host": "localhost"}
    console.call("reconnect_task", id=task, form=form)
    assert steps.summary(console, task)["source"] == f"localhost:{source.port}"


def test_an_outage_is_shown_and_deleting_says_what_was_left(page, console, source, database, tmp_path_factory):
    with Server("mariadb", tmp_path_factory.mktemp("doomed") / "server") as doomed:
        task = steps.streaming_task(console, source, doomed, database)
    add_row(source, database)
    page.goto(f"/tasks/{task}")
    expect_status(page, "Retrying")
    expect(page.get_by_text("The task is trying again")).to_be_visible()
    button(page, "Delete").click()
    button(page, "Delete task").click()
    expect_heading(page, "Tasks")
    expect(page.get_by_text(f"remain in the database penstock_meta on 127.0.0.1:{doomed.port}")).to_be_visible()
    assert console.call("list_tasks") == []
    assert files_of_tasks(console) == []


def test_many_tables_are_paged_and_searched(page, console, source, destination, database):
    source.execute(*(f"CREATE TABLE t{n:03} (id INT PRIMARY KEY)" for n in range(59)), database=database)
    page.goto(f"/tasks/{steps.streaming_task(console, source, destination, database)}")
    rows = region(page, "Tables").locator("tbody tr")
    expect(rows).to_have_count(50)
    button(page, "Next").click()
    expect(rows).to_have_count(10)
    page.get_by_label("Search tables").fill(".T007")
    expect(rows).to_have_text([re.compile("t007")])


def test_the_theme_is_kept(page):
    page.goto("/")
    button(page, "Dark theme").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    expect(button(page, "Dark theme")).to_have_attribute("aria-pressed", "true")
