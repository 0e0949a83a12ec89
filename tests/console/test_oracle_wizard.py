import re

import pytest
from playwright.sync_api import expect

from devtools.console import Refused, connection_form
from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.steps import button, expect_heading, expect_status, fill_connection, region, wait_until_saved
from tests.oracle.conftest import oracle, simulator_options
from tests.oracle.support.comparison import differences
from tests.support.waiting import wait_for

__all__ = ["oracle", "simulator_options"]

STAFF = "CREATE TABLE staff (id NUMBER(9) PRIMARY KEY, name VARCHAR2(40), pay NUMBER(10, 4), hired DATE)"


def oracle_form(oracle):
    address = {"kind": "oracle", "host": oracle.host, "port": str(oracle.port), "instance": {"service": oracle.service}}
    return address | {"user": oracle.user, "password": {"typed": oracle.password}, "tls": {"mode": "disabled"}}


def oracle_draft(console, oracle, destination, **objects):
    task = console.call("create_draft")
    ends = {"source": oracle_form(oracle), "destination": connection_form(destination)}
    console.call("save_draft", id=task, part={"connections": {"name": "people", **ends}})
    console.call("save_draft", id=task, part={"objects": {"selection": [{"database": oracle.schema}], **objects}})
    console.call("save_draft", id=task, part={"settings": steps.SMALL_LOG})
    for step in ("connections", "objects", "mapping", "settings"):
        console.call("complete_step", id=task, step=step)
    return task


def fill_oracle(scope, oracle):
    scope.get_by_label("Database type").select_option(label="Oracle")
    expect(scope.get_by_label("Port")).to_have_value("1521")
    fill_connection(scope, oracle, oracle.user, oracle.password)


def ignore_every_alert(page):
    while (links := button(page, "Ignore")).count():
        left = links.count() - 1
        links.first.click()
        button(page, "Accept the risk and ignore").click()
        expect(links).to_have_count(left)


@pytest.mark.simulator_only
def test_from_oracle_through_the_wizard_to_equal_ends(page, console, oracle, destination):
    oracle.execute(
        STAFF,
        "CREATE TABLE visits (staff_id NUMBER(9))",
        "INSERT INTO staff VALUES (1, 'Ada', 10.5, DATE '2020-02-29')",
        "INSERT INTO visits VALUES (1)",
    )
    oracle.administer("ALTER DATABASE DROP SUPPLEMENTAL LOG DATA (PRIMARY KEY, UNIQUE) COLUMNS", root=True)
    page.goto("/")
    button(page, "New task").click()
    fill_oracle(region(page, "Source"), oracle)
    page.get_by_label("Service name").fill(f" {oracle.service} ")
    fill_connection(region(page, "Destination"), destination)
    button(page, "Test connectivity and proceed").click()

    region(page, "Schemas and tables").get_by_role("checkbox", name=oracle.schema).check()
    console.call("save_draft", id=page.url.split("/")[-3], part={"settings": steps.SMALL_LOG})
    button(page, "Next: Mapping").click()

    page.get_by_label("Lower case").check()
    staff = page.get_by_role("group", name=f"{oracle.schema}.STAFF")
    expect(staff).to_contain_text(f"→ {oracle.schema.lower()}.staff")
    page.get_by_label("Type of PAY").fill("MONEY")
    expect(page.get_by_label("Type of PAY")).to_have_attribute("aria-invalid", "true")
    button(page, "Next: Advanced settings").click()
    expect(region(page, "Overrides").locator("[data-error]")).to_contain_text("STAFF.PAY")
    assert_accessible(page)
    page.get_by_label("Type of PAY").fill("DECIMAL(12,2)")
    page.get_by_label("Round PAY").check()
    wait_until_saved(page)
    page.reload()
    button(staff, "CREATE TABLE").click()
    expect(staff.locator("pre")).to_contain_text(re.compile(r"`pay` decimal\(12, ?2\)", re.IGNORECASE))
    button(page, "Next: Advanced settings").click()

    expect(page.get_by_label("Mine archived logs only")).not_to_be_checked()
    expect(page.get_by_label("At an SCN")).to_have_count(0)
    button(page, "Next: Precheck").click()

    failed = page.get_by_role("listitem", name="Supplemental logging")
    expect(page.get_by_text("Mend 1 failed item")).to_be_visible()
    button(failed, "View details").click()
    script = re.sub(r"(?m)^--.*", "", failed.locator("pre").inner_text())
    assert_accessible(page)
    oracle.administer(*filter(None, map(str.strip, script.split(";"))))
    button(page, "Precheck again").click()
    expect(page.get_by_text("Mend or ignore")).to_be_visible()
    expect(failed).to_contain_text("Passed")
    button(page, "Ignore").first.click()
    expect(page.get_by_role("dialog")).to_be_visible()
    assert_accessible(page)
    button(page, "Cancel").click()
    ignore_every_alert(page)
    button(page, "Next: Review").click()

    for text in ("Lower case", "STAFF.PAY: DECIMAL(12,2), rounded", "Tables without a key"):
        expect(region(page, "Settings")).to_contain_text(text)
    button(page, "Start task").click()
    expect(page.get_by_role("row", name=re.compile("visits", re.IGNORECASE))).to_contain_text("Streaming")
    oracle.execute("INSERT INTO staff VALUES (2, 'Grace', 7.25, SYSDATE)", "UPDATE visits SET staff_id = 2")
    wait_for(lambda: not differences(oracle, destination, str.lower), "both ends to be equal")

    with oracle.connect() as unfinished:
        unfinished.cursor().execute("UPDATE staff SET pay = 1.005 WHERE id = 1")
        expect(page.get_by_role("group", name="Held by open transaction")).to_contain_text(re.compile(r"\d+\.\d+\.\d+"))
        unfinished.commit()
    expect(region(page, "Overview")).to_contain_text("1 value rounded")

    button(page, "Pause").click()
    expect_status(page, "Paused")
    page.reload()
    expect(page.get_by_role("group", name="Oldest SCN needed")).to_contain_text(re.compile(r"needed\d+"))
    expect(page.get_by_role("group", name="Thread 1")).to_contain_text("RMAN may delete")
    expect(region(page, "Overview")).to_contain_text("1 value rounded")


