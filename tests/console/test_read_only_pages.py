import pytest
from playwright.sync_api import expect

from devtools.console import Console, connection_form
from devtools.servers import unused_port
from tests.console.imports import streaming
from tests.console.steps import button, expect_heading, region

PASSWORD = "correct horse"


@pytest.fixture
def console(tmp_path):
    with Console(tmp_path, unused_port(), flags=[], admin_password=PASSWORD) as console:
        yield console


def test_a_read_only_user_sees_the_tasks_and_no_control_that_changes_them(page, console, source, destination, database):
    console.call("sign_in", name="admin", password=PASSWORD)
    console.call("add_user", name="kim", role="read_only", password=PASSWORD)
    console.call("save_connection", name="primary", form=connection_form(source), task=None)
    task = streaming(console, source, destination, database, "nightly")
    page.goto("/")
    expect(page.get_by_role("navigation")).to_have_count(0)
    page.get_by_label("User name").fill("kim")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    button(page, "Sign in").click()

    main = page.get_by_role("main")
    expect(button(main, "Task")).to_be_enabled()
    expect(main.locator("header button, tbody button, input[type=checkbox]")).to_have_count(0)
    page.get_by_role("link", name="Connections").click()
    expect_heading(page, "Connections")
    expect(main.get_by_role("button")).to_have_count(0)
    main.get_by_role("link", name="nightly").click()
    expect(region(page, "Tables")).to_contain_text("items")
    expect(main.get_by_role("button")).to_have_text(["15 min", "1 hour", "6 hours", "24 hours", "7 days"])
    expect(main.get_by_role("link")).to_have_text(["Verification", "Cutover", "Export task file"])

    destination.execute(f"UPDATE {database}.items SET label = 'private' WHERE id = 1")
    console.call("start_verification", id=task, repair=False)
    main.get_by_role("link", name="Verification").click()
    expect(page.get_by_role("status", name="Verdict")).to_have_text("Different")
    expect(main).not_to_contain_text("private")
    expect(main.get_by_role("button")).to_have_count(0)
    assert [page.request.get(f"/tasks/{task}/{it}").status for it in ("repair.sql", "skipped.csv")] == [403, 403]
    page.goto(f"/tasks/{task}/cutover")
    expect(main).to_contain_text("Stop the writes")
    expect(main.get_by_role("button")).to_have_count(0)
