import re

import pytest
from playwright.sync_api import expect
from pymysql import ProgrammingError

from devtools.console import Refused
from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.imports import imported, streaming
from tests.console.steps import button, region
from tests.support.comparison import quote
from tests.support.waiting import wait_for

HOSTILE = "<img src=x onerror=alert(1)>'; --"


def readings(console, task):
    history = console.call("read_history", id=task, range="hour")
    return {history["from"] + 20 * step: reading for step, reading in enumerate(history["readings"]) if reading}


def test_a_slow_copy_shows_its_time_left_and_its_chart_outlives_the_server(
    page, console, source, destination, database
):
    source.execute(
        "INSERT INTO items SELECT seq, 'more' FROM seq_101_to_20000", "ANALYZE TABLE items", database=database
    )
    slow = {"throttle": {"copy_rows_per_second": 100}, "tuning": {"chunk_rows": 100, "change_log_mb": 16}}
    task = steps.start(console, imported(console, source, destination, database, "slow", **slow))
    page.goto(f"/tasks/{task}")
    expect(page.get_by_role("group", name="Rows copied")).to_contain_text(re.compile(r"About \d+ (s|min) left"))
    wait_for(lambda: any(it["rows_per_second"] for it in readings(console, task).values()), "a reading")
    console.call("command_task", id=task, command="pause")
    page.goto("about:blank")
    before = readings(console, task)
    console.kill()
    console.start()
    assert readings(console, task) == before

    page.goto(f"/tasks/{task}")
    button(page, "24 hours").click()
    page.reload()
    expect(button(page, "24 hours")).to_have_attribute("aria-pressed", "true")
    expect(button(page, "24 hours")).to_be_enabled()
    chart = page.get_by_role("slider", name="Rows per second")
    expect(chart).to_have_attribute("aria-valuetext", re.compile("Peak [1-9]"))
    chart.press("Home")
    expect(chart).to_have_attribute("aria-valuetext", re.compile(r"^\D · .*:00 UTC"))


def test_ddl_and_conflicts_are_shown_and_one_table_is_copied_again(page, console, source, destination, database):
    table = quote(HOSTILE)
    source.execute(
        f"CREATE TABLE {table} (id INT PRIMARY KEY)", f"INSERT INTO {table} VALUES (1), (2)", database=database
    )
    task = streaming(console, source, destination, database, "nightly")
    source.execute(f"ALTER TABLE {table} ADD note TEXT", database=database)
    page.set_viewport_size({"width": 1024, "height": 768})
    page.goto(f"/tasks/{task}")
    statement = region(page, "DDL history").locator("tbody tr")
    expect(statement).to_contain_text([re.compile(f"Applied.*{re.escape(HOSTILE)}")])

    destination.execute(f"DELETE FROM {table}", "UPDATE items SET label = 'untouched' WHERE id = 1", database=database)
    source.execute(f"UPDATE {table} SET note = 'later' WHERE id = 1", database=database)
    page.get_by_label("Only with conflicts").check()
    expect(region(page, "Tables").locator("tbody tr")).to_have_text([re.compile(re.escape(HOSTILE))])
    for theme in ("Light theme", "Dark theme"):
        button(page, theme).click()
        assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 1024

    button(page, f"Copy {database}.{HOSTILE} again").click()
    button(page.get_by_role("dialog"), "Copy again").click()
    expect(region(page, "Events")).to_contain_text(f"Chose to copy {database}.{HOSTILE} again.")
    expect(page.locator("main img")).to_have_count(0)
    wait_for(lambda: rows(destination, database, table) == [(1, "later"), (2, None)], "the new copy")
    assert destination.execute("SELECT label FROM items WHERE id = 1", database=database) == [("untouched",)]
    with pytest.raises(Refused, match="no-such-table"):
        console.call("recopy_table", id=task, database=database, table="other")


def rows(server, database, table):
    """`None` while the table is being made anew."""
    try:
        return server.execute(f"SELECT * FROM {table} ORDER BY id", database=database)
    except ProgrammingError:
        return None