@pytest.mark.simulator_only
def test_a_sid_a_start_time_and_back_to_mysql(page, console, oracle, destination):
    oracle.execute(STAFF)
    console.call("save_connection", name="people", form=oracle_form(oracle))
    task = oracle_draft(console, oracle, destination, phases=["incremental"])
    page.goto(f"/tasks/{task}/setup/connections")
    source = region(page, "Source")
    expect(source.get_by_role("option", name="people")).to_have_count(1)
    expect(region(page, "Destination").get_by_role("option", name=re.compile("people|Oracle"))).to_have_count(0)
    source.get_by_label("Instance type").select_option(label="Non-RAC instance")
    sid = source.get_by_label("SID")
    sid.fill(" ")
    button(page, "Test connectivity and proceed").click()
    expect(sid).to_have_accessible_description("Enter the SID or the service name.")
    expect(source.get_by_label("Password")).to_have_accessible_description(re.compile("Enter the password again"))
    sid.fill(oracle.simulator.sid)
    source.get_by_label("Password").fill(oracle.password)
    button(page, "Test connectivity and proceed").click()
    expect_heading(page, "Objects")

    page.goto(f"/tasks/{task}/setup/settings")
    page.get_by_label("Write a heartbeat table").check()
    page.get_by_label("At a time").check()
    page.get_by_label("Start time").fill("2021-05-09 14:00")
    button(page, "Next: Precheck").click()
    expect(page.get_by_label("Start time")).to_have_accessible_description(re.compile("with its offset"))
    page.get_by_label("Start time").fill("2021-05-09 14:00 +08:00")
    expect(page.get_by_text("That is 2021-05-09 06:00:00 UTC.")).to_be_visible()
    assert_accessible(page)
    wait_until_saved(page)

    page.goto(f"/tasks/{task}/setup/connections")
    source.get_by_label("Database type").select_option(label="MySQL or MariaDB")
    expect(page.get_by_role("navigation", name="Steps")).not_to_contain_text("Mapping")
    wait_until_saved(page)
    form = console.call("read_setup", id=task)["form"]
    assert (form["connections"]["source"]["instance"], form["settings"]["mining"]["heartbeat"]) == (None, False)


