"""Ways to bring a task to the point where a test begins."""

from contextlib import suppress

from playwright.sync_api import expect
from pymysql import OperationalError, ProgrammingError

from devtools.console import connection_form
from devtools.servers import PASSWORD, USER
from tests.support.comparison import differences
from tests.support.waiting import wait_for

# Small enough that the precheck has no alert about this machine's disk.
SMALL_LOG = {"tuning": {"change_log_mb": 16}}


def draft(console, source, destination, database, name="nightly"):
    """A draft with its first three steps complete."""
    task = console.call("create_draft")
    ends = {"source": connection_form(source), "destination": connection_form(destination)}
    console.call("save_draft", id=task, part={"connections": {"name": name, **ends}})
    console.call("save_draft", id=task, part={"objects": {"selection": [{"database": database}]}})
    console.call("save_draft", id=task, part={"settings": SMALL_LOG})
    for step in ("connections", "objects", "settings"):
        console.call("complete_step", id=task, step=step)
    return task


def precheck(console, task):
    console.call("start_precheck", id=task)
    wait_for(lambda: console.call("read_setup", id=task)["precheck"]["ended_at_ms"], "the precheck")
    return {finding["check"]: finding for finding in console.call("read_setup", id=task)["precheck"]["findings"]}


def clear(console, task):
    """Opens the way to the review and the start."""
    for check, finding in precheck(console, task).items():
        if finding["outcome"] == "alert":
            console.call("ignore_alert", id=task, check=check, ignored=True)


def start(console, task):
    clear(console, task)
    console.call("command_task", id=task, command="start")
    return task


def summary(console, task):
    return console.call("read_task", id=task, query={"search": "", "page": 0})["summary"]


def wait_until_equal(source, destination, database):
    def equal():
        created = destination.execute(f"SHOW DATABASES LIKE '{database}'")
        return created and not differences(source, destination, database)

    wait_for(equal, "both ends to be equal")


def streaming_task(console, source, destination, database, **settings):
    task = start(console, draft(console, source, destination, database, **settings))
    wait_for(lambda: (now := summary(console, task))["stage"] == "stream" and now["tables_ready"], "the stream")
    return task


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def fill_connection(scope, server, user=USER, password=PASSWORD):
    for label, text in {"Host": "127.0.0.1", "Port": str(server.port), "User": user, "Password": password}.items():
        scope.get_by_label(label, exact=True).fill(text)


def expect_heading(page, text):
    expect(page.get_by_role("heading", level=1)).to_have_text(text)


def expect_status(page, word):
    expect(page.get_by_role("status", name="Status")).to_have_text(word)


def wait_until_saved(page):
    expect(page.get_by_text("Draft saved")).to_be_visible()


def pick_database(page, name):
    """By searching, since the picker draws only the lines in view."""
    page.get_by_label("Search databases and tables").fill(name)
    page.get_by_role("checkbox", name=name, exact=True).check()


def selected(page, name):
    """An object's line in the picker's right pane, by its full name at the source."""
    return page.get_by_role("group", name="Selected").get_by_role("listitem", name=name, exact=True)


def open_editor(page, name, item):
    selected(page, name).click(button="right")
    page.get_by_role("menuitem", name=item).click()
    return page.get_by_role("dialog")


def confirm(page, action):
    button(page.get_by_role("dialog"), action).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def wait_for_rows(server, query, rows):
    """The table need not exist yet."""
    found = []

    def arrived():
        with suppress(ProgrammingError, OperationalError):
            found[:] = server.execute(query)
        return found == rows

    try:
        wait_for(arrived, query)
    finally:
        assert found == rows
