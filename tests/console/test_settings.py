import json
import re
from datetime import datetime, timedelta, timezone

import pytest
from playwright.sync_api import expect

from devtools.console import Refused
from devtools.servers import PASSWORD
from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.steps import button, region, wait_for_rows, wait_until_saved
from tests.support.waiting import wait_for

SCRIPT = "e_compose(\n  e_drop(op_eq(`id`, 2)),\n  e_set(`label`, str_upper(`label`))\n)"


def group(page, name):
    return region(page, "Throttles").get_by_role("group", name=name)


def test_settings_and_labels_reach_the_task_file_and_the_destination(page, console, source, destination, database):
    task = steps.draft(console, source, destination, database)
    page.goto(f"/tasks/{task}/setup/settings")
    script, rate = page.get_by_label("Script", exact=True), group(page, "Full copy").get_by_label("Rows per second")
    rate.fill("5k")
    script.fill(SCRIPT.replace("str_upper", "str_uper"))
    expect(script).to_have_accessible_description(re.compile("Line 3, column 18: .*str_uper"))
    expect(page.locator(".editor mark")).to_have_text("str_uper")
    button(page, "Next: Precheck").click()
    expect(rate).to_have_accessible_description(re.compile("Enter a whole number"))
    assert_accessible(page)

    rate.fill("5000")
    group(page, "Incremental stream").get_by_label("MB per second").fill("20")
    page.get_by_label("Write text as").select_option(label="gbk")
    page.get_by_role("radio", name="Rows, in parallel").check()
    script.fill(SCRIPT)
    button(page, "Preview").click()
    rows = page.get_by_role("group", name="Before and after").get_by_role("row")
    expect(rows.nth(1).locator("del, ins")).to_have_text(["item 1", "ITEM 1"])
    expect(rows.nth(2)).to_contain_text("Dropped")
    assert_accessible(page)
    wait_until_saved(page)

    steps.clear(console, task)
    page.goto(f"/tasks/{task}/setup/review")
    page.get_by_role("radio", name="Small").check()
    # It must not start the task.
    page.keyboard.press("Enter")
    page.get_by_label("Resource group").fill(" reporting ")
    page.get_by_label("Tags", exact=True).press_sequentially("eu,nightly,eu,<b>")
    button(page, "Remove the tag nightly").click()
    assert_accessible(page)
    button(page, "Preview the task file").click()
    shown = page.get_by_role("dialog").locator("pre").text_content()
    assert_accessible(page)
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.path().read_text() == shown
    assert f":{PASSWORD}@" not in shown
    expected = {
        "consistency": "row",
        "throttle": {"copy_rows_per_second": 5000, "stream_mb_per_second": 20},
        "charset": "gbk",
        "etl": SCRIPT,
        "class": "small",
        "group": "reporting",
        "tags": ["eu", "<b>"],
    }
    assert {name: json.loads(shown)[name] for name in expected} == expected
    page.keyboard.press("Escape")

    button(page, "Start task").click()
    expect(page).to_have_url(re.compile(f"{task}$"))
    first = f"SELECT id, label, CHARSET(label) FROM {database}.items WHERE id < 4 ORDER BY id"
    wait_for_rows(destination, first, [(1, "ITEM 1", "gbk"), (3, "ITEM 3", "gbk")])


def test_other_phases_throttles_are_hidden_and_the_examples_are_sound(page, console, source, destination, database):
    task = steps.draft(console, source, destination, database)
    objects = {"phases": ["incremental"], "selection": [{"database": database}]}
    console.call("save_draft", id=task, part={"objects": objects})
    page.goto(f"/tasks/{task}/setup/settings")
    expect(group(page, "Incremental stream")).to_be_visible()
    expect(group(page, "Full copy")).to_have_count(0)
    script = page.get_by_label("Script", exact=True)
    for example in ("Set a column", "Mask a value", "Drop rows", "Steps for one table"):
        button(page, example).click()
        expect(script).to_have_value(re.compile("^e_"))
        assert console.call("preview_syntax", script=script.input_value()) is None
        script.fill("")


def test_a_running_task_takes_up_other_hours_a_class_and_a_script(page, console, source, destination, database):
    def hour(ahead):
        return f"{datetime.now(timezone.utc) + timedelta(hours=ahead):%H:%M}"

    def events():
        return " ".join(
            it["message"] for it in console.call("read_task", id=task, query={"search": "", "page": 0})["events"]
        )

    task = steps.draft(console, source, destination, database)
    page.goto(f"/tasks/{task}/setup/settings")
    page.get_by_label("Copy only at certain hours").check()
    page.get_by_label("Every day from").fill(hour(5))
    page.get_by_label("Until").fill(hour(6))
    zone = page.get_by_label("Time zone")
    zone.fill("Atlantis")
    button(page, "Next: Precheck").click()
    expect(zone).to_have_accessible_description(re.compile("Enter a time zone"))
    zone.fill("UTC")
    wait_until_saved(page)
    steps.start(console, task)
    wait_for(lambda: "hours" in events(), "the copy to wait")
    wait_for_rows(destination, f"SELECT COUNT(*) FROM {database}.items", [(0,)])

    page.goto(f"/tasks/{task}/settings")
    expect(button(page, "Save")).to_be_disabled()
    page.get_by_label("Copy only at certain hours").uncheck()
    page.get_by_label("Resource group").fill("reporting")
    expect(page.get_by_text("It takes effect at once")).to_be_visible()
    assert_accessible(page)
    button(page, "Save").click()
    steps.wait_until_equal(source, destination, database)
    assert "Changed the settings: throttles, resource group." in events()
    assert "Restarted" not in events()

    page.goto(f"/tasks/{task}/settings")
    page.get_by_role("radio", name="Micro").check()
    expect(page.get_by_text("The task restarts from its checkpoint")).to_be_visible()
    button(page, "Save").click()
    wait_for(lambda: "Restarted" in events(), "the restart")
    source.execute("DELETE FROM items WHERE id > 50", database=database)
    steps.wait_until_equal(source, destination, database)

    page.goto(f"/tasks/{task}/settings")
    page.get_by_label("Script", exact=True).fill("e_set(`label`, str_upper(`lable`))")
    button(page, "Save").click()
    steps.confirm(page, "Save and copy again")
    expect(page.get_by_role("alert")).to_contain_text("lable")
    page.get_by_label("Script", exact=True).fill(SCRIPT)
    button(page, "Save").click()
    steps.confirm(page, "Save and copy again")
    wait_for_rows(destination, f"SELECT label FROM {database}.items WHERE id < 3", [("ITEM 1",)])


def test_a_draft_takes_neither_an_unknown_contact_nor_a_password_as_its_host(console):
    task = console.call("create_draft")
    console.call("save_draft", id=task, part={"settings": {"alerts": {"contacts": ["nobody"]}}})
    with pytest.raises(Refused, match="no contact named nobody"):
        console.call("complete_step", id=task, step="settings")
    console.call("save_draft", id=task, part={"connections": {"source": {"host": "mysql://u:hunter2@127.0.0.1"}}})
    assert "hunter2" not in str(console.call("read_setup", id=task))
    with pytest.raises(Refused, match="only the host name"):
        console.call("complete_step", id=task, step="connections")
