import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

from devtools.console import Refused, connection_form
from devtools.servers import PASSWORD, USER
from tests.console import steps
from tests.console.steps import button, expect_heading, expect_status, region
from tests.support.clock import Clock
from tests.support.contacts import Webhooks, serving
from tests.support.waiting import wait_for


@pytest.fixture
def clock(tmp_path):
    return Clock(tmp_path, "2032-01-30T12:00Z")


@pytest.fixture
def datasources(console, source, destination, database):
    destination.execute(
        f"CREATE DATABASE {database}", f"CREATE TABLE {database}.items (id INT PRIMARY KEY, label VARCHAR(40))"
    )
    for name, server in [("shop", source), ("dw", destination)]:
        console.call("save_connection", name=name, form=connection_form(server) | {"database": database}, task=None)


def history(page):
    return region(page, "History").get_by_role("row")


def new_task(page, kind):
    page.goto("/")
    button(page, "New task").click()
    page.get_by_role("group", name="Kind of task").get_by_role("button", name=kind).click()


def pass_precheck(page, start):
    button(page, "Next: Advanced settings").click()
    button(page, "Next: Precheck").click()
    button(page, "Next: Review").click()
    button(page, start).click()


def job_draft(console, job, **schedule):
    task = console.call("create_draft")
    for part in ({"kind": "job"}, {"job": {"name": "load", "job": job}}, {"schedule": schedule}):
        console.call("save_draft", id=task, part=part)
    return task


def await_runs(console, task, *outcomes):
    def read():
        runs = [run["outcome"] for run, _ in reversed(console.call("read_runs", id=task, page=0)["runs"])]
        return tuple(it["failed"]["code"] if "failed" in it else it for it in runs)

    wait_for(lambda: read() == outcomes, f"the runs {outcomes}")