def test_only_the_tables_in_view_are_asked_about(page, console, oracle, destination):
    hostile = "<img src=x onerror=alert(1)>"
    oracle.execute(*(f'CREATE TABLE t{n:02} (id NUMBER(9) PRIMARY KEY, "{hostile}" DATE)' for n in range(20)))
    task, asked = oracle_draft(console, oracle, destination), []
    page.on("request", lambda it: it.url.endswith("preview_mapping") and asked.append(len(it.post_data_json["tables"])))
    page.goto(f"/tasks/{task}/setup/mapping")
    expect(page.get_by_label(f"Type of {hostile}")).to_be_visible()
    button(page, "Next").click()
    page.get_by_role("group", name=f"{oracle.schema}.T15").get_by_label("Type of ID").fill("BIGINT")
    expect(page.get_by_role("rowgroup", name="ID", exact=True)).to_contain_text(re.compile("bigint", re.IGNORECASE))
    assert (asked, page.locator("main img").count()) == ([15, 5, 1], 0)

    wait_until_saved(page)
    selection = [{"database": oracle.schema, "tables": [{"name": "T00"}]}]
    console.call("save_draft", id=task, part={"objects": {"selection": selection}})
    assert console.call("read_setup", id=task)["form"]["mapping"]["column_types"] == []


def test_an_override_mends_a_failed_task(page, console, oracle, destination):
    oracle.execute(STAFF, "CREATE TABLE first (id NUMBER(4) PRIMARY KEY)", "INSERT INTO staff (id, pay) VALUES (1, 5)")
    task = oracle_draft(console, oracle, destination)
    narrow = {"database": oracle.schema, "table": "STAFF", "column": "PAY", "type": "DECIMAL(4,2)"}
    console.call("save_draft", id=task, part={"mapping": {"column_types": [narrow]}})
    steps.start(console, task)
    with pytest.raises(Refused, match="not-stopped"):
        console.call("set_overrides", id=task, overrides=[])
    page.goto(f"/tasks/{task}")
    expect(page.get_by_role("row", name=f"{oracle.schema}.STAFF")).to_contain_text("Streaming")
    oracle.execute("INSERT INTO staff (id, pay) VALUES (2, 12345.678)")
    expect_status(page, "Failed")
    expect(region(page, "Redo to keep")).to_contain_text("The task is stopped")

    page.get_by_role("link", name="Change the column's type").click()
    expect(page.get_by_label("Lower case")).to_have_count(0)
    page.get_by_label("Type of PAY").fill("DECIMAL(9,3)")
    assert_accessible(page)
    button(page, "Save overrides").click()
    expect(region(page, "Events")).to_contain_text("STAFF.PAY to DECIMAL(9,3)")
    button(page, "Resume").click()
    # The comparison cannot read a table that is being dropped.
    retyped = f"SELECT 1 FROM information_schema.columns WHERE table_schema = '{oracle.schema}' AND numeric_scale = 3"
    wait_for(lambda: destination.execute(retyped), "the new type")
    wait_for(lambda: not differences(oracle, destination, str), "both ends to be equal")


def test_a_started_task_refuses_what_it_cannot_follow(console, oracle, destination):
    oracle.execute(STAFF)
    task = steps.start(console, oracle_draft(console, oracle, destination, phases=["schema", "incremental"]))
    console.call("command_task", id=task, command="pause")
    pay = {"database": oracle.schema, "table": "STAFF", "column": "PAY"}
    with pytest.raises(Refused, match="no full copy"):
        console.call("set_overrides", id=task, overrides=[pay | {"type": "DOUBLE"}])
    ends = {"name": "people", "source": connection_form(destination), "destination": connection_form(destination)}
    with pytest.raises(Refused, match="keeps its type of source"):
        console.call("reconnect_task", id=task, form=ends)


def test_finishing_waits_for_the_last_change_and_drops_the_rowid_column(console, oracle, destination):
    oracle.execute("CREATE TABLE visits (page VARCHAR2(9))", "INSERT INTO visits VALUES ('home')")
    task = steps.start(console, oracle_draft(console, oracle, destination))
    wait_for(lambda: steps.summary(console, task)["stage"] == "stream", "the stream")
    columns = f"SHOW COLUMNS FROM {oracle.schema}.VISITS"
    assert [row[0] for row in destination.execute(columns)] == ["PAGE", "PENSTOCK_ROWID"]
    oracle.execute("INSERT INTO visits VALUES ('home')")
    console.call("command_task", id=task, command="finish")
    wait_for(lambda: steps.summary(console, task)["state"] == "finished", "the finish")
    assert destination.execute(f"SELECT * FROM {oracle.schema}.VISITS") == [("home",), ("home",)]
