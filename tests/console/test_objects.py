import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from devtools.console import Refused
from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.steps import button, confirm, open_editor, region, selected, wait_for_rows, wait_until_saved
from tests.console.test_oracle_wizard import STAFF, oracle_draft
from tests.oracle.conftest import oracle, simulator_options
from tests.support.comparison import quote
from tests.support.waiting import wait_for

__all__ = ["oracle", "simulator_options"]

HOSTILE = "<img src=x onerror=alert(1)>'; --"
MANY = 10_000


def test_names_columns_filters_and_operations_reach_the_destination(page, console, source, destination, database):
    source.execute(
        f"CREATE TABLE {quote(HOSTILE)} (id INT PRIMARY KEY, status VARCHAR(9), total INT, card CHAR(4))",
        f"INSERT INTO {quote(HOSTILE)} VALUES (1, 'paid', 10, '1111'), (2, 'draft', 20, '2222'), (3, NULL, 30, '3')",
        "CREATE TABLE log_1 (id INT PRIMARY KEY) SELECT 1 AS id",
        "CREATE TABLE log_2 (id INT PRIMARY KEY) SELECT 1 AS id",
        database=database,
    )
    task, orders, copy = steps.draft(console, source, destination, database), f"{database}.{HOSTILE}", f"{database}_b"
    page.goto(f"/tasks/{task}/setup/objects")
    dialog = page.get_by_role("dialog")
    expect(selected(page, orders)).to_be_visible()

    # By the keyboard alone.
    button(page, f"Edit {database}").press("F2")
    dialog.get_by_label("Name at the destination").fill(copy)
    page.keyboard.press("Enter")
    expect(button(page, f"Edit {database}")).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("menuitem", name="Rename…")).to_be_focused()
    assert_accessible(page)
    page.keyboard.press("Enter")
    dialog.get_by_label("Name at the destination").fill("items")
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"Clashes with {orders}.")).to_be_visible()
    button(page, "Next: Advanced settings").click()
    expect(page.get_by_text("Mend the marked objects.")).to_be_visible()
    assert_accessible(page)
    open_editor(page, orders, "Rename…").get_by_label("Name at the destination").fill("orders")
    confirm(page, "Save")

    condition = open_editor(page, orders, "Filter rows…").get_by_label("WHERE condition")
    condition.fill("total > RAND()")
    button(dialog, "Check and save").click()
    expect(condition).to_have_accessible_description(re.compile("Line 1, column 9: .*RAND"))
    assert_accessible(page)
    condition.fill("")
    button(dialog, "status").click()
    page.keyboard.type(" <> 'DRAFT'")
    button(dialog, "Try it").click()
    expect(dialog).to_contain_text("It keeps 1 of the first 3 rows.")
    confirm(page, "Check and save")

    open_editor(page, orders, "Choose columns…").get_by_role("checkbox", name="card").uncheck()
    expect(dialog.get_by_role("checkbox", name="id", exact=True)).to_be_disabled()
    dialog.get_by_label("New name of total").fill("STATUS")
    expect(dialog.get_by_label("New name of total")).to_have_accessible_description("Another column has this name.")
    assert_accessible(page)
    dialog.get_by_label("New name of total").fill("amount")
    confirm(page, "Save")

    button(page, "Edit items").click()
    page.get_by_role("menuitem", name="Choose operations…").click()
    dialog.get_by_label("DELETE").uncheck()
    dialog.get_by_label("TRUNCATE").uncheck()
    confirm(page, "Save")

    button(page, "Batch edit").click()
    dialog.get_by_label("Only names that contain").fill("log_")
    dialog.get_by_label("Change", exact=True).select_option(label="Merge into one name")
    dialog.get_by_label("Merged name").fill("log")
    expect(dialog.get_by_role("listitem", name=f"{database}.log_2")).to_contain_text("log (merged)")
    assert_accessible(page)
    confirm(page, "Apply")

    wait_until_saved(page)
    page.reload()
    expect(selected(page, orders)).to_contain_text("WHERE `status` <> 'DRAFT'")
    expect(selected(page, f"{database}.items")).to_contain_text("Without DELETE, TRUNCATE")
    expect(page.locator("main img")).to_have_count(0)
    button(page, "Next: Advanced settings").click()
    page.get_by_label("Label of this task").fill("east")
    wait_until_saved(page)
    page.goto(f"/tasks/{steps.start(console, task)}/objects")

    wait_for_rows(destination, f"SELECT * FROM {copy}.orders", [(1, "paid", 10)])
    wait_for_rows(destination, f"SELECT COUNT(*) FROM {copy}.items", [(100,)])
    origins = [(f"east/{database}.log_{number}",) for number in (1, 2)]
    wait_for_rows(destination, f"SELECT penstock_source FROM {copy}.log ORDER BY 1", origins)
    source.execute(
        "DELETE FROM items WHERE id = 1",
        "TRUNCATE items",
        f"UPDATE {quote(HOSTILE)} SET status = IF(id = 1, 'draft', 'paid') WHERE id < 3",
        database=database,
    )
    wait_for_rows(destination, f"SELECT id, amount FROM {copy}.orders", [(2, 20)])
    assert destination.execute(f"SELECT COUNT(*) FROM {copy}.items") == [(100,)]


