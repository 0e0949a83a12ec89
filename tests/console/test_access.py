import hashlib
import json
import re
import shutil
import sqlite3
import urllib.error
import urllib.request
from contextlib import closing

import pytest
from playwright.sync_api import expect

from devtools.console import Caller, Console
from devtools.servers import PASSWORD as SERVER_PASSWORD
from devtools.servers import unused_port
from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.steps import button, expect_heading

PASSWORD = "correct horse"
AWKWARD = "<img src=x onerror=alert(1)>'; -- \"\\"


@pytest.fixture
def console(tmp_path):
    """At its first start, with sign-in."""
    with Console(tmp_path, unused_port(), flags=[]) as console:
        yield console
    assert "panicked" not in console.log.read_text()


def fill(scope, texts):
    for label, text in texts.items():
        scope.get_by_label(label, exact=True).fill(text)


def sign_in(page, name, password):
    fill(page, {"User name": name, "Password": password})
    button(page, "Sign in").click()


def get(caller, path, **headers):
    try:
        with caller.http.open(urllib.request.Request(caller.url + path, headers=headers)) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as refusal:
        with refusal:
            return refusal.code, refusal.read().decode()


def test_from_the_first_password_to_a_read_only_user(page, console):
    page.goto("/users")
    expect_heading(page, "Set the admin password")
    expect(page.get_by_label("New password")).to_be_focused()
    assert_accessible(page)
    for first, again, error in [(PASSWORD, "other", "differ"), ("short", "short", "8 to 256")]:
        fill(page, {"New password": first, "Repeat the password": again})
        button(page, "Set password").click()
        expect(page.locator("[data-error]")).to_contain_text(error)
    fill(page, {"New password": PASSWORD, "Repeat the password": PASSWORD})
    button(page, "Set password").click()

    expect_heading(page, "Users")
    for name in ("kim", "lee"):
        button(page, "New user").click()
        fill(page.get_by_role("dialog"), {"User name": name, "New password": PASSWORD, "Repeat the password": PASSWORD})
        assert_accessible(page)
        button(page, "Add user").click()
        expect(page.get_by_role("row", name=name)).to_contain_text("Read-only")
    lee, dialog = page.get_by_role("row", name="lee"), page.get_by_role("dialog")
    button(lee, "Make admin").click()
    button(dialog, "Make admin").click()
    expect(lee).to_contain_text("Admin")
    button(lee, "Reset password").click()
    fill(dialog, {"New password": "lee's new one", "Repeat the password": "lee's new one"})
    button(dialog, "Reset password").click()
    expect(dialog).to_have_count(0)
    console.call("sign_in", name="lee", password="lee's new one")
    button(lee, "Delete").click()
    button(dialog, "Delete user").click()
    expect(lee).to_have_count(0)
    with pytest.raises(OSError, match="401"):
        console.call("list_tasks")

    button(page, "Make token").click()
    token, scraper = page.locator("pre").inner_text(), Caller(console.url)
    assert_accessible(page)
    assert get(scraper, "/healthz") == (200, "ok\n")
    assert [get(scraper, "/metrics", Authorization=f"Bearer {it}")[0] for it in (token, "other", "")] == [200, 401, 401]
    assert get(scraper, "/console/read_task_file?id=1", Authorization=f"Bearer {token}")[0] == 401
    button(page, "Revoke token").click()
    expect(page.get_by_text("There is no token.")).to_be_visible()
    assert get(scraper, "/metrics", Authorization=f"Bearer {token}")[0] == 401

    # This page asks the server nothing by itself, so no request is under way as the session ends.
    page.goto("/account")
    button(page, "Sign out").click()
    expect_heading(page, "Sign in")
    page.goto("/audit?search=lee")
    sign_in(page, "kim", "hunter2")
    expect(page.get_by_role("alert")).to_contain_text("The user name or the password is wrong.")
    assert_accessible(page)
    sign_in(page, "kim", PASSWORD)
    actions = ["Deleted a user", "Signed in", "Reset a password", "Made a user an admin", "Added a read-only user"]
    expect(page.locator("tbody tr")).to_contain_text(actions)
    page.get_by_label("Search the trail").fill("denied")
    expect(page.locator("tbody tr")).to_have_text([re.compile("kim.*Signed in.*Denied.*wrong-password")])
    expect(page).to_have_url(re.compile("search=denied"))
    assert_accessible(page)

    for path, heading in [("/users", "Users"), ("/contacts", "Alert contacts")]:
        page.goto(path)
        expect_heading(page, heading)
        expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    page.get_by_role("link", name="kim").click()
    fill(page, {"Present password": PASSWORD, "New password": "kim's own", "Repeat the password": "kim's own"})
    button(page, "Change password").click()
    expect(page.get_by_text("Your password has been changed.")).to_be_visible()
    assert_accessible(page)
    console.call("sign_in", name="kim", password="kim's own")

    secrets = [PASSWORD, "hunter2", "kim's own", token, *(cookie.value for cookie in console.cookies)]
    files = [console.log, *(path for path in console.data_dir.rglob("*") if path.is_file())]
    assert [(path, it) for path in files for it in secrets if it.encode() in path.read_bytes()] == []


