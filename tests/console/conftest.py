import os
import shutil
import uuid
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from devtools.console import Console
from devtools.servers import BINLOG, Server, scratch_folder, unused_port

# Only catches hangs: nothing here measures time.
PATIENCE_MS = 120_000


@pytest.fixture(scope="package")
def source():
    with scratch_folder() as folder, Server("mariadb", Path(folder, "source"), BINLOG) as server:
        yield server


@pytest.fixture(scope="package")
def destination():
    with scratch_folder() as folder, Server("mariadb", Path(folder, "destination")) as server:
        yield server


@pytest.fixture
def database(source):
    """A database of the test's own at the source, with one table of a hundred rows."""
    name = f"db_{uuid.uuid4().hex[:8]}"
    source.execute(
        f"CREATE DATABASE {name}",
        f"USE {name}",
        "CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, label VARCHAR(40))",
        "INSERT INTO items SELECT seq, CONCAT('item ', seq) FROM seq_1_to_100",
    )
    return name


@pytest.fixture
def clock():
    """The real one. A module can put a `Clock` in its place."""


@pytest.fixture
def console(tmp_path, clock):
    """Without sign-in. test_access.py has one with it."""
    console = Console(tmp_path, unused_port())
    if clock:
        console.environment = clock.environment
    with console:
        yield console
    assert "panicked" not in console.log.read_text()


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def page(browser, console):
    """A page whose browser console must stay clean."""
    context = browser.new_context(base_url=console.url, viewport={"width": 1280, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    page, complaints = context.new_page(), []
    page.on("console", lambda line: line.type in ("warning", "error") and complaints.append(line.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    yield page
    found = list(complaints)
    context.close()
    assert found == []