def test_an_oracle_table_is_edited_by_its_own_names(page, console, oracle, destination):
    oracle.execute(STAFF, *(f"INSERT INTO staff (id, name, pay) VALUES ({n}, 'ada', {n})" for n in (1, 2)))
    oracle.execute(
        "ALTER TABLE staff ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS", "CREATE TABLE desks (id INT PRIMARY KEY, n INT)"
    )
    task, staff = oracle_draft(console, oracle, destination), f"{oracle.schema}.STAFF"
    console.call("save_draft", id=task, part={"mapping": {"name_case": "lower"}})
    page.goto(f"/tasks/{task}/setup/objects")
    expect(selected(page, staff)).to_contain_text("staff")
    dialog = open_editor(page, staff, "Choose columns…")
    expect(dialog.get_by_role("row", name="PAY")).to_contain_text("NUMBER(10,4)")
    dialog.get_by_role("checkbox", name="HIRED").uncheck()
    dialog.get_by_label("New name of PAY").fill("Salary")
    confirm(page, "Save")
    button(open_editor(page, staff, "Filter rows…"), "PAY").click()
    page.keyboard.type(" > 1")
    confirm(page, "Check and save")
    wait_until_saved(page)

    page.goto(f"/tasks/{task}/setup/settings")
    page.get_by_label("Script", exact=True).fill("e_set(`NAME`, str_upper(`NAME`))")
    page.get_by_label("Try it on the first rows of").select_option(label=staff)
    button(page, "Preview").click()
    expect(page.locator("ins")).to_have_text(["ADA", "ADA"])
    wait_until_saved(page)
    steps.start(console, task)
    wait_for_rows(destination, f"SELECT *, Salary FROM {oracle.schema.lower()}.staff", [(2, "ADA", 2, 2)])

    # A filter needs columns that this table's redo lacks.
    selection = console.call("read_setup", id=task)["form"]["objects"]["selection"]
    selection[0]["tables"].append({"name": "DESKS", "where": "N > 1"})
    with pytest.raises(Refused, match="blocks the change: Supplemental logging"):
        console.call("set_objects", id=task, selection=selection, accepted=[])


@pytest.fixture
def crowded(source, database):
    """A MEMORY table is one file, and linking that is far quicker than CREATE TABLE and DROP TABLE."""
    source.execute("DROP TABLE items", "CREATE TABLE t_00001 (id INT PRIMARY KEY) ENGINE = MEMORY", database=database)
    folder = Path(source.execute("SELECT @@datadir")[0][0], database)
    links = [folder / f"t_{number:05}.frm" for number in range(2, MANY + 1)]
    for link in links:
        link.hardlink_to(folder / "t_00001.frm")
    yield database
    for link in links:
        link.unlink()


def test_ten_thousand_tables_are_picked_and_renamed(page, console, source, destination, crowded):
    task = steps.draft(console, source, destination, crowded)
    page.goto(f"/tasks/{task}/setup/objects")
    chosen, dialog = page.get_by_role("group", name="Selected"), page.get_by_role("dialog")
    expect(chosen).to_contain_text("10,000 tables")
    button(page, "Clear").click()
    page.get_by_label("Search databases and tables").fill(f"{crowded}.t_")
    button(page, "Select 10,000 tables").click()

    button(page, "Batch edit").click()
    dialog.get_by_label("Change", exact=True).select_option(label="Replace a prefix")
    dialog.get_by_label("Old prefix").fill("t_")
    dialog.get_by_label("New prefix").fill("ods_")
    dialog.get_by_role("checkbox", name=f"{crowded}.t_00002").uncheck()
    expect(dialog.get_by_role("status")).to_have_text("9,999 of 10,000 will change.")
    assert page.get_by_role("listitem").count() < 200
    confirm(page, "Apply")

    chosen.get_by_role("list").press("End")
    expect(selected(page, f"{crowded}.t_10000")).to_contain_text("ods_10000")
    button(page, "Remove t_10000").click()
    expect(chosen).to_contain_text("9,999 tables")
    button(page, "Undo").click()
    button(page, "Next: Advanced settings").click()
    expect(region(page, "Throttles")).to_be_visible()
    [stored] = console.call("read_setup", id=task)["form"]["objects"]["selection"]
    renamed = {table["name"]: table.get("rename") for table in stored["tables"]}
    assert renamed == {f"t_{n:05}": None if n == 2 else f"ods_{n:05}" for n in range(1, MANY + 1)}


