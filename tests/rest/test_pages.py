"""The API's three places in the console."""

import os
import subprocess

import pytest
from playwright.sync_api import expect

from devtools.servers import PASSWORD
from tests.console.accessibility import assert_accessible
from tests.console.steps import button, confirm, expect_heading, region
from tests.support.rest import ADMIN_PASSWORD, ROOT, task_file


@pytest.fixture(autouse=True)
def signed_in(page, console):
    console.call("sign_in", name="admin", password=ADMIN_PASSWORD)
    page.context.add_cookies([{"name": it.name, "value": it.value, "url": console.url} for it in console.cookies])
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])


def copy(page, scope):
    button(scope, "Copy").first.click()
    expect(button(scope, "Copied")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def test_a_token_is_made_copied_and_revoked(page, api):
    page.goto("/credentials")
    expect_heading(page, "API")
    button(page, "New token").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name", exact=True).fill(" ")
    button(dialog, "Make it").click()
    expect(dialog.get_by_label("Name", exact=True)).to_have_attribute("aria-invalid", "true")
    dialog.get_by_label("Name", exact=True).fill("<b>deploy</b>")
    dialog.get_by_label("Role").select_option(label="Admin")
    assert_accessible(page)
    confirm(page, "Make it")
    made = api.with_token(copy(page, region(page, "The new token")))
    made("revoke_metrics_token")
    row = page.get_by_role("row", name="<b>deploy</b>")
    expect(row).to_contain_text("REST APIAdminadmin")
    assert_accessible(page)

    button(row, "Revoke").click()
    confirm(page, "Revoke")
    expect(row).to_have_count(0)
    expect(region(page, "The new token")).to_have_count(0)
    assert made.refusal("list_tasks") == (401, "signed-out")


def test_the_reference_tries_a_call_under_its_content_policy(page, api):
    assert "default-src 'self'" in api.send("GET", f"{ROOT}/docs").headers["Content-Security-Policy"]
    assert api.problem(api.send("GET", f"{ROOT}/docs/ui"))[0] == 404
    page.goto(f"{ROOT}/docs")
    operation = page.locator("#operations-Access-list_users")
    operation.get_by_text("List the users").click()
    button(operation, "Try it out").click()
    button(operation, "Execute").click()
    expect(operation.locator(".live-responses-table")).to_contain_text('"name": "admin"')


def test_the_preview_makes_the_same_task(page, api, source, destination, database):
    file = task_file(source, destination, database, name="it's $HOME `id` \\", tags=["eu"])
    task = api("create_task", file)["id"]
    assert api.precheck(task)["allows_start"]
    page.goto(f"/tasks/{task}/setup/review")
    button(page, "Preview OpenAPI parameters").click()
    dialog = page.get_by_role("dialog")
    command = copy(page, dialog)
    assert PASSWORD not in dialog.inner_text()
    assert_accessible(page)

    for side in ("SOURCE", "DESTINATION"):
        command = command.replace(f"${{{side}_PASSWORD}}", PASSWORD)
    environment = os.environ | {"PENSTOCK_TOKEN": api.token, "no_proxy": "*"}
    subprocess.run(["bash"], input=command.encode(), env=environment, capture_output=True, check=True)
    (twin,) = {it["id"] for it in api.items("list_tasks")} - {task}
    assert api("read_task_file", id=twin) == api("read_task_file", id=task)
    api("test_connectivity", id=twin)