def test_the_wizard_makes_a_scheduled_migration(page, console, clock, source, destination, database):
    new_task(page, "Scheduled migration")
    expect(page.get_by_label("Task name")).to_have_value(re.compile("^migration-"))
    steps.fill_connection(region(page, "Source"), source)
    steps.fill_connection(region(page, "Destination"), destination)
    button(page, "Test connectivity and proceed").click()
    steps.pick_database(page, database)
    button(page, "Next: Schedule").click()

    coming = page.get_by_role("group", name="Next five runs")
    page.get_by_label("Repeat").select_option(label="By a cron expression")
    page.get_by_label("Cron expression").fill("61 * * * *")
    expect(coming).to_contain_text("Write minute, hour")
    page.get_by_label("Repeat").select_option(label="Monthly")
    for day in ("31", "1"):
        button(page, day).click()
    page.get_by_label("Time zone").fill("Europe/Berlin")
    days = ["01-31 02:00 +01", "02-29 02:00 +01", "03-31 02:00 +02", "04-30 02:00 +02", "05-31 02:00 +02"]
    expect(coming.get_by_role("listitem")).to_have_text([f"2032-{day}:00" for day in days])
    page.get_by_label("Timestamp differentials").check()
    expect(page.get_by_text("Deletes are not carried.")).to_be_visible()
    button(page, "Next: Advanced settings").click()
    expect(page.get_by_label("Timestamp column")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("New database every time").check()
    page.get_by_label("Keep only the last").fill("1")
    steps.wait_until_saved(page)
    page.reload()
    pass_precheck(page, "Start the schedule")

    expect_status(page, "Scheduled")
    button(page, "Run now").click()
    expect(history(page).nth(1)).to_contain_text(re.compile(f"by hand.*Succeeded.*100.*{database}_20320130_13_00_00"))
    clock.set("2032-01-31T01:00Z")
    expect(history(page).nth(1)).to_contain_text(re.compile(f"Succeeded.*{database}_20320131_02_00_00"))
    assert destination.execute(f"SHOW DATABASES LIKE '{database}%'") == [(f"{database}_20320131_02_00_00",)]

    page.get_by_role("link", name="Edit schedule").click()
    page.get_by_label("Repeat").select_option(label="Hourly")
    button(page, "Save").click()
    expect(page.get_by_role("group", name="Next run")).to_contain_text("2032-01-31 03:00 +01:00")
    page.goto("/?status=scheduled")
    expect(page.get_by_role("row").nth(1)).to_contain_text(
        re.compile("Scheduled migration.*Run 2: Succeeded, 100 rows")
    )


def test_the_wizard_makes_a_batch_job(page, datasources, destination, database):
    destination.execute(f"INSERT INTO {database}.items VALUES (2, 'taken')")
    new_task(page, "Batch job")
    expect_heading(page, "Job")
    for title, name, table in [("Reader", "shop", "Table or view"), ("Writer", "dw", "Table")]:
        region(page, title).get_by_label("Datasource").select_option(label=name)
        region(page, title).get_by_label(table, exact=True).fill("items")
    page.get_by_label("Where").fill("1 limit 5")
    button(page, "Next: Schedule").click()
    expect(region(page, "Reader")).to_contain_text("Write a condition, not a LIMIT.")

    button(page, "JSON").click()
    script = page.get_by_label("Script", exact=True)
    expect(page.locator(".editor-lines mark")).to_have_text('"1 limit 5"')
    page.get_by_label("Parameters, one to a line").fill("most=${dd}")
    script.fill(script.input_value().replace("1 limit 5", "id <= ${most}"))
    expect(page.get_by_role("list", name="Values now")).to_have_text("most = 29")
    button(page, "Form").click()
    expect(page.get_by_label("Where")).to_have_value("id <= ${most}")
    page.get_by_label("Dirty rows allowed").fill("1")
    button(page, "Next: Schedule").click()
    pass_precheck(page, "Run the job")

    expect_status(page, "Finished")
    expect(history(page).nth(1)).to_contain_text(re.compile("Succeeded.*28"))
    with page.expect_download() as download:
        history(page).get_by_title("Download the dirty rows").click()
    assert re.fullmatch(r"reason,id,label\n.*Duplicate entry.*,2,item 2\n", download.value.path().read_text())
    button(page, "Run now").click()
    expect(page.get_by_role("alert")).to_contain_text("More rows are dirty")
    page.get_by_role("link", name="Edit job").click()
    page.get_by_label("If the key is taken").select_option(index=1)
    button(page, "Save").click()
    button(page, "Run 2 again").click()
    expect(history(page).nth(1)).to_contain_text(re.compile("^3.*Succeeded.*29"))
    assert destination.execute(f"SELECT label FROM {database}.items WHERE id = 2") == [("item 2",)]


def test_a_scheduled_job_alerts_outlives_a_kill_and_can_make_up_a_day(
    console, clock, datasources, source, destination, database
):
    ends = {"reader_datasource": "shop", "reader_table": "items", "writer_datasource": "dw", "writer_table": "items"}
    fields = ends | {"reader_columns": "id\n'$bizdate'", "filter": "id = ${day}"}
    daily = {"every": "day", "at": "01:00", "time_zone": "UTC", "missed": "skip"}
    task = job_draft(console, {"fields": fields, "parameters": "day=${dd}"}, repeats=True, schedule=daily)
    with serving(Webhooks()) as hooks:
        console.call("add_contact", contact={"name": "ops", "type": "webhook", "url": hooks.url("plain")})
        console.call("save_draft", id=task, part={"settings": {"alerts": {"contacts": ["ops"]}}})
        steps.start(console, task)
        wait_for(lambda: steps.summary(console, task)["state"] == "scheduled", "the schedule")
        with source.connect(database) as locker:
            locker.query("LOCK TABLES items WRITE")
            clock.set("2032-01-31T01:00Z")
            wait_for(lambda: "Run 1 has begun" in console.log.read_text(), "the run")
            with pytest.raises(Refused, match="cannot-run-now"):
                console.call("run_now", id=task, again=None)
            console.kill()
        clock.set("2032-02-01T09:00Z")
        console.start()
        await_runs(console, task, "interrupted", "missed")
        wait_for(lambda: hooks.alerts() == [("failure", "firing")], "the alert")
        assert steps.summary(console, task)["state"] == "scheduled"
        for number in (1, 2):
            console.call("run_now", id=task, again=number)
            await_runs(console, task, "interrupted", "missed", *["succeeded"] * number)
        wait_for(lambda: hooks.alerts()[1:] == [("failure", "resolved")], "the recovery")
    assert destination.execute(f"SELECT * FROM {database}.items") == [(30, "20320130"), (31, "20320131")]
    assert console.call("delete_task", id=task) is None
    assert list((console.data_dir / "tasks").iterdir()) == []


def test_a_datax_job_keeps_no_password_and_the_command_line_finds_saved_connections(
    console, datasources, source, destination, database, penstock, tmp_path
):
    url = f"jdbc:mysql://127.0.0.1:{source.port}/{database}"
    reader = {
        "username": USER,
        "password": PASSWORD,
        "column": ["*"],
        "connection": [{"jdbcUrl": [url], "table": ["items"]}],
    }
    writer = {"datasource": "dw", "table": "items", "column": ["*"], "writeMode": "replace"}
    content = {
        "reader": {"name": "mysqlreader", "parameter": reader},
        "writer": {"name": "mysqlwriter", "parameter": writer},
    }
    script = json.dumps({"job": {"content": [content]}})
    task = console.call("import_task", text=script)
    await_runs(console, steps.start(console, task), "succeeded")
    assert destination.execute(f"SELECT COUNT(*) FROM {database}.items") == [(100,)]
    assert [use["tasks"][0]["id"] for use in console.call("list_connection_uses")] == [task, task]
    stored = b"".join(file.read_bytes() for file in console.data_dir.rglob("*") if file.is_file())
    assert PASSWORD.encode() not in stored + console.log.read_bytes()
    (tmp_path / "job.json").write_text(script)
    command = [penstock, "job", tmp_path / "job.json", "--data-dir", console.data_dir]
    assert "Rows written: 100." in subprocess.run(command, capture_output=True, text=True, check=True).stderr