def test_a_data_directory_from_before_sign_in_is_open_until_it_has_a_password(page, console, pytestconfig):
    console.stop()
    shutil.rmtree(console.data_dir)
    console.data_dir.mkdir()
    released = (pytestconfig.rootpath / "crates/control/migrations/0001_tasks_and_connections.sql").read_bytes()
    with closing(sqlite3.connect(console.data_dir / "penstock.db")) as store, store:
        columns = "version BIGINT PRIMARY KEY, description, installed_on, success BOOLEAN, checksum, execution_time"
        store.executescript(f"{released.decode()} CREATE TABLE _sqlx_migrations ({columns})")
        store.execute("INSERT INTO _sqlx_migrations VALUES (1, '', '', 1, ?, 0)", [hashlib.sha384(released).digest()])
    console.start()
    assert console.call("create_draft")

    page.goto("/users")
    page.get_by_role("link", name="Set a password").click()
    fill(page, {"New password": PASSWORD, "Repeat the password": PASSWORD})
    button(page, "Set password").click()
    expect(button(page, "Sign out")).to_be_visible()
    with pytest.raises(OSError, match="401"):
        console.call("list_tasks")


def test_a_task_in_the_trail_the_metrics_and_its_file(browser, console, source, destination, database):
    console.call("set_first_password", password=PASSWORD)
    source.execute("CREATE TABLE keyless (n INT)", database=database)
    task = steps.streaming_task(console, source, destination, database, name=AWKWARD)
    console.call("add_user", name="kim", role="read_only", password=PASSWORD)
    reader = Caller(console.url)
    reader.call("sign_in", name="kim", password=PASSWORD)
    with pytest.raises(OSError, match="403"):
        reader.call("command_task", id=task, command="pause")

    labels = f'task_id="{task}",task={json.dumps(AWKWARD)}'
    metrics = get(reader, "/metrics")[1].splitlines()
    assert f'penstock_task_state{{{labels},state="running"}} 1' in metrics
    assert f"penstock_task_rows_copied_total{{{labels}}} 100" in metrics
    status, file = get(reader, f"/console/read_task_file?id={task}")
    assert (status, json.loads(file)["name"], SERVER_PASSWORD in file) == (200, AWKWARD, False)
    assert get(reader, "/console/read_task_file?id=nothing")[0] == 404

    console.call("add_user", name="lee", role={"admin": None}, password=PASSWORD)
    assert console.call("read_audit", query={})["entries"][0]["action"] == "Added an admin"
    console.call("delete_task", id=task)
    # Not the `page` fixture, since Chromium logs the refusal that tells a page that its session has ended.
    with browser.new_context(base_url=console.url) as context:
        context.add_cookies([{"name": it.name, "value": it.value, "url": console.url} for it in reader.cookies])
        page = context.new_page()
        page.goto("/audit")
        rows = page.get_by_role("row").filter(has_text=AWKWARD)
        expected = ["admin.*Deleted the task", "kim.*Paused the task.*Denied", "admin.*Started the task.*Succeeded"]
        expected += ["admin.*Ignored an alert.*Tables without a key"]
        expect(rows).to_contain_text([re.compile(text) for text in expected])
        console.call("delete_user", name="kim")
        # The page finds it out when it next reads the trail.
        expect(page).to_have_url(re.compile(r"/sign-in\?next=%2Faudit"))