def test_a_running_task_gains_and_loses_tables(page, console, source, destination, database):
    source.execute(
        "CREATE TABLE old (id INT PRIMARY KEY) SELECT 1 AS id",
        f"CREATE TABLE {quote(HOSTILE)} (n INT) SELECT 7 AS n",
        database=database,
    )
    task = steps.draft(console, source, destination, database)
    objects = {"selection": [{"database": database, "tables": [{"name": "items"}, {"name": "old"}]}]}
    console.call("save_draft", id=task, part={"objects": objects})
    steps.start(console, task)
    wait_for_rows(destination, f"SELECT COUNT(*) FROM {database}.items, {database}.old", [(100,)])
    # A second copy of the table would undo this.
    destination.execute(f"UPDATE {database}.items SET label = 'witness' WHERE id = 1")

    page.goto(f"/tasks/{task}/objects")
    dialog = page.get_by_role("dialog")
    expect(button(page, "Review the change")).to_be_disabled()
    page.get_by_label("Search databases and tables").fill(database)
    page.get_by_role("checkbox", name=HOSTILE).check()
    button(page, "Remove old").click()
    destination.execute(f"CREATE TABLE {database}.{quote(HOSTILE)} (n INT)")
    button(page, "Review the change").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Tables at the destination")
    confirm(page, "Back to the objects")

    destination.execute(f"DROP TABLE {database}.{quote(HOSTILE)}")
    button(page, "Review the change").click()
    expect(dialog.get_by_role("group", name="Added")).to_contain_text(f"{database}.{HOSTILE}")
    expect(dialog.get_by_role("group", name="Removed")).to_contain_text(f"{database}.old")
    button(dialog, "Save and apply").click()
    expect(dialog).to_contain_text("The precheck blocks the change: Tables without a key.")
    assert_accessible(page)
    dialog.get_by_label("Accept the risk.").check()
    confirm(page, "Save and apply")
    expect(page).to_have_url(re.compile(f"{task}$"))

    wait_for_rows(destination, f"SELECT n FROM {database}.{quote(HOSTILE)}", [(7,)])
    source.execute("INSERT INTO old VALUES (2)", "UPDATE items SET label = 'later' WHERE id = 2", database=database)
    labels = f"SELECT label FROM {database}.items WHERE id < 3 ORDER BY id"
    wait_for_rows(destination, labels, [("witness",), ("later",)])
    assert destination.execute(f"SELECT id FROM {database}.old") == [(1,)]
    expect(page.locator("main img")).to_have_count(0)


def test_a_change_that_would_fail_the_task_is_refused(console, source, destination, database):
    task = steps.draft(console, source, destination, database)
    objects = {"phases": ["schema", "incremental"], "selection": [{"database": database}]}
    console.call("save_draft", id=task, part={"objects": objects})
    steps.start(console, task)
    for settings, cause in [
        ({"merge": True}, "cannot begin or cease to merge"),
        ({"where": "id > 1"}, "has no full copy"),
        ({"rename": "other"}, "has no full copy"),
        ({"rename": " "}, "Enter a value"),
    ]:
        selection = [{"database": database, "tables": [{"name": "items", **settings}]}]
        with pytest.raises(Refused, match=cause):
            console.call("set_objects", id=task, selection=selection, accepted=[])
    assert console.call("read_setup", id=task)["form"]["objects"]["selection"] == objects["selection"]


def test_a_change_can_be_undone_and_names_a_table_that_is_gone(console, source, destination, database):
    def select(*names):
        return [{"database": database, "tables": [{"name": name} for name in names]}]

    source.execute("CREATE TABLE b (id INT PRIMARY KEY)", "CREATE TABLE c LIKE items", database=database)
    task = steps.draft(console, source, destination, database)
    console.call("save_draft", id=task, part={"objects": {"selection": select("items", "b")}})
    steps.start(console, task)
    wait_for(lambda: (it := steps.summary(console, task))["stage"] == "stream" and it["tables_ready"], "both tables")
    console.call("command_task", id=task, command="pause")
    console.call("set_objects", id=task, selection=select("items"), accepted=[])
    console.call("set_objects", id=task, selection=select("items", "b"), accepted=[])
    console.call("command_task", id=task, command="resume")
    source.execute("INSERT INTO b VALUES (1)", database=database)
    wait_for_rows(destination, f"SELECT id FROM {database}.b", [(1,)])

    source.execute("DROP TABLE b", database=database)
    with pytest.raises(Refused, match="blocks the change: Selected objects"):
        console.call("set_objects", id=task, selection=select("items", "b", "c"), accepted=[])
    console.call("set_objects", id=task, selection=select("items", "c"), accepted=[])
    wait_for_rows(destination, f"SELECT COUNT(*) FROM {database}.c", [(0,)])
