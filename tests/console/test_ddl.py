import re

import pytest
from playwright.sync_api import expect

from devtools.console import Refused
from devtools.servers import PASSWORD
from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.steps import button, expect_status, region
from tests.console.test_oracle_wizard import STAFF, oracle_draft
from tests.oracle.conftest import oracle, simulator_options
from tests.support.waiting import wait_for

__all__ = ["oracle", "simulator_options"]

HOSTILE = "<img src=x onerror=alert(1)>"
FORECAST = f"""CREATE VIEW forecast (id, pay) AS
SELECT id, pay /* {HOSTILE}
DROP DATABASE mysql; */
FROM staff
MODEL DIMENSION BY (id) MEASURES (pay) RULES (pay[9] = pay[1] * 2)"""


def item(scope, name):
    return scope.get_by_role("listitem", name=name)


def edit(page, entry, sql, action="Save and run"):
    button(entry, "Edit").click()
    page.get_by_label("SQL to run at the destination").fill(sql)
    button(page, action).click()


def skip(page, entry):
    button(entry, "Skip").click()
    button(page, "Skip it").click()


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert download.value.suggested_filename == "people-assessment.sql"
    return download.value.path().read_text()


def add_row(source, destination, database):
    source.execute("INSERT INTO items (label) VALUES ('later')", database=database)
    count = f"SELECT COUNT(*) FROM {database}.items"
    wait_for(lambda: destination.execute(count) == source.execute(count), "the new row")


@pytest.mark.simulator_only
def test_the_assessment_is_decided_on_and_exported(page, console, oracle, destination):
    schema = oracle.schema
    oracle.execute(STAFF, FORECAST, "CREATE SYNONYM people FOR staff")
    oracle.execute(*(f"CREATE TABLE t{n:02} (id NUMBER(9) PRIMARY KEY)" for n in range(15)))
    task = oracle_draft(console, oracle, destination)
    steps.clear(console, task)
    page.goto(f"/tasks/{task}/setup/review")
    assessment = region(page, "Assessment")
    entries, view = assessment.get_by_role("listitem"), item(assessment, f"view {schema}.FORECAST")
    expect(assessment.get_by_role("group", name="To create")).to_contain_text("16 tables")
    expect(entries).to_have_count(15)
    expect(entries.first).to_contain_text(re.compile(r"FORECAST.*Cannot be translated.*Line \d+: ", re.S))
    expect(view.get_by_role("group", name="Original").locator("mark")).to_contain_text("MODEL")
    expect(view).to_contain_text(HOSTILE)
    expect(region(page, "Will not migrate")).to_contain_text(f"synonym {schema}.PEOPLE")
    assert_accessible(page)
    button(assessment, "Next").click()
    expect(entries).to_have_count(2)

    script = exported(page)
    statements = "\n".join(line for line in script.splitlines() if not line.startswith("--"))
    assert re.search(r"(?m)^-- +> +\d+ \| MODEL", script)
    assert f"-- synonym {schema}.PEOPLE" in script
    assert (statements.count("CREATE TABLE"), "DROP" in statements, "FORECAST" in statements) == (16, False, False)
    assert oracle.password not in script
    assert PASSWORD not in script

    page.get_by_label("Search objects").fill("forecast")
    expect(entries).to_have_count(1)
    skip(page, view)
    button(view, "Undo skip").click()
    expect(view).to_contain_text("Cannot be translated")
    edit(page, view, " ; ", "Save edit")
    expect(page.get_by_label("SQL to run")).to_have_accessible_description("Enter a statement, or skip the item.")
    assert_accessible(page)
    button(page, "Cancel").click()
    edit(page, view, "CREATE VIEW FORECAST AS SELECT ID, PAY * 2 AS PAY FROM STAFF; DO 1 -- doubled", "Save edit")
    expect(view).to_contain_text("Will be created")
    page.reload()
    expect(entries.first).to_contain_text("Edited")

    destination.run_script(exported(page), "mysql")
    assert destination.execute(f"SELECT * FROM {schema}.FORECAST", f"SELECT COUNT(*) FROM {schema}.T14") == [(0,)]
    destination.execute(f"DROP DATABASE {schema}")
    button(page, "Start task").click()
    expect(item(region(page, "Schema objects"), "FORECAST")).to_contain_text("Created")
    assert destination.execute(f"SELECT * FROM {schema}.FORECAST") == []


