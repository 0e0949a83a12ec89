import json
import subprocess

import pytest
from playwright.sync_api import expect

from devtools.console import BINARY, Refused
from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.steps import button, region
from tests.console.test_access import AWKWARD, fill
from tests.support.contacts import SECRET, MailServer, Webhooks, serving
from tests.support.waiting import wait_for


@pytest.fixture
def hooks():
    with serving(Webhooks()) as hooks:
        yield hooks


def test_contacts_are_added_tested_and_changed_without_their_secrets_coming_back(page, console, hooks):
    page.goto("/contacts")
    dialog = page.get_by_role("dialog")
    button(page, "New contact").click()
    dialog.get_by_label("Type").select_option(label="DingTalk")
    fill(dialog, {"Name": AWKWARD, "Webhook URL": "robot", "Signing secret": "wrong"})
    button(dialog, "Save contact").click()
    expect(dialog.locator("[data-error]")).to_contain_text("Enter the whole URL")
    fill(dialog, {"Webhook URL": hooks.url("dingtalk")})
    button(dialog, "Send a test").click()
    expect(dialog.get_by_role("alert")).to_contain_text("sign not match")
    fill(dialog, {"Signing secret": SECRET})
    button(dialog, "Send a test").click()
    expect(dialog.get_by_text("Sent", exact=True)).to_be_visible()
    assert_accessible(page)
    button(dialog, "Save contact").click()
    robot = page.get_by_role("row").filter(has_text=AWKWARD)
    button(robot, "Send a test").click()
    expect(robot).to_contain_text("Sent")
    assert len(hooks.received["dingtalk"]) == 2

    with serving(MailServer()) as mail:
        button(page, "New contact").click()
        dialog.get_by_label("Type").select_option(label="Email")
        dialog.get_by_label("Encryption").select_option(label="No encryption")
        fill(dialog, {"Name": "DBAs", "SMTP server": "127.0.0.1", "Port": str(mail.port), "User": "postman"})
        fill(dialog, {"Password": "hunter2", "Sender": "p@a.test", "Recipients": "a@a.test"})
        assert_accessible(page)
        button(dialog, "Save contact").click()
        dbas = page.get_by_role("row", name="DBAs")
        button(dbas, "Change contact").click()
        fill(dialog, {"Port": str(hooks.server_port), "Recipients": "b@a.test; c@a.test"})
        button(dialog, "Save contact").click()
        expect(dialog.locator("[data-error]")).to_have_text("Enter this user's password.")
        fill(dialog, {"Port": str(mail.port)})
        button(dialog, "Save contact").click()
        expect(dbas).to_contain_text("b@a.test, c@a.test")
        button(dbas, "Send a test").click()
        expect(dbas).to_contain_text("Sent")
        assert [recipients for recipients, _ in mail.letters] == [["b@a.test", "c@a.test"]]
    assert_accessible(page)

    with pytest.raises(Refused, match="A URL has a field of its own"):
        console.call("add_contact", contact={"name": hooks.url("plain")})
    page.reload()
    assert "hunter2" not in page.content() + json.dumps(console.call("read_audit", query={}))
    files = [console.log, *(path for path in console.data_dir.rglob("*") if path.is_file())]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []
    button(dbas, "Delete").click()
    button(dialog, "Delete contact").click()
    expect(dbas).to_have_count(0)


def test_a_task_alerts_the_contact_chosen_in_the_wizard(page, console, source, destination, database, hooks, tmp_path):
    source.execute("CREATE TABLE keyless (n INT)", "INSERT INTO keyless VALUES (1)", database=database)
    task = steps.draft(console, source, destination, database)
    page.goto(f"/tasks/{task}/setup/settings")
    alerts, dialog = region(page, "Alerts"), page.get_by_role("dialog")
    button(alerts, "New contact").click()
    fill(dialog, {"Name": "ops", "Webhook URL": hooks.url("retired")})
    button(dialog, "Save contact").click()
    expect(alerts.get_by_role("checkbox", name="ops")).to_be_checked()
    fill(alerts, {"Lag above (seconds)": "", "Lasting at least (seconds)": "soon"})
    proceed = page.locator("main form button[type=submit]").last
    proceed.click()
    expect(alerts.locator("[data-error]")).to_have_text("Enter a number from 0 to 3600.")
    assert_accessible(page)
    fill(alerts, {"Lasting at least (seconds)": "0"})
    proceed.click()
    page.wait_for_url("**/precheck")
    page.goto("about:blank")
    steps.start(console, task)
    wait_for(lambda: (now := steps.summary(console, task))["stage"] == "stream" and now["tables_ready"], "the stream")
    with pytest.raises(Refused, match="still alert it: nightly"):
        console.call("delete_contact", name="ops")

    hooks.statuses["retired"] = [404] * 100
    destination.execute("DELETE FROM keyless", database=database)
    source.execute("UPDATE keyless SET n = 2", database=database)
    wait_for(lambda: len(hooks.statuses["retired"]) < 100, "the first attempt")
    console.call("change_contact", contact={"name": "ops", "url": hooks.url("plain")})
    wait_for(hooks.alerts, "the alert, at the mended URL")
    console.stop()
    console.start()
    destination.execute("INSERT INTO keyless VALUES (1)", database=database)
    console.call("command_task", id=task, command="resume")
    wait_for(lambda: hooks.alerts()[1:], "the recovery")
    assert hooks.alerts() == [("failure", "firing"), ("failure", "resolved")]
    events = console.call("read_task", id=task, query={"search": "", "page": 0})["events"]
    assert "Sent an alert to ops." in [event["message"] for event in events]

    # The exported file names the contact, which the command finds in the console's folder.
    with console.http.open(f"{console.url}/console/read_task_file?id={task}") as download:
        (tmp_path / "task.json").write_bytes(download.read())
    command = [BINARY, "test-alerts", tmp_path / "task.json", "--data-dir", console.data_dir]
    subprocess.run(command, env={"SOURCE_PASSWORD": "", "DESTINATION_PASSWORD": ""}, check=True, capture_output=True)
    assert hooks.alerts()[2:] == [(None, "test")]