def test_failed_objects_are_mended_while_rows_flow_and_after_the_finish(page, console, source, destination, database):
    elsewhere = (f"CREATE DATABASE {database}_b", f"CREATE TABLE {database}_b.rates (n INT)")
    twice = "CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC BEGIN DECLARE m INT DEFAULT {}; RETURN n * m; END"
    source.execute(
        *elsewhere,
        f"CREATE VIEW rates AS SELECT n FROM {database}_b.rates",
        "CREATE TRIGGER shout BEFORE INSERT ON items FOR EACH ROW SET NEW.label = UPPER(NEW.label)",
        twice.format(2),
        database=database,
    )
    destination.execute(f"CREATE DATABASE {database}", f"USE {database}", twice.format(0))
    task = steps.streaming_task(console, source, destination, database)
    page.goto("/")
    page.get_by_role("link", name="2 objects failed").click()
    function, view = item(page, f"function {database}.twice"), item(page, f"view {database}.rates")
    expect(function).to_contain_text("Failed")
    add_row(source, destination, database)

    destination.execute(f"DROP FUNCTION {database}.twice")
    edit(page, function, "CREATE FUNCTION twice(n INT) RETURN nonsense")
    expect(function).to_contain_text("SQL syntax")
    edit(page, function, twice.format(2))
    expect(function).to_contain_text("Created")
    assert destination.execute(f"SELECT {database}.twice(21)") == [(42,)]
    add_row(source, destination, database)
    expect(region(page, "Events")).to_contain_text(f"edit in place of the function {database}.twice")
    with pytest.raises(Refused, match="ddl-changed"):
        console.call("decide_ddl", id=task, item=f"view {database}.rates", checksum="outdated", choice="skip")

    button(page, "Pause").click()
    expect_status(page, "Paused")
    skip(page, view)
    expect(view).to_contain_text("Skipped on Resume")
    button(view, "Undo skip").click()
    expect(view).to_contain_text("Tried on Resume")
    button(page, "Resume").click()
    expect(view).to_contain_text("Failed")

    button(page, "Finish").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("1 trigger will be created.*1 object is still", re.S))
    button(page, "Finish task").click()
    expect_status(page, "Finished")
    page.goto("about:blank")
    console.stop()
    console.start()
    page.goto(f"/tasks/{task}")
    destination.execute(*elsewhere)
    button(view, "Retry").click()
    expect(region(page, "Events")).to_contain_text("Tried the objects again.")
    expect(view).to_have_count(0)
    expect(region(page, "Schema objects")).to_contain_text("3 created")
    expect_status(page, "Finished")
    assert destination.execute(f"SELECT * FROM {database}.rates") == []


def test_a_blocking_statement_is_skipped_or_edited(page, console, source, destination, database):
    page.goto(f"/tasks/{steps.streaming_task(console, source, destination, database)}")
    blocking = region(page, "Blocking DDL")

    def block(index):
        for server in (destination, source):
            server.execute(f"CREATE INDEX {index} ON items (label)", database=database)
        expect(blocking).to_contain_text(f"Duplicate key name '{index}'")

    block("first")
    expect_status(page, "Retrying")
    expect(page.locator("main section").first).to_have_accessible_name("Blocking DDL")
    assert_accessible(page)
    skip(page, blocking)
    add_row(source, destination, database)
    expect(blocking).to_have_count(0)

    block("second")
    edit(page, blocking, "DROP INDEX second ON items; CREATE INDEX mended ON items (label)")
    add_row(source, destination, database)
    expect_status(page, "Running")
    expect(blocking).to_have_count(0)
    assert {row[2] for row in destination.execute(f"SHOW INDEX FROM {database}.items")} == {
        "PRIMARY",
        "first",
        "mended",
    }
    expect(region(page, "Events")).to_contain_text(re.compile("edit in place of the statement.*skip the statem", re.S))
    expect(region(page, "Schema objects").get_by_role("button", name="Undo")).to_have_count(0)


def test_a_table_that_cannot_be_created_blocks_until_its_edit_is_undone(page, console, source, destination, database):
    task = steps.draft(console, source, destination, database)
    steps.clear(console, task)
    (table,) = console.call("read_ddl", id=task, query={})["entries"]
    console.call("decide_ddl", id=task, item=table["id"], checksum=table["checksum"], choice={"edit": "CREATE TABEL"})
    console.call("command_task", id=task, command="start")
    wait_for(lambda: steps.summary(console, task)["state"] == "failed", "the refusal")
    console.kill()
    console.start()
    page.goto(f"/tasks/{task}")
    button(region(page, "Blocking DDL"), "Undo edit").click()
    button(page, "Discard the edit").click()
    expect_status(page, "Running")
    steps.wait_until_equal(source, destination, database)
    expect(region(page, "Schema objects")).to_have_count(0)
